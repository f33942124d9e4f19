"""What a whole column of text could be, and how its values are written."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, time
from decimal import Decimal

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import TOO_LARGE
from chatrooms.tables.limits import MAX_LINK_KEYS
from chatrooms.tables.notation import dates, numbers
from chatrooms.tables.notation.missing import NULL, is_missing
from chatrooms.tables.schema.column_types import COLUMN_TYPES, ColumnType
from chatrooms.tables.schema.column_types.scalars import DECIMAL_DIGITS, MAX_INTEGER, MAX_SCALE
from chatrooms.tables.schemas import MAX_OPTIONS, Notation

_VERSION_SHAPE = re.compile(r"[01]{1,4}(\.[01]{1,3})?")
_MOST_VERSIONS = 10_000


@dataclass
class NumberFacts:
    scale: int = 0
    whole_digits: int = 0
    fit_integers: bool = True

    def add(self, number: Decimal) -> None:
        self.scale = max(self.scale, -int(number.as_tuple().exponent))
        self.whole_digits = max(self.whole_digits, number.adjusted() + 1)
        self.fit_integers = self.fit_integers and -MAX_INTEGER - 1 <= number <= MAX_INTEGER

    @property
    def type(self) -> str:
        if self.scale == 0:
            return "integer" if self.fit_integers else "text"
        return "decimal" if self.scale <= MAX_SCALE and self.scale + self.whole_digits <= DECIMAL_DIGITS else "text"


@dataclass
class Survey:
    """A reading is a decimal mark or a date order. With no `type`, one that fails once is dropped."""

    name: str
    type: str | None
    marks: dict[str, NumberFacts]
    orders: list[str]
    failures: Counter[str] = field(default_factory=Counter)
    is_blank: bool = True
    has_values: bool = False
    is_boolean: bool = True
    has_times: bool = False
    has_nulls: bool = False
    values: dict[str, None] = field(default_factory=dict)
    calendar: str | None = None
    """The calendar that the caller chose."""
    has_roc_years: bool = False
    versions: dict[str, int] | None = field(default_factory=dict)
    """While the values may all be versions such as 1.10: a row that has each."""

    @classmethod
    def of(cls, name: str, type: str | None, options: Notation, mark: str | None = None, places: int = 0) -> "Survey":
        """With every reading that the options leave open. A workbook knows its own `mark` and decimal `places`."""
        mark = mark or options.decimal_mark
        marks = [mark] if mark else numbers.MARKS
        orders = [options.date_order] if options.date_order else dates.ORDERS
        kind = COLUMN_TYPES.get(type or "")
        return cls(
            name,
            type,
            {mark: NumberFacts(places) for mark in marks} if type is None or (kind and kind.is_number) else {},
            list(orders) if type is None or (kind and kind.has_date) else [],
            calendar=options.calendar,
        )

    @property
    def kind(self) -> ColumnType | None:
        """None while its type is to be inferred, and when it is skipped."""
        return COLUMN_TYPES.get(self.type or "")

    @property
    def readings(self) -> list[str]:
        """Those that fit the most values. With a type, the second pass names the row of one that does not."""
        candidates = list(self.marks) or self.orders
        if not self.marks and "ymd" in candidates and (self.has_roc_years or self.calendar == "roc"):
            candidates = candidates if self.failures["ymd"] else ["ymd"]
        fewest = min((self.failures[reading] for reading in candidates), default=0)
        return [reading for reading in candidates if self.failures[reading] == fewest]

    @property
    def lookalikes(self) -> tuple[str, str, int] | None:
        """Two values such as 1.1 and 1.10, which a number cannot tell apart, and the row of the longer."""
        versions = self.versions or {}
        for text, row in versions.items():
            for shorter in (text.removesuffix("0"), text.removesuffix("00")):
                if shorter != text and "." in shorter and shorter in versions:
                    return shorter, text, row
        return None

    def add(self, cells: Sequence[str], row_numbers: Sequence[int]) -> None:
        self.is_blank = self.is_blank and not "".join(cells).strip()
        self.has_nulls = self.has_nulls or NULL in cells
        if self.kind and (most := _most_values(self.kind)):
            self._keep(cells, most)
        elif self.marks or self.orders or (self.is_boolean and self.type is None):
            shapes = [shape for shape in set(numbers.shapes_of(cells)) if not is_missing(shape)]
            self.has_values = self.has_values or bool(shapes)
            self.is_boolean = self.is_boolean and all(shape.strip().lower() in ("true", "false") for shape in shapes)
            if self.orders:
                self._add_dates(set(cells) - {""})
            if self.marks:
                self._add_numbers(set(cells) if any(map(numbers.digits_matter, shapes)) else shapes)
            if self.versions is not None:
                may_be = self.type is None and len(self.versions) < _MOST_VERSIONS
                may_be = may_be and all(map(_VERSION_SHAPE.fullmatch, shapes)) and "." in "".join(shapes)
                self.versions = self.versions | dict(zip(cells, row_numbers, strict=True)) if may_be else None

    def _keep(self, cells: Sequence[str], limit: int) -> None:
        self.values.update(dict.fromkeys(filter(None, map(str.strip, cells))))
        if len(self.values) > limit:
            raise TOO_LARGE(
                _("{name} has more than {limit} different values, too many for a {type} column.").format(
                    name=self.name, limit=f"{limit:,}", type=self.type
                )
            )

    def _add_numbers(self, texts: Iterable[str]) -> None:
        for text in texts:
            for mark, facts in list(self.marks.items()):
                number = numbers.read_number(numbers.split_side(text)[0] if self.type else text, mark)
                if number and (self.type or numbers.is_just_a_number(text)):
                    facts.add(Decimal(number))
                elif not is_missing(text) and self._fails(mark):
                    del self.marks[mark]
            if not self.marks:
                return

    def _add_dates(self, texts: set[str]) -> None:
        if moments := dates.read_all_iso(texts):
            self.has_times = self.has_times or any(map(_has_time, moments))
            return
        for text in texts:
            if moment := dates.read_iso(text):
                self.has_times = self.has_times or _has_time(moment)
            elif not is_missing(text):
                self._add_written_date(text)
                if not self.orders:
                    return

    def _add_written_date(self, text: str) -> None:
        for order in list(self.orders):
            moment = dates.read_moment(text, order, self.calendar)
            if moment and (self.type or self.calendar == "roc" or dates.is_just_a_date(text)):
                self.has_times = self.has_times or _has_time(moment)
                if order == self.orders[0] and not self.has_roc_years and str(moment.year) not in text:
                    self.has_roc_years = dates.possible_calendars(text, order) == ("roc",)
            elif self._fails(order):
                self.orders.remove(order)

    def _fails(self, reading: str) -> bool:
        """Counts a failure, and says whether it rules the reading out."""
        self.failures[reading] += 1
        return self.type is None


def _has_time(moment: datetime) -> bool:
    return moment.tzinfo is not None or moment.time() != time.min


def _most_values(kind: ColumnType) -> int:
    """How many different values are kept, for the types that need them all."""
    if kind.has_options:
        return 100 * MAX_OPTIONS if kind.is_list else MAX_OPTIONS
    return MAX_LINK_KEYS if kind.shown_by_name else 0
