"""The second pass over a file: each column's cells as values for its type."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import MAXYEAR, MINYEAR, time
from functools import cached_property
from itertools import filterfalse, repeat
from typing import Any
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from chatrooms.core.errors.tables import INVALID_VALUE
from chatrooms.core.errors.transfer import AMBIGUOUS_FILE
from chatrooms.tables.column_types import BadValue
from chatrooms.tables.column_types.choices import split_options
from chatrooms.tables.schema import SnapshotColumn
from chatrooms.tables.transfer import formulas
from chatrooms.tables.transfer.files.layout import Batch, folded
from chatrooms.tables.transfer.values import dates, numbers
from chatrooms.tables.transfer.values.missing import is_missing
from chatrooms.tables.transfer.values.survey import NUMERIC, TEMPORAL

_SHOWN_CHARACTERS = 60
# PostgreSQL reads these as they are, and they fit a column of any scale.
_PLAIN = {"integer": re.compile(r"-?[01]{1,18}"), "decimal": re.compile(r"-?[01]{1,18}(\.[01]{1,18})?")}


class _Ambiguous(Exception):
    """Holds what the value would be under each reading."""

    def __init__(self, parameter: str, meanings: Mapping[str, object]) -> None:
        self.parameter = parameter
        self.meanings = meanings


@dataclass(frozen=True)
class CellReader:
    """Reads the file's column at `position` for a column of the table."""

    position: int
    column: SnapshotColumn
    readings: Sequence[str] = ()
    find: Callable[[str], Any] | None = None
    """For a link or user: gives the id that a name stands for, or raises BadValue."""
    is_csv: bool = False
    is_key: bool = False
    spaced_keys: frozenset[str] = field(default_factory=frozenset)
    """A key is trimmed, unless a record's own key has those spaces."""

    def texts(self, batch: Batch) -> Sequence[str]:
        cells = batch.columns[self.position]
        has_marks = self.is_csv and "\0'" in "\0" + "\0".join(cells)
        return [formulas.restored(cell) for cell in cells] if has_marks else cells

    def read(self, batch: Batch) -> Sequence[Any]:
        cells = self.texts(batch)
        if self.column.type in ("text", "autonumber"):
            if self.is_key:
                cells = [cell if cell in self.spaced_keys else cell.strip() for cell in cells]
            return [cell or None for cell in cells]
        values = self._iso_moments(cells) if self.column.type in TEMPORAL else {}
        for text in dict.fromkeys(filterfalse(values.__contains__, self._not_plain(cells))):
            try:
                values[text] = self._value(text.strip())
            except (BadValue, _Ambiguous) as error:
                raise self._refusal(error, text, batch.row_numbers[cells.index(text)]) from None
        return list(map(values.get, cells, cells)) if values else cells

    def _iso_moments(self, cells: Sequence[str]) -> dict[str, Any]:
        """The values of the usual dates, read together. Any other cell is left to `_value`."""
        texts = set(cells) - {""}
        moments = zip(texts, dates.read_all_iso(texts) or (), strict=False)
        if self.column.type == "date":
            return {text: moment.date() for text, moment in moments if moment.time() == time.min}
        zone = ZoneInfo(self.column.time_zone)
        return {
            text: moment.astimezone(zone) if moment.tzinfo else moment.combine(moment, moment.time(), zone)
            for text, moment in moments
            if MINYEAR < moment.year < MAXYEAR
        }

    def _not_plain(self, cells: Sequence[str]) -> Sequence[str]:
        if self.column.type not in NUMERIC:
            return cells
        plain = _PLAIN[self.column.type if list(self.readings) == ["."] else "integer"]
        shapes = numbers.shapes_of(cells)
        others = {shape for shape in set(shapes) if not plain.fullmatch(shape)}
        return [cell for cell, shape in zip(cells, shapes, strict=True) if shape in others] if others else ()

    def _value(self, text: str) -> Any:
        column = self.column
        if self.find:
            return self.find(text) if text else None
        if column.options:
            return self._options(text)
        if is_missing(text):
            return None
        if column.type in TEMPORAL:
            return self._moment(text)
        if column.type in NUMERIC:
            text = self._agreed("decimal_mark", map(numbers.read_number, repeat(text), self.readings)) or "?"
        return column.kind.read_text(text, column.rules)

    def _moment(self, text: str) -> Any:
        moment = dates.read_iso(text) or self._agreed("date_order", map(dates.read_moment, repeat(text), self.readings))
        if moment is None:
            serial = _(" If that is a spreadsheet's day number, format the column as dates and save it again")
            raise BadValue(_("must be a date such as 2026-03-01") + ("." + serial) * text[:5].isdigit())
        if self.column.type == "datetime":
            return self.column.kind.read(moment, self.column.rules)
        if moment.time() != time.min:
            raise BadValue(_("has a time of day, which a date cannot hold"))
        return moment.date()

    def _agreed(self, parameter: str, results: Any) -> Any:
        meanings = {reading: result for reading, result in zip(self.readings, results, strict=True) if result}
        if len(set(meanings.values())) > 1:
            raise _Ambiguous(parameter, meanings)
        return next(iter(meanings.values()), None)

    def _options(self, text: str) -> Any:
        column = self.column
        if is_missing(text) and self._option(text) not in column.options:
            return None
        if column.type == "select":
            return column.kind.read(self._option(text), column.rules)
        named = [text] if self._option(text) in column.options else split_options(text)
        return column.kind.read([self._option(each) for each in named], column.rules)

    def _option(self, text: str) -> str:
        return text if text in self.column.options else self._options_by_folded.get(folded(text), text)

    @cached_property
    def _options_by_folded(self) -> dict[str, str]:
        return {folded(option): option for option in self.column.options}

    def _refusal(self, error: Exception, text: str, row: int) -> Exception:
        shown = text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "…"
        where = _("Row {row}, column {column}: '{text}'").format(row=row, column=self.column.name, text=shown)
        if not isinstance(error, _Ambiguous):
            return INVALID_VALUE(
                _("{cell} {complaint}.").format(cell=where, complaint=error), row=row, column=self.column.name
            )
        ways = " or ".join(
            f"'{reading}' for {str(meaning).removesuffix(' 00:00:00')}" for reading, meaning in error.meanings.items()
        )
        return AMBIGUOUS_FILE(
            _("{where} can be read in more than one way. Set `{parameter}` to {ways}.").format(
                where=where, parameter=error.parameter, ways=ways
            ),
            row=row,
            column=self.column.name,
            parameter=error.parameter,
            choices=list(error.meanings),
        )
