"""What stands in the way of an undo."""

from collections.abc import Collection
from typing import Any

from django.db.backends.utils import CursorWrapper
from django.utils.translation import gettext as _

from chatrooms.core.errors.writes import UNDO_CONFLICT
from chatrooms.expressions import WHOLE_DATA
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_row
from chatrooms.tables.writes.edits.columns import retyped_since
from chatrooms.tables.writes.engine.access_rules import rule_refusal
from chatrooms.tables.writes.engine.write_path import OpenRun
from chatrooms.tables.writes.log.effects import LEFT_A_MARK
from chatrooms.tables.writes.log.images import defaults_image, last_image_sql, live_image_sql, row_from_image
from chatrooms.tables.writes.models import Run

# One run's entries for one table. OFFSET 0 keeps the planner from reading the table's whole history instead.
ENTRIES = f"""(
    SELECT * FROM (SELECT * FROM writes_change WHERE run_number = %(number)s OFFSET 0) logged
    WHERE table_id = %(table)s AND {LEFT_A_MARK})"""

_MOST_LISTED = 100
_MOST_NAMED = 5
_LABEL_LENGTH = 80


def refuse_changed(cursor: CursorWrapper, reader: Reader, run: Run, tables: Collection[SnapshotTable]) -> None:
    """A record has changed if a column that the run changed no longer has the value that the next run found in it.

    So undoing the later runs first clears the way. An insert or a delete changes every column.
    """
    rows = []
    for table in tables:
        _refuse_retyped(cursor, reader, run, table)
        cursor.execute(
            f"""
            SELECT touched.id, differing.ids
            FROM {ENTRIES} entries, generate_series(record_id, coalesce(last_id, record_id)) touched (id),
            LATERAL (
                SELECT before FROM writes_change
                WHERE table_id = %(table)s AND record_id = touched.id AND run_number > %(number)s
                ORDER BY run_number LIMIT 1
            ) later,
            LATERAL (SELECT {live_image_sql(table, "touched.id")} OFFSET 0) AS standing (image),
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
            row, shown_ids = _row(reader, table, record_id, "changed")
            changed = [column for column in table.columns if column.id in (column_ids or ()) and column.id in shown_ids]
            row["columns"] = [column.name for column in changed]
            # A change to hidden cells alone stands in the way too, but is in nobody's name.
            if changed or not column_ids:
                row["run_id"] = _later_run(cursor, run, table, record_id, [column.id for column in changed])
            rows.append(row)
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


def refuse_broken_links(run: OpenRun, reader: Reader, tables: Collection[SnapshotTable]) -> None:
    """Call once the records are restored, while their foreign keys are deferred."""
    restored = {table.id: table for table in tables}
    linked_to, orphaned = [], []
    for source in reader.snapshot.tables:
        for column in source.columns:
            if target := restored.get(column.link_table_id or ""):
                is_linked = f"EXISTS (SELECT FROM {WHOLE_DATA.source(source)} WHERE {column.id} = record_id OFFSET 0)"
                linked_to += _touched(run, reader, target, f"after IS NULL AND {is_linked}", "linked_to")
            if column.link_table_id and source.id in restored:
                orphaned += _touched(run, reader, source, _is_orphaned_sql(reader, column), "link_deleted")
    _refuse(_("Other records have linked to these since: %(records)s."), linked_to)
    _refuse(_("These records linked to records that have been deleted since: %(records)s."), orphaned)


def _is_orphaned_sql(reader: Reader, column: SnapshotColumn) -> str:
    """A link cannot be set back to a hidden record. One that the undo leaves, or brings back with its row, can stay."""
    link, target = f"(after->>'{column.id}')::bigint", reader.snapshot.table(column.link_table_id or "")
    is_kept = f"before IS NULL OR before->'{column.id}' = after->'{column.id}'"
    found = f"target.id = {link} AND ({is_kept} OR {reader.row_shown_if(target, 'target')})"
    return f"{link} IS NOT NULL AND NOT EXISTS (SELECT FROM {WHOLE_DATA.source(target)} target WHERE {found} OFFSET 0)"


def _touched(run: OpenRun, reader: Reader, table: SnapshotTable, condition: str, reason: str) -> list[dict[str, Any]]:
    run.cursor.execute(
        f"SELECT record_id FROM {ENTRIES} entries WHERE {condition} LIMIT {_MOST_LISTED}",
        {"table": table.id, "number": run.number},
    )
    return [_row(reader, table, record_id, reason)[0] for (record_id,) in run.cursor.fetchall()]


def _refuse_retyped(cursor: CursorWrapper, reader: Reader, run: Run, table: SnapshotTable) -> None:
    """Only the values that the run replaced have to be put back."""
    if not (retyped := retyped_since(table, run.finished_at)):
        return
    cursor.execute(
        f"""SELECT DISTINCT key FROM {ENTRIES} entries, unnest(%(columns)s::text[]) key
        WHERE before ? key AND before->key IS DISTINCT FROM after->key""",
        {"table": table.id, "number": run.number, "columns": list(retyped)},
    )
    column_ids = {column_id for (column_id,) in cursor.fetchall()}
    if column_ids & (table.value_keys.keys() - reader.visible(table).value_keys.keys()):
        raise rule_refusal(table)
    if names := sorted(retyped[column_id] for column_id in column_ids):
        message = _("The type of %(columns)s has changed since, so the earlier values cannot be put back.")
        raise UNDO_CONFLICT(message % {"columns": ", ".join(names)}, rows=[])


def _row(reader: Reader, table: SnapshotTable, record_id: int, reason: str) -> tuple[dict[str, Any], list[str]]:
    """Also gives the ids of its visible columns. A record that is gone has the label that it had last."""
    visible = reader.visible(table)
    column = label_column(visible)
    label = f"left({reader.cell(column, 't')}::text, {_LABEL_LENGTH})" if column else "NULL"
    shown = ", ".join(f"CASE WHEN {reader.shown_if(each, 't')} THEN '{each.id}' END" for each in visible.stored_columns)
    record = row_from_image(table, last_image_sql(reader.snapshot, table, str(record_id)))
    found = fetch_row(f"SELECT {label}, ARRAY[{shown}]::text[] FROM {record} t WHERE {reader.row_shown_if(table, 't')}")
    label, shown_ids = found or (None, [])
    row = {"table_id": table.id, "table": table.name, "record_id": record_id}
    return row | {"label": label or f"#{record_id}", "reason": reason}, shown_ids


def _refuse(message: str, rows: list[dict[str, Any]]) -> None:
    if rows:
        names = list(dict.fromkeys(map(_name, rows)))
        records = "; ".join(names[:_MOST_NAMED]) + ("; …" if len(names) > _MOST_NAMED else "")
        raise UNDO_CONFLICT(message % {"records": records}, rows=rows[:_MOST_LISTED])


def _name(row: dict[str, Any]) -> str:
    name = _("%(label)s in %(table)s") % row
    return f"{name} ({', '.join(row['columns'])})" if row.get("columns") else name
