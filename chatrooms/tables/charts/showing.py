"""Runs a query for a person, and gives all that the template `charts/result.html` shows of it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.charts import grids
from chatrooms.tables.charts.addresses import Asked, digest_of
from chatrooms.tables.charts.choosing import CHARTS, best, fitting
from chatrooms.tables.charts.figures import Figures
from chatrooms.tables.charts.plots import Plot, plot
from chatrooms.tables.charts.problems import Unshown
from chatrooms.tables.charts.reading import figures_of
from chatrooms.tables.queries.compiler import CompiledQuery, compile_query
from chatrooms.tables.queries.words import in_words
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.running import Result, run_query

MOST_GROUPS = 5000
MOST_RECORDS = 100


@dataclass(frozen=True)
class Shown:
    reader: Reader
    asked: Asked
    chosen: str
    compiled: CompiledQuery
    result: Result

    @property
    def title(self) -> str:
        return self.asked.title

    @property
    def digest(self) -> str:
        """Changes when anything that is shown does, whatever the language."""
        result = self.result
        names = [column.name for column in result.columns]
        return digest_of(
            [self.title, self.chosen, self.asked.query, names, result.rows, result.labels, not result.next_cursor]
        )

    @cached_property
    def figures(self) -> Figures:
        return figures_of(self.reader, self.asked, self.compiled, self.result)

    @cached_property
    def fits(self) -> list[str]:
        return fitting(self.figures)

    @cached_property
    def chart(self) -> str:
        return self.chosen if self.chosen in self.fits else best(self.figures, self.fits)

    @property
    def choices(self) -> list[tuple[str, object, str]]:
        """Each chart that fits, with its label and icon."""
        return [(name, *CHARTS[name]) for name in self.fits]

    @cached_property
    def plot(self) -> Plot | None:
        return plot(self.figures, self.chart) if self.chart in ("bar", "line", "pie") else None

    @cached_property
    def grid(self) -> grids.Grid:
        """Under a chart, this is its table."""
        return grids.pivot(self.figures) if self.chart == "pivot" else grids.table(self.figures)

    @property
    def numbers(self) -> list[tuple[str, str, str]]:
        """Of a result with one row: each column's name and text, and the keys that open its records."""
        (row,) = self.figures.rows
        return [(each.name, row[each.place].text, self.figures.keys(row, each)) for each in self.figures.headings]

    @property
    def words(self) -> str:
        return " ".join(in_words(self.asked.query, self.reader.snapshot))

    @cached_property
    def address(self) -> str:
        """The query string that stands for it."""
        return f"result={self.asked.token}"

    @property
    def url(self) -> str:
        return room_url("charts:result", self.reader.access)


def show_result(
    access: RoomAccess,
    query: Mapping[str, Any],
    chart: str = "auto",
    title: str = "",
    inputs: Mapping[str, Any] | None = None,
) -> Shown | Unshown:
    """A query that cannot be run is shown as a notice, so that it never takes a page down with it."""
    try:
        return show(Reader(access), Asked(query, title, inputs or {}), chart)
    except Refusal as refusal:
        return Unshown.of(access, query, refusal, title)


def show(reader: Reader, asked: Asked, chart: str) -> Shown:
    compiled = compile_query(asked.query, reader, asked.inputs)
    page_size = MOST_RECORDS if compiled.has_records and not compiled.limit else MOST_GROUPS
    result = run_query(reader.access, compiled.stored, asked.inputs, page_size=page_size, labels=True)
    return Shown(reader, replace(asked, query=compiled.stored), chart, compiled, result)
