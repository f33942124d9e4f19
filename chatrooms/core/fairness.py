"""Fairness: no room or person can take a process from the others.

Work that can wait takes a place in a share, and holds no thread or connection until it has one. What cannot wait,
a user's request rate and open sockets, is counted and refused. Each process keeps its own counts.
"""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager, nullcontext
from threading import Event
from typing import TypeVar
from uuid import UUID
from weakref import WeakValueDictionary

from django.conf import settings
from django.db import connection
from django.utils.translation import gettext as _

from chatrooms.core import patience
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import BUSY, TOO_MANY_AT_ONCE, TOO_MANY_REQUESTS
from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import Wording

_QUEUE_IS_LONG = Wording("{owner} has too many {work} waiting. Try again.").for_people(
    lambda owner, work: _("The server is busy. Try again in a moment.")
)

LONGEST_WAIT_SECONDS = 30
TURN_PAUSE_SECONDS = 0.001
WINDOW_SECONDS = 60
_LOOKING_SECONDS = 0.05

_T = TypeVar("_T")
Place = AbstractAsyncContextManager[None]

# The connection pool has this many left beside those of `in_database`.
request_threads = ThreadPoolExecutor(settings.COMPOSER_THREADS + 4, thread_name_prefix="request")
jobs_standing_aside: set[asyncio.Task[object] | None] = set()
_shares = WeakValueDictionary[Hashable, asyncio.Semaphore]()


def _share(work: str, *owners: Hashable, places: int) -> asyncio.Semaphore:
    """The places that this work of these owners has on this event loop."""
    key = (asyncio.get_running_loop(), work, *owners)
    return _shares.get(key) or _shares.setdefault(key, asyncio.Semaphore(places))


# Requests, which are refused if they wait too long


def room_writes(room_id: UUID) -> Place:
    """A room's queue of writes, with three places.

    One write holds the locks, one is ready to take them, and one is being read or answered. More would only wait.
    """
    return _place_or_busy("writes", room_id, places=3)


def room_reads(room_id: UUID) -> Place:
    return _place_or_busy("reads", room_id, places=_half_of_the_threads())


@asynccontextmanager
async def room_queries(room_id: UUID) -> AsyncIterator[None]:
    """Reads that may run long, which leave one of the room's places to its other reads."""
    async with _place_or_busy("queries", room_id, places=max(1, _half_of_the_threads() - 1)), room_reads(room_id):
        yield


def room_refreshes(room_id: UUID) -> Place:
    """What open pages fetch without being asked to. Nobody's own request waits for these places."""
    return _place_or_busy("refreshes", room_id, places=2)


@asynccontextmanager
async def room_rounds(room_id: UUID, *, is_slow: bool) -> AsyncIterator[None]:
    """For bringing open pages up to date, which waits as long as it takes. Slow pages leave a place to the others."""
    slow = _share("slow rounds", room_id, places=1) if is_slow else nullcontext()
    async with slow, _share("rounds", room_id, places=2):
        yield


def password_checks() -> Place:
    """The queue of password checks. Hashing is slow on purpose, and anyone can ask for it without signing in."""
    return _place_or_busy("sign-ins", None, places=2)


def provider_calls(short_name: str) -> Place:
    """The queue for one sign-in provider. Anyone can start a sign-in, and a provider that hangs holds its thread."""
    return _place_or_busy(f"sign-ins through {short_name}", None, places=2)


@asynccontextmanager
async def _place_or_busy(work: str, room_id: UUID | None, places: int) -> AsyncIterator[None]:
    queue = _share(work, room_id, places=places)
    try:
        async with asyncio.timeout(LONGEST_WAIT_SECONDS) if queue.locked() else nullcontext():
            await queue.acquire()
    except TimeoutError:
        raise BUSY(_QUEUE_IS_LONG(owner="This room" if room_id else "The service", work=work)) from None
    try:
        yield
    finally:
        queue.release()


async def past_obstacles(attempt: Callable[[], Awaitable[_T]]) -> _T:
    """Makes the attempt again after each long job that it steps aside for, and a last time when its wait is over."""
    current, deadline = patience.Attempt(), 0.0
    while True:
        token = patience.attempt.set(current)
        try:
            outcome = await attempt()
            if not patience.will_be_repeated():
                return outcome
        except Refusal:
            if not patience.will_be_repeated():
                raise
        finally:
            patience.attempt.reset(token)
        assert current.obstacle
        deadline = deadline or time.monotonic() + LONGEST_WAIT_SECONDS
        current = patience.Attempt(is_repeat=True, is_last=not await _goes(current.obstacle, deadline))


async def _goes(obstacle: str, deadline: float) -> bool:
    """Of all who wait for one obstacle, only the first keeps looking."""
    try:
        async with asyncio.timeout(deadline - time.monotonic()), _share("looking", obstacle, places=1):
            while await in_database(_is_there, obstacle):
                await asyncio.sleep(_LOOKING_SECONDS)
    except (TimeoutError, *OUTAGES):
        return False
    return True


def _is_there(obstacle: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(obstacle)
        return bool(cursor.fetchone()[0])


class Foreground:
    """The requests that are on threads now. Python runs one thread at a time, so background work gives way to them."""

    def __init__(self) -> None:
        self._count = 0
        self._is_empty = Event()
        self._is_empty.set()

    def __enter__(self) -> None:
        self._count += 1
        self._is_empty.clear()

    def __exit__(self, *_exception: object) -> None:
        self._count -= 1
        if not self._count:
            self._is_empty.set()

    def give_way(self, most_seconds: float) -> float:
        """Blocks this thread while there are any, and gives the seconds that it waited."""
        started = time.monotonic()
        # Lets the event loop take in a request that has just come.
        time.sleep(0)
        self._is_empty.wait(most_seconds)
        return time.monotonic() - started


foreground = Foreground()


def _half_of_the_threads() -> int:
    return max(1, settings.COMPOSER_THREADS // 2)


# A worker's jobs, which wait as long as it takes


def database_threads_of(user_id: UUID | str) -> asyncio.Semaphore:
    """For work that may run long or wait for locks, in however many rooms."""
    return _share("database threads", str(user_id), places=_half_of_the_threads())


def turn_threads_of(room_id: UUID | str) -> asyncio.Semaphore:
    """For the agent's work that may wait for one room's table locks."""
    return _share("turns' threads", str(room_id), places=2)


def computing_threads_of(user_id: UUID) -> asyncio.Semaphore:
    """For slow work off the event loop, which has at least five threads for it."""
    return _share("computing threads", user_id, places=2)


def mail_connections() -> asyncio.Semaphore:
    """Each blocks a thread, and mail servers limit how many one client may open."""
    return _share("mail connections", places=2)


def workflow_runs_of(user: Hashable, places: int) -> asyncio.Semaphore:
    return _share("workflow runs", user, places=places)


def workflow_commands_of(user_id: UUID, room_id: UUID) -> asyncio.Semaphore:
    """One place fewer than the room's queue of writes has, so that one person's workflows cannot fill it."""
    return _share("workflow commands", user_id, room_id, places=2)


@contextmanager
def standing_aside() -> Iterator[None]:
    """While this block runs, the calling job does not count toward the worker's capacity."""
    job = asyncio.current_task()
    jobs_standing_aside.add(job)
    try:
        yield
    finally:
        jobs_standing_aside.remove(job)


@asynccontextmanager
async def place_in(places: asyncio.Semaphore) -> AsyncIterator[None]:
    """Hold one of a share's places. A job that waits for one stands aside."""
    with standing_aside():
        await places.acquire()
    try:
        yield
    finally:
        places.release()


@asynccontextmanager
async def transfer_place(user_id: UUID | str) -> AsyncIterator[None]:
    """A long import or export keeps a thread busy, so a worker does two at a time, and one for each person."""
    async with place_in(_share("transfers", str(user_id), places=1)), place_in(_share("transfers", places=2)):
        yield


async def wait_for_a_turn(owner: Hashable) -> None:
    """Let jobs that compute run one at a time, alternating between owners, so that the event loop stays responsive."""
    async with _share("turn", owner, places=1), _share("turn", places=1):
        await asyncio.sleep(TURN_PAUSE_SECONDS)


# What is counted for each user


class RequestRate:
    def __init__(self) -> None:
        self._counts = Counter[Hashable]()
        self._window_ends = 0.0

    def count(self, sender: Hashable, most: int | None = None) -> None:
        """A sender is a user's id, or for a published command its address or a visitor to it."""
        if (attempt := patience.attempt.get()) and attempt.is_repeat:
            return
        if (now := time.monotonic()) >= self._window_ends:
            self._counts, self._window_ends = Counter(), now + WINDOW_SECONDS
        self._counts[sender] += 1
        if self._counts[sender] > (most := most or settings.COMPOSER_REQUESTS_PER_MINUTE):
            raise TOO_MANY_REQUESTS(
                _("You can send {most} requests a minute. Try again in a minute.").format(most=f"{most:,}")
            )


request_rate = RequestRate()
_held_open = Counter[UUID]()


def hold_open(user_id: UUID, serving: asyncio.Task[object] | None) -> None:
    """Count a socket, stream or long poll until the task that serves it ends."""
    assert serving
    if _held_open[user_id] >= (most := settings.COMPOSER_SOCKETS_PER_USER):
        raise TOO_MANY_AT_ONCE(f"You can have {most:,} sockets, streams and long polls open. Close one first.")
    _held_open[user_id] += 1
    serving.add_done_callback(lambda _task: _held_open.subtract([user_id]))
