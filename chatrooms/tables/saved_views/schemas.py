from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field, StringConstraints

from chatrooms.core.schemas import Name, Shape
from chatrooms.tables.charts.schemas import Chart

Description = Annotated[str, StringConstraints(strip_whitespace=True, max_length=1000)]
QueryJson = Annotated[dict[str, Any], Field(description="A query, as `POST ROOM/query` takes it.")]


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


class ViewSpec(ShareableSpec):
    query: QueryJson
    chart: Chart = "auto"


class ViewPatch(ShareablePatch):
    query: QueryJson | None = None
    chart: Chart | None = None


class ViewOut(ShareableOut):
    table_id: UUID
    query: QueryJson | None = Field(description="By present names. It is null when there is a `problem`.")
    chart: Chart
    problem: str | None = Field(description="Why the caller cannot run it.")
