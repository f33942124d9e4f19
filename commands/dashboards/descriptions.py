"""A dashboard by present names, as the API gives it."""

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Listing, Paging
from chatrooms.core.web.paging import page_of
from chatrooms.tables.queries.compiler import check_query
from chatrooms.tables.queries.naming import shown
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views import sharing
from chatrooms.tables.saved_views.quoting import checked_without_quotes
from chatrooms.tables.saved_views.schemas import ShareableOut
from commands.dashboards.board import Board, SeenTile
from commands.dashboards.models import Dashboard
from commands.dashboards.saving import stored_tile, visible_dashboards
from commands.dashboards.schemas import DashboardOut, FilterSpec, Tile


def list_dashboards(access: RoomAccess, paging: Paging) -> Listing[ShareableOut]:
    found = visible_dashboards(access).defer("tiles", "filters")
    return page_of(found, paging, lambda each: ShareableOut(**sharing.described(access, each)), order="name")


def describe_dashboard(access: RoomAccess, dashboard: Dashboard) -> DashboardOut:
    board = Board(Reader(access), dashboard)
    return DashboardOut(
        **sharing.described(access, dashboard),
        filters=named_filters(board),
        tiles=[named_tile(board, tile) for tile in board.tiles],
    )


def named_filters(board: Board) -> list[FilterSpec]:
    return [
        FilterSpec(name=each.name, table=each.sheet.table.name, column=each.sheet.table.value_keys[each.id])
        for each in board.filters
    ]


def named_tile(board: Board, tile: SeenTile) -> Tile:
    if tile.is_missing:
        return Tile.model_validate({"id": tile.id, "width": tile.width})
    stored = stored_tile(board.dashboard, tile.id)
    if "query" not in stored:
        return Tile.model_validate(stored | {"view" if tile.view else "command": tile.source_name})
    compiled = check_query(stored["query"], board.reader, board.unset_inputs)
    if compiled.problems:
        return Tile.model_validate(stored | {"query": None})
    told = checked_without_quotes(board.reader, board.dashboard, stored["query"], compiled, board.unset_inputs)
    return Tile.model_validate(stored | {"query": shown(told, board.reader.snapshot)})
