"""Django's request handlers, each with the middleware that its routes need."""

from asgiref.sync import ThreadSensitiveContext, sync_to_async
from django.conf import settings
from django.core.handlers.base import BaseHandler
from django.db import connections
from django.http import HttpRequest, HttpResponseBase
from django.urls import ResolverMatch
from django.utils.module_loading import import_string

from config.serving.routes import route_of


def middleware_for(is_api: bool, is_async: bool) -> list[str]:
    if is_api:
        return [name for name in settings.MIDDLEWARE if name not in settings.PAGE_ONLY_MIDDLEWARE]
    # WhiteNoise is synchronous: in the settings' list it would hold a thread while each async view waits.
    return [*([] if is_async else ["whitenoise.middleware.WhiteNoiseMiddleware"]), *settings.MIDDLEWARE]


class Handler(BaseHandler):
    def __init__(self, is_api: bool, is_async: bool) -> None:
        chosen = middleware_for(is_api, is_async)
        self.has_sync_middleware = not all(getattr(import_string(name), "async_capable", False) for name in chosen)
        # Django reads the list only from the settings. This runs at start-up, before any other thread could see it.
        everything, settings.MIDDLEWARE = settings.MIDDLEWARE, chosen
        try:
            self.load_middleware(is_async)
        finally:
            settings.MIDDLEWARE = everything

    def resolve_request(self, request: HttpRequest) -> ResolverMatch:
        request.resolver_match = route_of(request.path_info).match
        return request.resolver_match or super().resolve_request(request)

    async def get_response_async(self, request: HttpRequest) -> HttpResponseBase:
        if not self.has_sync_middleware:
            return await super().get_response_async(request)
        # Such middleware holds a thread while the view waits, so each request needs a thread of its own.
        async with ThreadSensitiveContext():
            try:
                return await super().get_response_async(request)
            finally:
                await sync_to_async(connections.close_all)()
