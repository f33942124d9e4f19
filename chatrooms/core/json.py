"""JSON whose numbers never pass through a float."""

import json
import re
from decimal import Decimal, InvalidOperation
from typing import Any, NoReturn

import orjson
from django.utils.functional import Promise
from django.utils.translation import gettext_noop
from pydantic import BaseModel

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.wording import Wording
from chatrooms.core.wording import lasting as _

MAX_DEPTH = 64
MAX_DIGITS = 1000

_SUSPECT_ESCAPE = re.compile(r"\\u(0000|[dD][89a-fA-F])")
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
_TOO_DEEP = Wording(gettext_noop("The JSON is nested more than {most} levels deep."))(most=MAX_DEPTH)


def loads(data: bytes | str) -> Any:
    """Read a caller's JSON, refusing what PostgreSQL cannot store. Numbers are as in `loads_trusted`."""
    try:
        text = data.decode() if isinstance(data, bytes) else data
        value = json.loads(text, parse_float=_decimal, parse_int=_integer, parse_constant=_not_a_number)
    except RecursionError:
        raise INVALID_REQUEST(_TOO_DEEP) from None
    except ValueError as error:
        raise INVALID_REQUEST(_("The body is not valid JSON: {cause}").format(cause=error)) from None
    if text.count("[") + text.count("{") > MAX_DEPTH:
        _check_depth(value)
    if _SUSPECT_ESCAPE.search(text):
        _check_strings(value)
    return value


def dumps(value: Any, *, indented: bool = False) -> bytes:
    """Write JSON, in which a `Decimal` is an exact number."""
    layout = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE if indented else 0
    return orjson.dumps(value, default=_plain, option=orjson.OPT_NON_STR_KEYS | orjson.OPT_UTC_Z | layout)


def dumps_text(value: Any) -> str:
    return dumps(value).decode()


def dumps_unbounded(value: Any, *, indented: bool = False) -> str:
    """Write JSON that `loads` has not limited. A number keeps its exponent: 1e-999999 does not become a megabyte."""
    return orjson.dumps(_as_written(value), default=str, option=orjson.OPT_INDENT_2 if indented else 0).decode()


def loads_trusted(text: str) -> Any:
    """Read JSON that was stored or checked before. Fractions, and integers past 64 bits, become `Decimal`."""
    return _DECODER.decode(text)


class Encoder(json.JSONEncoder):
    """With `Decoder`, makes a model's `JSONField` exact."""

    def encode(self, o: Any) -> str:
        return dumps_text(o)


class Decoder(json.JSONDecoder):
    def __init__(self) -> None:
        super().__init__(parse_float=Decimal, parse_int=_trusted_integer)


def check_text(text: str) -> None:
    if UNSTORABLE.search(text):
        raise INVALID_REQUEST(_("Text cannot hold a NUL character or half of a surrogate pair."))


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump(by_alias=True)
    if isinstance(value, Decimal):
        return orjson.Fragment(f"{value:f}")
    if isinstance(value, Promise):
        return str(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    raise TypeError(type(value))


def _as_written(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _as_written(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_written(item) for item in value]
    return orjson.Fragment(str(value)) if type(value) in (int, Decimal) else value


def _decimal(text: str) -> Decimal:
    try:
        number = Decimal(text)
        if len(text) <= MAX_DIGITS and abs(number.adjusted()) <= MAX_DIGITS:
            return number
    except InvalidOperation:
        pass
    raise INVALID_REQUEST(_("A number can have at most {most} digits.").format(most=f"{MAX_DIGITS:,}"))


def _integer(text: str) -> int | Decimal:
    return int(text) if len(text) < 19 else _fitted(_decimal(text))


def _trusted_integer(text: str) -> int | Decimal:
    return int(text) if len(text) < 19 else _fitted(Decimal(text))


def _fitted(number: Decimal) -> int | Decimal:
    """Past 64 bits, only a `Decimal` can be written again."""
    return int(number) if -(2**63) <= number < 2**63 else number


def _not_a_number(text: str) -> NoReturn:
    raise ValueError(f"{text} is not a number")


def _check_depth(value: Any) -> None:
    level = [value] if isinstance(value, dict | list) else []
    for _level in range(MAX_DEPTH):
        level = [
            child
            for parent in level
            for child in (parent.values() if type(parent) is dict else parent)
            if type(child) is dict or type(child) is list
        ]
        if not level:
            return
    raise INVALID_REQUEST(_TOO_DEEP)


def _check_strings(value: Any) -> None:
    if isinstance(value, str):
        check_text(value)
    elif isinstance(value, dict | list):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            _check_strings(child)


_DECODER = Decoder()
