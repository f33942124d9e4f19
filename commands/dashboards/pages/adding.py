"""Making a dashboard, and putting things on it."""

from typing import Any
from uuid import UUID

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import cleaned, done, go_to, room_page
from chatrooms.tables.charts.addresses import Asked
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.saved_views.forms import DetailsForm
from chatrooms.tables.saved_views.permissions import can_edit, require_editor, visible_views
from chatrooms.tables.summarize.pages import Holder, summary_page
from chatrooms.tables.summarize.paths import routes_from
from chatrooms.tables.summarize.state import Summary
from commands.authoring.catalog import visible_commands
from commands.dashboards import saving
from commands.dashboards.board import Board, dashboard_url
from commands.dashboards.filters import can_filter_by, table_of
from commands.dashboards.pages.browsing import open_board
from commands.dashboards.schemas import DashboardSpec, FilterSpec, TileSpec
from commands.permissions import as_id

CHANGED = "dashboard-changed"


class TitleForm(forms.Form):
    title = forms.CharField(label=gettext_lazy("Title"), max_length=200, required=False)


def editors_board(request: HttpRequest, access: RoomAccess, dashboard_id: UUID) -> Board:
    board = open_board(request, access, dashboard_id)
    require_editor(access, board.dashboard)
    return board


@room_page("GET", "POST")
def new_dashboard(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    if request.method == "POST":
        dashboard = saving.create_dashboard(access, parse(DashboardSpec, cleaned(DetailsForm(request.POST))))
        return go_to(request, dashboard_url(access, dashboard.id))
    return render(request, "dashboards/new.html", {"form": DetailsForm(initial={"shared": True})})


@room_page("GET", "POST")
def pin(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    """Puts a shown result, or the saved view that it is, on a dashboard."""
    asked = Asked.read(request.GET)
    if request.method != "POST":
        found = saving.visible_dashboards(access).order_by("-updated_at").defer("tiles", "filters")
        context = {"dashboards": [each for each in found if can_edit(access, each)], "title": asked.title[:200]}
        return render(request, "dashboards/pin.html", context)
    tile: dict[str, Any] = cleaned(TitleForm(request.POST))
    if view := request.GET.get("view"):
        tile = {"view": view} | (tile if tile["title"] != asked.title else {})
    else:
        tile |= {"query": asked.query, "chart": request.GET.get("chart", "auto")}
    with transaction.atomic():
        if chosen := request.POST.get("dashboard"):
            dashboard_id = as_id(chosen)
        else:
            dashboard_id = saving.create_dashboard(access, parse(DashboardSpec, cleaned(DetailsForm(request.POST)))).id
        dashboard = saving.add_tile(access, dashboard_id, parse(TileSpec, tile))
    return done(_("Pinned to {dashboard}").format(dashboard=dashboard.name), event="sidebar-changed")


@room_page("GET", "POST", runs_queries=True)
def add_summary(request: HttpRequest, access: RoomAccess, dashboard_id: UUID, table_id: UUID) -> HttpResponse:
    board, sheet = editors_board(request, access, dashboard_id), Sheet.open(access, table_id)
    if request.method != "POST":
        return summary_page(request, Summary.read(sheet, request.GET), Holder(board.dashboard.name, board.url))
    summary = Summary.read(sheet, request.POST)
    tile = {"title": summary.title[:200], "query": summary.query, "chart": summary.chart}
    saving.add_tile(access, dashboard_id, parse(TileSpec, tile))
    return go_to(request, board.url)


@room_page("GET", "POST")
def add_saved(request: HttpRequest, access: RoomAccess, dashboard_id: UUID, kind: str) -> HttpResponse:
    """A saved view, or a command's button."""
    editors_board(request, access, dashboard_id)
    if request.method == "POST":
        saving.add_tile(access, dashboard_id, parse(TileSpec, {kind: request.POST.get(kind, "")}))
        return done(event=CHANGED)
    found = visible_views(access) if kind == "view" else visible_commands(access, or_editable=True)
    choices = found.order_by("name").values_list("id", "name")
    return render(request, "dashboards/add_saved.html", {"kind": kind, "choices": choices})


@room_page("GET", "POST")
def add_filter(request: HttpRequest, access: RoomAccess, dashboard_id: UUID) -> HttpResponse:
    board = editors_board(request, access, dashboard_id)
    if request.method == "POST":
        table, _dot, column = request.POST.get("column", "").partition(".")
        spec = {"table": table, "column": column, "name": request.POST.get("name", "")}
        saving.add_filter(access, dashboard_id, parse(FilterSpec, spec))
        return done(event=CHANGED)
    return render(request, "dashboards/add_filter.html", {"tables": _filterable(board)})


def _filterable(board: Board) -> list[tuple[Any, list[Any]]]:
    """The tables that the tiles read or link to, each with the columns that could still be a filter."""
    read = dict.fromkeys(table_of(tile.query) for tile in board.tiles if tile.query)
    starts = [table_id for table_id in read if table_id in board.reader.snapshot.table_ids]
    routes = (route for table_id in starts for route in routes_from(Sheet.seen_by(board.reader, table_id)))
    sheets, used = {route.sheet.table.id: route.sheet for route in routes}, {each.id for each in board.filters}
    return [
        (sheet.table, [each for each in sheet.fields.values() if can_filter_by(each) and each.id not in used])
        for sheet in sheets.values()
    ]
