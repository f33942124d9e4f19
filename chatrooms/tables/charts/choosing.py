"""Which ways of showing fit a result, and which suits it best."""

from decimal import Decimal

from django.utils.translation import gettext_lazy as _

from chatrooms.tables.charts.figures import Figures, Heading
from chatrooms.tables.charts.gaps import run_of

CHARTS = {
    "number": (_("Large numbers"), "hash"),
    "bar": (_("Bar chart"), "chart-bar"),
    "line": (_("Line chart"), "chart-line"),
    "pie": (_("Pie chart"), "chart-pie"),
    "pivot": (_("Pivot table"), "pivot"),
    "table": (_("Plain table"), "table"),
}
"""Each one's name and icon."""
MOST_SERIES = 10
MOST_BARS = 30
MOST_PIVOT_COLUMNS = 60
_MOST_PIVOT_CELLS = 12_000
_MOST_NUMBERS = 8
_TANGLED_LINES = 5
_LIKE_SIZE = 10


def fitting(figures: Figures) -> list[str]:
    fits = {
        "number": len(figures.rows) == 1 and len(figures.headings) <= _MOST_NUMBERS and not figures.groups,
        "bar": _can_plot(figures),
        "line": _can_plot(figures) and _has_order(plotted_axes(figures)[0]),
        "pie": _can_plot(figures) and _are_shares(figures),
        "pivot": _can_pivot(figures),
        "table": True,
    }
    return [name for name in CHARTS if fits[name]]


def best(figures: Figures, fits: list[str]) -> str:
    if "number" in fits and (figures.is_grouped or len(figures.headings) == 1):
        return "number"
    # A chart would drop a column that is neither a group nor a figure.
    is_plain = bool(figures.groups) and len(figures.groups) + len(figures.figures) == len(figures.headings)
    if "bar" not in fits or not is_plain or len(figures.rows) < 2:
        return "pivot" if "pivot" in fits and is_plain and len(figures.rows) > 1 else "table"
    along, *split = plotted_axes(figures)
    periods = run_of(figures, along)
    if split and not (periods and len(figures.values_of(split[0])) <= _TANGLED_LINES):
        return "pivot" if "pivot" in fits else "table"
    if len(figures.figures) > 2 and any(is_apart(figures, each) for each in figures.figures):
        return "table"
    if periods:
        return "line" if len(periods) > 4 else "bar"
    return "bar" if len(figures.rows) <= MOST_BARS else "table"


def plotted_axes(figures: Figures) -> list[Heading]:
    """The axis, then the group that splits it into series. Time runs along the axis, whichever came first."""
    return sorted(figures.axes, key=lambda heading: not heading.unit)


def is_apart(figures: Figures, figure: Heading) -> bool:
    """Whether it is so much larger or smaller than the first figure that one scale cannot show both."""
    sizes = [
        max((abs(row[each.place].number or Decimal(0)) for row in figures.rows), default=Decimal(0))
        for each in (figures.figures[0], figure)
    ]
    return min(sizes) > 0 and max(sizes) > min(sizes) * _LIKE_SIZE


def _can_plot(figures: Figures) -> bool:
    # Part of a run of dates, or of a whole, would read as all of it.
    if figures.is_cut or not (figures.rows and figures.figures and figures.axes) or len(figures.axes) > 2:
        return False
    if len(figures.axes) == 1:
        return len(figures.figures) <= MOST_SERIES
    return len(figures.figures) == 1 and len(figures.values_of(plotted_axes(figures)[1])) <= MOST_SERIES


def _has_order(axis: Heading) -> bool:
    return axis.kind.is_ordered or axis.kind.is_text


def _are_shares(figures: Figures) -> bool:
    if len(figures.axes) != 1 or len(figures.figures) != 1:
        return False
    numbers = [row[figures.figures[0].place].number or 0 for row in figures.rows]
    return min(numbers) >= 0 < max(numbers)


def _can_pivot(figures: Figures) -> bool:
    if len(figures.groups) < 2 or len(figures.groups) == len(figures.headings) or figures.is_cut or not figures.rows:
        return False
    *down, across = figures.groups
    columns = len(figures.values_of(across)) * (len(figures.headings) - len(figures.groups))
    rows = len({tuple(row[each.place].key for each in down) for row in figures.rows})
    return columns <= MOST_PIVOT_COLUMNS and rows * columns <= _MOST_PIVOT_CELLS
