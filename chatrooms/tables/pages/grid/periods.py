"""Periods that move with today's date, so that a saved filter stays current."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.translation import gettext_lazy as _

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise


@dataclass(frozen=True)
class Period:
    label: "StrOrPromise"
    start: str
    end: str
    """Expressions for its first day, and for the day after its last."""


def _calendar(label: "StrOrPromise", unit: str, first: int, count: int = 1) -> Period:
    """`count` whole units, of which the first is so many from the present one."""
    size, step = (3, "month") if unit == "quarter" else (1, unit)
    present = "$today" if unit == "day" else f"start_of($today, '{unit}')"
    start, end = (f"date_add({present}, {n * size}, '{step}')" if n else present for n in (first, first + count))
    return Period(label, start, end)


PERIODS = {
    "today": _calendar(_("Today"), "day", 0),
    "yesterday": _calendar(_("Yesterday"), "day", -1),
    "this_week": _calendar(_("This week"), "week", 0),
    "last_week": _calendar(_("Last week"), "week", -1),
    "this_month": _calendar(_("This month"), "month", 0),
    "last_month": _calendar(_("Last month"), "month", -1),
    "this_quarter": _calendar(_("This quarter"), "quarter", 0),
    "last_quarter": _calendar(_("Last quarter"), "quarter", -1),
    "this_year": _calendar(_("This year"), "year", 0),
    "last_year": _calendar(_("Last year"), "year", -1),
    "7_days": _calendar(_("The last 7 days"), "day", -6, 7),
    "30_days": _calendar(_("The last 30 days"), "day", -29, 30),
    "90_days": _calendar(_("The last 90 days"), "day", -89, 90),
    "12_months": _calendar(_("The last 12 months"), "month", -11, 12),
}
