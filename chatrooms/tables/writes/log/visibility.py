"""The log's changes as one reader sees them.

- A record that is hidden now, or was when it was deleted, has no changes at all.
- Of a visible record, an image from a time when it was hidden is left out. So the change that brought it into
  sight reads as an insert, and one that took it out of sight is not shown.
- A cell is shown only if its rule holds both for that image and for the record as it stands.
- A change that leaves all that is shown as it was is no change.
"""

from collections.abc import Sequence

from chatrooms.expressions.sight import ALWAYS
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.writes.log.images import (
    inserted_image_sql,
    last_image_sql,
    row_from_image,
    still_typed_sql,
)


def visible_changes_sql(
    reader: Reader, tables: Sequence[SnapshotTable], changes_sql: str, is_held: bool = False
) -> str:
    """A query of `run_number`, `table_id`, `record_id`, `before` and `after`, in the order of `changes_sql`.

    That gives rows of the log, whose ranges are spelt out here, or rows of a waiting run. Where one of the latter
    is `gated`, only its cells are hidden: an approver must see what they approve.
    """
    if not is_held:
        changes_sql = (
            f"SELECT run_number, table_id, touched AS record_id, last_id, before, after, false AS gated"
            f" FROM ({changes_sql} OFFSET 0) logged, generate_series(record_id, coalesce(last_id, record_id)) touched"
        )
    images = " UNION ALL ".join(_images_sql(reader.careful, table, is_held) for table in tables)
    return (
        "SELECT c.run_number, c.table_id, c.record_id, seen.before, seen.after"
        f" FROM ({changes_sql} OFFSET 0) c, LATERAL ({images}) seen"
    )


def _images_sql(reader: Reader, table: SnapshotTable, is_held: bool) -> str:
    """No row, or the images of the change `c`."""
    inserted = inserted_image_sql(table, "c.record_id", "c.run_number")
    after = "c.after" if is_held else f"CASE WHEN c.last_id IS NULL THEN c.after ELSE {inserted} END"
    images = f"SELECT c.before, {after} AS after WHERE c.table_id = '{table.id}' OFFSET 0"
    if not reader.hides_any(table):
        return f"({images})"

    def typed(image: str) -> str:
        return still_typed_sql(reader.snapshot, table, image, "c.run_number")

    last = last_image_sql(reader.snapshot, table, "c.record_id")
    # The id that a waiting run would give a record may have gone to another since.
    last = f"CASE WHEN c.before IS NOT NULL THEN {last} END" if is_held else last
    standing = f"SELECT coalesce({last}, {typed('coalesce(logged.after, logged.before)')}) AS image OFFSET 0"
    # A column that is newer than an image is judged by the value that it has now.
    old, new = (row_from_image(table, f"standing.image || {typed(f'logged.{each}')}") for each in ("before", "after"))
    before, after = (
        _shown_sql(reader, table, "logged.before", "w_old"),
        _shown_sql(reader, table, "logged.after", "w_new"),
    )
    return f"""(
        SELECT shown.before, shown.after
        FROM ({images}) logged, LATERAL ({standing}) standing,
            {row_from_image(table, "standing.image")} w_now, {old} w_old, {new} w_new,
            LATERAL (SELECT {before} AS before, {after} AS after OFFSET 0) shown
        WHERE c.gated OR {reader.row_shown_if(table, "w_now")} AND shown.before IS DISTINCT FROM shown.after
            AND (logged.after IS NULL OR shown.after IS NOT NULL))"""


def _shown_sql(reader: Reader, table: SnapshotTable, image: str, row: str) -> str:
    """The image with its hidden cells empty, or null if its row is hidden."""
    columns, cases = reader.visible(table).stored_columns, ""
    for column in filter(reader.may_hide, columns):
        conditions = [reader.shown_if(column, each) for each in (row, "w_now")]
        if column in reader.links_to_hidden(table):
            conditions.append(f"(c.gated OR {reader.stored_cell(column, row)} IS NOT NULL)")
        shown = " AND ".join(each for each in conditions if each != ALWAYS)
        cases += f" WHEN '{column.id}' THEN CASE WHEN {shown} THEN cell.value END"
    value = f"CASE cell.key{cases} ELSE cell.value END" if cases else "cell.value"
    return f"""CASE WHEN {image} IS NOT NULL AND (c.gated OR {reader.row_shown_if(table, row)}) THEN (
        SELECT coalesce(jsonb_object_agg(cell.key, {value}), '{{}}') FROM jsonb_each({image}) cell
        WHERE cell.key = ANY ('{{{",".join(column.id for column in columns)}}}')) END"""
