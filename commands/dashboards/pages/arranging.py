"""Changing a dashboard by clicking. Each click changes one thing, in the dashboard as it is by then."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import cleaned, done, go_to, room_page
from chatrooms.core.web.pages.editing import form_parts, merged
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.saved_views.forms import changed_details, details_dialog
from chatrooms.tables.saved_views.permissions import can_mend
from chatrooms.tables.summarize.pages import Holder, edited, editing_page
from commands.dashboards import saving
from commands.dashboards.board import dashboard_url, tile_not_found
from commands.dashboards.filters import table_of
from commands.dashboards.models import Dashboard
from commands.dashboards.pages.adding import CHANGED, TitleForm, editors_board
from commands.dashboards.schemas import DashboardPatch, TilePatch

_MOVES = {"earlier": -1, "later": 1}


@room_page("GET", "POST")
def details(request: HttpRequest, access: RoomAccess, dashboard_id: UUID) -> HttpResponse:
    with saving.editing(access, dashboard_id) as dashboard:
        if request.method != "POST":
            return render(request, "saved_views/details.html", details_dialog(access, dashboard))
        saving.update_dashboard(access, dashboard_id, DashboardPatch(**changed_details(request, access, dashboard)))
    return go_to(request, dashboard_url(access, dashboard_id), _("Saved"))


@room_page("POST")
def delete(request: HttpRequest, access: RoomAccess, dashboard_id: UUID) -> HttpResponse:
    saving.delete_dashboard(access, dashboard_id)
    return go_to(request, room_url("dashboards:index", access), _("Dashboard deleted"))


@room_page("POST")
def arrange(request: HttpRequest, access: RoomAccess, dashboard_id: UUID, tile_id: str) -> HttpResponse:
    with saving.editing(access, dashboard_id) as dashboard:
        place = dashboard.tiles.index(saving.stored_tile(dashboard, tile_id))
        position = max(0, place + _MOVES.get(request.POST.get("move", ""), 0))
        patch = parse(TilePatch, {"position": position, "width": request.POST.get("width")})
        saving.update_tile(access, dashboard_id, tile_id, patch)
    return done(event=CHANGED)


@room_page("GET", "POST")
def rename(request: HttpRequest, access: RoomAccess, dashboard_id: UUID, tile_id: str) -> HttpResponse:
    with saving.editing(access, dashboard_id) as dashboard:
        if editors_board(request, access, dashboard_id).tile(tile_id).is_missing:
            raise tile_not_found()
        state = {"title": saving.stored_tile(dashboard, tile_id)["title"]}
        if request.method != "POST":
            return render(request, "dashboards/title.html", {"form": TitleForm(initial=state), "state": state})
        form = TitleForm(request.POST)
        changes = merged(request, cleaned(form), state, form_parts(form, form.fields))
        saving.update_tile(access, dashboard_id, tile_id, TilePatch(**changes))
    return done(event=CHANGED)


@room_page("GET", "POST", runs_queries=True)
def edit(request: HttpRequest, access: RoomAccess, dashboard_id: UUID, tile_id: str) -> HttpResponse:
    if request.method == "POST":
        with saving.editing(access, dashboard_id) as dashboard:
            state = _summary_of(dashboard, tile_id)
            changes = edited(request, access, table_of(state["query"]), state)
            saving.update_tile(access, dashboard_id, tile_id, TilePatch(**changes))
        return go_to(request, dashboard_url(access, dashboard_id), _("Saved"))
    board = editors_board(request, access, dashboard_id)
    state = _summary_of(board.dashboard, tile_id)
    holder = Holder(board.dashboard.name, board.url, state, can_mend(access, board.dashboard))
    return editing_page(request, access, table_of(state["query"]), holder)


@room_page("POST")
def remove(request: HttpRequest, access: RoomAccess, dashboard_id: UUID, tile_id: str) -> HttpResponse:
    saving.remove_tile(access, dashboard_id, tile_id)
    return done(event=CHANGED)


@room_page("POST")
def remove_filter(request: HttpRequest, access: RoomAccess, dashboard_id: UUID, column_id: str) -> HttpResponse:
    saving.remove_filter(access, dashboard_id, column_id)
    return done(event=CHANGED)


def _summary_of(dashboard: Dashboard, tile_id: str) -> dict[str, Any]:
    tile = saving.stored_tile(dashboard, tile_id)
    if "query" not in tile:
        raise tile_not_found()
    return {"query": tile["query"], "chart": tile["chart"]}
