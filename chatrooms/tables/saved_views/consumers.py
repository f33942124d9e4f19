"""Sockets for pages that show saved things. Each sends digests of what the person would see.

The first message has only those. A later one also has what changed, drawn.
"""

from collections.abc import Hashable
from contextlib import suppress
from typing import Annotated

from django.core.exceptions import TooManyFieldsSent
from django.http import QueryDict
from django.urls import path
from pydantic import StringConstraints

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.schemas import Shape
from chatrooms.tables.live.rounds import Sighting
from chatrooms.tables.live.sockets import WatchingSocket
from chatrooms.tables.pages.grid.watching import source_tables
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.cards.opening import Opened
from chatrooms.tables.saved_views.cards.waiting import waiting_ids
from chatrooms.tables.saved_views.layouts.state import query_of
from chatrooms.tables.saved_views.permissions import stake_in
from chatrooms.tables.saved_views.saving import find_view
from chatrooms.tables.saved_views.sharing import views_channel


class DigestSocket(WatchingSocket):
    """Until its page sends a frame, or while every key of that is null, nobody is looking and no query is run."""

    @property
    def subject(self) -> Hashable:
        return repr(self.window)

    def channels(self) -> list[str]:
        return [*super().channels(), views_channel(self.place["chatroom_id"])]

    def look(self) -> Sighting:
        is_seen = self.window and self.window != type(self.window)()
        return self.look_through_window() if is_seen else Sighting(None, self.table_ids, None)

    def look_through_window(self) -> Sighting:
        raise NotImplementedError


class CardsWindow(Shape):
    address: Annotated[str, StringConstraints(max_length=20_000)] | None = None
    """The page's query string."""


class CardsSocket(DigestSocket):
    frame = CardsWindow

    def check_rights(self, caller: Caller) -> None:
        super().check_rights(caller)
        self.saved = find_view(self.access, self.place["view_id"])

    def look_through_window(self) -> Sighting:
        theirs = (stake_in(self.access, self.saved), waiting_ids(self.access, str(self.saved.table_id)))
        return self.shared_look((self.window.address, theirs), self._look)

    def _look(self) -> Sighting:
        address = self.window.address
        with suppress(Refusal, TooManyFieldsSent):
            reader = Reader(self.access)
            opened = Opened.of(reader, self.saved, QueryDict(address))
            filtered_by = compile_query(query_of(opened.view), reader).usage.all_tables
            table_ids = source_tables(opened.view.sheet).union(filtered_by)
            if (told := (self.saved.version, opened.deck.digest)) == self.told:
                return Sighting(told, table_ids, None)
            drawn = self.told and self.draw("saved_views/cards.html", opened.context)
            message = {"version": told[0], "cards": told[1], "address": address, "drawn": drawn}
            return Sighting(told, table_ids, json.dumps_text(message))
        # The page is told why it cannot be drawn when it asks for its cards.
        nothing = json.dumps_text({"version": None, "cards": None})
        return Sighting((), self.table_ids, None if self.told == () else nothing)


websocket_urlpatterns = [path("ws/rooms/<uuid:chatroom_id>/views/<uuid:view_id>", CardsSocket.as_asgi())]
