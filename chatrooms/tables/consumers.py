"""The socket of an open grid, or of a record's page."""

from collections.abc import Hashable
from dataclasses import replace

from django.urls import path

from chatrooms.core.auth.credentials import Caller
from chatrooms.tables.live.rounds import Sighting
from chatrooms.tables.live.sockets import WatchingSocket
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.watching import Window, look_at, source_tables


class GridSocket(WatchingSocket):
    frame = Window
    window = Window()

    @property
    def subject(self) -> Hashable:
        return self.window.address

    def check_rights(self, caller: Caller) -> None:
        super().check_rights(caller)
        sheet = Sheet.open(self.access, self.place["table_id"])
        if self.told is None:
            self.table_ids = source_tables(sheet)

    def moved(self) -> None:
        if self.told and self.told.is_ruled:
            self.told = replace(self.told, pages=tuple(self.window.pages.items()))

    def look(self) -> Sighting:
        window, told, was_written = self.window, self.told, self.was_written
        return self.shared_look(
            (window.address, *window.pages, window.record, window.related_rows, was_written),
            lambda: look_at(self.access, self.place["table_id"], window, told, was_written=was_written),
        )


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/tables/<uuid:table_id>", GridSocket.as_asgi())]
