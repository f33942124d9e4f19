"""The second pass over a file: each column's cells as values for its type."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import time
from functools import cached_property
from itertools import filterfalse
from typing import Any
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from chatrooms.core.errors.transfer import AMBIGUOUS_FILE
from chatrooms.tables.limits import FAULTS_LISTED
from chatrooms.tables.notation import dates, numbers
from chatrooms.tables.notation.calendars import PLAUSIBLE_YEARS
from chatrooms.tables.notation.missing import NULL, is_missing
from chatrooms.tables.notation.values import Ambiguous, NoDate, ValueReader
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.schema.column_types.choices import split_options
from chatrooms.tables.schema.snapshot import SnapshotColumn
from chatrooms.tables.transfer import formulas
from chatrooms.tables.transfer.columns.bad_cells import BadCell, BadCells, cell_text, shortened
from chatrooms.tables.transfer.files.layout import Batch, folded
from chatrooms.tables.transfer.schemas import ImportOptions

_DASHES = ("-", "--", "–", "—", "－")
# PostgreSQL reads these as they are, and they fit a column of any scale.
_PLAIN_WHOLE = re.compile(r"-?[01]{1,18}")
_PLAIN_DECIMAL = re.compile(r"-?[01]{1,18}(\.[01]{1,18})?")


@dataclass(frozen=True)
class CellReader:
    """Reads the file's column at `position` for a column of the table."""

    position: int
    column: SnapshotColumn
    options: ImportOptions
    readings: Sequence[str] = ()
    has_roc_years: bool = False
    find: Callable[[str], Any] | None = None
    """For a link or user: gives the id that a name stands for, or raises BadValue."""
    header: str = ""
    is_csv: bool = False
    is_key: bool = False
    spaced_keys: frozenset[str] = field(default_factory=frozenset)
    """A key is trimmed, unless a record's own key has those spaces."""

    def texts(self, batch: Batch) -> Sequence[str]:
        cells = batch.columns[self.position]
        return formulas.all_restored(cells) if self.is_csv else cells

    def read(self, batch: Batch, bad: BadCells) -> Sequence[Any]:
        """Adds to `bad` the cells that do not fit. A question is raised, unless there are such cells already."""
        cells = self.texts(batch)
        if self.column.kind.is_text:
            if self.options.nulls == "blank" and NULL in cells:
                cells = ["" if cell == NULL else cell for cell in cells]
            if self.is_key:
                cells = [cell if cell in self.spaced_keys else cell.strip() for cell in cells]
            if self.column.kind.numbered:
                cells = list(map(numbers.as_key, cells))
            return [cell or None for cell in cells]
        values = self._iso_moments(cells) if self.column.kind.has_date else {}
        faults: dict[str, BadValue] = {}
        for text in dict.fromkeys(filterfalse(values.__contains__, self._not_plain(cells))):
            try:
                values[text] = self._value(text)
            except Ambiguous as doubt:
                if not (faults or bad.count):
                    raise self._question(doubt, text, batch.row_numbers[cells.index(text)]) from None
            except BadValue as error:
                faults[text] = error
        if faults:
            rows = [(row, text) for row, text in zip(batch.row_numbers, cells, strict=True) if text in faults]
            bad.add((self._bad_cell(row, text, faults[text]) for row, text in rows[:FAULTS_LISTED]), len(rows))
        return list(map(values.get, cells, cells)) if values else cells

    def _bad_cell(self, row: int, text: str, error: BadValue) -> tuple[BadCell, str]:
        name = self.column.name
        return BadCell(row, self.position + 1, self.header, name, shortened(text), error.about(name)), str(error)

    def _iso_moments(self, cells: Sequence[str]) -> dict[str, Any]:
        """The values of the usual dates, read together. Any other cell is left to `_value`."""
        texts = set(cells) - {""}
        read = dates.read_all_iso(texts)
        if not read or not all(int(text[:4]) in PLAUSIBLE_YEARS for text in (min(texts), max(texts))):
            return {}
        moments = zip(texts, read, strict=True)
        if not self.column.kind.has_time:
            return {text: moment.date() for text, moment in moments if moment.time() == time.min}
        zone = ZoneInfo(self.column.time_zone)
        return {
            text: moment.astimezone(zone) if moment.tzinfo else moment.combine(moment, moment.time(), zone)
            for text, moment in moments
        }

    def _not_plain(self, cells: Sequence[str]) -> Sequence[str]:
        if not self.column.kind.is_number:
            return cells
        plain = _PLAIN_DECIMAL if self.column.kind.has_scale and list(self.readings) == ["."] else _PLAIN_WHOLE
        shapes = numbers.shapes_of(cells)
        others = {shape for shape in set(shapes) if not plain.fullmatch(shape)}
        return [cell for cell, shape in zip(cells, shapes, strict=True) if shape in others] if others else ()

    def _value(self, cell: str) -> Any:
        column, text = self.column, cell.strip()
        if self.find:
            return self.find(text) if text else None
        if column.options:
            return self._options(text)
        if is_missing(text):
            return None
        if not column.kind.is_ordered:
            return column.kind.read_text(text, column.rules)
        if column.kind.is_number and text in _DASHES and not numbers.read_number(cell, "."):
            return self._dash()
        try:
            return self._written.read(cell)
        except NoDate:
            if not (days := dates.read_day_number(text)):
                raise
        if not self.options.day_numbers:
            raise Ambiguous("day_numbers", days)
        return self._written.read(days[self.options.day_numbers].isoformat())

    @cached_property
    def _written(self) -> ValueReader:
        column, options = self.column, self.options
        return ValueReader(
            column.kind, column.rules, self.readings, options.calendar, self.has_roc_years, options.negative
        )

    def _dash(self) -> int | None:
        if not self.options.dashes:
            raise Ambiguous("dashes", {"zero": 0, "blank": _("no value")})
        return 0 if self.options.dashes == "zero" else None

    def _options(self, text: str) -> Any:
        column = self.column
        if is_missing(text) and self._option(text) not in column.options:
            return None
        if not column.kind.is_list:
            return column.kind.read(self._option(text), column.rules)
        named = [text] if self._option(text) in column.options else split_options(text)
        return column.kind.read([self._option(each) for each in named], column.rules)

    def _option(self, text: str) -> str:
        return text if text in self.column.options else self._options_by_folded.get(folded(text), text)

    @cached_property
    def _options_by_folded(self) -> dict[str, str]:
        return {folded(option): option for option in self.column.options}

    def _question(self, error: Ambiguous, text: str, row: int) -> Exception:
        shown, meanings = shortened(text), error.meanings
        where = cell_text(row, self.column.name, shown)
        ways = " or ".join(f"'{reading}' for {meaning}" for reading, meaning in meanings.items())
        message = _("{where} can be read in more than one way. Set `{parameter}` to {ways}.")
        if len(meanings) == 1:
            message = _("{where} has an unlikely year. Correct it, or set `{parameter}` to {ways}.")
        return AMBIGUOUS_FILE(
            message.format(where=where, parameter=error.parameter, ways=ways),
            row=row,
            column=self.column.name,
            position=self.position + 1,
            value=shown,
            parameter=error.parameter,
            choices=list(meanings),
            meanings=meanings,
        )
