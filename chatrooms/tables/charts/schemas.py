from typing import Annotated, Any, Literal

from pydantic import Field

from chatrooms.core.schemas import Shape

Chart = Annotated[
    Literal["auto", "table", "pivot", "number", "bar", "line", "pie"],
    Field(description="How the result is shown. `auto`, or one that does not fit the result, chooses for you."),
]


class Clicked(Shape):
    """The figure whose records are asked for."""

    groups: dict[str, Any] = {}
    figure: str | None = None
