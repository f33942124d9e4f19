"""A query as JSON."""

from typing import Annotated

from pydantic import ConfigDict, Field, StringConstraints

from chatrooms.core.schemas import Shape
from chatrooms.tables.queries import limits

ColumnName = Annotated[str, StringConstraints(min_length=1, max_length=200)]


class _Part(Shape):
    model_config = ConfigDict(strict=True)


class Selected(_Part):
    name: ColumnName
    value: str = Field(description="An expression.")


class FillRange(_Part):
    start: str | None = Field(None, alias="from", description="An expression that gives a date.")
    end: str | None = Field(None, alias="to")


class Grouping(Selected):
    fill: bool | FillRange | None = Field(None, description="For a date: add the periods that have no record.")


class Query(_Part):
    source: "str | Query" = Field(alias="from", description="A table, or another query.")
    where: str | None = Field(None, description="A condition on `$row`.")
    search: str | None = Field(None, max_length=limits.SEARCH_CHARACTERS, description="Words, as in a grid's search.")
    group_by: list[Grouping] | None = Field(None, max_length=limits.GROUPS, description="`[]` gives one row in all.")
    select: list[Selected] | None = Field(None, max_length=limits.COLUMNS)
    having: str | None = Field(None, description="A condition on the result's row, `$row`.")
    order_by: list[str] | None = Field(None, max_length=limits.SORT_KEYS, examples=[["Month", "-Sales"]])
    limit: int | None = Field(None, ge=0, lt=2**62)
