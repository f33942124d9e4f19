"""The log's JSON, whose numbers never pass through a float."""

import json
from decimal import Decimal
from typing import Any

from chatrooms.core import json as core_json


def dumps(value: Any) -> str:
    return core_json.dumps(value).decode()


class Encoder(json.JSONEncoder):
    def encode(self, o: Any) -> str:
        return dumps(o)


def _integer(text: str) -> int | Decimal:
    """Past 64 bits, only a `Decimal` can be written again."""
    number = int(text)
    return number if -(2**63) <= number < 2**63 else Decimal(number)


class Decoder(json.JSONDecoder):
    def __init__(self) -> None:
        super().__init__(parse_float=Decimal, parse_int=_integer)


loads = Decoder().decode
