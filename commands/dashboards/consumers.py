"""The socket that keeps an open dashboard up to date."""

from django.urls import path

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.schemas import Shape
from chatrooms.tables.charts.showing import Shown
from chatrooms.tables.live.rounds import Sighting
from chatrooms.tables.reads.alike import kept
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.consumers import DigestSocket
from commands.dashboards.board import Board
from commands.dashboards.pages.browsing import tile_context
from commands.dashboards.saving import find_dashboard


class Window(Shape):
    filters: dict[str, str] | None = None
    """The filters' values."""


class DashboardSocket(DigestSocket):
    frame = Window

    def check_rights(self, caller: Caller) -> None:
        super().check_rights(caller)
        self.dashboard = find_dashboard(self.access, self.place["dashboard_id"])

    def look_through_window(self) -> Sighting:
        known = kept("board", lambda: Board(Reader(self.access), self.dashboard))
        return self.shared_look((self.subject, known.particulars), lambda: self._look(known))

    def _look(self, known: Board) -> Sighting:
        board = Board(Reader(self.access), self.dashboard, self.window.filters, like=known)
        tiles = {tile.id: tile for tile in board.tiles if tile.query}
        results = {id_: board.result(tile) for id_, tile in tiles.items()}
        read = (each.result.result.table_ids for each in results.values() if isinstance(each.result, Shown))
        table_ids, digests = frozenset[str]().union(*read), {id_: each.digest for id_, each in results.items()}
        if (told := (board.layout, *digests.items())) == self.told:
            return Sighting(told, table_ids, None)
        changed = [id_ for id_, digest in digests.items() if self.told and (id_, digest) not in self.told]
        drawn = {
            id_: self.draw("dashboards/tile.html", tile_context(board, tiles[id_], results[id_])) for id_ in changed
        }
        message = {"layout": told[0], "tiles": digests, "filters": self.window.filters, "drawn": drawn}
        return Sighting(told, table_ids, json.dumps_text(message))


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/dashboards/<uuid:dashboard_id>", DashboardSocket.as_asgi())]
