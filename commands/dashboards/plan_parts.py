"""Shared views and dashboards as parts of a plan, and so of a room file. Personal ones are in neither."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views import saving as views
from chatrooms.tables.saved_views.models import SavedView
from chatrooms.tables.saved_views.permissions import visible_views
from chatrooms.tables.saved_views.schemas import ViewPatch, ViewSpec
from commands.dashboards import saving
from commands.dashboards.board import Board
from commands.dashboards.descriptions import named_filters, named_tile
from commands.dashboards.models import Dashboard
from commands.dashboards.schemas import DashboardPatch, DashboardSpec
from commands.plans.parts.base import Part, Stage, Thing, row_of
from commands.plans.schemas import Object


class Views(Part):
    kind, section, stage = "view", "views", Stage.VIEWS
    required = ("query",)
    defaults = {"description": "", "chart": "auto"}

    def rows(self, access: RoomAccess) -> QuerySet[SavedView]:
        return SavedView.objects.filter(chatroom_id=access.room_id, shared=True)

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        return {str(id_): name for id_, name in visible_views(access).filter(shared=True).values_list("id", "name")}

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        reader = Reader(access)
        for view in visible_views(access).filter(shared=True, id__in=ids):
            state = {"name": view.name, "description": view.description, "query": view.query, "chart": view.chart}
            value = state | {"query": views.show_view(reader, view).query}
            yield Thing(str(view.id), value, state, kept={"row": row_of(view)})

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        if thing_id is None:
            return views.create_view(access, parse(ViewSpec, value | {"shared": True})).id
        return views.update_view(access, UUID(thing_id), parse(ViewPatch, _changed(self, access, thing_id, value))).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        views.delete_view(access, UUID(thing.id))


class Dashboards(Part):
    kind, section, stage = "dashboard", "dashboards", Stage.DASHBOARDS
    defaults = {"description": "", "filters": [], "tiles": []}
    options = ("add_tiles",)

    def rows(self, access: RoomAccess) -> QuerySet[Dashboard]:
        return Dashboard.objects.filter(chatroom_id=access.room_id, shared=True)

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        reader = Reader(access)
        for dashboard in self.rows(access).filter(id__in=ids):
            board, details = Board(reader, dashboard), {"name": dashboard.name, "description": dashboard.description}
            working = (tile for tile in board.tiles if not (tile.view and views.show_view(reader, tile.view).problem))
            named = (named_tile(board, tile) for tile in working)
            tiles = [tile.model_dump(exclude={"id"}, exclude_defaults=True) for tile in named if tile.sources]
            value = {"filters": [each.model_dump() for each in named_filters(board)], "tiles": tiles}
            state = {"filters": dashboard.filters, "tiles": list(map(_without_id, dashboard.tiles))}
            yield Thing(str(dashboard.id), details | value, details | state, kept={"row": row_of(dashboard)})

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
        patch = parse(DashboardPatch, _changed(self, access, thing_id, value))
        return saving.update_dashboard(access, UUID(thing_id), patch).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        saving.delete_dashboard(access, UUID(thing.id))


def _changed(part: Part, access: RoomAccess, thing_id: str, value: Object) -> Object:
    """What stays is not checked or replaced, so one that uses a deleted column can still be renamed or put back."""
    for now in part.read(access, [thing_id]):
        return {key: given for key, given in value.items() if given not in (now.value.get(key), now.state.get(key))}
    return value


def _without_id(tile: dict[str, Any]) -> dict[str, Any]:
    """A tile's id differs between a preview and the real thing."""
    return {key: value for key, value in tile.items() if key != "id"}
