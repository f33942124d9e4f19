"""The second pass over a file: its rows as values for a table, and the report of them."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables import permissions
from chatrooms.tables.notation.numbers import as_key
from chatrooms.tables.reads.keys import key_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import MAX_NAME
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.transfer import progress, references
from chatrooms.tables.transfer.columns.bad_cells import BadCell, BadCells, listing, shortened
from chatrooms.tables.transfer.columns.cells import CellReader
from chatrooms.tables.transfer.columns.study import Study
from chatrooms.tables.transfer.schemas import ChangedRow, ChangedValue, ImportedColumn, ImportReport, KeyedRow
from chatrooms.tables.writes.edits.bulk import Staged
from chatrooms.tables.writes.edits.keyed_rows import key_name

PREVIEW_ROWS = 20


@dataclass(frozen=True)
class Filling:
    """`targets` has the column that each position of the file goes into."""

    access: RoomAccess
    snapshot: Snapshot
    table: SnapshotTable
    study: Study
    targets: Mapping[int, SnapshotColumn]
    keys: Sequence[SnapshotColumn] = ()
    beside: Mapping[str, "Filling"] = field(default_factory=dict)
    """By id, the tables that this import makes. A link to one of their rows is read as minus its position."""
    strays: frozenset[int] = frozenset()
    """The positions that are passed over because the table has no such column."""
    added: frozenset[int] = frozenset()
    """The positions whose columns this import adds to an existing table."""

    def rows(self) -> Iterator[tuple[Any, ...]]:
        readers = [self._reader(position, column) for position, column in self.targets.items()]
        return chain.from_iterable(self._batches(readers))

    def _batches(self, readers: Sequence[CellReader]) -> Iterator[Iterable[tuple[Any, ...]]]:
        """After a bad cell it gives no more, and reads on only to find the others."""
        bad = BadCells()
        for batch in self.study.layout.batches():
            columns = [reader.read(batch, bad) for reader in readers]
            if bad.count:
                progress.advance("saving", len(batch.row_numbers))
            else:
                yield zip(*columns, strict=True)
        bad.refuse()

    def in_file(self, refusal: Refusal, columns: Sequence[SnapshotColumn] = ()) -> Refusal:
        """The write path counts rows of data; people count the file's. `columns` have the values at fault."""
        extra = dict(refusal.extra)
        positions, more = extra.pop("rows", [extra["row"]]), extra.pop("more_rows", 0)
        places = self._places(columns)
        rows = list(self._keyed_rows(set(positions), places).values())
        # A table's own message for its rules is given as it was written.
        message = refusal.message
        if refusal.status != 403:
            message = _("Row {row}: {message}").format(row=rows[0].row, message=message)
        placed = refusal.kind(message, **extra | {"row": rows[0].row})
        if not places:
            return placed
        named = (places[0] + 1, self.study.surveys[places[0]].name, key_name(columns))
        cells = [BadCell(each.row, *named, shortened(each.key), refusal.message) for each in rows]
        return listing(placed, cells, len(cells) + more)

    def _reader(self, position: int, column: SnapshotColumn) -> CellReader:
        study = self.study
        study.refuse_uncalculated(position, column.name)
        reader = CellReader(
            position,
            column,
            study.layout.options,
            study.readings[position],
            has_roc_years=any(survey.has_roc_years and survey.orders for survey in study.surveys),
            header=study.surveys[position].name,
            is_csv=study.layout.source.is_csv,
        )
        if column.kind.shown_by_name:
            return replace(reader, find=self._finder(position, column))
        if column.kind.numbered and self.beside:
            return replace(reader, is_key=True, options=reader.options.model_copy(update={"nulls": "blank"}))
        if column in self.keys and column.kind.sql_type == "text":
            records = Reader(self.access, self.snapshot).careful.records(self.table, [column])
            spaced = fetch_column(rf"SELECT {column.id} FROM {records} live WHERE {column.id} ~ '^\s|\s$'")
            return replace(reader, is_key=True, spaced_keys=frozenset(spaced))
        return reader

    def _finder(self, position: int, column: SnapshotColumn) -> Callable[[str], Any]:
        key, names = self.study.choices[position].key, self.study.surveys[position].values
        options = self.study.layout.options
        if options.suggest and column.link_table_id and not (key or self.beside):
            key = references.best_key(Reader(self.access, self.snapshot).careful, column, names)
        may_miss = options.update_only and column in self.keys
        find = partial(references.finder, self.access, self.snapshot, column, key, names, may_miss=may_miss)
        linked = self if column.link_table_id == self.table.id else self.beside.get(column.link_table_id or "")
        if linked is None:
            return find()
        return find(linked.cells_of(key_column(linked.table, column, key)), has_records=not self.beside)

    def cells_of(self, column: SnapshotColumn | None) -> Iterator[str]:
        """Trimmed, and as the file has them. None if the file has no such column."""
        for position in (at for at, target in self.targets.items() if target == column):
            texts = (text for _row, text in self.study.cells(position))
            yield from map(as_key, texts) if column and (column.kind.is_number or column.kind.numbered) else texts

    def report(self, staged: Staged, first_rows: Sequence[Sequence[Any]]) -> ImportReport:
        layout = self.study.layout
        is_preview, workbook = layout.options.preview, layout.source.workbook
        differences = staged.differences
        keyed = self._keyed_rows({*differences.unmatched_rows, *differences.changes}, self._places(self.keys))
        changes = [
            ChangedRow(
                **dict(keyed[at]), values=[ChangedValue(column=name, old=old, new=new) for name, old, new in each]
            )
            for at, each in differences.changes.items()
        ]
        return ImportReport(
            status="preview" if is_preview else staged.status,
            run_id=staged.run_id,
            name=self.table.name,
            table_id=None if is_preview and self.beside else self.table.id,
            row_count=self.study.row_count,
            inserted=staged.inserted,
            updated=staged.updated,
            nulls=(layout.options.nulls or "text") if self.study.has_nulls else None,
            header_row=layout.header_row,
            unmatched=differences.unmatched,
            unmatched_rows=[keyed[position] for position in differences.unmatched_rows],
            changes=changes,
            left_out=len(self.study.left_out),
            sheet=workbook.sheet if workbook else None,
            sheets=workbook.sheets if workbook else [],
            columns=[self._described(position) for position in self.study.present_positions],
            rows=self._shown(first_rows) if is_preview else [],
        )

    def _places(self, columns: Sequence[SnapshotColumn]) -> list[int]:
        return [at for column in columns for at, target in self.targets.items() if target.id == column.id]

    def _keyed_rows(self, positions: set[int], places: Sequence[int]) -> dict[int, KeyedRow]:
        batches = self.study.layout.batches()
        rows = chain.from_iterable(
            zip(each.row_numbers, *(each.columns[at] for at in places), strict=True) for each in batches
        )
        return {
            position: KeyedRow(row=number, key=" · ".join(cells)[:MAX_NAME])
            for position, (number, *cells) in enumerate(islice(rows, max(positions, default=0)), start=1)
            if position in positions
        }

    def _described(self, position: int) -> ImportedColumn:
        header, column = self.study.layout.headers[position], self.targets.get(position)
        if column is None:
            return ImportedColumn(position=position + 1, header=header, skipped=True, unknown=position in self.strays)
        scale = column.scale if column.kind.has_scale else None
        linked = self.snapshot.table(column.link_table_id) if column.link_table_id else None
        shown = linked.name if linked and permissions.can_read(self.access, linked) else None
        return ImportedColumn(
            position=position + 1,
            header=header,
            name=column.name,
            type=column.type,
            scale=scale,
            table=shown,
            added=position in self.added,
        )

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
