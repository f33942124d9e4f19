"""The socket that tells an open conversation to look again.

It speaks only when what the person would see has changed, so a hidden comment or write makes no message.
"""

from time import monotonic

from django.urls import path

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.fairness import room_queries
from chatrooms.core.storage.database import in_database
from chatrooms.tables.consumers import WatchingSocket
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import reading
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.engine.events import approvals_channel
from chatrooms.timeline.listing import STEP, read_stretch
from chatrooms.timeline.permissions import visible_messages
from chatrooms.timeline.writing import messages_channel

_SHORTEST_PAUSE_SECONDS = 0.1
_BUSY_PAUSE_SECONDS = 1
"""After a write, so that a busy integration redraws a page once a second at most."""
_RESTS = 4


class ConversationSocket(WatchingSocket):
    """With `?only=messages`, it does not follow runs and plans."""

    told: object = None

    @property
    def follows_cards(self) -> bool:
        return self.request.GET.get("only") != "messages"

    def check_rights(self, caller: Caller) -> None:
        self.access = self.access_of(caller)
        if self.follows_cards:
            self.table_ids = frozenset(room_snapshot(self.access).table_ids)

    def channels(self) -> list[str]:
        room_id = self.place["chatroom_id"]
        return [*super().channels(), messages_channel(room_id), approvals_channel(room_id)]

    async def tell_if_changed(self) -> None:
        was_written, self.was_written = self.was_written and self.told is not None, False
        await in_database(self.recheck.now)
        async with room_queries(self.access.room_id):
            started = monotonic()
            sighting = await in_database(reading, self.access, self._look)
        least = _BUSY_PAUSE_SECONDS if was_written else _SHORTEST_PAUSE_SECONDS
        self.pause_seconds = max(least, (monotonic() - started) * _RESTS)
        if sighting != self.told:
            self.told = sighting
            await self.send("changed")

    def _look(self, reader: Reader) -> object:
        messages = visible_messages(reader, with_deleted=True)
        last_edit = messages.exclude(edited_at=None).order_by("-edited_at").values_list("edited_at").first()
        newest = read_stretch(reader).lines if self.follows_cards else messages.order_by("-number")[:STEP]
        return last_edit, list(newest)


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/messages", ConversationSocket.as_asgi())]
