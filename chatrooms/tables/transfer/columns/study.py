"""What the first pass over a file found."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from chatrooms.core.errors.transfer import AMBIGUOUS_FILE
from chatrooms.tables.notation.readings import settle_readings
from chatrooms.tables.notation.survey import Survey
from chatrooms.tables.schema.column_types.scalars import MAX_SCALE
from chatrooms.tables.transfer import limits, progress
from chatrooms.tables.transfer.files.layout import Batch, Layout
from chatrooms.tables.transfer.schemas import ColumnChoice

SKIPPED = "skipped"


@dataclass(frozen=True)
class Study:
    """What the first pass found, by position in the file."""

    layout: Layout
    choices: Sequence[ColumnChoice]
    surveys: Sequence[Survey]
    readings: Sequence[Sequence[str]]
    row_count: int

    @classmethod
    def of(
        cls,
        layout: Layout,
        choices: Sequence[ColumnChoice],
        types: Sequence[str | None],
        watch: Callable[[Batch], None] | None = None,
    ) -> "Study":
        if layout.source.workbook:
            layout.source.workbook.read_as(types)

        def see(batch: Batch) -> None:
            # A second survey is of rows that are already counted.
            progress.advance("checking", 0 if layout.left_out is not None else len(batch.row_numbers))
            if watch:
                watch(batch)

        surveys, row_count, left_out = _survey_columns(layout, types, see)
        readings = settle_readings(surveys, layout.source.separator)
        return cls(replace(layout, left_out=frozenset(left_out)), choices, surveys, readings, row_count)

    @property
    def left_out(self) -> frozenset[int]:
        return self.layout.left_out or frozenset()

    @property
    def has_nulls(self) -> bool:
        return any(self.surveys[at].has_nulls for at in self.wanted_positions)

    def cells(self, position: int) -> Iterator[tuple[int, str]]:
        """One column's cells, trimmed, each with its row."""
        for batch in self.layout.batches():
            yield from zip(batch.row_numbers, map(str.strip, self.layout.texts(batch, position)), strict=True)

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


def _survey_columns(
    layout: Layout, types: Sequence[str | None], watch: Callable[[Batch], None] | None = None
) -> tuple[list[Survey], int, set[int]]:
    """A survey of each column, given its type or None to infer one; how many rows there are; and those left out."""
    surveys = [_new_survey(layout, position, type) for position, type in enumerate(types)]
    count, left_out = 0, set[int]()
    for batch in layout.batches(left_out):
        count += len(batch.row_numbers)
        for survey, cells in zip(surveys, batch.columns, strict=True):
            survey.add(cells, batch.row_numbers)
        if watch:
            watch(batch)
    return surveys, count, left_out


def _new_survey(layout: Layout, position: int, type: str | None) -> Survey:
    workbook = layout.source.workbook
    mark = workbook.mark if workbook and position in workbook.fractional else None
    places = min(workbook.places.get(position, 0), MAX_SCALE) if workbook else 0
    return Survey.of(layout.headers[position] or f"Column {position + 1}", type, layout.options, mark, places)
