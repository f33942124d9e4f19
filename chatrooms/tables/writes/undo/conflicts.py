"""What stands in the way of an undo."""

from collections.abc import Collection
from typing import Any

from django.db.backends.utils import CursorWrapper
from django.utils.translation import gettext as _

from chatrooms.core.errors.writes import UNDO_CONFLICT
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.writes import exact_json
from chatrooms.tables.writes.edits.columns import default_of, retyped_since
from chatrooms.tables.writes.engine.write_path import OpenRun
from chatrooms.tables.writes.log.effects import LEFT_A_MARK
from chatrooms.tables.writes.models import Run

# One run's entries for one table. OFFSET 0 keeps the planner from reading the table's whole history instead.
ENTRIES = f"""(
    SELECT * FROM (SELECT * FROM writes_change WHERE run_number = %(number)s OFFSET 0) logged
    WHERE table_id = %(table)s AND {LEFT_A_MARK})"""

_MOST_LISTED = 100
_MOST_NAMED = 5
_LABEL_LENGTH = 80


def refuse_changed(cursor: CursorWrapper, run: Run, tables: Collection[SnapshotTable]) -> None:
    """A record has changed if a column that the run changed no longer has the value that the next run found in it.

    So undoing the later runs first clears the way. An insert or a delete changes every column.
    """
    rows = []
    for table in tables:
        _refuse_retyped(cursor, run, table)
        cursor.execute(
            f"""
            SELECT touched.id, differing.ids
            FROM {ENTRIES} entries, generate_series(record_id, coalesce(last_id, record_id)) touched (id),
            LATERAL (
                SELECT before FROM writes_change
                WHERE table_id = %(table)s AND record_id = touched.id AND run_number > %(number)s
                ORDER BY run_number LIMIT 1
            ) later,
            LATERAL (SELECT (SELECT to_jsonb(live) FROM {table.relation} live WHERE live.id = touched.id) OFFSET 0)
                AS standing (image),
            LATERAL (
                SELECT array_agg(key) FROM jsonb_each(%(defaults)s::jsonb || later.before)
                WHERE %(defaults)s::jsonb ? key AND standing.image->key <> value
                  AND (entries.before IS NULL OR entries.before->key IS DISTINCT FROM entries.after->key)
            ) differing (ids)
            WHERE differing.ids IS NOT NULL OR (later.before IS NULL) <> (standing.image IS NULL)
              AND (entries.before IS NULL OR entries.before - 'version' IS DISTINCT FROM entries.after - 'version')
            LIMIT {_MOST_LISTED}
            """,
            {"table": table.id, "number": run.number, "defaults": defaults_image(table)},
        )
        for record_id, column_ids in cursor.fetchall():
            rows.append(
                _row(cursor, table, record_id, "changed")
                | {
                    "columns": [column.name for column in table.columns if column.id in (column_ids or ())],
                    "run_id": _later_run(cursor, run, table, record_id, column_ids or []),
                }
            )
    _refuse(_("These records have changed since: %(records)s."), rows)


def _later_run(cursor: CursorWrapper, run: Run, table: SnapshotTable, record_id: int, column_ids: list[str]) -> str:
    """The run to undo first: the newest that stands and that changed those columns, or added or deleted the record.

    An undo is the last choice, since it usually only cancels another later run.
    """
    cursor.execute(
        """
        SELECT later.id::text FROM writes_change entry
        JOIN writes_run later ON later.room_id = %(room)s AND later.number = entry.run_number
        WHERE table_id = %(table)s AND record_id = %(record)s AND run_number > %(number)s
        ORDER BY before IS NULL OR after IS NULL OR EXISTS (
                     SELECT FROM unnest(%(columns)s::text[]) key WHERE before->key <> after->key) DESC,
                 undone_by IS NOT NULL, kind = 'undo', run_number DESC
        LIMIT 1
        """,
        {"room": run.room_id, "table": table.id, "record": record_id, "number": run.number, "columns": column_ids},
    )
    return str(cursor.fetchone()[0])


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
    return [_row(run.cursor, table, record_id, reason) for (record_id,) in run.cursor.fetchall()]


def _refuse_retyped(cursor: CursorWrapper, run: Run, table: SnapshotTable) -> None:
    """Only the values that the run replaced have to be put back."""
    if not (retyped := retyped_since(table, run.finished_at)):
        return
    cursor.execute(
        f"""SELECT DISTINCT key FROM {ENTRIES} entries, unnest(%(columns)s::text[]) key
        WHERE before ? key AND before->key IS DISTINCT FROM after->key""",
        {"table": table.id, "number": run.number, "columns": list(retyped)},
    )
    if names := sorted(retyped[column_id] for (column_id,) in cursor.fetchall()):
        message = _("The type of %(columns)s has changed since, so the earlier values cannot be put back.")
        raise UNDO_CONFLICT(message % {"columns": ", ".join(names)}, rows=[])


def _row(cursor: CursorWrapper, table: SnapshotTable, record_id: int, reason: str) -> dict[str, Any]:
    """A record that is gone has the label that it had last."""
    column = label_column(table)
    cursor.execute(
        f"""SELECT left(coalesce(
            (SELECT to_jsonb(live) FROM {table.relation} live WHERE id = %(record)s),
            (SELECT before FROM writes_change WHERE table_id = %(table)s AND record_id = %(record)s
             ORDER BY run_number DESC LIMIT 1)) ->> %(column)s::text, {_LABEL_LENGTH})""",
        {"table": table.id, "record": record_id, "column": column.id if column else None},
    )
    label = cursor.fetchone()[0] or f"#{record_id}"
    return {"table_id": table.id, "table": table.name, "record_id": record_id, "label": label, "reason": reason}


def _refuse(message: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        names = list(dict.fromkeys(map(_name, rows)))
        records = "; ".join(names[:_MOST_NAMED]) + ("; …" if len(names) > _MOST_NAMED else "")
        raise UNDO_CONFLICT(message % {"records": records}, rows=rows[:_MOST_LISTED])


def _name(row: dict[str, Any]) -> str:
    name = _("%(label)s in %(table)s") % row
    return f"{name} ({', '.join(row['columns'])})" if row.get("columns") else name
