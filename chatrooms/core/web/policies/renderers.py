from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from rest_framework.renderers import BaseRenderer

from chatrooms.core import json


@dataclass(frozen=True, slots=True)
class RawJson:
    """A body that is JSON already, usually because PostgreSQL built it."""

    text: bytes | str


class ExactJsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        if isinstance(data, RawJson):
            return data.text.encode() if isinstance(data.text, str) else data.text
        return json.dumps(data)
