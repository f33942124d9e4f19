"""The list of dashboards, and one dashboard. Each tile is fetched by itself, so a slow one holds up no other."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy, pgettext_lazy

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import room_page
from chatrooms.core.web.pages.pickers import offer
from chatrooms.core.web.pages.sidebar import Item, Section
from chatrooms.tables.pages.grid.periods import PERIODS
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.permissions import can_mend
from chatrooms.tables.summarize.pages import can_open
from commands.dashboards.board import Board, SeenTile, TileResult, dashboard_url, tile_not_found
from commands.dashboards.filters import Filter
from commands.dashboards.saving import find_dashboard, visible_dashboards

WIDTHS = {
    "quarter": pgettext_lazy("width", "A quarter"),
    "third": pgettext_lazy("width", "A third"),
    "half": pgettext_lazy("width", "Half"),
    "full": pgettext_lazy("width", "Full"),
}


def _sidebar_items(access: RoomAccess, search: str, limit: int) -> list[Item]:
    found = visible_dashboards(access).filter(name__folded__contains=search).order_by("name").values_list("id", "name")
    return [Item(name, dashboard_url(access, dashboard_id)) for dashboard_id, name in found[:limit]]


SECTION = Section(
    title=gettext_lazy("Dashboards"),
    icon="dashboard",
    order=14,
    items=_sidebar_items,
    index="dashboards:index",
    add="dashboards:new",
    add_label=gettext_lazy("New dashboard"),
)


def open_board(request: HttpRequest, access: RoomAccess, dashboard_id: UUID) -> Board:
    return Board(Reader(access), find_dashboard(access, dashboard_id), request.GET)


@room_page()
def index(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    found = visible_dashboards(access).filter(name__folded__contains=request.GET.get("q", "")).order_by("name")
    items = [(each, dashboard_url(access, each.id)) for each in found.defer("tiles", "filters")]
    return render(request, "dashboards/index.html", {"items": items})


@room_page()
def dashboard_page(request: HttpRequest, access: RoomAccess, dashboard_id: UUID) -> HttpResponse:
    board = open_board(request, access, dashboard_id)
    context = {"board": board, "saved": board.dashboard, "widths": WIDTHS, "periods": PERIODS}
    context["filters"] = [(each, _choices_url(board, each)) for each in board.filters]
    is_part = request.headers.get("HX-Target") == "tiles"
    return render(request, "dashboards/tiles.html" if is_part else "dashboards/dashboard.html", context)


@room_page(runs_queries=True)
def tile_result(request: HttpRequest, access: RoomAccess, dashboard_id: UUID, tile_id: str) -> HttpResponse:
    board = open_board(request, access, dashboard_id)
    tile = board.tile(tile_id)
    if not tile.query:
        raise tile_not_found()
    return render(request, "dashboards/tile.html", tile_context(board, tile, board.result(tile)))


def tile_context(board: Board, tile: SeenTile, found: TileResult) -> dict[str, object]:
    assert tile.query
    access, context = board.access, {"board": board, "tile": tile, "found": found, "result": found.result}
    can_summarize = (
        board.can_edit
        and not tile.view
        and can_open(access, found.result, tile.query, can_mend(access, board.dashboard))
    )
    return context | {"can_summarize": can_summarize}


@room_page(runs_queries=True)
def filter_choices(request: HttpRequest, access: RoomAccess, dashboard_id: UUID, column_id: str) -> HttpResponse:
    filters = open_board(request, access, dashboard_id).filters
    found = (each for each in filters if each.id == column_id and each.field.kind.is_text)
    texts = [text for each in found for text in each.texts(request.GET.get("q", "")[:200])]
    return offer([{"id": text, "label": text} for text in texts])


def _choices_url(board: Board, each: Filter) -> str:
    if each.field.kind.shown_by_name:
        return f"{each.sheet.url}/columns/{each.id}/choices"
    return f"{board.url}/filters/{each.id}/choices"
