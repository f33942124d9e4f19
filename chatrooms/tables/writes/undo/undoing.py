"""Undoing a run. The undo is itself a run: gated, watched, and undoable."""

from datetime import timedelta
from functools import partial
from typing import Any
from uuid import UUID

from django.conf import settings
from django.utils import timezone
from django.utils.translation import gettext as _
from psycopg import errors

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.writes import NOT_UNDOABLE, UNDO_CONFLICT
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import can_write
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.restarts import restarts
from chatrooms.tables.schema.ddl import number_records
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.writes.edits.deferred_links import links_deferred
from chatrooms.tables.writes.engine.access_rules import under_rules
from chatrooms.tables.writes.engine.checks import write_checks
from chatrooms.tables.writes.engine.write_path import OpenRun, perform
from chatrooms.tables.writes.log.effects import LEFT_A_MARK
from chatrooms.tables.writes.log.images import (
    defaults_image,
    last_image_sql,
    live_image_sql,
    row_from_image,
    still_typed_sql,
)
from chatrooms.tables.writes.log.pruning import is_pruned
from chatrooms.tables.writes.models import Run, RunStatus
from chatrooms.tables.writes.permissions import find_run
from chatrooms.tables.writes.requests import WriteRequest
from chatrooms.tables.writes.schemas import RunResult
from chatrooms.tables.writes.undo import conflicts, dropping


@restarts
def undo_run(access: RoomAccess, run_id: UUID, **options: Any) -> RunResult:
    """`options` are those of a `WriteRequest`, such as `idempotency_key`, `source` and `dry_run`."""
    title = find_run(access, run_id).title
    inputs = {"run_id": str(run_id)}
    return undo(access, WriteRequest("undo", title, inputs=inputs, **options))


def undo(access: RoomAccess, request: WriteRequest) -> RunResult:
    snapshot = room_snapshot(access)
    original = find_run(access, UUID(request.inputs["run_id"]))
    tables = _tables_to_restore(access, snapshot, original)
    reader = Reader(access, snapshot).careful

    def write(run: OpenRun) -> None:
        _mark_undone(original, run.id)
        _refuse_too_old(original)
        dropping.drop_unstarted(run, original)
        # Each record is looked up by index, whatever the statistics say of a table that has just grown.
        run.cursor.execute("SET LOCAL enable_seqscan = off")
        with under_rules(reader, run.number, tables, partial(_proposed, snapshot, original), is_undo=True):
            conflicts.refuse_changed(run.cursor, reader, original, tables)
            with links_deferred(run, snapshot, tables):
                for table in tables:
                    _restore(run, table, original.number)
                    _number_restored(run, table)
                conflicts.refuse_broken_links(run, reader, tables)
        run.cursor.execute("SET LOCAL enable_seqscan TO DEFAULT")

    checks = write_checks(snapshot, {table.id for table in tables})
    drop_counterparts = partial(dropping.drop_counterparts, original=original)
    try:
        return perform(access, request, checks, write, with_effects=True, before_commit=drop_counterparts)
    except Refusal as refusal:
        if isinstance(refusal.__cause__, errors.IntegrityError | errors.DataError):
            cause = _("The earlier values no longer fit. %(cause)s") % {"cause": refusal.message}
            raise UNDO_CONFLICT(cause, rows=[]) from None
        raise


def can_undo(access: RoomAccess, snapshot: Snapshot, run: Run) -> bool:
    """Whether an undo is worth offering. It may still meet a conflict."""
    try:
        return run.undone_by is None and bool(_tables_to_restore(access, snapshot, run))
    except Refusal:
        return False


def _mark_undone(run: Run, undo_id: UUID) -> None:
    """Mark the run as undone.

    If the run is itself an undo, the run that it undid is in effect again. This alternates back to the first run.
    """
    if not Run.objects.filter(id=run.id, undone_by=None).update(undone_by=undo_id):
        raise UNDO_CONFLICT(_("This run has already been undone."), rows=[])
    stands = False
    # The earliest runs of a long chain may have left the log.
    while run.kind == "undo" and (target := Run.objects.only("kind", "inputs").filter(id=run.inputs["run_id"]).first()):
        Run.objects.filter(id=target.id).update(undone_by=run.id if stands else None)
        run, stands = target, not stands


def _tables_to_restore(access: RoomAccess, snapshot: Snapshot, run: Run) -> list[SnapshotTable]:
    access.require_writable()
    if run.status != RunStatus.SUCCEEDED:
        raise NOT_UNDOABLE(_("This run changed nothing, so there is nothing to undo."))
    _refuse_too_old(run)
    touched = fetch_column(
        f"SELECT DISTINCT table_id::text FROM writes_change WHERE run_number = %s AND {LEFT_A_MARK}", [run.number]
    )
    tables = [table for table in snapshot.tables if table.id in touched]
    if not all(can_write(access, table) for table in tables):
        raise FORBIDDEN(_("Undoing a run takes write access to every table that it changed."))
    if len(tables) < len(touched):
        raise UNDO_CONFLICT(_("A table that this run changed has been deleted."), rows=[])
    if not tables:
        raise NOT_UNDOABLE(_("This run changed nothing, so there is nothing to undo."))
    return tables


def _refuse_too_old(run: Run) -> None:
    if is_pruned(run) or run.finished_at < timezone.now() - timedelta(days=settings.COMPOSER_UNDO_DAYS):
        raise NOT_UNDOABLE(_("A run can be undone for %(days)d days.") % {"days": settings.COMPOSER_UNDO_DAYS})


def _proposed(snapshot: Snapshot, original: Run, table: SnapshotTable) -> str:
    """A record that has been deleted since is judged as it last was, so that no conflict tells of a hidden one."""
    entries = conflicts.ENTRIES % {"number": original.number, "table": f"'{table.id}'"}
    earlier = still_typed_sql(snapshot, table, "entries.before", str(original.number))
    return f"""
        SELECT NULL::integer AS position,
            CASE WHEN entries.after IS NULL AND last_id IS NULL THEN {live_image_sql(table, "touched")}
                 ELSE {last_image_sql(snapshot, table, "touched")} END AS before,
            (SELECT jsonb_object_agg(key, value) FROM jsonb_each({earlier})
             WHERE entries.after->key IS DISTINCT FROM value) AS changes
        FROM {entries} entries, generate_series(record_id, coalesce(last_id, record_id)) touched"""


def _restore(run: OpenRun, table: SnapshotTable, number: int) -> None:
    """Take every touched record out, then put back those that existed before, with the values that the run replaced.

    No order of updates can swap two unique values back; this can, and the log nets it out as an update.
    """
    image = """%(defaults)s::jsonb || coalesce(removed.before, '{}') || replaced.image || jsonb_build_object(
        'version', (coalesce(removed.before, original.before)->>'version')::integer + 1)"""
    for column in _autonumbers(table):
        image += f" || jsonb_strip_nulls(jsonb_build_object('{column.id}', removed.before->'{column.id}'))"
    run.cursor.execute(
        f"""
        DELETE FROM {table.relation} WHERE id = ANY (ARRAY(
            SELECT generate_series(record_id, coalesce(last_id, record_id)) FROM {conflicts.ENTRIES} entries));
        INSERT INTO {table.relation}
        SELECT restored.* FROM {conflicts.ENTRIES} original
        LEFT JOIN LATERAL (
            SELECT before FROM writes_change
            WHERE table_id = %(table)s AND record_id = original.record_id AND run_number = %(undoing)s LIMIT 1
        ) removed ON true,
        LATERAL (
            SELECT coalesce(jsonb_object_agg(key, value), '{{}}') FROM jsonb_each(original.before)
            WHERE original.after->key IS DISTINCT FROM value
        ) replaced (image),
        {row_from_image(table, image)} restored
        WHERE original.before IS NOT NULL AND (original.after IS NULL OR removed.before IS NOT NULL)
        """,
        {"table": table.id, "number": number, "undoing": run.number, "defaults": defaults_image(table)},
    )


def _number_restored(run: OpenRun, table: SnapshotTable) -> None:
    """A record that was deleted before its table had an autonumber gets the next one."""
    for column in _autonumbers(table):
        run.cursor.execute(
            f"SELECT FROM {conflicts.ENTRIES} entries WHERE after->'{column.id}' = 'null' LIMIT 1",
            {"table": table.id, "number": run.number},
        )
        if run.cursor.rowcount:
            number_records(table, column)


def _autonumbers(table: SnapshotTable) -> list[SnapshotColumn]:
    return [column for column in table.columns if column.kind.numbered]
