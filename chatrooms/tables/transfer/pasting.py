"""Text that is pasted or typed into cells, read as an import reads a file's."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.schema.snapshot import SnapshotColumn
from chatrooms.tables.transfer import references
from chatrooms.tables.transfer.columns.cells import CellReader
from chatrooms.tables.transfer.columns.readings import settle_readings
from chatrooms.tables.transfer.columns.survey import Survey
from chatrooms.tables.transfer.files.layout import Batch
from chatrooms.tables.transfer.schemas import ImportOptions

Find = Callable[[str], Any]


def read_pasted(
    reader: Reader, columns: Sequence[SnapshotColumn], rows: Sequence[Sequence[str]], options: ImportOptions
) -> list[Sequence[Any]]:
    """The values of each column. A refusal has the `row`, counted from 1, and the `column_id`."""
    return _read(columns, rows, options, lambda column, names: _finder(reader, column, names))


def read_typed(column: SnapshotColumn, text: str) -> Any:
    """A date or a number as people write it, or None if it is not one."""
    try:
        [[value]] = _read([column], [[text]], ImportOptions(), None)
    except Refusal as refusal:
        if len(meanings := refusal.extra.get("meanings", {})) < 2 or refusal.extra["parameter"] == "dashes":
            return None
        if column.format and refusal.extra["parameter"] == "decimal_mark":
            # The column itself shows 1,500 with a comma between thousands.
            return column.kind.read_text(meanings["."], column.rules)
        ways = " / ".join(dict.fromkeys(meanings.values()))
        raise BadValue(
            _("can be read in more than one way ({ways}). Type the one you mean").format(ways=ways)
        ) from None
    return column.kind.read_text(value, column.rules) if isinstance(value, str) else value


def _read(
    columns: Sequence[SnapshotColumn],
    rows: Sequence[Sequence[str]],
    options: ImportOptions,
    finder: Callable[[SnapshotColumn, Collection[str]], Find] | None,
) -> list[Sequence[Any]]:
    batch = Batch(list(range(1, len(rows) + 1)), list(zip(*rows, strict=True)))
    surveys = [_survey(column, batch, position, options) for position, column in enumerate(columns)]
    has_roc_years = any(survey.has_roc_years and survey.orders for survey in surveys)
    values = []
    for position, (column, readings) in enumerate(zip(columns, settle_readings(surveys, "\t"), strict=True)):
        find = finder(column, surveys[position].values) if finder and column.kind.shown_by_name else None
        cells = CellReader(position, column, options, readings, has_roc_years=has_roc_years, find=find, is_csv=True)
        try:
            values.append(cells.read(batch))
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
