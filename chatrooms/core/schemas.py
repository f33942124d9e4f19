"""The pydantic bases of request and response bodies."""

from collections.abc import Iterable
from itertools import islice
from typing import Annotated, Any, Generic, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    StringConstraints,
    ValidationError,
    WrapValidator,
    model_validator,
)
from pydantic_core import CoreSchema

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.shapes import message_of
from chatrooms.core.wording import Worded, at_path, joined

T = TypeVar("T")
Model = TypeVar("Model", bound=BaseModel)

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200)]
# pydantic would copy a `Worded` into a plain str, and a page could no longer translate it.
StoredMessage = Annotated[str, WrapValidator(lambda text, check: text if isinstance(text, Worded) else check(text))]

_MOST_ERRORS = 100
_SUBSCHEMAS = ("schema", "items_schema", "values_schema", "choices")


class Bounded(BaseModel):
    """Of each list or mapping, only the first faulty item is reported.

    pydantic keeps every fault that it finds, and a body can hold millions: that would take gigabytes.
    """

    model_config = ConfigDict(defer_build=True)

    @classmethod
    def __get_pydantic_core_schema__(cls, source: type[BaseModel], handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _stop_at_first_faults(handler.resolve_ref_schema(schema))
        return schema


def _stop_at_first_faults(schema: Any) -> None:
    parts = schema if isinstance(schema, list | tuple) else ()
    if isinstance(schema, dict):
        if schema.get("type") in ("list", "tuple", "set", "frozenset", "dict"):
            schema["fail_fast"] = True
        parts = [schema[key] for key in _SUBSCHEMAS if key in schema] + [*schema.get("fields", {}).values()]
    for part in parts:
        _stop_at_first_faults(part)


class Shape(Bounded):
    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _with_few_unknown_keys(cls, value: Any) -> Any:
        """Keep only the first hundred unknown keys, since pydantic reports a separate error for each."""
        if type(value) is not dict or len(value) <= _MOST_ERRORS:
            return value
        known = (field.alias or name for name, field in cls.model_fields.items())
        return dict(islice(value.items(), _MOST_ERRORS)) | {key: value[key] for key in known if key in value}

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
            {"path": format_path(fault["loc"]), "message": message_of(fault)}
            for fault in error.errors(include_url=False, include_input=False)[:_MOST_ERRORS]
        ]
        summary = joined((at_path(fault["path"], fault["message"]) for fault in faults[:5]), "; ")
        raise INVALID_REQUEST(summary, errors=faults) from None
