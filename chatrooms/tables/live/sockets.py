"""The base of the sockets that keep an open page up to date.

Each speaks only when what its person would see has changed, so a write that is hidden from them makes no message.
"""

import asyncio
from collections.abc import Callable, Hashable, Mapping
from contextlib import AsyncExitStack, suppress
from functools import partial
from time import monotonic
from typing import Any, ClassVar
from uuid import UUID

from django.core.handlers.asgi import ASGIRequest
from django.template.loader import render_to_string
from django.utils.translation import get_language_from_request

from chatrooms.core import json
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import UNAUTHENTICATED
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.schemas import Shape, parse
from chatrooms.core.web.pages.viewing import shown_access
from chatrooms.core.web.sockets import CheckedSocket, session_caller
from chatrooms.jobs.events import Bell, subscribe
from chatrooms.tables.changes.transaction import schema_channel
from chatrooms.tables.live.rounds import Sighting, in_next_round
from chatrooms.tables.live.stamps import stamp_of
from chatrooms.tables.reads import alike
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.writes.engine.events import table_channel

CHANGED = "changed"
"""Tells a page to fetch what it shows."""
_LONGEST_SILENCE_SECONDS = 60
"""Nothing announces a new day, which a rule may read, or the end of a session."""
_INVALID_FRAME = 1007


class WatchingSocket(CheckedSocket):
    """For a page that shows what some tables hold. It looks again whenever they, or people's rights, change."""

    frame: ClassVar[type[Shape] | None] = None
    """In which the page says what it shows."""
    window: Any = None
    """The last frame, as of the start of the round."""
    told: Any = None
    was_written = False
    """Whether a write has been heard of since the page was last looked at."""
    table_ids: frozenset[str] = frozenset()
    access: RoomAccess

    _received: Any = None
    _has_heard_write = False
    _has_heard_more = True
    _grounds: object = None
    _trusted_until = 0.0

    @property
    def place(self) -> dict[str, Any]:
        return dict(self.scope["url_route"]["kwargs"])

    @property
    def subject(self) -> Hashable:
        """Sockets of one address share their rounds if this is the same too."""
        return None

    def channels(self) -> list[str]:
        """What is heard besides writes."""
        return [schema_channel(self.place["chatroom_id"])]

    def look(self) -> Sighting:
        """Runs on a database thread. Its sighting may be thrown away."""
        raise NotImplementedError

    def shared_look(self, key: Hashable, look: Callable[[], Sighting]) -> Sighting:
        """For a page that only shows records. With `told`, the key holds all else that `look` depends on.

        A look that cannot be shared is left out while no write has touched what its person sees.
        """
        current = alike.current.get()
        assert current
        reader, key = Reader(self.access, current.snapshot), (current.outlook, key)
        stamp = stamp_of(reader, self.table_ids) if self.own.get("is personal") else None
        if stamp and self.own.get("stamp") == (key, self.told, stamp.seen):
            return Sighting(self.told, self.table_ids, None)
        times_named = current.times_named
        sighting = alike.shared((key, self.told), look)
        self.own |= {"is personal": current.times_named > times_named, "stamp": None}
        # After a write between the two, the look may show something that the stamp does not stand for.
        if stamp and sighting.table_ids == self.table_ids and stamp == stamp_of(reader, self.table_ids):
            self.own["stamp"] = (key, sighting.told, stamp.seen)
        return sighting

    def moved(self) -> None:
        """Called when `window` is a new one."""
        self.told = None

    def draw(self, template: str, context: Mapping[str, Any]) -> str:
        """The template gets nothing of the session, since what it draws may be sent to others."""
        return render_to_string(template, {"request": {"access": self.access}, **context})

    def identify(self, request: ASGIRequest) -> Caller:
        self.request, self.language = request, get_language_from_request(request)
        if caller := session_caller(request):
            return caller
        raise UNAUTHENTICATED("Connect from a signed-in page of this site.")

    def check_rights(self, caller: Caller) -> None:
        self.access = shown_access(room_access(caller, self.place["chatroom_id"]), self.request.session)

    def opened(self) -> None:
        self._is_due = asyncio.Event()
        self.in_background(self._watch())

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if not self.frame:
            return
        try:
            self._received = parse(self.frame, json.loads(text_data or ""))
        except Refusal:
            await self.close(_INVALID_FRAME)
        else:
            self._is_due.set()

    # Its part in a round

    @property
    def credential(self) -> tuple[str | None, UUID]:
        return self.request.session.session_key, self.caller.user_id

    def begin(self) -> bool:
        self._is_due.clear()
        self._take_window()
        self.was_written |= self._has_heard_write
        if self._has_heard_more or monotonic() >= self._trusted_until:
            self._grounds, self._trusted_until = None, monotonic() + _LONGEST_SILENCE_SECONDS
        self._has_heard_write = self._has_heard_more = False
        return self.was_written

    def check(self, grounds: object) -> None:
        # The grounds are those of the manager, and not of the person whom they view the room as.
        if grounds is None or grounds != self._grounds or self.access.viewer_id:
            self.own: dict[Hashable, Any] = {}
            self.recheck.now()
            self._grounds = grounds

    def _take_window(self) -> None:
        if self._received:
            self.window, self._received = self._received, None
            self.moved()

    # Listening

    async def _watch(self) -> None:
        try:
            with suppress(Refusal):
                while True:
                    await self._follow(self.table_ids)
        finally:
            await self.close()

    async def _follow(self, table_ids: frozenset[str]) -> None:
        """Until the page depends on other tables. It looks first, for what was written before it subscribed."""
        others = self.channels()
        async with AsyncExitStack() as stack:
            for channel in (*others, *map(table_channel, table_ids)):
                await stack.enter_async_context(subscribe(channel, Bell(partial(self._hear, channel not in others))))
            self._has_heard_write, self._has_heard_more = self.told is not None, True
            while True:
                self._take_window()
                sighting = await in_next_round((self.scope["path"], self.subject), self)
                self.told, self.table_ids, self.was_written = sighting.told, sighting.table_ids, False
                if sighting.message:
                    await self.send(sighting.message)
                if self.table_ids != table_ids:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(self._trusted_until - monotonic()):
                        await self._is_due.wait()

    def _hear(self, is_write: bool) -> None:
        self._has_heard_write |= is_write
        self._has_heard_more |= not is_write
        self._is_due.set()
