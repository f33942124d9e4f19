"""Sockets for pages that show saved things. They carry no values.

Each sends a digest of what the person would see, so a write that is hidden from them makes no message.
"""

from contextlib import suppress
from time import monotonic
from typing import Annotated, Any, ClassVar

from django.core.exceptions import TooManyFieldsSent
from django.http import QueryDict
from django.urls import path
from pydantic import StringConstraints

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.fairness import room_queries
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape, parse
from chatrooms.core.storage.database import in_database
from chatrooms.tables.consumers import INVALID_FRAME, WatchingSocket
from chatrooms.tables.pages.grid.watching import source_tables
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.cards.opening import Opened
from chatrooms.tables.saved_views.layouts.state import query_of
from chatrooms.tables.saved_views.saving import find_view
from chatrooms.tables.saved_views.sharing import views_channel

_SHORTEST_PAUSE_SECONDS = 0.5
_RESTS = 4
"""Under constant writes, a page rests this many times as long as its queries took."""


class DigestSocket(WatchingSocket):
    frame: ClassVar[type[Shape]]
    """What the page says that it shows. With every key null nobody is looking, and then no query is run."""
    access: RoomAccess
    window: Any = None
    told: dict[str, Any] | None = None

    def look(self, window: Any) -> dict[str, Any]:
        """The digests. It also sets `table_ids`."""
        raise NotImplementedError

    def channels(self) -> list[str]:
        return [*super().channels(), views_channel(self.place["chatroom_id"])]

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            window = parse(self.frame, json.loads(text_data or ""))
        except Refusal:
            await self.close(INVALID_FRAME)
        else:
            self.window, self.told = None if window == self.frame() else window, None
            self.is_due.set()

    async def tell_if_changed(self) -> None:
        await in_database(self.recheck.now)
        if (window := self.window) is None:
            return
        async with room_queries(self.access.room_id):
            started = monotonic()
            sighting = await in_database(self.look, window)
        self.pause_seconds = max(_SHORTEST_PAUSE_SECONDS, (monotonic() - started) * _RESTS)
        if sighting != self.told and window is self.window:
            self.told = sighting
            await self.send(json.dumps_text(sighting))


class CardsWindow(Shape):
    address: Annotated[str, StringConstraints(max_length=20_000)] | None = None
    """The page's query string."""


class CardsSocket(DigestSocket):
    frame = CardsWindow

    def check_rights(self, caller: Caller) -> None:
        self.access = self.access_of(caller)
        self.saved = find_view(self.access, self.place["view_id"])

    def look(self, window: CardsWindow) -> dict[str, Any]:
        # The page is told why it cannot be drawn when it asks for its cards.
        with suppress(Refusal, TooManyFieldsSent):
            reader = Reader(self.access)
            opened = Opened.of(reader, self.saved, QueryDict(window.address))
            filtered_by = compile_query(query_of(opened.view), reader).usage.all_tables
            self.table_ids = source_tables(opened.view.sheet).union(filtered_by)
            return {"version": self.saved.version, "cards": opened.deck.digest}
        return {"version": None, "cards": None}


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/views/<uuid:view_id>", CardsSocket.as_asgi())]
