"""Sockets that tell an open page to look again. They carry no values."""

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
from chatrooms.core.permissions import RoomAccess, room_access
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
INVALID_FRAME = 1007


class WatchingSocket(CheckedSocket):
    """For a page that shows what some tables hold. It looks again whenever they, or people's rights, change."""

    table_ids: frozenset[str] = frozenset()
    """The tables whose writes could change the page. `check_rights` sets them."""
    pause_seconds = PAUSE_SECONDS
    was_written = False

    @property
    def place(self) -> dict[str, Any]:
        return dict(self.scope["url_route"]["kwargs"])

    def identify(self, request: ASGIRequest) -> Caller:
        self.request = request
        if caller := session_caller(request):
            return caller
        raise UNAUTHENTICATED("Connect from a signed-in page of this site.")

    def access_of(self, caller: Caller) -> RoomAccess:
        return shown_access(room_access(caller, self.place["chatroom_id"]), self.request.session)

    def channels(self) -> list[str]:
        """What is heard besides writes."""
        return [schema_channel(self.place["chatroom_id"])]

    async def tell_if_changed(self) -> None:
        raise NotImplementedError

    def opened(self) -> None:
        self.is_due = asyncio.Event()
        self.in_background(self._watch())

    async def _watch(self) -> None:
        try:
            with suppress(Refusal):
                while True:
                    await self._follow(self.table_ids)
        finally:
            await self.close()

    async def _follow(self, table_ids: frozenset[str]) -> None:
        """Until the page depends on other tables. It checks first, for what was written before it subscribed."""
        others = self.channels()
        async with AsyncExitStack() as stack:
            for channel in (*others, *map(table_channel, table_ids)):
                listener = await stack.enter_async_context(subscribe(channel))
                stack.callback(asyncio.create_task(self._listen(listener, of_writes=channel not in others)).cancel)
            self.was_written = True
            while True:
                self.is_due.clear()
                await self.tell_if_changed()
                if self.table_ids != table_ids:
                    return
                await asyncio.sleep(self.pause_seconds)
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.is_due.wait(), _LONGEST_SILENCE_SECONDS)

    async def _listen(self, listener: Listener, *, of_writes: bool) -> None:
        while True:
            await listener.next()
            listener.discard_backlog()
            self.was_written |= of_writes
            self.is_due.set()


class GridSocket(WatchingSocket):
    window = Window(pages={})
    """No rows are read until the socket is admitted, and has subscribed."""
    sighting: Sighting
    """What the grid should show, as of the last check."""
    told: Sighting | None = None
    """What the grid is taken to show."""

    def check_rights(self, caller: Caller) -> None:
        self.sighting = look_at(self.access_of(caller), self.place["table_id"], self.window)
        self.table_ids = self.sighting.table_ids

    def opened(self) -> None:
        self.window = Window()
        super().opened()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            self.window = parse(Window, json.loads(text_data or ""))
        except Refusal:
            await self.close(INVALID_FRAME)
        else:
            self.is_due.set()

    async def tell_if_changed(self) -> None:
        was_written, self.was_written = self.was_written, False
        if self.told and self.window is not self.told.window:
            self.told = replace(self.told, pages=self.window.pages)
        await in_database(self.recheck.now)
        before, self.told = self.told, self.sighting
        if before is None or self.told != before or (was_written and not self.told.is_ruled):
            await self.send("changed")


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/tables/<uuid:table_id>", GridSocket.as_asgi())]
