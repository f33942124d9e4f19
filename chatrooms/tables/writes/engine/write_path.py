"""The write path, step by step from Python: lock, write, check the gates, queue the outbox, record.

A compiled program does the same in one call, and comes here only for a dry run, a witness or to wait for approval.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.db import connection, transaction
from django.db.backends.utils import CursorWrapper

from chatrooms.core.permissions import RoomAccess
from chatrooms.jobs.outbox import queueing
from chatrooms.tables.long_jobs import letter_of
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.writes.engine import events, gates, outgoing
from chatrooms.tables.writes.engine.checks import WriteChecks
from chatrooms.tables.writes.engine.errors import Repeated, explained
from chatrooms.tables.writes.engine.program_sql import Program
from chatrooms.tables.writes.engine.record_ids import mark_ids
from chatrooms.tables.writes.engine.results import first_result, logged_result, record_run
from chatrooms.tables.writes.hooks import send_hooks
from chatrooms.tables.writes.log.effects import Effects, logged_effects
from chatrooms.tables.writes.models import RunStatus
from chatrooms.tables.writes.requests import Witness, WriteRequest
from chatrooms.tables.writes.schemas import RunResult


@dataclass(frozen=True)
class OpenRun:
    """A run that holds its locks, and whose changes are being logged."""

    id: UUID
    number: int
    cursor: CursorWrapper


def perform(
    access: RoomAccess,
    request: WriteRequest,
    checks: WriteChecks,
    write: Callable[[OpenRun], Any],
    *,
    with_effects: bool = False,
    row_limit: int | None = None,
    program: Program | None = None,
    before_commit: Callable[[OpenRun], None] | None = None,
) -> RunResult:
    """Make `write`'s changes as one run. What it returns is the run's output.

    `before_commit` is called if the run succeeds, once its messages are queued.
    """
    run_id = request.new_run_id()
    context = {**checks.context, "row_limit": row_limit, "letter": letter_of(request.kind, request.dry_run)}
    call = request.as_call(access.room_id, access.user_id, run_id, checks.table_ids, **context)
    locking = checks.locks.waiting_sql(is_trial=request.dry_run)
    try:
        with (
            explained(access, checks.snapshot, program, is_trial=request.dry_run),
            transaction.atomic(),
            connection.cursor() as cursor,
        ):
            cursor.execute(f"SELECT {locking}; SELECT writes_open(%s)", [call])
            cursor.nextset()
            run = OpenRun(run_id, cursor.fetchone()[0], cursor)
            if request.witness:
                write = partial(_witnessed, request.witness, checks, write)
            if request.dry_run:
                return _rehearse(access, checks, run, write, with_effects, call if program else None)
            output, held = _write_or_hold(request, checks, run, write)
            if held:
                record_run(call, RunStatus.PENDING_APPROVAL)
                gates.ask_for_approval(access, request, checks.snapshot, run_id, held)
                return RunResult(run_id=run_id, status="pending_approval")
            _finish(access, request, checks, run, call, output)
            if program and program.sends:
                queueing.wake(access.room_id)
            if before_commit:
                before_commit(run)
            if with_effects:
                return logged_result(_logged(access, checks, run), run_id, output)
            return RunResult(run_id=run_id, status="succeeded", output=output)
    except Repeated:
        return first_result(access, request, checks.snapshot)


def _witnessed(witness: Witness, checks: WriteChecks, write: Callable[[OpenRun], Any], run: OpenRun) -> Any:
    with _trial(checks) as keep:
        output = write(run)
        witness.see(gates.whole_fingerprint(checks, run.cursor) + outgoing.fingerprint(run.cursor, run.id))
        keep()
        return output


def _logged(access: RoomAccess, checks: WriteChecks, run: OpenRun) -> Effects:
    return logged_effects(Reader(access, checks.snapshot), checks.writes, run.number)


def _rehearse(
    access: RoomAccess,
    checks: WriteChecks,
    run: OpenRun,
    write: Callable[[OpenRun], Any],
    with_effects: bool,
    call: str | None,
) -> RunResult:
    """Given the run's `call`, it also tells what would be sent."""
    with _trial(checks):
        result = RunResult(run_id=None, status="succeeded", output=write(run))
        if with_effects:
            result = logged_result(_logged(access, checks, run), None, result.output)
        if gates.is_gated(checks, run.cursor):
            result.status = "pending_approval"
        if call:
            result.messages, result.more_messages = outgoing.would_send(access, checks, run.cursor, run.id, call)
    # This lets go of the locks even where the caller's own transaction goes on.
    transaction.set_rollback(True)
    return result


def _write_or_hold(
    request: WriteRequest, checks: WriteChecks, run: OpenRun, write: Callable[[OpenRun], Any]
) -> tuple[Any, gates.Held | None]:
    if not checks.gates:
        return write(run), None
    with _trial(checks) as keep:
        output = write(run)
        fingerprint = gates.fingerprint(checks, run.cursor)
        if fingerprint is None or (request.replay and request.replay.fingerprint == fingerprint):
            keep()
            return output, None
        return None, gates.hold(checks, run.cursor, run.id, fingerprint)


@contextmanager
def _trial(checks: WriteChecks) -> Iterator[Callable[[], None]]:
    """Roll the block back, unless it calls the function that is yielded.

    Sequences do not roll back, so they are reset by hand, which is safe under the table locks. The real run then gives
    its records the same ids that the trial showed.
    """
    wind_back = mark_ids(map(checks.snapshot.get_table, checks.writes))
    kept: list[bool] = []
    try:
        with transaction.atomic():
            yield lambda: kept.append(True)
            transaction.set_rollback(not kept)
    finally:
        if not kept:
            wind_back()


def _finish(
    access: RoomAccess, request: WriteRequest, checks: WriteChecks, run: OpenRun, call: str, output: Any
) -> None:
    for statement in checks.queue_sql("%(call)s::jsonb"):
        run.cursor.execute(statement, {"call": call})
        if run.cursor.rowcount:
            queueing.wake(access.room_id)
    send_hooks(request.hooks, "succeeded", access.room_id, run.id, request.depth)
    record_run(call, RunStatus.SUCCEEDED, output)
    events.announce(checks.writes, run.id)
