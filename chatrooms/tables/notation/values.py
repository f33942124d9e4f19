"""A written number or date as a value of its type."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from itertools import repeat
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.tables.notation import dates, numbers
from chatrooms.tables.schema.column_types import BadValue, ColumnType, ValueRules


class Ambiguous(BadValue):
    """Holds what the value would be under each choice of the field `parameter`. A lone meaning is an unlikely year."""

    def __init__(self, parameter: str, meanings: Mapping[str, object]) -> None:
        self.parameter = parameter
        self.meanings = {choice: str(meaning).removesuffix(" 00:00:00") for choice, meaning in meanings.items()}
        complaint = _("can be read in more than one way ({ways})")
        if len(meanings) < 2:
            complaint = _("has an unlikely year ({ways})")
        super().__init__(complaint.format(ways=" / ".join(dict.fromkeys(self.meanings.values()))))


class NoDate(BadValue):
    """The text is not a date in any notation."""


@dataclass(frozen=True)
class ValueReader:
    """`readings` has the decimal marks or date orders that are possible. A value must be the same under all of them."""

    kind: ColumnType
    rules: ValueRules
    readings: Sequence[str]
    calendar: str | None = None
    has_roc_years: bool = False
    """Other dates beside it use Taiwan's calendar, counted from 1912, so 78/05/20 is read that way too."""
    negative: str | None = None
    """Which of the amounts marked `dr` or `cr` are negative."""

    def read(self, text: str) -> Any:
        return self._number(text) if self.kind.is_number else self._moment(text.strip())

    def _number(self, text: str) -> Any:
        amount, side = numbers.split_side(text)
        number = self._agreed("decimal_mark", map(numbers.read_number, repeat(amount), self.readings))
        if not number or (side and number.startswith("-")) or (self.kind.is_whole_number and "%" in text):
            # The type says what it takes.
            number = "?"
        elif side:
            signed = {each: "-" * (each == side) + number for each in ("dr", "cr")}
            if not self.negative:
                raise Ambiguous("negative", signed)
            number = signed[self.negative]
        return self.kind.read_text(number, self.rules)

    def _moment(self, text: str) -> Any:
        moment = dates.read_iso(text)
        if not moment or not dates.is_plausible(moment):
            moment = self._agreed("date_order", map(self._dated, repeat(text), self.readings))
        if moment is None and self.kind.has_time:
            raise NoDate(_("must be a date and time such as 2026-03-01 14:30"))
        if moment is None:
            raise NoDate(_("must be a date such as 2026-03-01"))
        if self.kind.has_time:
            return self.kind.read(moment, self.rules)
        if moment.time() != time.min:
            raise BadValue(_("has a time of day, which a date cannot hold"))
        return moment.date()

    def _dated(self, text: str, order: str) -> datetime | None:
        """In the caller's calendar, or in the only one that gives a likely year."""
        if self.calendar:
            return dates.read_moment(text, order, self.calendar)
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
            raise Ambiguous("calendar", meanings)
        return next(iter(meanings.values()), None)

    def _agreed(self, parameter: str, results: Iterable[Any]) -> Any:
        meanings = {reading: result for reading, result in zip(self.readings, results, strict=True) if result}
        if len(set(meanings.values())) > 1:
            raise Ambiguous(parameter, meanings)
        return next(iter(meanings.values()), None)
