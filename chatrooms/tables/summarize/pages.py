"""The Summarize page. Saved views and dashboards use it too, to change a query that they hold."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages import room_page
from chatrooms.core.web.pages.editing import merged
from chatrooms.tables.charts.choosing import CHARTS
from chatrooms.tables.charts.problems import Unshown
from chatrooms.tables.charts.showing import Shown, show_result
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.queries.compiler import check_query, compile_query
from chatrooms.tables.queries.words import in_words
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.summarize.parts import FUNCTIONS, STEPS, UNITS, Total
from chatrooms.tables.summarize.recognising import can_recognise, recognise, runnable_part
from chatrooms.tables.summarize.state import MOST_GROUPS, MOST_STEPS, MOST_TOTALS, Summary


@dataclass(frozen=True)
class Holder:
    """What a summary is being made for. The page then has one Save button, which posts to the page's own address."""

    name: str
    url: str
    opened: State = field(default_factory=dict)
    may_mend: bool = False
    """Whether its query may be opened without the parts that this person cannot run."""
    problem: str = ""
    """Why some parts were left out."""


@room_page(runs_queries=True)
def summarize(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    return summary_page(request, Summary.read(Sheet.open(access, table_id), request.GET))


def summary_page(request: HttpRequest, summary: Summary, holder: Holder | None = None) -> HttpResponse:
    """The whole page, or the part that htmx asks for. The controls run no query, so they never wait for one."""
    part = request.headers.get("HX-Target")
    context: dict[str, Any] = {"summary": summary, "sheet": summary.sheet, "holder": holder}
    if part != "summary-result":
        context |= _menus(summary)
    if part == "summary-controls":
        return render(request, "summarize/controls.html", context)
    context["result"] = _result(summary)
    if part != "summary-result":
        return render(request, "summarize/page.html", context)
    response = render(request, "summarize/result.html", context)
    if not holder:
        response["HX-Replace-Url"] = f"{request.path}?{summary.address}"
    return response


def editing_page(request: HttpRequest, access: RoomAccess, table_id: UUID | str, holder: Holder) -> HttpResponse:
    """For a holder that was opened with a `query` and a `chart`."""
    sheet, query = Sheet.open(access, table_id), holder.opened["query"]
    if "total" in request.GET:
        return summary_page(request, Summary.read(sheet, request.GET), holder)
    try:
        compile_query(query, sheet.reader)
    except Refusal as refusal:
        holder = replace(holder, problem=Unshown.of(access, query, refusal).problem)
    if holder.problem and not holder.may_mend:
        raise INVALID_REQUEST(holder.problem)
    if not can_recognise(query):
        raise INVALID_REQUEST(_("This query does more than Summarize can show, so it cannot be changed here."))
    summary = recognise(sheet, runnable_part(sheet, query) if holder.problem else query, holder.opened["chart"])
    return summary_page(request, summary, holder)


def can_open(access: RoomAccess, result: Shown | Unshown, query: Mapping[str, Any], may_mend: bool) -> bool:
    """Whether `editing_page` would show this query."""
    has_table = can_recognise(query) and query["from"] in room_snapshot(access).table_ids
    return has_table and (isinstance(result, Shown) or may_mend or not result.is_out_of_reach)


def edited(request: HttpRequest, access: RoomAccess, table_id: UUID | str, current: State) -> dict[str, Any]:
    """The `query` and `chart` to save. If someone else has changed them too, the person is asked which to keep."""
    summary = Summary.read(Sheet.open(access, table_id), request.POST)
    reader = summary.sheet.reader
    parts = {
        "query": Part(_("Summary"), show=lambda query: _words(reader, query)),
        "chart": Part(_("Show as"), show=lambda chart: str(CHARTS[chart][0] if chart in CHARTS else _("Automatic"))),
    }
    mine = {"query": compile_query(summary.query, reader).stored, "chart": summary.chart}
    return merged(request, mine, current, parts)


def _words(reader: Reader, query: Mapping[str, Any]) -> str:
    return "" if check_query(query, reader).problems else " ".join(in_words(query, reader.snapshot))


def _result(summary: Summary) -> Shown | Unshown:
    try:
        return show_result(summary.sheet.access, summary.query, summary.chart, summary.title)
    except Refusal as refusal:
        return Unshown(summary.title, refusal)


def _menus(summary: Summary) -> dict[str, Any]:
    paths = summary.paths
    usable = {name: each for name, each in FUNCTIONS.items() if not each.takes or paths.where(each.takes)}
    tests = (FUNCTIONS[total.function].takes if isinstance(total, Total) else None for total in summary.totals)
    return {
        "units": {name: label for name, (label, _name) in UNITS.items()},
        "functions": {name: each.label for name, each in usable.items()},
        "steps": {name: each[0] for name, each in STEPS.items()},
        "totals": [
            (total, paths.where(test) if test else []) for total, test in zip(summary.totals, tests, strict=True)
        ],
        "most": {"groups": MOST_GROUPS, "totals": MOST_TOTALS, "steps": MOST_STEPS},
    }
