"""A run of dates with no period missing, so that a quiet month shows as one."""

from collections.abc import Iterator
from datetime import date, timedelta
from itertools import islice

from chatrooms.tables.charts.figures import Cell, Figures, Heading
from chatrooms.tables.charts.texts import value_text

MOST_PERIODS = 4000
_DAYS = {"day": 1, "week": 7}
_MONTHS = {"month": 1, "quarter": 3, "year": 12}


def run_of(figures: Figures, heading: Heading, most: int = MOST_PERIODS) -> list[Cell] | None:
    """Every period from the first to the last, then the group with no date. None if they are too many, or no dates."""
    cells = figures.values_of(heading)
    given = {cell.value for cell in cells} - {None}
    if not (heading.unit and given):
        return None
    # Years may be plain numbers.
    every = (
        range(min(given), max(given) + 1) if heading.kind.is_number else _dates(min(given), max(given), heading.unit)
    )
    periods = list(islice(every, most + 1))
    if len(periods) > most or not given <= {*periods}:
        return None
    return [Cell(each, value_text(heading, each)) for each in periods] + [cell for cell in cells if cell.value is None]


def is_in_order(figures: Figures, heading: Heading) -> bool:
    given = [cell.value for cell in figures.values_of(heading) if cell.value is not None]
    return given == sorted(given)


def _dates(first: str, last: str, unit: str) -> Iterator[str]:
    start, end = date.fromisoformat(first), date.fromisoformat(last)
    if unit in _DAYS:
        return ((start + timedelta(days)).isoformat() for days in range(0, (end - start).days + 1, _DAYS[unit]))
    months = range(start.year * 12 + start.month - 1, end.year * 12 + end.month, _MONTHS[unit])
    return (date(month // 12, month % 12 + 1, 1).isoformat() for month in months)
