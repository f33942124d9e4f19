"""Who opened a WebSocket, and how many they hold."""

import io
from collections import Counter
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest

from chatrooms.core.errors.common import TOO_MANY_AT_ONCE

_open_sockets = Counter[UUID]()


class CountedSocket(AsyncWebsocketConsumer):
    """Counted by process, since what an idle socket uses up is that process's memory and file descriptors."""

    _holder: UUID | None = None

    def count_for(self, user_id: UUID) -> None:
        if _open_sockets[user_id] >= settings.COMPOSER_SOCKETS_PER_USER:
            raise TOO_MANY_AT_ONCE(
                f"You can have {settings.COMPOSER_SOCKETS_PER_USER:,} sockets open. Close one first."
            )
        _open_sockets[user_id] += 1
        self._holder = user_id

    async def __call__(self, *args: Any, **kwargs: Any) -> None:
        try:
            await super().__call__(*args, **kwargs)
        finally:
            if self._holder:
                _open_sockets[self._holder] -= 1


def handshake_request(scope: Any) -> ASGIRequest:
    return ASGIRequest({**scope, "method": "GET"}, io.BytesIO())


def signed_in_user_id(request: ASGIRequest) -> UUID | None:
    """The session's user, if one of our own pages opened the socket: a browser sends the cookie for any site."""
    origin = request.headers.get("Origin", "")
    try:
        if origin not in settings.CSRF_TRUSTED_ORIGINS and urlsplit(origin).netloc != request.get_host():
            return None
    except (ValueError, DisallowedHost):
        return None
    sessions = import_module(settings.SESSION_ENGINE).SessionStore
    request.session = sessions(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    return user.pk if user.is_authenticated else None
