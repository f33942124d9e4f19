"""The base of every WebSocket: who opened it, whether they still may, and what it costs them."""

import asyncio
import io
from collections.abc import Callable, Coroutine
from functools import partial
from importlib import import_module
from typing import Any, TypeVar
from urllib.parse import urlsplit
from uuid import UUID

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.contrib.auth import get_user
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.auth.rechecks import Recheck
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import UNAUTHENTICATED
from chatrooms.core.fairness import hold_open, request_rate
from chatrooms.core.storage.database import in_database

T = TypeVar("T")

_TRY_AGAIN_LATER = 1013


class CheckedSocket(AsyncWebsocketConsumer):
    """A subclass says who may connect, in `identify` and `check_rights`, and starts its work in `opened`.

    Call `act` for what a frame asks, and `recheck.before_sending` for what is sent unasked.
    The socket counts toward its user's allowances, and so does each frame that it receives.
    """

    # A socket joins the layer's groups through `jobs.events.subscribe`. A consumer's own channel would queue without
    # limit while a handler waits for a slow reader, and would refuse the socket while Redis is away.
    channel_layer_alias = None

    caller: Caller
    recheck: Recheck
    _user_id: UUID | None = None

    async def __call__(self, *args: Any, **kwargs: Any) -> None:
        self._serving = asyncio.current_task()
        self._background: list[asyncio.Task[None]] = []
        try:
            await super().__call__(*args, **kwargs)
        finally:
            for task in self._background:
                task.cancel()

    def identify(self, request: ASGIRequest) -> Caller:
        """The caller behind the handshake, from one of the credentials that this socket takes."""
        raise NotImplementedError

    def check_rights(self, caller: Caller) -> object:
        """Refuse a caller who may not have this socket open."""
        raise NotImplementedError

    async def connect(self) -> None:
        try:
            await self.admit()
        except Refusal:
            await self.close()
        else:
            await self.accept()
            self.opened()

    def opened(self) -> None:
        """Called once the socket is admitted and accepted."""

    def in_background(self, work: Coroutine[Any, Any, None]) -> None:
        """Run beside the socket's frames, until the socket ends."""
        self._background.append(asyncio.create_task(work))

    async def admit(self) -> None:
        await in_database(self._check_as_when_connecting)
        self.recheck = Recheck(self.caller, self.check_rights)
        request_rate.count(self.caller.user_id)
        hold_open(self.caller.user_id, self._serving)
        self._user_id = self.caller.user_id

    async def act(self, work: Callable[[], T]) -> T:
        """Do what a frame asks, if the socket could still be opened. Unlike listening, it takes an unexpired token."""

        def checked() -> T:
            self._check_as_when_connecting()
            return work()

        return await in_database(checked)

    def _check_as_when_connecting(self) -> None:
        self.caller = self.identify(ASGIRequest({**self.scope, "method": "GET"}, io.BytesIO()))
        self.check_rights(self.caller)

    async def websocket_receive(self, message: dict[str, Any]) -> None:
        try:
            if self._user_id:
                request_rate.count(self._user_id)
        except Refusal as refusal:
            await self.close(_TRY_AGAIN_LATER, refusal.code)
            await self.websocket_disconnect({"code": _TRY_AGAIN_LATER})
        else:
            await super().websocket_receive(message)


def session_caller(request: ASGIRequest) -> Caller | None:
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
    return Caller(user.pk, look_up_again=partial(_require_session, request)) if user.is_authenticated else None


def _require_session(request: ASGIRequest) -> None:
    if session_caller(request) is None:
        raise UNAUTHENTICATED("The session has ended. Sign in again.")
