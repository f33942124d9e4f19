"""The socket that tells an open grid to look again. It carries no values."""

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.urls import path

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import UNAUTHENTICATED
from chatrooms.core.permissions import room_access
from chatrooms.core.schemas import parse
from chatrooms.core.storage.database import in_database
from chatrooms.core.web.pages.viewing import shown_access
from chatrooms.core.web.sockets import CheckedSocket, session_caller
from chatrooms.jobs.events import Listener, subscribe
from chatrooms.tables.changes.transaction import schema_channel
from chatrooms.tables.pages.grid.watching import Sighting, Window, look_at
from chatrooms.tables.writes.engine.events import table_channel

PAUSE_SECONDS = 0.25
"""A burst of writes is one message."""
_LONGEST_SILENCE_SECONDS = 60
"""Nothing announces a new day, which a rule may read, or the end of a session."""
_INVALID_FRAME = 1007


class GridSocket(CheckedSocket):
    window: Window
    sighting: Sighting
    """What the grid should show, as of the last check."""
    told: Sighting | None = None
    """What the grid is taken to show."""
    was_written = False

    def identify(self, request: ASGIRequest) -> Caller:
        self.request = request
        if caller := session_caller(request):
            return caller
        raise UNAUTHENTICATED("Connect from a signed-in page of this site.")

    def check_rights(self, caller: Caller) -> None:
        place: dict[str, Any] = self.scope["url_route"]["kwargs"]
        access = shown_access(room_access(caller, place["chatroom_id"]), self.request.session)
        self.sighting = look_at(access, place["table_id"], self.window)

    async def connect(self) -> None:
        # No rows are read until the socket is admitted, and has subscribed.
        self.window, self.is_due = Window(pages={}), asyncio.Event()
        await super().connect()

    def opened(self) -> None:
        self.window = Window()
        self.in_background(self._watch())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            self.window = parse(Window, json.loads(text_data or ""))
        except Refusal:
            await self.close(_INVALID_FRAME)
        else:
            self.is_due.set()

    async def _watch(self) -> None:
        try:
            with suppress(Refusal):
                while True:
                    await self._follow(self.sighting.table_ids)
        finally:
            await self.close()

    async def _follow(self, table_ids: frozenset[str]) -> None:
        """Until the grid depends on other tables. It checks first, for what was written before it subscribed."""
        schema = schema_channel(self.scope["url_route"]["kwargs"]["chatroom_id"])
        async with AsyncExitStack() as stack:
            for channel in (schema, *map(table_channel, table_ids)):
                listener = await stack.enter_async_context(subscribe(channel))
                stack.callback(asyncio.create_task(self._listen(listener, of_writes=channel != schema)).cancel)
            self.was_written = True
            await self._tell_if_changed()
            while self.sighting.table_ids == table_ids:
                await asyncio.sleep(PAUSE_SECONDS)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.is_due.wait(), _LONGEST_SILENCE_SECONDS)
                await self._tell_if_changed()

    async def _listen(self, listener: Listener, *, of_writes: bool) -> None:
        while True:
            await listener.next()
            listener.discard_backlog()
            self.was_written |= of_writes
            self.is_due.set()

    async def _tell_if_changed(self) -> None:
        self.is_due.clear()
        was_written, self.was_written = self.was_written, False
        if self.told and self.window is not self.told.window:
            self.told = replace(self.told, pages=self.window.pages)
        await in_database(self.recheck.now)
        before, self.told = self.told, self.sighting
        if before is None or self.told != before or (was_written and not self.told.is_ruled):
            await self.send("changed")


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/tables/<uuid:table_id>", GridSocket.as_asgi())]
