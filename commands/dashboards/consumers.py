"""The socket that tells an open dashboard which of its parts are out of date. It carries no values.

It sends a digest of what the person would see, so a write that is hidden from them makes no message.
"""

from time import monotonic
from typing import Any

from django.urls import path

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.fairness import room_queries
from chatrooms.core.schemas import Shape, parse
from chatrooms.core.storage.database import in_database
from chatrooms.tables.charts.showing import Shown
from chatrooms.tables.consumers import INVALID_FRAME, WatchingSocket
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.sharing import views_channel
from commands.dashboards.board import Board
from commands.dashboards.saving import find_dashboard

_SHORTEST_PAUSE_SECONDS = 0.5
_RESTS = 4
"""Under constant writes, a dashboard rests this many times as long as its queries took."""


class Window(Shape):
    filters: dict[str, str] | None = None
    """The filters' values. It is null while nobody is looking, and then no query is run."""


class DashboardSocket(WatchingSocket):
    window = Window()
    told: dict[str, Any] | None = None

    def check_rights(self, caller: Caller) -> None:
        self.access = self.access_of(caller)
        self.dashboard = find_dashboard(self.access, self.place["dashboard_id"])

    def channels(self) -> list[str]:
        return [*super().channels(), views_channel(self.place["chatroom_id"])]

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        try:
            self.window, self.told = parse(Window, json.loads(text_data or "")), None
        except Refusal:
            await self.close(INVALID_FRAME)
        else:
            self.is_due.set()

    async def tell_if_changed(self) -> None:
        await in_database(self.recheck.now)
        if (filters := self.window.filters) is None:
            return
        async with room_queries(self.access.room_id):
            started = monotonic()
            sighting = await in_database(self._look, filters)
        self.pause_seconds = max(_SHORTEST_PAUSE_SECONDS, (monotonic() - started) * _RESTS)
        if sighting != self.told and filters is self.window.filters:
            self.told = sighting
            await self.send(json.dumps_text(sighting))

    def _look(self, filters: dict[str, str]) -> dict[str, Any]:
        board = Board(Reader(self.access), self.dashboard, filters)
        results = {tile.id: board.result(tile) for tile in board.tiles if tile.query}
        read = (each.result.result.table_ids for each in results.values() if isinstance(each.result, Shown))
        self.table_ids = frozenset[str]().union(*read)
        return {"layout": board.layout, "tiles": {id_: each.digest for id_, each in results.items()}}


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/dashboards/<uuid:dashboard_id>", DashboardSocket.as_asgi())]
