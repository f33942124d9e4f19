"""Bounds on what a tool's result puts before the model."""

import html
from typing import Any

from chatrooms.core.json import dumps
from composer import limits
from composer.schemas import Json


def encode_result(result: Json, **verbatim: str) -> str:
    """The result as JSON within the limits, with `truncated` if it was cut. `verbatim` is the user's own text."""
    characters, items = limits.RESULT_STRING_CHARACTERS, limits.RESULT_COLLECTION_ITEMS
    while True:
        bounded = _bounded(result, characters, items)
        encoded = dumps({**bounded, **({} if bounded == result else {"truncated": True})})
        if len(encoded) <= limits.RESULT_BYTES:
            return dumps({**bounded, **verbatim}).decode() if verbatim else encoded.decode()
        characters, items = max(characters // 2, 200), items // 2


def _bounded(value: Any, characters: int, items: int) -> Any:
    if isinstance(value, str):
        return value[:characters]
    if isinstance(value, list):
        return [_bounded(item, characters, items) for item in value[:items]]
    if isinstance(value, dict):
        kept = list(value.items())[:items]
        return {key[:characters]: _bounded(item, characters, items) for key, item in kept}
    return value


def sanitised(value: Any) -> Any:
    """Each string on one line and free of markup, for reports that quote text from anywhere."""
    if isinstance(value, str):
        line = html.escape(" ".join(value.split()), quote=False).replace("`", "'")
        return line[: limits.RESULT_STRING_CHARACTERS]
    if isinstance(value, list):
        return [sanitised(item) for item in value[: limits.RESULT_COLLECTION_ITEMS]]
    if isinstance(value, dict):
        return {key: sanitised(item) for key, item in value.items()}
    return value


def quoted(value: Any) -> str:
    return inert(dumps(value).decode())


def inert(json_text: str) -> str:
    """The same JSON, unable to close the tag that marks it as data in a prompt."""
    return json_text.replace("</", "<\\/")
