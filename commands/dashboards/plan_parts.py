"""Shared views and dashboards as parts of a plan, and so of a room file. Personal ones are in neither."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.queries.compiler import check_query
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views import saving as views
from chatrooms.tables.saved_views.layouts.storing import Commands
from chatrooms.tables.saved_views.models import SavedView
from chatrooms.tables.saved_views.permissions import visible_views
from chatrooms.tables.saved_views.schemas import ViewPatch, ViewSpec
from commands.dashboards import saving
from commands.dashboards.board import Board, SeenTile
from commands.dashboards.descriptions import named_filters, named_tile
from commands.dashboards.filters import RANGE_ENDS
from commands.dashboards.models import Dashboard
from commands.dashboards.schemas import DashboardPatch, DashboardSpec
from commands.plans.parts.base import Part, Stage, Thing, row_of
from commands.plans.schemas import LeftOut, Object


class Views(Part):
    kind, section, stage = "view", "views", Stage.VIEWS
    required = ("query",)
    defaults = {"description": "", "chart": "auto", "layout": None}

    def rows(self, access: RoomAccess) -> QuerySet[SavedView]:
        return SavedView.objects.filter(chatroom_id=access.room_id, shared=True)

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        return {str(id_): name for id_, name in visible_views(access).filter(shared=True).values_list("id", "name")}

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        reader, commands = Reader(access), Commands(access)
        for view in visible_views(access).filter(shared=True, id__in=ids):
            state = {"name": view.name, "description": view.description, "query": view.query, "chart": view.chart}
            state["layout"], shown = view.layout, views.show_view(reader, view, commands)
            layout = shown.layout and shown.layout.model_dump(exclude_defaults=True)
            value = state | {"query": shown.query, "layout": layout}
            yield Thing(str(view.id), value, state, kept={"row": row_of(view)})

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        if thing_id is None:
            return views.create_view(access, parse(ViewSpec, value | {"shared": True})).id
        return views.update_view(access, UUID(thing_id), parse(ViewPatch, _changed(self, access, thing_id, value))).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        views.delete_view(access, UUID(thing.id))

    def left_out(self, access: RoomAccess) -> Iterator[tuple[str, LeftOut]]:
        reader = Reader(access)
        for view in visible_views(access).filter(shared=True).order_by("name"):
            if views.show_view(reader, view).problem:
                yield str(view.id), LeftOut(kind="view", name=view.name)


class Dashboards(Part):
    kind, section, stage = "dashboard", "dashboards", Stage.DASHBOARDS
    defaults = {"description": "", "filters": [], "tiles": []}
    options = ("add_tiles",)

    def rows(self, access: RoomAccess) -> QuerySet[Dashboard]:
        return Dashboard.objects.filter(chatroom_id=access.room_id, shared=True)

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        for board in Board.of_each(Reader(access), list(self.rows(access).filter(id__in=ids))):
            dashboard = board.dashboard
            details = {"name": dashboard.name, "description": dashboard.description}
            named = (named_tile(board, tile) for tile in board.tiles if _is_whole(board, tile))
            tiles = [tile.model_dump(exclude={"id"}, exclude_defaults=True) for tile in named]
            value = {"filters": [each.model_dump() for each in named_filters(board)], "tiles": tiles}
            state = {"filters": dashboard.filters, "tiles": list(map(_without_id, dashboard.tiles))}
            yield Thing(str(dashboard.id), details | value, details | state, kept={"row": row_of(dashboard)})

    def left_out(self, access: RoomAccess) -> Iterator[tuple[str, LeftOut]]:
        for board in Board.of_each(Reader(access), list(self.rows(access).order_by("name"))):
            saved, kept = board.dashboard, {each.id for each in board.filters}
            for each in saved.filters:
                if each["column"] not in kept:
                    yield str(saved.id), LeftOut(kind="filter", name=each["name"], dashboard=saved.name)
            for place, tile in enumerate(board.tiles, start=1):
                if not _is_whole(board, tile):
                    yield str(saved.id), LeftOut(kind="tile", name=tile.title or f"#{place}", dashboard=saved.name)

    def completed(self, given: Object) -> Object:
        return self.merged({}, given)

    def merged(self, old: Object, given: Object) -> Object:
        value = old | given
        if isinstance(value.get("add_tiles"), list) and isinstance(tiles := value.get("tiles", []), list):
            value["tiles"] = [*tiles, *value.pop("add_tiles")]
        return value

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        if thing_id is None:
            return saving.create_dashboard(access, parse(DashboardSpec, value | {"shared": True})).id
        changed = _changed(self, access, thing_id, value)
        for now in self.read(access, [thing_id]) if isinstance(changed.get("tiles"), list) else ():
            # A plan is not shown the tiles that are broken or hidden from its author, so adding one must keep them.
            if changed["tiles"][: (count := len(now.value["tiles"]))] == now.value["tiles"] and changed["tiles"]:
                changed["tiles"] = [{"id": each["id"]} for each in now.kept["row"]["tiles"]] + changed["tiles"][count:]
        return saving.update_dashboard(access, UUID(thing_id), parse(DashboardPatch, changed)).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        saving.delete_dashboard(access, UUID(thing.id))


def _is_whole(board: Board, tile: SeenTile) -> bool:
    """Whether it could be saved anew, beside the filters that are left."""
    if tile.view:
        return not views.show_view(board.reader, tile.view).problem
    if not tile.query:
        return not tile.is_missing
    inputs = dict.fromkeys(each.name + end for each in board.filters for end in ("", *RANGE_ENDS))
    return not check_query(tile.query, board.reader, inputs).problems


def _changed(part: Part, access: RoomAccess, thing_id: str, value: Object) -> Object:
    """What stays is not checked or replaced, so one that uses a deleted column can still be renamed or put back."""
    for now in part.read(access, [thing_id]):
        return {key: given for key, given in value.items() if given not in (now.value.get(key), now.state.get(key))}
    return value


def _without_id(tile: dict[str, Any]) -> dict[str, Any]:
    """A tile's id differs between a preview and the real thing."""
    return {key: value for key, value in tile.items() if key != "id"}
