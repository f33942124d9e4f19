"""A dashboard as one person sees it now: the tiles and filters that are theirs to see, and each tile's result."""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.charts.addresses import digest_of
from chatrooms.tables.charts.problems import Unshown, deleted_in
from chatrooms.tables.charts.showing import Shown, show_result
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.models import SavedView
from chatrooms.tables.saved_views.permissions import can_edit, stake_in, visible_views
from chatrooms.tables.saved_views.quoting import without_quotes
from chatrooms.tables.schema.snapshot import SnapshotTable
from commands.authoring.catalog import visible_commands
from commands.dashboards.filters import (
    RANGE_ENDS,
    Filter,
    conditions_for,
    input_names,
    input_values,
    table_of,
    visible_filters,
    with_conditions,
)
from commands.dashboards.models import Dashboard
from commands.models import current_revisions

_INPUT = re.compile(r"\$input\.(?:(\w+)|\[([^\]]*)\])")


@dataclass(frozen=True)
class SeenTile:
    """With neither a query nor a command, what it showed was deleted or is not this person's to see."""

    id: str
    width: str
    title: str = ""
    query: Mapping[str, Any] | None = None
    """The stored query. It must go through `without_quotes` before it is shown."""
    chart: str = "auto"
    view: SavedView | None = None
    command_id: str = ""
    description: str = ""
    source_name: str = ""
    """The name of the tile's view or command."""
    is_barred: bool = False
    """Its command is one that this person may edit, but not run."""

    @property
    def is_missing(self) -> bool:
        return not (self.query or self.command_id)


@dataclass(frozen=True)
class TileResult:
    result: Shown | Unshown
    unreached: list[Filter]
    """The filters that are set, but do not bear on it."""

    @property
    def digest(self) -> str:
        return digest_of([self.result.digest, [each.name for each in self.unreached]])


class Board:
    """`given` has the filters' values, as in the page's address. It takes the views and commands of `like`."""

    def __init__(
        self, reader: Reader, dashboard: Dashboard, given: Mapping[str, Any] | None = None, like: "Board | None" = None
    ) -> None:
        self.reader, self.access, self.dashboard, self.given = reader, reader.access, dashboard, given or {}
        self.can_edit = can_edit(self.access, dashboard)
        if like:
            self._views, self._commands = like._views, like._commands

    @classmethod
    def of_each(cls, reader: Reader, dashboards: Sequence[Dashboard]) -> Iterator["Board"]:
        """Their views and commands are looked up together."""
        together = cls(reader, Dashboard(tiles=[tile for each in dashboards for tile in each.tiles]))
        return (cls(reader, dashboard, like=together) for dashboard in dashboards)

    @cached_property
    def particulars(self) -> Hashable:
        """People with the same rights in the room have the same tiles, if this is the same too."""
        stakes = frozenset(stake_in(self.access, each) for each in (self.dashboard, *self._views.values()))
        return stakes, frozenset(self._commands.values())

    @property
    def url(self) -> str:
        return dashboard_url(self.access, self.dashboard.id)

    @cached_property
    def filters(self) -> list[Filter]:
        return list(visible_filters(self.reader, self.dashboard.filters, self.given))

    @cached_property
    def lost_filters(self) -> list[str]:
        """The names of those whose column was deleted, for someone who could restore it."""
        gone = [each for each in self.dashboard.filters if each["column"] not in self.reader.snapshot.columns_by_id]
        return [each["name"] for each in gone if deleted_in(self.access, each)]

    @cached_property
    def tiles(self) -> list[SeenTile]:
        """Whoever may edit the dashboard sees where the missing ones are, to move or remove them."""
        seen = map(self._seen, self.dashboard.tiles)
        return [tile for tile in seen if self.can_edit or not (tile.is_missing or tile.is_barred)]

    @property
    def layout(self) -> str:
        """Changes when anything but the tiles' results is out of date."""
        tiles = [
            (each.id, each.width, each.title, each.description, each.is_missing, each.is_barred) for each in self.tiles
        ]
        return digest_of([self.frame, tiles])

    @property
    def frame(self) -> str:
        """Changes when the page around the tiles is."""
        saved = self.dashboard
        filters = [(each.name, each.id, each.field.shows, each.field.column.options) for each in self.filters]
        return digest_of([saved.name, saved.description, saved.shared, self.can_edit, filters, self.lost_filters])

    def tile(self, tile_id: str) -> SeenTile:
        for tile in self.tiles:
            if tile.id == tile_id:
                return tile
        raise tile_not_found()

    def result(self, tile: SeenTile) -> TileResult:
        """A query that reads a filter as an input applies it itself. The others are narrowed for it."""
        assert tile.query
        named = {plain or bracketed for plain, bracketed in _INPUT.findall(json.dumps_text(tile.query))}
        read = [each for each in self.filters if named.intersection(input_names(each.name, each.field))]
        try:
            inputs: dict[str, Any] = dict.fromkeys(sorted(named & self.unset_inputs.keys()))
            for each in read:
                inputs |= input_values(self.access, each)
            others = [each for each in self.filters if each.is_set and each not in read]
            conditions, unreached = conditions_for(Sheet.seen_by(self.reader, table_of(tile.query)), tile.query, others)
            narrowed = with_conditions(tile.query, conditions)
        except Refusal as refusal:
            return TileResult(Unshown.of(self.access, tile.query, refusal, tile.title), [])
        told = without_quotes(self.reader, tile.view or self.dashboard, tile.query, inputs, narrowed)
        query = with_conditions(told, conditions)
        return TileResult(show_result(self.access, query, tile.chart, tile.title, inputs), unreached)

    @property
    def tables(self) -> list[SnapshotTable]:
        """The tables that a new tile could summarize."""
        return sorted(map(self.reader.snapshot.table, self._readable_ids), key=lambda table: table.name)

    @property
    def unset_inputs(self) -> dict[str, None]:
        """Every name by which a query could read a filter, even one that this person cannot set."""
        return dict.fromkeys(each["name"] + end for each in self.dashboard.filters for end in ("", *RANGE_ENDS))

    def _seen(self, tile: Mapping[str, Any]) -> SeenTile:
        place, title = (tile["id"], tile["width"]), tile["title"]
        if command := self._commands.get(tile.get("command", "")):
            return replace(command, id=tile["id"], width=tile["width"], title=title or command.title)
        view = self._views.get(tile.get("view", ""))
        query, chart = (view.query, view.chart) if view else (tile.get("query"), tile.get("chart", "auto"))
        # A manager reads every table, so is told of one that was deleted.
        if query and (self.access.is_manager or table_of(query) in self._readable_ids):
            name = view.name if view else ""
            return SeenTile(*place, title or name, query, chart, view, source_name=name)
        return SeenTile(*place)

    @cached_property
    def _readable_ids(self) -> frozenset[str]:
        return readable_ids(self.access, self.reader.snapshot)

    @cached_property
    def _views(self) -> dict[str, SavedView]:
        ids = [tile["view"] for tile in self.dashboard.tiles if "view" in tile]
        return {str(view.id): view for view in visible_views(self.access).filter(id__in=ids)} if ids else {}

    @cached_property
    def _commands(self) -> dict[str, SeenTile]:
        ids = [tile["command"] for tile in self.dashboard.tiles if "command" in tile]
        if not ids:
            return {}
        runnable = set(visible_commands(self.access).filter(id__in=ids).values_list("id", flat=True))
        known = visible_commands(self.access, or_editable=True).filter(id__in=ids)
        return {
            str(each.command_id): SeenTile(
                id="",
                width="",
                title=each.name,
                command_id=str(each.command_id),
                description=each.description,
                source_name=each.name,
                is_barred=each.command_id not in runnable,
            )
            for each in current_revisions().filter(command__in=known)
        }


def dashboard_url(access: RoomAccess, dashboard_id: object) -> str:
    return room_url("dashboards:dashboard", access, dashboard_id=dashboard_id)


def tile_not_found() -> Refusal:
    return NOT_FOUND(_("This tile is no longer on the dashboard."))
