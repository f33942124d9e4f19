from collections.abc import Mapping
from typing import IO, Any

from rest_framework.parsers import BaseParser

from chatrooms.core import json


class ExactJsonParser(BaseParser):
    """Keeps every digit of a number, and refuses text that PostgreSQL cannot store."""

    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        assert parser_context
        # Unlike the stream, `body` has a size limit, and can be read again for an idempotency key.
        return json.loads(parser_context["request"].body)


class IgnoredBodyParser(BaseParser):
    """Finds no fields in an upload that is not a form, so that the route can say which field it wants."""

    media_type = "*/*"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        return {}
