"""Imports a file: one pass to learn how it is written, and one to write it through the write path."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import PurePath
from typing import IO, Any
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.transfer import AMBIGUOUS_FILE, COLUMN_MISMATCH
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.drafts import free_table_name, proposed_snapshot
from chatrooms.tables.changes.tables import create_table
from chatrooms.tables.reads.keys import key_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import MAX_NAME, TableSpec
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.transfer import limits, references
from chatrooms.tables.transfer.columns import matching
from chatrooms.tables.transfer.columns.cells import CellReader
from chatrooms.tables.transfer.columns.readings import settle_readings
from chatrooms.tables.transfer.columns.survey import SKIPPED, Survey, survey_columns
from chatrooms.tables.transfer.files.layout import Layout, find_layout, folded
from chatrooms.tables.transfer.files.sources import open_source
from chatrooms.tables.transfer.schemas import ColumnChoice, ImportedColumn, ImportedTable, ImportOptions, ImportReport
from chatrooms.tables.writes.edits.bulk import Staged, write_rows
from chatrooms.tables.writes.edits.columns import writable_table

PREVIEW_ROWS = 20


def import_new_table(access: RoomAccess, file: IO[bytes], options: ImportOptions) -> ImportedTable | ImportReport:
    """Makes a table with inferred types. A preview gives the report alone."""
    access.require_writable()
    with open_source(file, options) as source:
        layout = find_layout(source, options)
        choices = matching.column_choices(layout)
        study = _Study.of(layout, choices, [SKIPPED if choice.skip else choice.type for choice in choices])
        key = matching.position_of(layout, options.key, "key") if options.key else None
        name = options.name or free_table_name(room_snapshot(access), _file_title(file))
        specs = {
            at: matching.new_column(study.surveys[at], study.readings[at], choices[at], name, is_key=at == key)
            for at in study.wanted_positions
        }
        if not specs:
            raise COLUMN_MISMATCH(_("No column of the file is left to import."), parameter="columns")
        for at, column in specs.items():
            if COLUMN_TYPES[column.type].has_scale:
                matching.refuse_lookalikes(study.surveys[at], at)
        if source.workbook:
            source.workbook.read_as([specs[at].type if at in specs else None for at in range(len(choices))])
        spec = TableSpec(name=name, columns=list(specs.values()))

        def into(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable) -> _Import:
            return _Import(access, snapshot, table, study, dict(zip(specs, table.columns, strict=True)), is_new=True)

        if options.preview:
            snapshot = proposed_snapshot(access, [spec])
            return into(access, snapshot, snapshot.tables[-1]).rehearse()
        with transaction.atomic():
            created = create_table(access, spec)
            access = refreshed(access)
            report = into(access, *writable_table(access, created.id)).write()
        return ImportedTable(**dict(created), imported=report)


def import_into_table(
    access: RoomAccess, table_id: UUID | str, file: IO[bytes], options: ImportOptions
) -> ImportReport:
    """Adds the rows. With a `key`, a row that matches a record updates it."""
    snapshot, whole = writable_table(access, table_id)
    table = Reader(access, snapshot).visible(whole)
    with open_source(file, options) as source:
        names = [name for column in table.columns for name in (column.id, column.name)]
        layout = find_layout(source, options, [*names, *options.columns])
        choices = matching.column_choices(layout)
        matched = matching.matched_columns(layout, table, choices)
        key = _key_column(layout, matched)
        targets = {at: column for at, column in matched.items() if matching.is_importable(column) or column == key}
        study = _Study.of(
            layout, choices, [targets[at].type if at in targets else SKIPPED for at in range(len(choices))]
        )
        strays = [study.surveys[at].name for at in study.wanted_positions if at not in matched]
        matching.refuse_stray_columns(strays, table, list(matched.values()))
        if not targets:
            raise COLUMN_MISMATCH(
                _("No column of the file can be written to {table}.").format(table=table.name), parameter="columns"
            )
        return _Import(access, snapshot, table, study, targets, key).write()


@dataclass(frozen=True)
class _Study:
    """What the first pass found, by position in the file."""

    layout: Layout
    choices: Sequence[ColumnChoice]
    surveys: Sequence[Survey]
    readings: Sequence[Sequence[str]]
    row_count: int

    @classmethod
    def of(cls, layout: Layout, choices: Sequence[ColumnChoice], types: Sequence[str | None]) -> "_Study":
        if layout.source.workbook:
            layout.source.workbook.read_as(types)
        surveys, row_count, left_out = survey_columns(layout, types)
        readings = settle_readings(surveys, layout.source.separator)
        return cls(replace(layout, left_out=frozenset(left_out)), choices, surveys, readings, row_count)

    @property
    def left_out(self) -> frozenset[int]:
        return self.layout.left_out or frozenset()

    def refuse_uncalculated(self, position: int, name: str) -> None:
        """A formula with no stored result would arrive as an empty cell."""
        workbook, options = self.layout.source.workbook, self.layout.options
        rows = workbook.uncalculated.get(position, ()) if workbook and not options.uncalculated else ()
        wanted = range(self.layout.first_row, (options.last_row or limits.SHEET_ROWS) + 1)
        if row := min((row for row in rows if row in wanted and row not in self.left_out), default=None):
            message = _(
                "Row {row}, column {column} has a formula whose result is not in the file. Open the workbook in a "
                "spreadsheet program and save it, or set `uncalculated` to 'blank' to read such cells as empty."
            )
            raise AMBIGUOUS_FILE(
                message.format(row=row, column=name), row=row, column=name, parameter="uncalculated", choices=["blank"]
            )

    @property
    def present_positions(self) -> list[int]:
        """A column with neither a header nor a value is only a stray separator."""
        return [at for at, header in enumerate(self.layout.headers) if header or not self.surveys[at].is_blank]

    @property
    def wanted_positions(self) -> list[int]:
        return [at for at in self.present_positions if not self.choices[at].skip]


@dataclass(frozen=True)
class _Import:
    access: RoomAccess
    snapshot: Snapshot
    table: SnapshotTable
    study: _Study
    targets: Mapping[int, SnapshotColumn]
    key: SnapshotColumn | None = None
    is_new: bool = False

    def write(self) -> ImportReport:
        layout = self.study.layout
        rows = self._rows()
        first = list(islice(rows, PREVIEW_ROWS))
        try:
            staged = write_rows(
                self.access,
                self.table.id,
                [column.id for column in self.targets.values()],
                chain(first, rows),
                key=self.key.id if self.key else None,
                inner_links=[column.id for column in self.targets.values() if column.link_table_id == self.table.id],
                blanks=layout.options.blanks or "ask",
                similar_keys=layout.options.similar_keys or "ask",
                dry_run=layout.options.preview,
            )
        except Refusal as refusal:
            raise _with_file_row(refusal, layout) from None
        return self._report(staged, first)

    def rehearse(self) -> ImportReport:
        """Reads every row for a table that does not exist."""
        rows = self._rows()
        first = list(islice(rows, PREVIEW_ROWS))
        return self._report(Staged(None, "succeeded", inserted=len(first) + sum(1 for _ in rows)), first)

    def _rows(self) -> Iterator[tuple[Any, ...]]:
        readers = [self._reader(position, column) for position, column in self.targets.items()]
        batches = self.study.layout.batches()
        return chain.from_iterable(zip(*(reader.read(batch) for reader in readers), strict=True) for batch in batches)

    def _reader(self, position: int, column: SnapshotColumn) -> CellReader:
        study = self.study
        study.refuse_uncalculated(position, column.name)
        reader = CellReader(
            position,
            column,
            study.layout.options,
            study.readings[position],
            has_roc_years=any(survey.has_roc_years and survey.orders for survey in study.surveys),
            is_csv=study.layout.source.is_csv,
        )
        if column.kind.shown_by_name:
            return replace(reader, find=self._finder(position, column))
        if column == self.key and column.kind.sql_type == "text":
            records = Reader(self.access, self.snapshot).careful.records(self.table, [column])
            spaced = fetch_column(rf"SELECT {column.id} FROM {records} live WHERE {column.id} ~ '^\s|\s$'")
            return replace(reader, is_key=True, spaced_keys=frozenset(spaced))
        return reader

    def _finder(self, position: int, column: SnapshotColumn) -> Callable[[str], Any]:
        key, names = self.study.choices[position].key, self.study.surveys[position].values
        find = partial(references.finder, self.access, self.snapshot, column, key, names)
        if column.link_table_id != self.table.id:
            return find()
        return find(self._cells_of(key_column(self.table, column, key)), has_records=not self.is_new)

    def _cells_of(self, column: SnapshotColumn | None) -> Iterator[str]:
        """Trimmed, and as the file has them. None if the file has no such column."""
        layout = self.study.layout
        for position in (at for at, target in self.targets.items() if target == column):
            reader = CellReader(position, self.targets[position], layout.options, is_csv=layout.source.is_csv)
            for batch in layout.batches():
                yield from map(str.strip, reader.texts(batch))

    def _report(self, staged: Staged, first_rows: Sequence[Sequence[Any]]) -> ImportReport:
        layout = self.study.layout
        is_preview, workbook = layout.options.preview, layout.source.workbook
        return ImportReport(
            status="preview" if is_preview else staged.status,
            run_id=staged.run_id,
            name=self.table.name,
            row_count=self.study.row_count,
            inserted=staged.inserted,
            updated=staged.updated,
            header_row=layout.header_row,
            left_out=len(self.study.left_out),
            sheet=workbook.sheet if workbook else None,
            sheets=workbook.sheets if workbook else [],
            columns=[self._described(position) for position in self.study.present_positions],
            rows=self._shown(first_rows) if is_preview else [],
        )

    def _described(self, position: int) -> ImportedColumn:
        header, column = self.study.layout.headers[position], self.targets.get(position)
        if column is None:
            return ImportedColumn(position=position + 1, header=header, skipped=True)
        scale = column.scale if column.kind.has_scale else None
        return ImportedColumn(position=position + 1, header=header, name=column.name, type=column.type, scale=scale)

    def _shown(self, rows: Sequence[Sequence[Any]]) -> list[list[str | None]]:
        """The preview's values, as they were parsed.

        Links, users and skipped columns are shown as the file has them.
        """
        written = next(self.study.layout.batches(), None)

        def cell(index: int, position: int) -> str | None:
            column = self.targets.get(position)
            if column is None or column.kind.shown_by_name:
                cells = written.columns[position] if written else ()
                return cells[index] or None
            value = rows[index][list(self.targets).index(position)]
            if column.kind.has_scale:
                value = column.kind.read(value, column.rules)
            return column.kind.to_text(value, column.rules) or None

        count = min(len(rows), len(written.row_numbers) if written else 0)
        return [[cell(index, position) for position in self.study.present_positions] for index in range(count)]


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


def _file_title(file: IO[bytes]) -> str:
    stem = PurePath(str(getattr(file, "name", ""))).stem
    return "".join(filter(str.isprintable, stem))[: MAX_NAME - 10].strip() or "Import"
