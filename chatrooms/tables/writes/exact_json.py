"""The log's JSON, whose numbers never pass through a float."""

from typing import Any

from chatrooms.core import json as core_json
from chatrooms.core.json import Decoder, Encoder

__all__ = ["Decoder", "Encoder", "dumps", "loads"]


def dumps(value: Any) -> str:
    return core_json.dumps(value).decode()


loads = Decoder().decode
