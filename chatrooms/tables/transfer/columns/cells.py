"""The second pass over a file: each column's cells as values for its type."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from functools import cached_property
from itertools import filterfalse, repeat
from typing import Any
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _

from chatrooms.core.errors.tables import INVALID_VALUE
from chatrooms.core.errors.transfer import AMBIGUOUS_FILE
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.schema.column_types.choices import split_options
from chatrooms.tables.schema.snapshot import SnapshotColumn
from chatrooms.tables.transfer import formulas
from chatrooms.tables.transfer.files.layout import Batch, folded
from chatrooms.tables.transfer.schemas import ImportOptions
from chatrooms.tables.transfer.values import dates, numbers
from chatrooms.tables.transfer.values.calendars import PLAUSIBLE_YEARS
from chatrooms.tables.transfer.values.missing import NULL, is_missing

_SHOWN_CHARACTERS = 60
_DASHES = ("-", "--", "–", "—", "－")
# PostgreSQL reads these as they are, and they fit a column of any scale.
_PLAIN_WHOLE = re.compile(r"-?[01]{1,18}")
_PLAIN_DECIMAL = re.compile(r"-?[01]{1,18}(\.[01]{1,18})?")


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
    options: ImportOptions
    readings: Sequence[str] = ()
    has_roc_years: bool = False
    """Other dates in the file use Taiwan's calendar, counted from 1912, so 78/05/20 is read that way too."""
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

    def read(self, batch: Batch) -> Sequence[Any]:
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
        for text in dict.fromkeys(filterfalse(values.__contains__, self._not_plain(cells))):
            try:
                values[text] = self._value(text)
            except (BadValue, _Ambiguous) as error:
                raise self._refusal(error, text, batch.row_numbers[cells.index(text)]) from None
        return list(map(values.get, cells, cells)) if values else cells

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
        if column.kind.has_date:
            return self._moment(text)
        if column.kind.is_number:
            return self._number(cell)
        return column.kind.read_text(text, column.rules)

    def _number(self, cell: str) -> Any:
        column, options = self.column, self.options
        amount, side = numbers.split_side(cell)
        number = self._agreed("decimal_mark", map(numbers.read_number, repeat(amount), self.readings))
        if not number and cell.strip() in _DASHES:
            if not options.dashes:
                raise _Ambiguous("dashes", {"zero": 0, "blank": _("no value")})
            return 0 if options.dashes == "zero" else None
        if not number or (side and number.startswith("-")) or (column.kind.is_whole_number and "%" in cell):
            number = "?"
        elif side:
            signed = {each: "-" * (each == side) + number for each in ("dr", "cr")}
            if not options.negative:
                raise _Ambiguous("negative", signed)
            number = signed[options.negative]
        return column.kind.read_text(number, column.rules)

    def _dated(self, text: str, order: str) -> datetime | None:
        """In the caller's calendar, or in the only one that gives a likely year."""
        if self.options.calendar:
            return dates.read_moment(text, order, self.options.calendar)
        moment = dates.read_moment(text, order)
        if moment is None or (dates.is_plausible(moment) and str(moment.year) in text):
            return moment
        calendars = dates.possible_calendars(text, order)
        if self.has_roc_years and order == "ymd" and calendars[0] != "buddhist":
            calendars = ("roc",)
        # An export writes the year 115 as 0115-03-01.
        calendars = (*calendars, "gregorian") if dates.read_iso(text) else calendars
        meanings = {each: read for each in calendars if (read := dates.read_moment(text, order, each))}
        if len(meanings) > 1 or not all(map(dates.is_plausible, meanings.values())):
            raise _Ambiguous("calendar", meanings)
        return next(iter(meanings.values()), None)

    def _moment(self, text: str) -> Any:
        moment = dates.read_iso(text)
        if not moment or not dates.is_plausible(moment):
            moment = self._agreed("date_order", map(self._dated, repeat(text), self.readings))
        if moment is None:
            serial = _(" If that is a spreadsheet's day number, format the column as dates and save it again")
            complaint = _("must be a date such as 2026-03-01")
            if self.column.kind.has_time:
                complaint = _("must be a date and time such as 2026-03-01 14:30")
            raise BadValue(complaint + ("." + serial) * text[:5].isdigit())
        if self.column.kind.has_time:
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
        if not column.kind.is_list:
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
            message = _("{cell} {complaint}.").format(cell=where, complaint=error)
            in_file = {"position": self.position + 1, "header": self.header} if self.header else {}
            return INVALID_VALUE(message, row=row, column=self.column.name, **in_file)
        meanings = {reading: str(meaning).removesuffix(" 00:00:00") for reading, meaning in error.meanings.items()}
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
