"""The pydantic bases of request and response bodies."""

from collections.abc import Iterable
from typing import Annotated, Any, Generic, TypeVar

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError

from chatrooms.core.errors.common import INVALID_REQUEST

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]

_MOST_ERRORS = 100


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", defer_build=True)

    @classmethod
    def of(cls: type[Model], instance: object) -> Model:
        """The shape filled from an object's attributes of the same names."""
        return cls.model_validate(instance, from_attributes=True)


class Listing(Shape, Generic[T]):
    items: list[T]
    next_cursor: str | None = None


class Paging(Shape):
    limit: int = Field(100, ge=1, le=1000)
    cursor: str | None = Field(None, description="The `next_cursor` of the previous page.")


def format_path(location: Iterable[str | int]) -> str:
    """`("steps", 1, "where")` as `steps[1].where`."""
    return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in location).removeprefix(".")


def parse(shape: type[Model], value: Any) -> Model:
    """Validate a caller's value. The refusal names each fault's path and never echoes a value."""
    try:
        return shape.model_validate(value)
    except ValidationError as error:
        faults = [
            {"path": format_path(fault["loc"]), "message": fault["msg"].removeprefix("Value error, ")}
            for fault in error.errors(include_url=False, include_input=False)[:_MOST_ERRORS]
        ]
        summary = "; ".join(": ".join(filter(None, fault.values())) for fault in faults[:5])
        raise INVALID_REQUEST(summary, errors=faults) from None
