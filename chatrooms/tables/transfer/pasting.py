"""Text that is pasted into cells, read as an import reads a file's."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.tables.notation.readings import settle_readings
from chatrooms.tables.notation.survey import Survey
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.schema.snapshot import SnapshotColumn
from chatrooms.tables.transfer import references
from chatrooms.tables.transfer.columns.bad_cells import BadCells
from chatrooms.tables.transfer.columns.cells import CellReader
from chatrooms.tables.transfer.files.layout import Batch
from chatrooms.tables.transfer.schemas import ImportOptions

Find = Callable[[str], Any]


def read_pasted(
    reader: Reader, columns: Sequence[SnapshotColumn], rows: Sequence[Sequence[str]], options: ImportOptions
) -> list[Sequence[Any]]:
    """The values of each column. A refusal has the `row`, counted from 1, and the `column_id`."""
    batch = Batch(list(range(1, len(rows) + 1)), list(zip(*rows, strict=True)))
    surveys = [_survey(column, batch, position, options) for position, column in enumerate(columns)]
    has_roc_years = any(survey.has_roc_years and survey.orders for survey in surveys)
    values, bad = [], BadCells()
    for position, (column, readings) in enumerate(zip(columns, settle_readings(surveys, "\t"), strict=True)):
        find = _finder(reader, column, surveys[position].values) if column.kind.shown_by_name else None
        cells = CellReader(position, column, options, readings, has_roc_years=has_roc_years, find=find, is_csv=True)
        try:
            values.append(cells.read(batch, bad))
            bad.refuse()
        except Refusal as refusal:
            refusal.extra["column_id"] = column.id
            raise
    return values


def _survey(column: SnapshotColumn, batch: Batch, position: int, options: ImportOptions) -> Survey:
    survey = Survey.of(column.name, column.type, options)
    survey.add(batch.columns[position], batch.row_numbers)
    return survey


def _finder(reader: Reader, column: SnapshotColumn, names: Collection[str]) -> Find:
    """A link is named by the label that the grid shows, or else by the key that an import would match."""
    access, snapshot = reader.access, reader.snapshot
    target = reader.visible(snapshot.table(column.link_table_id)) if column.link_table_id else None
    label = label_column(target) if target and reader.can_read(target) else None
    finders = [
        references.finder(access, snapshot, column, key, names) for key in ([label.id, None] if label else [None])
    ]

    def find(name: str) -> Any:
        for each in finders:
            with suppress(BadValue):
                return each(name)
        if target:
            raise BadValue(_("does not name exactly one record of {table}").format(table=target.name))
        raise BadValue(_("does not name exactly one person"))

    return find
