"""Imports a file into a table: one pass to learn how it is written, and one to write it through the write path."""

from collections.abc import Mapping
from itertools import chain, islice
from typing import IO
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.transfer import COLUMN_MISMATCH
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotColumn
from chatrooms.tables.transfer.columns import matching
from chatrooms.tables.transfer.columns.study import Study
from chatrooms.tables.transfer.columns.survey import SKIPPED
from chatrooms.tables.transfer.files.layout import Layout, find_layout, folded
from chatrooms.tables.transfer.files.sources import open_source
from chatrooms.tables.transfer.filling import PREVIEW_ROWS, Filling
from chatrooms.tables.transfer.schemas import ImportOptions, ImportReport
from chatrooms.tables.writes.edits.bulk import write_rows
from chatrooms.tables.writes.edits.columns import writable_table


def import_into_table(
    access: RoomAccess, table_id: UUID | str, file: IO[bytes], options: ImportOptions, source: str = "api"
) -> ImportReport:
    """Adds the rows. With a `key`, a row that matches a record updates it."""
    snapshot, whole = writable_table(access, table_id)
    table = Reader(access, snapshot).visible(whole)
    with open_source(file, options) as opened:
        names = [name for column in table.columns for name in (column.id, column.name)]
        layout = find_layout(opened, options, [*names, *options.columns])
        choices = matching.column_choices(layout)
        matched = matching.matched_columns(layout, table, choices)
        key = _key_column(layout, matched)
        targets = {at: column for at, column in matched.items() if matching.is_importable(column) or column == key}
        study = Study.of(
            layout, choices, [targets[at].type if at in targets else SKIPPED for at in range(len(choices))]
        )
        strays = {at: study.surveys[at].name for at in study.wanted_positions if at not in matched}
        matching.refuse_stray_columns(strays, table, list(matched.values()))
        if not targets:
            raise COLUMN_MISMATCH(
                _("No column of the file can be written to {table}.").format(table=table.name), parameter="columns"
            )
        return _write(Filling(access, snapshot, table, study, targets, key), source)


def _write(filling: Filling, source: str) -> ImportReport:
    layout, table, columns = filling.study.layout, filling.table, filling.targets.values()
    rows = filling.rows()
    first = list(islice(rows, PREVIEW_ROWS))
    try:
        staged = write_rows(
            filling.access,
            table.id,
            [column.id for column in columns],
            chain(first, rows),
            key=filling.key.id if filling.key else None,
            inner_links=[column.id for column in columns if column.link_table_id == table.id],
            blanks=layout.options.blanks or "ask",
            similar_keys=layout.options.similar_keys or "ask",
            dry_run=layout.options.preview,
            source=source,
        )
    except Refusal as refusal:
        raise _with_file_row(refusal, layout) from None
    return filling.report(staged, first)


def _key_column(layout: Layout, matched: Mapping[int, SnapshotColumn]) -> SnapshotColumn | None:
    """`key` names the column as the table or the file does."""
    name = layout.options.key
    if name is None:
        return None
    named = (column for column in matched.values() if name == column.id or folded(name) == folded(column.name))
    column = next(named, None) or matched.get(matching.position_of(layout, name, "key"))
    if column is None or "unique" not in column.kind.keys:
        raise INVALID_REQUEST(_("`key` must be a column of the table that holds one stored value."), parameter="key")
    return column


def _with_file_row(refusal: Refusal, layout: Layout) -> Refusal:
    """The write path counts rows of data; people count the file's."""
    is_from_write = refusal.status in (403, 409) or refusal.extra.get("parameter") in ("blanks", "similar_keys")
    if not is_from_write or "row" not in refusal.extra:
        return refusal
    row = layout.row_number(refusal.extra["row"])
    # A table's own message for its rules is given as it was written.
    message = (
        refusal.message if refusal.status == 403 else _("Row {row}: {message}").format(row=row, message=refusal.message)
    )
    return refusal.kind(message, **{**refusal.extra, "row": row})
