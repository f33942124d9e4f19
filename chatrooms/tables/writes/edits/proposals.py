"""What rows that a person sends would change, judged by what that person sees of the records."""

from collections.abc import Sequence

from chatrooms.expressions import quote
from chatrooms.expressions.sight import ALWAYS
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.writes.log.images import defaults_image, row_from_image

RECORD_ID = "id"
"""As a key: each row names its record by id, or has none and is new."""


def is_blank_sql(cell: str, column: SnapshotColumn) -> str:
    return rf"({cell} IS NULL OR {cell} !~ '\S')" if column.kind.free_text else f"({cell} IS NULL)"


def new_value_sql(reader: Reader, column: SnapshotColumn, sent: str, keeps: bool = False, *, row: str = "live") -> str:
    """What the record `row` gets. An empty value leaves a cell that reads as empty; with `keeps`, any cell."""
    stored = f"{row}.{column.id}"
    if keeps:
        return f"CASE WHEN {is_blank_sql(sent, column)} THEN {stored} ELSE {sent} END"
    if reader.may_hide(column):
        return f"coalesce({sent}, CASE WHEN {reader.stored_cell(column, row)} IS NULL THEN {stored} END)"
    return sent


def match_sql(reader: Reader, table: SnapshotTable, keys: Sequence[str]) -> str:
    """Whether the row `staged` stands for the stored record `live`."""
    if not keys:
        return "false"
    stored = {key: "live.id" if key == RECORD_ID else reader.stored_cell(table.column(key), "live") for key in keys}
    same = " AND ".join(f"{cell} = staged.{key}" for key, cell in stored.items())
    shown = reader.row_shown_if(table, "live")
    return same if shown == ALWAYS else f"{same} AND {shown}"


def proposed_sql(
    reader: Reader, table: SnapshotTable, rows_sql: str, column_ids: Sequence[str], keeps: bool = False
) -> str:
    """A query for `under_rules`. `rows_sql` joins each row `staged` to its record `live`, which is null if it is new.

    A value is compared with the cell as it reads, so that guessing a hidden one right tells nothing.
    """
    unchanged = []
    for column in map(table.column, column_ids):
        sent = f"staged.{column.id}"
        same = f"{sent} IS NOT DISTINCT FROM {reader.stored_cell(column, 'live')}"
        same += f" OR {is_blank_sql(sent, column)}" if keeps else ""
        is_default = f"{sent} IS NOT DISTINCT FROM fresh.{column.id}"
        unchanged.append(
            f"CASE WHEN (CASE WHEN live.id IS NULL THEN {is_default} ELSE {same} END) THEN '{column.id}' END"
        )
    return f"""
        SELECT staged.position, to_jsonb(live) AS before, (
            SELECT coalesce(jsonb_object_agg(key, value), '{{}}')
            FROM jsonb_each(to_jsonb(staged) - ARRAY[{", ".join(unchanged)}]::text[])
            WHERE key = ANY ('{{{",".join(column_ids)}}}')) AS changes
        FROM {rows_sql}, {row_from_image(table, quote(defaults_image(table)))} fresh"""
