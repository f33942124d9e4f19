"""Shares of a worker, so that what one person asks of it cannot keep everyone else waiting."""

import asyncio
from collections.abc import AsyncIterator, Hashable, Iterator
from contextlib import asynccontextmanager, contextmanager
from uuid import UUID
from weakref import WeakValueDictionary

from django.conf import settings

from chatrooms.jobs.loops import per_loop

TURN_PAUSE_SECONDS = 0.001

_shares = per_loop(WeakValueDictionary[Hashable, asyncio.Semaphore])
jobs_standing_aside: set[asyncio.Task[object] | None] = set()


def share(work: str, *owners: Hashable, places: int) -> asyncio.Semaphore:
    """The places that this work of these owners has in this process."""
    return _shares().setdefault((work, *owners), asyncio.Semaphore(places))


def database_threads_of(user_id: UUID | str) -> asyncio.Semaphore:
    """For work that may run long or wait for locks, in however many rooms."""
    return share("database threads", str(user_id), places=max(1, settings.COMPOSER_THREADS // 2))


@contextmanager
def standing_aside() -> Iterator[None]:
    """Meanwhile the calling job does not count toward the worker's capacity."""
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


async def wait_for_a_turn(owner: Hashable) -> None:
    """Jobs that compute go on one at a time, owner by owner, so that the loop soon gets to its other work."""
    async with share("turn", owner, places=1), share("turn", places=1):
        await asyncio.sleep(TURN_PAUSE_SECONDS)
