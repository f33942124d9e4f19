"""Making and changing dashboards. Each change is made to the dashboard as it is then, so none undoes another's."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND
from chatrooms.core.errors.tables import IN_USE
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import at_path
from chatrooms.expressions import ProblemError
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.queries.compiler import check_query, compile_query
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.refusals import refusal_for
from chatrooms.tables.saved_views import sharing
from chatrooms.tables.saved_views.permissions import require_editor, seen_by, visible_views
from commands.authoring.catalog import visible_commands
from commands.dashboards.board import Board, SeenTile, tile_not_found
from commands.dashboards.filters import can_filter_by
from commands.dashboards.models import Dashboard
from commands.dashboards.schemas import (
    MAX_FILTERS,
    MAX_TILES,
    DashboardPatch,
    DashboardSpec,
    FilterSpec,
    Tile,
    TilePatch,
    TileSpec,
)
from commands.permissions import as_id

Stored = dict[str, Any]


def visible_dashboards(access: RoomAccess) -> QuerySet[Dashboard]:
    return Dashboard.objects.filter(seen_by(access))


def find_dashboard(access: RoomAccess, dashboard_id: UUID) -> Dashboard:
    return _one(visible_dashboards(access), dashboard_id)


def create_dashboard(access: RoomAccess, spec: DashboardSpec) -> Dashboard:
    access.require_writable()
    details = spec.model_dump(exclude={"filters", "tiles"})
    dashboard = Dashboard(chatroom_id=access.room_id, author_id=access.user_id, **details)
    _replace_contents(Reader(access), dashboard, spec.filters, spec.tiles)
    sharing.save(dashboard)
    return dashboard


@contextmanager
def editing(access: RoomAccess, dashboard_id: UUID) -> Iterator[Dashboard]:
    """The dashboard as it is now. Nobody else changes it meanwhile."""
    with transaction.atomic():
        dashboard = _one(visible_dashboards(access).select_for_update(), dashboard_id)
        require_editor(access, dashboard)
        yield dashboard


@contextmanager
def _changing(access: RoomAccess, dashboard_id: UUID) -> Iterator[Dashboard]:
    with editing(access, dashboard_id) as dashboard:
        yield dashboard
        sharing.save(dashboard)


def update_dashboard(access: RoomAccess, dashboard_id: UUID, patch: DashboardPatch) -> Dashboard:
    with _changing(access, dashboard_id) as dashboard:
        was_shared = dashboard.shared
        sharing.apply_patch(access, dashboard, patch)
        _replace_contents(Reader(access), dashboard, patch.filters, patch.tiles)
        if dashboard.shared and not was_shared:
            dashboard.tiles = [_shareable(access, tile) for tile in dashboard.tiles]
    return dashboard


def delete_dashboard(access: RoomAccess, dashboard_id: UUID) -> None:
    with editing(access, dashboard_id) as dashboard:
        sharing.delete(dashboard)


def add_tile(access: RoomAccess, dashboard_id: UUID, spec: TileSpec) -> Dashboard:
    with _changing(access, dashboard_id) as dashboard:
        if len(dashboard.tiles) >= MAX_TILES:
            raise INVALID_REQUEST(_("A dashboard holds at most {limit} tiles.").format(limit=MAX_TILES))
        dashboard.tiles.append(_stored_tile(Board(Reader(access), dashboard), spec))
    return dashboard


def update_tile(access: RoomAccess, dashboard_id: UUID, tile_id: str, patch: TilePatch) -> Dashboard:
    with _changing(access, dashboard_id) as dashboard:
        tile = stored_tile(dashboard, tile_id)
        if (patch.query is not None or patch.chart) and "query" not in tile:
            raise INVALID_REQUEST(_("Only a tile with a query of its own takes a query or a chart."))
        tile |= patch.model_dump(include={"title", "width", "chart"}, exclude_none=True)
        if patch.query is not None:
            tile["query"] = _stored_query(Board(Reader(access), dashboard), patch.query)
        if patch.position is not None:
            dashboard.tiles.remove(tile)
            dashboard.tiles.insert(min(patch.position, MAX_TILES), tile)
    return dashboard


def remove_tile(access: RoomAccess, dashboard_id: UUID, tile_id: str) -> Dashboard:
    with _changing(access, dashboard_id) as dashboard:
        dashboard.tiles.remove(stored_tile(dashboard, tile_id))
    return dashboard


def add_filter(access: RoomAccess, dashboard_id: UUID, spec: FilterSpec) -> None:
    with _changing(access, dashboard_id) as dashboard:
        reader = Reader(access)
        _set_filters(reader, dashboard, [*dashboard.filters, _stored_filter(reader, spec)])


def remove_filter(access: RoomAccess, dashboard_id: UUID, column_id: str) -> None:
    with _changing(access, dashboard_id) as dashboard:
        board = Board(Reader(access), dashboard)
        broken = _broken_tiles(board)
        dashboard.filters = [each for each in dashboard.filters if each["column"] != column_id]
        if reading := [tile for tile in _broken_tiles(board) if tile not in broken]:
            names = ", ".join(tile.title or f"#{board.tiles.index(tile) + 1}" for tile in reading)
            raise IN_USE(_("These tiles need this filter, so remove them first: {names}").format(names=names))


def _broken_tiles(board: Board) -> list[SeenTile]:
    inputs = board.unset_inputs
    return [tile for tile in board.tiles if tile.query and check_query(tile.query, board.reader, inputs).problems]


def stored_tile(dashboard: Dashboard, tile_id: str) -> Stored:
    for tile in dashboard.tiles:
        if tile["id"] == tile_id:
            found: Stored = tile
            return found
    raise tile_not_found()


def _one(dashboards: QuerySet[Dashboard], dashboard_id: UUID) -> Dashboard:
    dashboard = dashboards.filter(id=dashboard_id).first()
    if dashboard is None:
        raise NOT_FOUND(_("Dashboard not found."))
    return dashboard


def _replace_contents(
    reader: Reader, dashboard: Dashboard, filters: Sequence[FilterSpec] | None, tiles: Sequence[Tile] | None
) -> None:
    if filters is not None:
        # The editor was not told of those that they cannot see, so leaving one out is no wish to remove it.
        seen = {each.id for each in Board(reader, dashboard).filters}
        stored = [each for each in dashboard.filters if each["column"] not in seen]
        for place, spec in enumerate(filters):
            with _at(f"filters[{place}]"):
                stored.append(_stored_filter(reader, spec))
        _set_filters(reader, dashboard, stored)
    if tiles is not None:
        board, earlier, dashboard.tiles = Board(reader, dashboard), {each["id"]: each for each in dashboard.tiles}, []
        for place, tile in enumerate(tiles):
            with _at(f"tiles[{place}]"):
                dashboard.tiles.append(_replaced_tile(board, tile, earlier.pop(tile.id, None)))


@contextmanager
def _at(place: str) -> Iterator[None]:
    """Says which filter or tile a refusal is about."""
    try:
        yield
    except Refusal as refusal:
        extra: dict[str, Any] = refusal.extra | {"path": place}
        if "errors" in extra:
            extra["errors"] = [{**each, "path": f"{place}.{each['path']}"} for each in extra["errors"]]
        kind = INVALID_REQUEST if refusal.kind == NOT_FOUND else refusal.kind
        raise Refusal(kind, at_path(place, refusal.message), extra) from None


def _replaced_tile(board: Board, spec: Tile, earlier: Stored | None) -> Stored:
    if spec.sources:
        return _stored_tile(board, spec) | ({"id": earlier["id"]} if earlier else {})
    if earlier is None:
        raise tile_not_found()
    return earlier | {"width": spec.width or earlier["width"], "title": spec.title or earlier["title"]}


def _stored_tile(board: Board, spec: TileSpec) -> Stored:
    access, tile = board.access, {"id": uuid4().hex, "title": spec.title}
    if spec.command is not None:
        command = visible_commands(access, or_editable=True).filter(_named(spec.command)).first()
        if command is None:
            raise NOT_FOUND(_("Command not found."))
        return tile | {"width": spec.width or "quarter", "command": str(command.id)}
    if spec.query is not None:
        query = _stored_query(board, spec.query)
        return tile | {"width": spec.width or _width_for(query, spec.chart), "query": query, "chart": spec.chart}
    view = visible_views(access).filter(_named(spec.view)).order_by("-shared").first()
    if view is None:
        raise NOT_FOUND(_("View not found."))
    tile |= {"width": spec.width or _width_for(view.query, view.chart), "view": str(view.id)}
    return _shareable(access, tile) if board.dashboard.shared else tile


def _named(reference: str | None) -> Q:
    return Q(id=as_id(reference)) | Q(name=reference)


def _shareable(access: RoomAccess, tile: Stored) -> Stored:
    """Nobody else could see a personal view, so a shared dashboard takes a copy of it."""
    view = "view" in tile and visible_views(access).filter(id=tile["view"], shared=False).first()
    if not view:
        return tile
    copy = {"title": tile["title"] or view.name, "query": view.query, "chart": view.chart}
    return {"id": tile["id"], "width": tile["width"]} | copy


def _stored_query(board: Board, query: Mapping[str, Any]) -> Mapping[str, Any]:
    return compile_query(query, board.reader, board.unset_inputs).stored


def _width_for(query: Mapping[str, Any], chart: str) -> str:
    if chart == "number" or (query.get("group_by") == [] and chart == "auto"):
        return "quarter"
    return "full" if chart == "pivot" else "half"


def _stored_filter(reader: Reader, spec: FilterSpec) -> Stored:
    try:
        table = reader.snapshot.only(readable_ids(reader.access, reader.snapshot)).table(spec.table)
    except ProblemError as error:
        raise refusal_for(error.problem) from None
    sheet = Sheet.seen_by(reader, table.id)
    field = sheet.fields[sheet.table.named_column(spec.column).id]
    reader.require_open([(table.id, field.id)])
    if not can_filter_by(field):
        raise INVALID_REQUEST(_("A dashboard cannot filter by the column {column}.").format(column=field.name))
    # The name is kept even if the column's changes, since a query may read the filter by it.
    return {"name": spec.name or field.name, "table": table.id, "column": field.id}


def _set_filters(reader: Reader, dashboard: Dashboard, filters: list[Stored]) -> None:
    filters = [each for each in filters if each["column"] in reader.snapshot.columns_by_id]
    if len(filters) > MAX_FILTERS:
        raise INVALID_REQUEST(_("A dashboard has at most {limit} filters.").format(limit=MAX_FILTERS))
    if len({each["column"] for each in filters}) < len(filters):
        raise INVALID_REQUEST(_("The dashboard already has a filter on that column."), path="column")
    if len({each["name"] for each in filters}) < len(filters):
        raise INVALID_REQUEST(_("Another filter has that name. Give this one its own."), path="name")
    dashboard.filters = filters
