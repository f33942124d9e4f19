"""Values as a result shows them."""

from collections.abc import Iterable
from datetime import date, datetime
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

from django.utils import dateformat
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from chatrooms.tables.charts.figures import Heading
from chatrooms.tables.schema.formats import EXACT, Format, places_of, shortened
from chatrooms.tables.writes.comparison import plain_text

LONGEST_TEXT = 200
_USUAL_PLACES = 2
_MOST_PLACES = 8


def places_for(numbers: Iterable[Decimal | None]) -> int:
    """The decimal places of a column of figures: none if all are whole, else two, or more if all are small."""
    given = [number for number in numbers if number]
    needed = max((-int(number.normalize(EXACT).as_tuple().exponent) for number in given), default=0)
    if needed <= 0:
        return 0
    three_digits = 2 - max(number.adjusted() for number in given)
    return max(_USUAL_PLACES, min(needed, three_digits, _MOST_PLACES))


def exact_places(numbers: Iterable[Decimal | None]) -> int:
    written = max((places_of(shortened(number)) for number in numbers if number is not None), default=0)
    return min(written, _MOST_PLACES)


def number_text(number: Decimal | None, places: int, shown_as: Format | None = None) -> str:
    if number is None:
        return ""
    if shown_as:
        return shown_as.number(number)
    rounded = number.quantize(Decimal(1).scaleb(-places), context=EXACT)
    if number and not rounded:
        # A figure that is not zero never reads as zero.
        return f"{Context(prec=2, rounding=ROUND_HALF_UP).normalize(number):f}"
    return f"{rounded:,f}"


def value_text(heading: Heading, value: Any, label: str | None = None) -> str:
    if value is None:
        return _("(empty)") if heading.is_group else ""
    if heading.kind.shown_by_name:
        text = label or f"#{value}"
    elif heading.kind.is_number and heading.format:
        text = heading.format.number(Decimal(str(value)))
    elif heading.kind.has_time:
        text = datetime.fromisoformat(value).replace(tzinfo=None).isoformat(" ", "seconds").removesuffix(":00")
    elif heading.kind.has_date:
        text = _period_text(date.fromisoformat(value), heading.unit)
    else:
        text = label or plain_text(value)
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}…"


def _period_text(first: date, unit: str) -> str:
    if unit == "year":
        return str(first.year)
    if unit == "quarter":
        return _("Q{quarter} {year}").format(quarter=(first.month + 2) // 3, year=first.year)
    if unit == "month":
        return dateformat.format(first, pgettext("date format", "M Y"))
    return first.isoformat()
