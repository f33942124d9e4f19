"""Django's request handlers, each with only the middleware that its routes need."""

from django.core.handlers.base import BaseHandler
from django.core.handlers.exception import convert_exception_to_response
from django.http import HttpRequest
from django.middleware.security import SecurityMiddleware
from django.urls import ResolverMatch
from whitenoise.middleware import WhiteNoiseMiddleware

from config.serving.routes import route_of


class PageHandler(BaseHandler):
    def __init__(self, is_async: bool) -> None:
        self.load_middleware(is_async)

    def load_middleware(self, is_async: bool = False) -> None:
        super().load_middleware(is_async)
        # WhiteNoise is synchronous: in the settings' list it would hold a thread for the life of each stream.
        if not is_async:
            self._middleware_chain = WhiteNoiseMiddleware(self._middleware_chain)  # type: ignore[has-type]

    def resolve_request(self, request: HttpRequest) -> ResolverMatch:
        request.resolver_match = route_of(request.path_info).match
        return request.resolver_match or super().resolve_request(request)


class ApiHandler(PageHandler):
    """The API takes bearer tokens, so it has no use for sessions, CSRF or messages."""

    def load_middleware(self, is_async: bool = False) -> None:
        self._view_middleware: list[object] = []
        self._template_response_middleware: list[object] = []
        self._exception_middleware: list[object] = []
        get_response = self._get_response_async if is_async else self._get_response  # type: ignore[attr-defined]
        secured = SecurityMiddleware(convert_exception_to_response(get_response))  # type: ignore[arg-type]
        self._middleware_chain = convert_exception_to_response(secured)
