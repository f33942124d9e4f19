"""The socket that tells an open dashboard which of its parts are out of date."""

from typing import Any

from django.urls import path

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.schemas import Shape
from chatrooms.tables.charts.showing import Shown
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.consumers import DigestSocket
from commands.dashboards.board import Board
from commands.dashboards.saving import find_dashboard


class Window(Shape):
    filters: dict[str, str] | None = None
    """The filters' values."""


class DashboardSocket(DigestSocket):
    frame = Window

    def check_rights(self, caller: Caller) -> None:
        self.access = self.access_of(caller)
        self.dashboard = find_dashboard(self.access, self.place["dashboard_id"])

    def look(self, window: Window) -> dict[str, Any]:
        board = Board(Reader(self.access), self.dashboard, window.filters or {})
        results = {tile.id: board.result(tile) for tile in board.tiles if tile.query}
        read = (each.result.result.table_ids for each in results.values() if isinstance(each.result, Shown))
        self.table_ids = frozenset[str]().union(*read)
        return {"layout": board.layout, "tiles": {id_: each.digest for id_, each in results.items()}}


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/dashboards/<uuid:dashboard_id>", DashboardSocket.as_asgi())]
