"""Imports a file into a table: one pass to learn how it is written, and one to write it through the write path."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import IO
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.transfer import COLUMN_MISMATCH
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import require_manage
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.loading import refreshed
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import ColumnSpec
from chatrooms.tables.sql import retries_deadlocks
from chatrooms.tables.transfer import mappings, progress
from chatrooms.tables.transfer.columns import matching
from chatrooms.tables.transfer.columns.adding import columns_added, new_columns
from chatrooms.tables.transfer.columns.study import SKIPPED, Study
from chatrooms.tables.transfer.files.layout import Layout, find_layout, folded
from chatrooms.tables.transfer.files.sources import open_source
from chatrooms.tables.transfer.filling import PREVIEW_ROWS, Filling
from chatrooms.tables.transfer.new_tables.importing import import_parts, reports_of
from chatrooms.tables.transfer.new_tables.parts import Part
from chatrooms.tables.transfer.schemas import ImportOptions, ImportReport
from chatrooms.tables.writes.edits.bulk import write_rows
from chatrooms.tables.writes.edits.columns import writable_table


def import_into_table(
    access: RoomAccess, table_id: UUID | str, file: IO[bytes], options: ImportOptions, source: str = "api"
) -> ImportReport:
    """Adds the rows. With a `key`, a row that matches a record updates it."""
    with layout_for(access, table_id, file, options) as layout:
        return import_layout(access, table_id, layout, source)


@contextmanager
def layout_for(access: RoomAccess, table_id: UUID | str, file: IO[bytes], options: ImportOptions) -> Iterator[Layout]:
    """Opens the file and finds its header."""
    _snapshot, table = _visible_table(access, table_id)
    if options.remembered:
        options = _with_remembered(table, file, options)
    if options.update_only and not options.keys:
        raise INVALID_REQUEST(_("`update_only` needs a `key`."), parameter="key")
    with open_source(file, options) as opened:
        names = [name for column in table.columns for name in (column.id, column.name)]
        yield find_layout(opened, options, [*names, *options.columns])


def import_layout(access: RoomAccess, table_id: UUID | str, layout: Layout, source: str = "api") -> ImportReport:
    snapshot, table = _visible_table(access, table_id)
    choices = matching.column_choices(layout)
    matched = matching.matched_columns(layout, table, choices)
    added = [at for at, choice in enumerate(choices) if choice.add and not choice.skip and at not in matched]
    if added:
        require_manage(access, table)
    keys = list({each.id: each for each in (_key_column(layout, matched, key) for key in layout.options.keys)}.values())
    targets = {at: column for at, column in matched.items() if matching.is_importable(column) or column in keys}
    types = {at: column.type for at, column in targets.items()} | {at: choices[at].type for at in added}
    study = Study.of(layout, choices, [types.get(at, SKIPPED) for at in range(len(choices))])
    strays = {at: study.surveys[at].name for at in study.wanted_positions if at not in matched and at not in added}
    matching.refuse_stray_columns(strays, table, list(matched.values()))
    added = [at for at in study.wanted_positions if at in added]
    if not (targets or added):
        raise COLUMN_MISMATCH(
            _("No column of the file can be written to {table}.").format(table=table.name), parameter="columns"
        )
    filling = Filling(access, snapshot, table, study, targets, keys, strays=frozenset(strays))
    return _write_with_columns(filling, new_columns(study, added), source) if added else _write(filling, source)


def _visible_table(access: RoomAccess, table_id: UUID | str) -> tuple[Snapshot, SnapshotTable]:
    snapshot, whole = writable_table(access, table_id)
    return snapshot, Reader(access, snapshot).visible(whole)


def import_from_page(access: RoomAccess, table_id: UUID | str | None, parts: Sequence[Part]) -> list[ImportReport]:
    """Into new tables, if no table is given."""
    if table_id:
        return [import_into_table(access, table_id, parts[0].file, parts[0].options, "page")]
    return reports_of(import_parts(access, parts, "page"))


def _with_remembered(table: SnapshotTable, file: IO[bytes], options: ImportOptions) -> ImportOptions:
    earlier = mappings.recall(table, file, options.sheet)
    if earlier is None:
        message = _("{table} remembers no import of a file with these headers.")
        raise COLUMN_MISMATCH(message.format(table=table.name), parameter="remembered")
    given = {name: getattr(options, name) for name in options.model_fields_set}
    return earlier.model_copy(update=given | {"columns": earlier.columns | options.columns})


@retries_deadlocks
def _write_with_columns(filling: Filling, specs: Mapping[int, ColumnSpec], source: str) -> ImportReport:
    is_preview = filling.study.layout.options.preview
    with columns_added(filling.access, filling.table, specs, is_preview=is_preview) as ids:
        access = refreshed(filling.access)
        snapshot, table = _visible_table(access, filling.table.id)
        in_order = sorted([*((at, column.id) for at, column in filling.targets.items()), *ids.items()])
        targets = {at: table.column(column_id) for at, column_id in in_order}
        keys = [table.column(key.id) for key in filling.keys]
        widened = replace(filling, access=access, snapshot=snapshot, table=table, targets=targets, keys=keys)
        return _write(replace(widened, added=frozenset(ids)), source)


@transaction.atomic
def _write(filling: Filling, source: str) -> ImportReport:
    layout, table, columns = filling.study.layout, filling.table, filling.targets.values()
    key_ids, rows = [key.id for key in filling.keys], filling.rows()
    first = list(islice(rows, PREVIEW_ROWS))
    try:
        staged = write_rows(
            filling.access,
            table.id,
            [column.id for column in columns],
            progress.counted("saving", chain(first, rows)),
            key=key_ids if len(key_ids) > 1 else next(iter(key_ids), None),
            update_only=layout.options.update_only,
            numbers=layout.options.numbers or ("ask" if layout.options.suggest else "new"),
            inner_links=[column.id for column in columns if column.link_table_id == table.id],
            blanks=layout.options.blanks or "ask",
            similar_keys=layout.options.similar_keys or "ask",
            dry_run=layout.options.preview,
            source=source,
        )
    except Refusal as refusal:
        raise _with_file_row(refusal, filling) from None
    if filling.added and staged.status == "pending_approval":
        # The columns would stay if the rows were rejected.
        message = _(
            "This import needs approval, so it cannot add columns. Add them to the table first, or leave them out."
        )
        raise COLUMN_MISMATCH(message)
    if not layout.options.preview:
        mappings.remember(filling, filling.keys)
    return filling.report(staged, first)


def _key_column(layout: Layout, matched: Mapping[int, SnapshotColumn], name: str) -> SnapshotColumn:
    """`key` names the column as the table or the file does."""
    named = (column for column in matched.values() if name == column.id or folded(name) == folded(column.name))
    column = next(named, None) or matched.get(matching.position_of(layout, name, "key"))
    if column is None or "unique" not in column.kind.keys:
        raise INVALID_REQUEST(_("`key` must be a column of the table that holds one stored value."), parameter="key")
    return column


def _with_file_row(refusal: Refusal, filling: Filling) -> Refusal:
    is_asked = refusal.extra.get("parameter") in ("blanks", "similar_keys", "numbers")
    if "row" not in refusal.extra or not (is_asked or refusal.status in (403, 409)):
        return refusal
    if refusal.status != 409:
        return filling.in_file(refusal)
    named = [column for column in filling.targets.values() if column.id == refusal.extra.get("column_id")]
    return filling.in_file(refusal, named or filling.keys)
