"""Every workflow value is text. These are the ways to read it as something else."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import Any

import orjson
from django.utils.translation import gettext_noop

from chatrooms.core import json
from chatrooms.core.wording import Wording
from chatrooms.core.wording import lasting as _
from composer.workflows.failures import StepFailed, check_length
from composer.workflows.language.problems import quoted

SEPARATOR = "\n---\n"
NUMBER = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]{1,3})?")
JSON_FENCE = re.compile(r"\s*```(?:json)?\n(.*)```\s*", re.DOTALL | re.IGNORECASE)

_TOO_HIGH = Wording(gettext_noop("'{key}' can be at most {most}"))
_TOO_LOW = Wording(gettext_noop("'{key}' must be at least {least}"))


def as_number(text: str) -> Decimal | None:
    text = text.strip()
    return Decimal(text) if len(text) <= 400 and NUMBER.fullmatch(text) else None


def range_mistakes(key: str, number: Decimal | float, lowest: int, highest: int) -> list[str]:
    """A run uses the nearest number within the range, which is seldom what its author meant."""
    if number > highest:
        return [_TOO_HIGH(key=key, most=f"{highest:,}")]
    return [_TOO_LOW(key=key, least=f"{lowest:,}")] if number < lowest else []


def is_true(text: str) -> bool:
    return text.strip().lower() not in ("", "false") and as_number(text) != 0


def flag(value: object) -> str:
    return "true" if value else "false"


def contains(text: str, part: str) -> bool:
    return part.casefold() in text.casefold()


def joined(separator: str, parts: Iterable[str]) -> str:
    """Join, refusing an oversized result before it is built."""
    kept, length = [], -len(separator)
    for part in parts:
        length += len(separator) + len(part)
        check_length(length)
        kept.append(part)
    return separator.join(kept)


def with_prefix(prefix: str, text: str) -> str:
    return f"{prefix.rstrip()}\n\n{text}" if prefix.strip() else text


def read_json(text: str) -> Any:
    """Parse JSON, keeping numbers exact. Models like to wrap it in a code fence, which is allowed."""
    if fenced := JSON_FENCE.fullmatch(text):
        text = fenced[1]
    try:
        orjson.loads(text)  # Strict about NaN and lone surrogates, which the exact parser accepts.
        return json.loads_trusted(text)
    except (ValueError, ArithmeticError, RecursionError) as error:
        raise StepFailed(_("The value is not valid JSON: {cause}").format(cause=error)) from None


def write_json(value: Any, *, indent: bool = False) -> str:
    try:
        return json.dumps_unbounded(value, indented=indent)
    except (orjson.JSONEncodeError, RecursionError):
        raise StepFailed(_("The JSON is nested too deeply")) from None


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else write_json(value)


def at_path(value: Any, path: str) -> Any:
    """Follow a dotted path; a number picks from a list."""
    for key in filter(None, path.strip().split(".")):
        if isinstance(value, dict) and key in value:
            value = value[key]
        elif isinstance(value, list) and key.isdecimal() and len(key) < 10 and int(key) < len(value):
            value = value[int(key)]
        else:
            raise StepFailed(_("The JSON has nothing at {place}").format(place=quoted(path)))
    return value


def unescaped(text: str) -> str:
    return text.replace("\\n", "\n").replace("\\t", "\t")


def items_of(text: str, delimiter: str) -> list[str]:
    """The elements of a JSON array, or else the pieces between delimiters; trimmed, without blanks."""
    pieces = json_array(text)
    if pieces is None:
        pieces = text.split(delimiter)
    return [piece.strip() for piece in pieces if piece.strip()]


def list_of(text: str) -> list[str]:
    """A JSON array, or names between commas, semicolons or line breaks."""
    return items_of(text if json_array(text) is not None else re.sub("[,;]", "\n", text), "\n")


def json_array(text: str) -> list[str] | None:
    if not text.lstrip().startswith(("[", "```")):
        return None
    try:
        value = read_json(text)
    except StepFailed:
        return None
    return [as_text(element) for element in value] if isinstance(value, list) else None
