from typing import Annotated, Literal

from pydantic import Field

Chart = Annotated[
    Literal["auto", "table", "pivot", "number", "bar", "line", "pie"],
    Field(description="How the result is shown. `auto`, or one that does not fit the result, chooses for you."),
]
