from uuid import UUID

from pydantic import Field

from chatrooms.core.schemas import Paging, Shape
from chatrooms.tables.writes.schemas import Effect

NOW = "now"


class ChangeQuery(Paging):
    cursor: str | None = Field(
        None,
        description="The `cursor` of the previous page, or `now` for one to take before reading the tables. "
        "Without it, the feed starts after the last change of columns or rules.",
    )


class ChangeItem(Effect):
    """What a run did to one record, as the caller sees it."""

    run_id: UUID


class ChangePage(Shape):
    items: list[ChangeItem]
    cursor: str = Field(description="Where the next page starts. It is given with an empty page too.")
