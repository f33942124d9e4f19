"""A table's page, the rows that it loads as people scroll, and its filter and sort dialogs."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.tables.pages.controls import controls_for
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.conditions import Condition, being_edited
from chatrooms.tables.pages.grid.rows import Rows
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.grid.subtotals import grand_total
from chatrooms.tables.pages.grid.totals import TOTALS, totals_for
from chatrooms.tables.pages.redrawing import redrawn

_SORT_ROWS = 3


@room_page()
@redrawn
def table_page(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    return render(request, "tables/table.html", grid_context(View.read(Sheet.open(access, table_id), request.GET)))


def grid_context(view: View) -> dict[str, Any]:
    sheet = view.sheet
    orders = {field.id: "descending" if descending else "ascending" for field, descending in view.sorts}
    homes = {column_id: place for place, column_id in enumerate(sheet.fields)}
    return {
        "sheet": sheet,
        "view": view,
        "headers": [(each, orders.get(each.id), homes[each.id], totals_for(each)) for each in view.layout.ordered],
        "totals": TOTALS,
        "editors": [control for control in controls_for(sheet, {"values": {}}) if control.field.editable],
        "page": Rows.read(view, None).for_page(),
    }


@room_page()
@redrawn
def rows(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    view = View.read(Sheet.open(access, table_id), request.GET)
    page = Rows.read(view, request.GET.get("cursor"), backwards="backwards" in request.GET).for_page()
    return HttpResponse(json.dumps(page), content_type="application/json")


@room_page()
@redrawn
def count(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    return JsonResponse(grand_total(View.read(Sheet.open(access, table_id), request.GET)).for_page())


@room_page("GET", "POST", viewed="posts only read")
@redrawn
def filter_dialog(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.open(access, table_id)
    if request.method == "POST":
        view = View.read(sheet, request.POST)
        Rows.read(view, None, limit=1)  # A mistake is shown in the dialog, where it can be mended.
        return go_to(request, view.url)
    view = View.read(sheet, request.GET)
    conditions = _being_edited(request, view)
    return render(request, "tables/filter.html", {"sheet": sheet, "view": view, "conditions": conditions})


@room_page("GET", "POST", viewed="posts only read")
def sort_dialog(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.open(access, table_id)
    if request.method == "POST":
        given = request.POST.copy()
        terms = zip(given.getlist("direction"), given.getlist("by"), strict=False)
        given.setlist("sort", [direction + column_id for direction, column_id in terms])
        return go_to(request, View.read(sheet, given).url)
    view = View.read(sheet, request.GET)
    sorts = [*view.sorts, *[(None, False)] * (_SORT_ROWS - len(view.sorts))]
    return render(request, "tables/sort.html", {"sheet": sheet, "view": view, "sorts": sorts})


def _being_edited(request: HttpRequest, view: View) -> list[Condition]:
    conditions = being_edited(view.conditions, request.GET)
    first = next(iter(view.sheet.fields.values()), None)
    if first and ("add" in request.GET or not (conditions or "was" in request.GET)):
        conditions.append(Condition.of(view.sheet, first))
    return conditions
