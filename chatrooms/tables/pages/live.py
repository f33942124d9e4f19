"""The socket that tells an open grid to look again. It carries no values."""

import asyncio
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.urls import path

from chatrooms.core.access import room_access
from chatrooms.core.database import in_database
from chatrooms.core.errors import Refusal
from chatrooms.core.sockets import CountedSocket, handshake_request, signed_in_user_id
from chatrooms.jobs.events import subscribe
from chatrooms.tables import rights
from chatrooms.tables.changing import schema_channel
from chatrooms.tables.computed import compiled_column
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.writes.live import table_channel

PAUSE_SECONDS = 0.25
"""A burst of writes is one message."""


class GridSocket(CountedSocket):
    watching: asyncio.Task[None] | None = None
    user_id: UUID | None = None

    async def connect(self) -> None:
        channels = await in_database(self._channels)
        with suppress(Refusal):
            if channels and self.user_id:
                self.count_for(self.user_id)
                await self.accept()
                self.watching = asyncio.create_task(self._watch(channels))
                return
        await self.close()

    async def disconnect(self, code: int) -> None:
        if self.watching:
            self.watching.cancel()

    def _channels(self) -> set[str]:
        """Where changes to what this grid shows are announced. Nothing, for someone who may not see it."""
        place: dict[str, Any] = self.scope["url_route"]["kwargs"]
        self.user_id = user_id = signed_in_user_id(handshake_request(self.scope))
        with suppress(Refusal):
            if user_id:
                return _channels_of(Sheet.open(room_access(user_id, place["chatroom_id"]), place["table_id"]))
        return set()

    async def _watch(self, channels: set[str]) -> None:
        changed = asyncio.Event()
        listeners = [asyncio.create_task(_listen(channel, changed)) for channel in channels]
        try:
            while await changed.wait():
                changed.clear()
                await self.send("changed")
                await asyncio.sleep(PAUSE_SECONDS)
                if await in_database(self._channels) != channels:
                    break
        finally:
            for listener in listeners:
                listener.cancel()
            await self.close()


def _channels_of(sheet: Sheet) -> set[str]:
    table_ids = {sheet.table.id, *sheet.table.linked_table_ids}
    for column in sheet.table.columns:
        table_ids |= compiled_column(sheet.snapshot, column.id).usage.all_tables
    readable = table_ids & rights.readable_ids(sheet.access, sheet.snapshot)
    return {schema_channel(sheet.access.room_id), *map(table_channel, readable)}


async def _listen(channel: str, changed: asyncio.Event) -> None:
    async with subscribe(channel) as listener:
        # Once at the start too, for what was written between loading the page and subscribing.
        while True:
            changed.set()
            await listener.next()


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/tables/<uuid:table_id>", GridSocket.as_asgi())]
