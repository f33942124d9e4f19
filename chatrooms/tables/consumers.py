"""The socket that tells an open grid to look again. It carries no values."""

import asyncio
from contextlib import suppress
from typing import Any

from django.core.handlers.asgi import ASGIRequest
from django.urls import path

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import UNAUTHENTICATED
from chatrooms.core.permissions import room_access
from chatrooms.core.storage.database import in_database
from chatrooms.core.web.sockets import CheckedSocket, session_caller
from chatrooms.jobs.events import subscribe
from chatrooms.tables import permissions
from chatrooms.tables.changes.transaction import schema_channel
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.reads.computed import compiled_column
from chatrooms.tables.writes.engine.events import table_channel

PAUSE_SECONDS = 0.25
"""A burst of writes is one message."""


class GridSocket(CheckedSocket):
    watching: asyncio.Task[None] | None = None
    channels: set[str]
    """Where changes to what this grid shows are announced."""

    def identify(self, request: ASGIRequest) -> Caller:
        if caller := session_caller(request):
            return caller
        raise UNAUTHENTICATED("Connect from a signed-in page of this site.")

    def check_rights(self, caller: Caller) -> None:
        place: dict[str, Any] = self.scope["url_route"]["kwargs"]
        self.channels = _channels_of(Sheet.open(room_access(caller, place["chatroom_id"]), place["table_id"]))

    async def connect(self) -> None:
        try:
            await self.admit()
        except Refusal:
            await self.close()
        else:
            await self.accept()
            self.watching = asyncio.create_task(self._watch(self.channels))

    async def disconnect(self, code: int) -> None:
        if self.watching:
            self.watching.cancel()

    async def _watch(self, channels: set[str]) -> None:
        changed = asyncio.Event()
        listeners = [asyncio.create_task(_listen(channel, changed)) for channel in channels]
        try:
            with suppress(Refusal):
                while self.channels == channels and await changed.wait():
                    changed.clear()
                    await self.send("changed")
                    await asyncio.sleep(PAUSE_SECONDS)
                    await in_database(self.recheck.now)
        finally:
            for listener in listeners:
                listener.cancel()
            await self.close()


def _channels_of(sheet: Sheet) -> set[str]:
    table_ids = {sheet.table.id, *sheet.table.linked_table_ids}
    for column in sheet.table.columns:
        table_ids |= compiled_column(sheet.snapshot, column.id).usage.all_tables
    readable = table_ids & permissions.readable_ids(sheet.access, sheet.snapshot)
    return {schema_channel(sheet.access.room_id), *map(table_channel, readable)}


async def _listen(channel: str, changed: asyncio.Event) -> None:
    async with subscribe(channel) as listener:
        # Once at the start too, for what was written between loading the page and subscribing.
        while True:
            changed.set()
            await listener.next()


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/tables/<uuid:table_id>", GridSocket.as_asgi())]
