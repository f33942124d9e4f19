"""The socket of an open conversation. It sends the cards below the last message, and for any other change says so."""

from collections.abc import Hashable, Sequence

from django.urls import path

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.tables.live.rounds import Sighting
from chatrooms.tables.live.sockets import CHANGED, WatchingSocket
from chatrooms.tables.reads.alike import shared
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import reading
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.engine.events import approvals_channel
from chatrooms.timeline.listing import Line, read_stretch
from chatrooms.timeline.models import Message
from chatrooms.timeline.pages.conversation import conversation_url
from chatrooms.timeline.pages.rows import rows_of
from chatrooms.timeline.permissions import visible_messages
from chatrooms.timeline.writing import messages_channel


class ConversationSocket(WatchingSocket):
    """With `?only=messages`, it does not follow runs and plans."""

    @property
    def follows_cards(self) -> bool:
        return self.request.GET.get("only") != "messages"

    @property
    def subject(self) -> Hashable:
        return self.follows_cards

    def check_rights(self, caller: Caller) -> None:
        super().check_rights(caller)
        if self.follows_cards:
            self.table_ids = frozenset(room_snapshot(self.access).table_ids)

    def channels(self) -> list[str]:
        room_id = self.place["chatroom_id"]
        return [*super().channels(), messages_channel(room_id), approvals_channel(room_id)]

    def look(self) -> Sighting:
        return reading(self.access, self._look)

    def _look(self, reader: Reader) -> Sighting:
        lines = read_stretch(reader, with_cards=self.follows_cards).lines
        end = max((place for place, line in enumerate(lines, 1) if isinstance(line, Message)), default=0)
        above, below = (shared("last edit", lambda: _last_edit(reader)), lines[:end]), lines[end:]
        if (above, below) == self.told:
            message = None
        elif self.told and self.was_written and below and above == self.told[0]:
            last = lines[end - 1 : end] if end else []
            message = shared((*last, repr(below)), lambda: self._cards_after(reader, last, below))
        else:
            message = CHANGED
        return Sighting((above, below), self.table_ids, message)

    def _cards_after(self, reader: Reader, last: Sequence[Line], cards: Sequence[Line]) -> str:
        """`last` has the last message, if there is any."""
        rows = rows_of(reader, [*last, *cards], names_records=False)[len(last) :]
        drawn = self.draw("timeline/lines.html", {"url": conversation_url(self.access), "rows": rows})
        after = next((line.id for line in last if isinstance(line, Message)), None)
        return json.dumps_text({"after": after, "drawn": drawn})


def _last_edit(reader: Reader) -> object:
    edited = visible_messages(reader, with_deleted=True).exclude(edited_at=None)
    return edited.order_by("-edited_at").values_list("edited_at").first()


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/messages", ConversationSocket.as_asgi())]
