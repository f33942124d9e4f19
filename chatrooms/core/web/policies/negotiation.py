from collections.abc import Iterable

from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request


class OperationNegotiation(DefaultContentNegotiation):
    """The operation decides the formats, so a client that sends no `Content-Type` or `Accept` is understood."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser | None:
        """The first parser reads an operation's `body`. The others read uploads."""
        assert request.parser_context
        for_json, *for_uploads = parsers
        takes_json = request.parser_context["view"].handler.operation.body
        return for_json if takes_json else super().select_parser(request, for_uploads)

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
