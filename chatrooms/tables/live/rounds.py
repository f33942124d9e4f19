"""Everyone who has one page open is brought up to date in the same round, so that they can share its work.

A round gives way to requests and takes none of their places, and the next waits in proportion to what it cost.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from contextvars import Context
from functools import partial
from typing import Any, NamedTuple, Protocol, TypeVar
from uuid import UUID

from django.contrib.sessions.models import Session
from django.utils import timezone, translation

from chatrooms.core import patience
from chatrooms.core.errors import Refusal
from chatrooms.core.fairness import foreground, past_obstacles, room_rounds
from chatrooms.core.permissions import RoomAccess, grounds_of_access
from chatrooms.core.storage.database import in_database
from chatrooms.jobs.loops import per_loop
from chatrooms.tables.reads import alike
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.rule_conditions import Conditions

_T = TypeVar("_T")

PAUSE_SECONDS = 0.3
"""After a round that followed a write. A burst of writes is one message."""
_SHORTEST_PAUSE_SECONDS = 0.1
_SLOW_LOOK_SECONDS = 0.2
_SLOW_ROUND_SECONDS = 1
_RESTS = 2
"""A page rests this many times as long as its slowest look took."""
_WAITS = 1
_FIRST_WAIT_SECONDS = 0.03
"""A round waits for requests this long, and this many times as long as it has computed, so it is never starved."""


class Sighting(NamedTuple):
    told: Any
    """Stands for what the page shows once it has the message."""
    table_ids: frozenset[str]
    """The tables whose writes could change that."""
    message: str | None


class Watcher(Protocol):
    access: RoomAccess
    language: str
    own: dict[Hashable, Any]

    @property
    def credential(self) -> tuple[str | None, UUID]:
        """Its session's key, and who is signed in."""

    def begin(self) -> bool:
        """Called on the event loop as its round begins. Gives whether a write was heard of."""

    def check(self, grounds: object) -> None:
        """Checks the credential and the rights, unless the grounds on which they were last found are the same."""

    def look(self) -> Sighting: ...


class _Blocked(NamedTuple):
    obstacle: str


_Outcome = Sighting | _Blocked | Exception


class _Audience:
    def __init__(self, page: Hashable, room_id: UUID) -> None:
        self.room_id = room_id
        self.waiting: dict[Watcher, asyncio.Future[_Outcome]] = {}
        self.is_slow = False
        self._task = asyncio.create_task(self._run(page), context=Context())

    async def _run(self, page: Hashable) -> None:
        try:
            while self.waiting:
                async with room_rounds(self.room_id, is_slow=self.is_slow):
                    rest = await self._round()
                await asyncio.sleep(rest)
        finally:
            del _audiences()[page]

    async def _round(self) -> float:
        """Gives the seconds to rest after it."""
        watchers, loop = list(self.waiting), asyncio.get_running_loop()
        pause = PAUSE_SECONDS if sum(each.begin() for each in watchers) else _SHORTEST_PAUSE_SECONDS
        costs = await in_database(
            _look_at_all, self.room_id, watchers, lambda *told: loop.call_soon_threadsafe(self._answer, *told)
        )
        self.is_slow = max(costs) > _SLOW_LOOK_SECONDS or sum(costs) > _SLOW_ROUND_SECONDS
        return max(pause, max(costs) * _RESTS)

    def _answer(self, watcher: Watcher, outcome: _Outcome) -> None:
        if (answer := self.waiting.pop(watcher, None)) and not answer.done():
            answer.set_result(outcome)


_audiences = per_loop(dict[Hashable, _Audience])


async def in_next_round(page: Hashable, watcher: Watcher) -> Sighting:
    """One whose look meets a long job waits for that outside the rounds, however long it takes."""

    async def attempt() -> Sighting | None:
        audiences = _audiences()
        audience = audiences.get(page) or audiences.setdefault(page, _Audience(page, watcher.access.room_id))
        answer = audience.waiting[watcher] = asyncio.get_running_loop().create_future()
        try:
            outcome = await answer
        finally:
            audience.waiting.pop(watcher, None)
        if isinstance(outcome, Exception):
            raise outcome
        if isinstance(outcome, _Blocked):
            patience.step_aside(outcome.obstacle)
            return None
        return outcome

    while not (sighting := await past_obstacles(attempt)):
        pass
    return sighting


def _look_at_all(
    room_id: UUID, watchers: Sequence[Watcher], answer: Callable[[Watcher, _Outcome], object]
) -> list[float]:
    """Answers each as soon as it is looked at. Gives the seconds that each look took."""
    started, waited, costs = time.thread_time(), foreground.give_way(_FIRST_WAIT_SECONDS), [0.0]
    readers = _tried(lambda: _readers(room_id, watchers))
    found: dict[Hashable, Any] = {}
    blocked: dict[Hashable, _Blocked] = {}
    for watcher in watchers:
        reader = readers[watcher] if isinstance(readers, dict) else readers
        if not isinstance(reader, Reader):
            answer(watcher, reader)
            continue
        waited += foreground.give_way(_FIRST_WAIT_SECONDS + (time.thread_time() - started) * _WAITS - waited)
        truths, began = reader.conditions.truths, time.monotonic()
        look = alike.Look(reader.access, reader.snapshot, truths, watcher.language, found, watcher.own)
        outcome: _Outcome = blocked[look.outlook] if look.outlook in blocked else _tried(partial(_look, watcher, look))
        if isinstance(outcome, _Blocked):
            blocked[look.outlook] = outcome
        costs.append(time.monotonic() - began)
        answer(watcher, outcome)
    return costs


def _tried(work: Callable[[], _T]) -> _T | _Blocked | Exception:
    """Work that stepped aside has no outcome, even if it made a notice of the refusal."""
    patience.attempt.set(attempt := patience.Attempt())
    outcome: _T | Exception
    try:
        outcome = work()
    except Exception as error:
        outcome = error
    return _Blocked(attempt.obstacle) if attempt.obstacle else outcome


def _readers(room_id: UUID, watchers: Sequence[Watcher]) -> dict[Watcher, Reader | Refusal]:
    readers: dict[Watcher, Reader | Refusal] = {}
    by_version = defaultdict(list)
    for watcher, grounds in zip(watchers, _grounds(room_id, watchers), strict=True):
        try:
            watcher.check(grounds)
        except Refusal as refusal:
            readers[watcher] = refusal
        else:
            readers[watcher] = reader = Reader(watcher.access)
            by_version[reader.snapshot.version].append(reader.conditions)
    for conditions in by_version.values():
        Conditions.ask_together(conditions)
    return readers


def _grounds(room_id: UUID, watchers: Sequence[Watcher]) -> list[object]:
    """For each, all that its credential and its rights were worked out from, or None."""
    credentials = [each.credential for each in watchers]
    live = Session.objects.filter(session_key__in={key for key, _id in credentials}, expire_date__gt=timezone.now())
    sessions = dict(live.values_list("session_key", "session_data"))
    people = grounds_of_access({user_id for _key, user_id in credentials}, room_id)
    return [(sessions[key], people.get(user_id)) if key in sessions else None for key, user_id in credentials]


def _look(watcher: Watcher, look: alike.Look) -> Sighting:
    with alike.taking(look), translation.override(look.language), timezone.override(look.access.time_zone):
        return watcher.look()
