"""The bodies of the query routes."""

from typing import Annotated, Any, Literal

from pydantic import Field, GetPydanticSchema, SkipValidation

from chatrooms.core.schemas import Name, Shape
from chatrooms.tables.queries.compiled import Json
from chatrooms.tables.queries.schemas import Query

PAGE_SIZE = 1_000
MAX_PAGE_SIZE = 10_000
_DOCUMENTED_AS_QUERY = GetPydanticSchema(lambda _type, handler: handler.generate_schema(SkipValidation[Query]))


class _Asked(Shape):
    query: Annotated[Json, _DOCUMENTED_AS_QUERY]
    """The checker reports its faults, each with a path and a hint."""
    inputs: dict[str, Any] | None = Field(None, description="The values of `$input`.")


class QueryRequest(_Asked):
    cursor: str | None = Field(None, description="The `next_cursor` of the page before.")
    page_size: int = Field(PAGE_SIZE, ge=1, le=MAX_PAGE_SIZE)
    labels: bool = Field(False, description="Add `labels`: names for each link and user value.")


class DownloadRequest(_Asked):
    format: Literal["csv", "xlsx"] = "csv"
    name: Name | None = Field(None, description="Of the file. By default it is the table's.")


class ResultColumnOut(Shape):
    name: str
    type: str


class RecordVersion(Shape):
    id: int
    version: int


class ResultOut(Shape):
    columns: list[ResultColumnOut]
    rows: list[list[Any]]
    records: list[RecordVersion] | None = Field(None, description="Only when each row is a record.")
    labels: list[list[str | None]] | None = Field(None, description="Only when asked for.")
    next_cursor: str | None
