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


class Decoder(json.JSONDecoder):
    def __init__(self) -> None:
        super().__init__(parse_float=Decimal)


loads = Decoder().decode
