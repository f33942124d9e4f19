"""What stands in the way of an undo."""

from collections.abc import Collection, Iterable
from typing import Any

from django.db.backends.utils import CursorWrapper
from django.utils.translation import gettext as _

from chatrooms.core.errors.writes import UNDO_CONFLICT
from chatrooms.tables.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.writes import exact_json
from chatrooms.tables.writes.columns import default_of, retyped_since
from chatrooms.tables.writes.effects import LEFT_A_MARK
from chatrooms.tables.writes.models import Change, Run
from chatrooms.tables.writes.performing import OpenRun

# One run's entries for one table. OFFSET 0 keeps the planner from reading the table's whole history instead.
ENTRIES = f"""(
    SELECT * FROM (SELECT * FROM writes_change WHERE run_number = %(number)s OFFSET 0) logged
    WHERE table_id = %(table)s AND {LEFT_A_MARK})"""

_MOST_LISTED = 100
_MOST_NAMED = 5


def refuse_changed(cursor: CursorWrapper, run: Run, tables: Collection[SnapshotTable]) -> None:
    """A record has changed if it no longer has the values that the next run found in it.

    So undoing the later runs first clears the way.
    """
    rows = []
    for table in tables:
        _refuse_retyped(run, table)
        cursor.execute(
            f"""
            SELECT touched.id
            FROM {ENTRIES} entries, generate_series(record_id, coalesce(last_id, record_id)) touched (id),
            LATERAL (
                SELECT before FROM writes_change
                WHERE table_id = %(table)s AND record_id = touched.id AND run_number > %(number)s
                ORDER BY run_number LIMIT 1
            ) later,
            LATERAL (SELECT (SELECT to_jsonb(live) FROM {table.relation} live WHERE live.id = touched.id) OFFSET 0)
                AS standing (image)
            WHERE (later.before IS NULL) <> (standing.image IS NULL) OR EXISTS (
                SELECT FROM jsonb_each(%(defaults)s::jsonb || later.before) found
                WHERE %(defaults)s::jsonb ? found.key AND standing.image->found.key <> found.value)
            LIMIT {_MOST_LISTED}
            """,
            {"table": table.id, "number": run.number, "defaults": defaults_image(table)},
        )
        rows += _rows(table, cursor.fetchall(), "changed")
    _refuse(_("These records have changed since: %(records)s."), rows)


def defaults_image(table: SnapshotTable) -> str:
    """What each column that people fill in holds in a record that is older than the column."""
    return exact_json.dumps({column.id: default_of(column) for column in table.columns if column.is_writable})


def refuse_broken_links(run: OpenRun, snapshot: Snapshot, tables: Collection[SnapshotTable]) -> None:
    """Call once the records are restored, while their foreign keys are deferred."""
    restored = {table.id: table for table in tables}
    linked_to, orphaned = [], []
    for source in snapshot.tables:
        for column in source.columns:
            if target := restored.get(column.link_table_id or ""):
                is_linked = f"EXISTS (SELECT FROM {source.relation} WHERE {column.id} = record_id OFFSET 0)"
                linked_to += _touched(run, target, f"after IS NULL AND {is_linked}", "linked_to")
            if column.link_table_id and source.id in restored:
                link = f"(after->>'{column.id}')::bigint"
                target_sql = snapshot.get_table(column.link_table_id).relation
                is_gone = f"NOT EXISTS (SELECT FROM {target_sql} WHERE id = {link} OFFSET 0)"
                orphaned += _touched(run, source, f"{link} IS NOT NULL AND {is_gone}", "link_deleted")
    _refuse(_("Other records have linked to these since: %(records)s."), linked_to)
    _refuse(_("These records linked to records that have been deleted since: %(records)s."), orphaned)


def _touched(run: OpenRun, table: SnapshotTable, condition: str, reason: str) -> list[dict[str, Any]]:
    run.cursor.execute(
        f"SELECT record_id FROM {ENTRIES} entries WHERE {condition} LIMIT {_MOST_LISTED}",
        {"table": table.id, "number": run.number},
    )
    return _rows(table, run.cursor.fetchall(), reason)


def _refuse_retyped(run: Run, table: SnapshotTable) -> None:
    retyped = retyped_since(table, run.finished_at).values()
    if retyped and Change.objects.filter(run_number=run.number, table_id=table.id, before__isnull=False).exists():
        message = _("The type of %(columns)s has changed since, so the earlier values cannot be put back.")
        raise UNDO_CONFLICT(message % {"columns": ", ".join(retyped)}, rows=[])


def _rows(table: SnapshotTable, found: Iterable[tuple[int]], reason: str) -> list[dict[str, Any]]:
    return [{"table_id": table.id, "table": table.name, "record_id": row[0], "reason": reason} for row in found]


def _refuse(message: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        names = list(dict.fromkeys(f"{row['table']} #{row['record_id']}" for row in rows))
        records = ", ".join(names[:_MOST_NAMED]) + (", …" if len(names) > _MOST_NAMED else "")
        raise UNDO_CONFLICT(message % {"records": records}, rows=rows[:_MOST_LISTED])
