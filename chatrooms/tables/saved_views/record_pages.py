"""The pages of views that show records: a grid, a board or a calendar, and the dialogs that save one."""

from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext as _
from pydantic import Field

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape, parse
from chatrooms.core.web.pages import cleaned, go_to, room_page
from chatrooms.core.web.pages.editing import merged
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.grid.views import grid_context
from chatrooms.tables.pages.redrawing import redrawn
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views import saving
from chatrooms.tables.saved_views.cards.moving import move_card
from chatrooms.tables.saved_views.cards.opening import Opened
from chatrooms.tables.saved_views.forms import DetailsForm
from chatrooms.tables.saved_views.layout_form import LayoutForm
from chatrooms.tables.saved_views.layouts.state import query_of
from chatrooms.tables.saved_views.models import SavedView
from chatrooms.tables.saved_views.permissions import can_edit, visible_views
from chatrooms.tables.saved_views.quoting import seen_query
from chatrooms.tables.saved_views.schemas import ViewPatch, ViewSpec
from chatrooms.tables.saved_views.sharing import view_url


class Move(Shape):
    record: int = Field(ge=1, lt=2**63)
    place: str
    source: str
    target: str


def records_page(request: HttpRequest, access: RoomAccess, saved: SavedView) -> HttpResponse:
    context: dict[str, Any] = {"saved": saved, "can_edit": can_edit(access, saved)}
    try:
        opened = Opened.of(Reader(access), saved, request.GET)
    except Refusal as refusal:
        context |= {"result": saving.why_unshown(access, saved, refusal), "table_url": _mending_url(access, saved)}
        return render(request, "saved_views/unshown.html", context)
    if request.GET.get("view") != str(saved.id):
        # The scripts and dialogs of the grid take its state from the address.
        rest = [(key, value) for key, value in request.GET.items() if key in ("month", "record")]
        return go_to(
            request, "&".join(filter(None, [replace(opened.view, saved_id=str(saved.id)).url, urlencode(rest)]))
        )
    context |= {
        "saved_state": opened.as_saved.query,
        "is_unquoted": seen_query(opened.view.sheet.reader, saved) != saved.query,
    }
    if opened.layout["kind"] == "grid":
        return _grid(request, access, saved.table_id, context=context)
    context |= {"deck": opened.deck, "view": opened.view, "sheet": opened.view.sheet}
    return render(request, "saved_views/cards_page.html", context)


@redrawn
def _grid(request: HttpRequest, access: RoomAccess, table_id: UUID, context: dict[str, Any]) -> HttpResponse:
    view = View.read(Sheet.open(access, table_id), request.GET)
    return render(request, "saved_views/grid.html", grid_context(view) | context)


@room_page(runs_queries=True)
def cards(request: HttpRequest, access: RoomAccess, view_id: UUID) -> HttpResponse:
    opened = Opened.of(Reader(access), saving.find_view(access, view_id), request.GET)
    return render(request, "saved_views/cards.html", opened.context)


@room_page("POST", writes_room=True)
def move(request: HttpRequest, access: RoomAccess, view_id: UUID) -> HttpResponse:
    deck = Opened.of(Reader(access), saving.find_view(access, view_id), QueryDict()).deck
    asked = parse(Move, {name: request.POST.get(name) for name in Move.model_fields})
    return move_card(request, deck, asked.record, asked.place, asked.source, asked.target)


@room_page("GET", "POST")
def new_view(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    """The dialog opens with the grid's state in its address, and then carries it in `state`."""
    sheet, given = Sheet.open(access, table_id), request.POST if request.method == "POST" else request.GET
    view = View.read(sheet, QueryDict(given["state"]) if "state" in given else given)
    began_as = visible_views(access).filter(id=view.saved_id).first() if view.saved_id and "kind" not in given else None
    form = LayoutForm(sheet, began_as.layout) if began_as and began_as.layout else LayoutForm.read(sheet, given)
    if request.method != "POST":
        return render(request, "saved_views/new_records.html", {"form": DetailsForm(), "layout": form, "view": view})
    spec = cleaned(DetailsForm(given)) | {"query": query_of(view), "layout": form.layout(view.query)}
    saved = saving.create_view(access, parse(ViewSpec, spec))
    return go_to(request, view_url(access, saved.id), _("Saved. It is under Views in the sidebar."))


@room_page("POST")
def save_state(request: HttpRequest, access: RoomAccess, view_id: UUID) -> HttpResponse:
    """Keeps the filters, the sorting and a grid's columns as the address has them."""
    with saving.editing(access, view_id) as saved:
        opened = Opened.of(Reader(access), saved, request.GET)
        patch: dict[str, Any] = {"query": query_of(opened.view), "version": request.POST.get("version")}
        if opened.layout["kind"] == "grid":
            patch["layout"] = {"kind": "grid", "state": opened.view.query}
        saving.update_view(access, view_id, parse(ViewPatch, patch))
    return go_to(request, view_url(access, view_id), _("Saved"))


@room_page("GET", "POST")
def edit_layout(request: HttpRequest, access: RoomAccess, view_id: UUID) -> HttpResponse:
    with saving.editing(access, view_id) as saved:
        sheet = Sheet.open(access, saved.table_id)
        layout = saving.layout_of(saved)
        current = LayoutForm(sheet, layout)
        if request.method != "POST":
            form = LayoutForm.read(sheet, request.GET) if "kind" in request.GET else current
            return render(request, "saved_views/layout.html", {"layout": form, "state": current.state})
        wanted = merged(request, LayoutForm.read(sheet, request.POST).state, current.state, current.parts)
        patch = {"layout": LayoutForm(sheet, wanted).layout(layout.get("state", ""))}
        saving.update_view(access, view_id, parse(ViewPatch, patch))
    return go_to(request, view_url(access, view_id), _("Saved"))


def _mending_url(access: RoomAccess, saved: SavedView) -> str:
    """For someone who may change the view: its address without its filters, where they can set and save others."""
    with suppress(Refusal):
        opened = Opened.of(Reader(access), saved, QueryDict(f"view={saved.id}"))
        return replace(opened.as_saved, formula="").url
    return ""
