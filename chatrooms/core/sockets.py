"""Who opened a WebSocket, and what it costs them."""

import asyncio
import io
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest

from chatrooms.core.allowances import hold_open, request_rate
from chatrooms.core.errors import Refusal

_TRY_AGAIN_LATER = 1013


class CountedSocket(AsyncWebsocketConsumer):
    """A socket that counts toward its user's allowances, and so does each frame that it receives."""

    # Events come through `chatrooms.jobs.events`, which streams and long polls share.
    channel_layer_alias = None

    _user_id: UUID | None = None

    async def __call__(self, *args: Any, **kwargs: Any) -> None:
        self._serving = asyncio.current_task()
        await super().__call__(*args, **kwargs)

    def count_for(self, user_id: UUID) -> None:
        request_rate.count(user_id)
        hold_open(user_id, self._serving)
        self._user_id = user_id

    async def websocket_receive(self, message: dict[str, Any]) -> None:
        try:
            if self._user_id:
                request_rate.count(self._user_id)
        except Refusal as refusal:
            await self.close(_TRY_AGAIN_LATER, refusal.code)
            await self.websocket_disconnect({"code": _TRY_AGAIN_LATER})
        else:
            await super().websocket_receive(message)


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
