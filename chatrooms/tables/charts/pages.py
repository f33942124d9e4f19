"""What a shown result's buttons lead to: another chart, the records behind a figure, and a download."""

from dataclasses import replace
from urllib.parse import urlencode

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import room_page
from chatrooms.tables.charts.addresses import Asked
from chatrooms.tables.charts.schemas import Clicked
from chatrooms.tables.charts.showing import Shown, show, show_result
from chatrooms.tables.pages.fields import table_url
from chatrooms.tables.queries.drilling import drill_down
from chatrooms.tables.queries.naming import shown as by_names
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.running import run_query
from chatrooms.tables.transfer.exports.exporting import query_download


@room_page(runs_queries=True)
def result(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    asked = Asked.read(request.GET)
    shown = show_result(access, asked.query, request.GET.get("chart", "auto"), asked.title, asked.inputs)
    return render(request, "charts/result.html", {"result": shown})


@room_page(runs_queries=True)
def records(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    asked, clicked, reader = (
        Asked.read(request.GET),
        parse(Clicked, json.loads(request.GET.get("keys", "{}"))),
        Reader(access),
    )
    query = drill_down(asked.query, reader, clicked.groups, asked.inputs, column=clicked.figure)
    behind = show(reader, replace(asked, query=query), "table")
    context = {"result": behind, "count": _count(behind), "grid_url": _grid_url(behind)}
    return render(request, "charts/records.html", context)


@room_page(runs_queries=True)
def download(request: HttpRequest, access: RoomAccess) -> HttpResponseBase:
    asked, name = Asked.read(request.GET), _("Result")
    file_format = "xlsx" if request.GET.get("format") == "xlsx" else "csv"
    return query_download(access, asked.query, asked.inputs, format=file_format, name=asked.title or name)


def _count(shown: Shown) -> int:
    if not shown.figures.is_cut:
        return len(shown.figures.rows)
    narrowing = {key: value for key, value in shown.asked.query.items() if key in ("from", "where", "search")}
    query = narrowing | {"group_by": [], "select": [{"name": "count", "value": "count($rows)"}]}
    return int(run_query(shown.reader.access, query, shown.asked.inputs).rows[0][0])


def _grid_url(shown: Shown) -> str:
    """Where these records can be edited, if the grid can show just them."""
    query = shown.asked.query
    if not isinstance(query["from"], str) or "$input" in query.get("where", ""):
        return ""
    named = by_names(query, shown.reader.snapshot)
    filters = {"where": named.get("where"), "q": named.get("search")}
    address = urlencode({name: value for name, value in filters.items() if value})
    return f"{table_url(shown.reader.access, query['from'])}?{address}"
