"""Reads a definition one part at a time, so that a misshapen part hides no error in another."""

from typing import Annotated, Any, Literal, TypeVar, cast, get_args, get_origin

from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy
from pydantic import ConfigDict, ValidationError, WithJsonSchema, WrapValidator
from pydantic_core import ErrorDetails

from chatrooms.core.errors.shapes import message_of
from chatrooms.core.schemas import Shape
from chatrooms.core.wording import for_reader
from chatrooms.expressions import did_you_mean
from commands.language.problems import Location, Report

_Child = TypeVar("_Child")

Unread = Annotated[_Child, WrapValidator(lambda raw, _validate: raw)]
"""A child that JSON Schema describes, and that stays raw JSON until `read_part` is given it."""

Expression = Annotated[Any, WithJsonSchema({"type": ["string", "number", "boolean", "null"]})]

_EXPECTED = {
    "string_type": gettext_lazy("must be a string"),
    "bool_type": gettext_lazy("must be true or false"),
    "int_type": gettext_lazy("must be a whole number"),
    "list_type": gettext_lazy("must be a list"),
    "dict_type": gettext_lazy("must be an object"),
}


class Part(Shape):
    model_config = ConfigDict(strict=True)

    @classmethod
    def written_keys(cls) -> dict[str, bool]:
        """Each key as JSON spells it, and whether it is required."""
        return {info.alias or name: info.is_required() for name, info in cls.model_fields.items()}


AnyPart = TypeVar("AnyPart", bound=Part)


def read_part(shape: type[AnyPart], raw: object, location: Location, report: Report) -> AnyPart | None:
    """Reports each wrong key, and gives the part with a harmless value in its place."""
    if not isinstance(raw, dict):
        report.error(location, "invalid_shape", _("This must be a JSON object."))
        return None
    try:
        return shape.model_validate(raw)
    except ValidationError as error:
        faults = error.errors(include_url=False, include_input=False)
    for fault in faults:
        report.error((*location, *fault["loc"]), *_explain(shape, fault))
    wrong = {fault["loc"][0] for fault in faults}
    report.muted.update((*location, key) for key in wrong)
    values = {}
    for name, info in shape.model_fields.items():
        key = info.alias or name
        if key in raw and key not in wrong:
            values[name] = raw[key]
        elif info.is_required():
            values[name] = _stand_in(info.annotation)
    return cast(AnyPart, shape.model_construct(**values))


def _explain(shape: type[Part], fault: ErrorDetails) -> tuple[str, str, str | None]:
    key, kind = str(fault["loc"][0]), fault["type"]
    if kind == "missing":
        return "missing_key", _("'{key}' is required here.").format(key=key), None
    if kind == "extra_forbidden":
        return "unknown_key", _("'{key}' is not a key here.").format(key=key), did_you_mean(key, shape.written_keys())
    subject = f"'{key}'" if len(fault["loc"]) == 1 else _("This entry of '{key}'").format(key=key)
    if kind in _EXPECTED:
        return "invalid_shape", f"{subject} {_EXPECTED[kind]}.", None
    code = "limit_exceeded" if kind in ("too_long", "string_too_long") else "invalid_shape"
    return code, f"{subject}: {for_reader(message_of(fault))}", None


def _stand_in(annotation: Any) -> Any:
    origin = get_origin(annotation)
    if origin is Literal:
        return get_args(annotation)[0]
    return origin() if origin in (list, dict) else ""
