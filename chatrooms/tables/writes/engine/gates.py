"""Holding a write that needs approval: what it would change is kept, and its approvers are asked."""

from collections.abc import Sequence
from dataclasses import dataclass
from shutil import copyfileobj
from tempfile import SpooledTemporaryFile
from typing import IO
from uuid import UUID

from django.db import connection
from django.db.backends.utils import CursorWrapper
from django.dispatch import Signal
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from chatrooms.core.errors.writes import NO_APPROVER
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.log_trigger import RUN_NUMBER_SQL
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.approvers import ask, named_groups
from chatrooms.tables.writes.engine.checks import Selection, WriteChecks
from chatrooms.tables.writes.hooks import send_hooks
from chatrooms.tables.writes.log.held_values import NO_VALUES, held_values_sql
from chatrooms.tables.writes.models import Approval, HeldChange, Run
from chatrooms.tables.writes.requests import WriteRequest

_HELD_IN_MEMORY = 8 * 1024 * 1024

# Sent with the `run`, in the transaction in which it first waits for approval.
run_held = Signal()


@dataclass(frozen=True)
class Held:
    """A run's changes, taken out of the database so that they outlive its rollback."""

    fingerprint: str
    changes: IO[bytes]


def is_gated(checks: WriteChecks, cursor: CursorWrapper) -> bool:
    if not checks.gates:
        return False
    cursor.execute(f"SELECT {checks.gated_sql}")
    return bool(cursor.fetchone()[0])


def fingerprint(checks: WriteChecks, cursor: CursorWrapper) -> str | None:
    """A digest of the run's gated changes, or None if it has none."""
    return _digest(checks.gates, cursor)


def whole_fingerprint(checks: WriteChecks, cursor: CursorWrapper) -> str:
    """A digest of all of the run's changes."""
    every_change = [
        Selection(table, f"writes_changes('{table.id}', '{{insert,update,delete}}') w_change", frozenset())
        for table in map(checks.snapshot.table, checks.writes)
    ]
    return (_digest(every_change, cursor) if every_change else None) or ""


def _digest(selections: Sequence[Selection], cursor: CursorWrapper) -> str | None:
    changes = " UNION ALL ".join(map(_digests_sql, selections))
    cursor.execute(f"SELECT encode(sha256(string_agg(digest, '' ORDER BY digest)), 'hex') FROM ({changes}) gated")
    digest: str | None = cursor.fetchone()[0]
    return digest


def sealed(fingerprint: str) -> str:
    """As people are given it. A plain digest would let an approver test guesses at the cells hidden from them."""
    return salted_hmac("approval fingerprint", fingerprint, algorithm="sha256").hexdigest()


def _digests_sql(gate: Selection) -> str:
    """SQL for a digest of each change, made from the values that it alters.

    New ids and autonumbers are left out, since they can differ when the run is repeated.
    """
    columns = gate.table.columns
    drawn = ",".join(["id", "version", *(column.id for column in columns if column.kind.numbered)])
    new_links = "".join(
        f" WHEN key = '{column.id}' THEN coalesce((SELECT jsonb_build_array(position) FROM writes_change "
        f"WHERE table_id = '{column.link_table_id}' AND record_id = (w_change.after->>key)::bigint "
        f"AND run_number = {RUN_NUMBER_SQL} AND before IS NULL), w_change.after->key)"
        for column in columns
        if column.link_table_id
    )
    return f"""
        SELECT sha256(convert_to(jsonb_build_array('{gate.table.id}', w_change.op, w_change.before->'id', (
            SELECT jsonb_object_agg(key, jsonb_build_array(
                w_change.before->key, CASE WHEN false THEN NULL{new_links} ELSE w_change.after->key END))
            FROM jsonb_object_keys(coalesce(w_change.after, w_change.before) - '{{{drawn}}}'::text[]) key
            WHERE coalesce(w_change.before->key, 'null') <> coalesce(w_change.after->key, 'null')
        ))::text, 'UTF8')) AS digest
        FROM {gate.sql}"""


def hold(checks: WriteChecks, cursor: CursorWrapper, run_id: UUID, fingerprint: str) -> Held:
    gated = " UNION ".join(
        f"SELECT w_change.position, {held_values_sql(checks.snapshot, gate.table, gate.usage, 'w_row')} AS computed"
        f" FROM {gate.sql}"
        for gate in checks.gates
    )
    changes = SpooledTemporaryFile(_HELD_IN_MEMORY)  # noqa: SIM115
    with (
        connection.wrap_database_errors,
        cursor.copy(
            f"""COPY (
                SELECT '{run_id}', coalesce(c.position, gated.position), table_id, record_id, before,
                       after || coalesce(gated.computed, {NO_VALUES}), gated.position IS NOT NULL
                FROM (
                    SELECT * FROM writes_change
                    WHERE run_number = {RUN_NUMBER_SQL} AND coalesce(before, after) IS NOT NULL
                ) c FULL JOIN ({gated}) gated ON gated.position = c.position
            ) TO STDOUT"""
        ) as copy,
    ):
        for block in copy:
            changes.write(block)
    return Held(fingerprint, changes)


def ask_for_approval(access: RoomAccess, request: WriteRequest, snapshot: Snapshot, run_id: UUID, held: Held) -> None:
    """Call after the rollback: approvers are found in the data as it was, so a write cannot choose its own."""
    _keep(run_id, held)
    run = Run.objects.get(id=run_id)
    groups = named_groups(snapshot, run)
    if not all(groups):
        raise NO_APPROVER(
            _(
                "This change needs approval, but its approver is not set, has left the room, or is you. "
                "Ask one of the room’s managers to name another."
            )
        )
    approval = Approval(run_id=run_id, waiting_ids=[], fingerprint=held.fingerprint, hooks=request.hooks)
    ask(run, approval, groups)
    send_hooks(request.hooks, "approval_requested", access.room_id, run_id, request.depth)
    if not request.replay:
        run_held.send(Run, run=run)


def _keep(run_id: UUID, held: Held) -> None:
    HeldChange.objects.filter(run_id=run_id).delete()
    columns = "run_id, position, table_id, record_id, before, after, gated"
    with (
        held.changes as changes,
        connection.cursor() as cursor,
        cursor.copy(f"COPY writes_heldchange ({columns}) FROM STDIN") as copy,
    ):
        changes.seek(0)
        copyfileobj(changes, copy)
