"""A bar, line or pie chart's labels and series, for the script that draws it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.tables.charts.choosing import MOST_BARS, MOST_SERIES, is_apart, plotted_axes
from chatrooms.tables.charts.figures import Cell, Figures, Heading, Row
from chatrooms.tables.charts.gaps import is_in_order, run_of
from chatrooms.tables.charts.texts import number_text, places_for
from chatrooms.tables.schema.formats import EXACT

Point = dict[str, Any] | None
_UPRIGHT_BARS = 6
_SHORT_LABEL = 8


@dataclass(frozen=True)
class Plot:
    data: str
    """JSON."""
    note: str
    """Says what the plot leaves out."""
    shares: Sequence[tuple[str, str, str]] = ()
    """A pie's legend, which a canvas would cut short: each slice's label, share and keys."""


def plot(figures: Figures, kind: str) -> Plot:
    if kind == "pie":
        return _pie(figures)
    along, *split = plotted_axes(figures)
    # Bars that were sorted by size stay so.
    periods = run_of(figures, along) if kind == "line" or split or is_in_order(figures, along) else None
    labels, note = periods or _labels(figures, along, kind), ""
    if kind == "line" and periods and periods[-1].value is None:
        labels, note = periods[:-1], _("Records with no date are not in the chart. The table has them.")
    if kind == "bar" and not periods and len(labels) > MOST_BARS:
        note = _("The chart shows the first {shown} of {count}.").format(shown=MOST_BARS, count=f"{len(labels):,}")
        labels = labels[:MOST_BARS]
    first = figures.figures[0]
    if split:
        parts: dict[str, list[Row]] = {}
        for row in figures.rows:
            parts.setdefault(row[split[0].place].key, []).append(row)
        series = [_series(figures, rows[0][split[0].place].text, first, labels, rows) for rows in parts.values()]
    else:
        series = [_series(figures, each.name, each, labels, figures.rows) for each in figures.figures]
        if len(series) == 2:
            is_one_a_percentage = (series[0]["unit"] == "%") != (series[1]["unit"] == "%")
            series[1]["apart"] = is_one_a_percentage or is_apart(figures, figures.figures[1])
    is_run = bool(periods) or kind == "line"
    is_crowded = len(labels) > _UPRIGHT_BARS or any(len(label.text) > _SHORT_LABEL for label in labels)
    data = {
        "kind": kind,
        "labels": [label.text for label in labels],
        "series": series,
        "is_run": is_run,
        "axis_title": _title(along),
        "legend_title": _title(split[0]) if split else "",
        "stacked": kind == "bar" and bool(split) and first.adds_up,
        "sideways": not is_run and not along.kind.is_ordered and is_crowded,
    }
    return Plot(json.dumps_text(data), note)


def _title(group: Heading) -> str:
    """Names and dates say what they are. A bare number, or Yes, does not."""
    return group.name if (group.kind.is_number and not group.unit) or group.kind.is_boolean else ""


def _labels(figures: Figures, along: Heading, kind: str) -> list[Cell]:
    if not figures.groups:
        return [row[along.place] for row in figures.rows]
    cells = figures.values_of(along)
    if kind == "line" and along.kind.is_ordered:
        cells.sort(key=lambda cell: (cell.value is None, cell.number if along.kind.is_number else cell.value))
    return cells


def _series(
    figures: Figures, name: str, figure: Heading, labels: Sequence[Cell], rows: Sequence[Row]
) -> dict[str, Any]:
    if figures.groups:
        place = plotted_axes(figures)[0].place
        by_key = {row[place].key: _point(figures, row, figure) for row in rows}
        missing = (
            {"number": 0, "text": number_text(Decimal(0), 0, figure.format)}
            if figure.starts_at_zero and figures.is_whole
            else None
        )
        points = [by_key.get(label.key, missing) for label in labels]
    else:
        points = [_point(figures, row, figure) for row in rows[: len(labels)]]
    return {"name": name, "points": points, "whole": figure.kind.is_whole_number, "unit": _unit(figure)}


def _unit(figure: Heading) -> str:
    """What an axis writes with its numbers: a percent sign, a currency's symbol, or nothing."""
    if not figure.format:
        return ""
    return "%" if figure.format.style == "percent" else figure.format.symbol or ""


def _point(figures: Figures, row: Row, figure: Heading) -> Point:
    cell = row[figure.place]
    return (
        None if cell.number is None else {"number": cell.number, "text": cell.text, "keys": figures.keys(row, figure)}
    )


def _pie(figures: Figures) -> Plot:
    axis, figure = figures.axes[0], figures.figures[0]
    slices = [(row[axis.place].text, point) for row in figures.rows if (point := _point(figures, row, figure))]
    slices.sort(key=lambda each: each[1]["number"], reverse=True)
    with localcontext(EXACT):
        total = sum(point["number"] for _label, point in slices)
        if len(slices) > MOST_SERIES:
            slices, rest = slices[: MOST_SERIES - 1], slices[MOST_SERIES - 1 :]
            number = sum((point["number"] for _label, point in rest), Decimal(0))
            others = {"number": number, "text": number_text(number, places_for([number]), figure.format)}
            slices.append((_("{count} others").format(count=len(rest)), others))
        shares = [(label, f"{point['number'] / total:.1%}", point.get("keys", "")) for label, point in slices]
    data = {
        "kind": "pie",
        "labels": [label for label, _each in slices],
        "series": [{"name": figure.name, "points": [point for _label, point in slices]}],
    }
    return Plot(json.dumps_text(data), "", shares)
