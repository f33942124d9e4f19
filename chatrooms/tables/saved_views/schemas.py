from datetime import datetime
from typing import Annotated, Any, Literal, Self
from uuid import UUID

from pydantic import Field, StringConstraints, model_validator

from chatrooms.core.schemas import Name, Shape
from chatrooms.core.wording import lasting as _
from chatrooms.tables.charts.schemas import Chart

Description = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]
QueryJson = Annotated[dict[str, Any], Field(description="A query, as `POST ROOM/query` takes it.")]

MAX_CARD_FIELDS = 8
_UNUSED_KEYS = {"grid": ("by", "until", "fields", "moves"), "board": ("state", "until"), "calendar": ("state",)}


class ShareableSpec(Shape):
    name: Name
    description: Description = ""
    shared: bool = Field(False, description="Whether the rest of the room sees it, each with their own rights.")


class ShareablePatch(Shape):
    name: Name | None = None
    description: Description | None = None
    shared: bool | None = None
    version: int | None = Field(None, description="If given, the change is 409 when the saved version is another.")


class ShareableOut(Shape):
    id: UUID
    name: str
    description: str
    shared: bool
    author_id: UUID | None
    can_edit: bool
    version: int
    updated_at: datetime


class Layout(Shape):
    """Shows the query's records as a grid, a board or a calendar, where people can change them."""

    kind: Literal["grid", "board", "calendar"]
    state: str = Field("", max_length=20_000, description="A grid's columns, groups and totals, as in its address.")
    by: Name | None = Field(None, description="The column that gives a card its lane, or its day.")
    until: Name | None = Field(None, description="The column with a calendar card's end.")
    fields: list[Name] | None = Field(None, max_length=MAX_CARD_FIELDS, description="The columns that a card shows.")
    moves: dict[Name, Name | None] = Field(
        {},
        max_length=100,
        description="By option, or `*` for all others: the command that moves a card there, or null if nothing does."
        " Any other move is an edit.",
    )

    @model_validator(mode="after")
    def _has_the_keys_of_its_kind(self) -> Self:
        if self.kind != "grid" and not self.by:
            raise ValueError(_("A {layout} needs by, the column that places its cards.").format(layout=self.kind))
        for key in _UNUSED_KEYS[self.kind]:
            if getattr(self, key):
                raise ValueError(_("A {layout} takes no {key}.").format(layout=self.kind, key=key))
        return self


class ViewSpec(ShareableSpec):
    query: QueryJson
    chart: Chart = "auto"
    layout: Layout | None = None


class ViewPatch(ShareablePatch):
    query: QueryJson | None = None
    chart: Chart | None = None
    layout: Layout | None = Field(None, description="It replaces the earlier one. Null takes it away.")


class ViewOut(ShareableOut):
    table_id: UUID
    query: QueryJson | None = Field(description="By present names. It is null when there is a `problem`.")
    chart: Chart
    layout: Layout | None = Field(description="It is null for a result, and when there is a `problem`.")
    problem: str | None = Field(description="Why the caller cannot run it.")
