from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from chatrooms.core.schemas import Name, Shape
from chatrooms.core.wording import lasting as _
from chatrooms.tables.charts.schemas import Chart
from chatrooms.tables.saved_views.schemas import QueryJson, ShareableOut, ShareablePatch, ShareableSpec

MAX_TILES = 30
MAX_FILTERS = 8

Title = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]
Width = Literal["quarter", "third", "half", "full"]


class FilterSpec(Shape):
    """It narrows each tile whose table is this one or links to it."""

    table: Name
    column: Name
    name: Title = Field("", description="The column's name, if left out.")


class TileSpec(Shape):
    """It shows one of `query`, `view` and `command`."""

    title: Title = Field("", description="A view's or command's own name, if left out.")
    width: Width | None = None
    query: QueryJson | None = None
    chart: Chart = Field("auto", description="For a `query`.")
    view: Name | None = Field(None, description="A saved view's name or id.")
    command: Name | None = Field(None, description="A command's name or id. The tile is a button that runs it.")

    @property
    def sources(self) -> int:
        return sum(each is not None for each in (self.query, self.view, self.command))

    @model_validator(mode="after")
    def _shows_one_thing(self) -> Self:
        if self.sources > 1 or not (self.sources or getattr(self, "id", None)):
            raise ValueError(_("A tile takes exactly one of query, view and command."))
        return self


class Tile(TileSpec):
    """One that the caller cannot see has only its `id` and `width`. Sent back so, it keeps what it shows."""

    id: Name | None = None


class TilePatch(Shape):
    title: Title | None = None
    width: Width | None = None
    query: QueryJson | None = None
    chart: Chart | None = None
    position: int | None = Field(None, ge=0, description="From 0.")


Filters = Annotated[list[FilterSpec], Field(max_length=MAX_FILTERS)]
Tiles = Annotated[list[Tile], Field(max_length=MAX_TILES)]


class DashboardSpec(ShareableSpec):
    filters: Filters = []
    tiles: Tiles = []


class DashboardPatch(ShareablePatch):
    filters: Filters | None = None
    tiles: Tiles | None = None


class DashboardOut(ShareableOut):
    filters: list[FilterSpec]
    tiles: list[Tile]
