"""Writers queue here, without a thread or a connection, so that a busy room cannot starve the others."""

import asyncio
from collections.abc import Hashable
from weakref import WeakValueDictionary

WRITERS_PER_ROOM = 2
LONGEST_WAIT_SECONDS = 30

_rooms: WeakValueDictionary[Hashable, asyncio.Semaphore] = WeakValueDictionary()


async def admit(room: Hashable) -> asyncio.Semaphore:
    """Wait for a place, which the caller releases. Raises `TimeoutError` when none comes."""
    places = _rooms.get(room)
    if places is None:
        places = _rooms[room] = asyncio.Semaphore(WRITERS_PER_ROOM)
    async with asyncio.timeout(LONGEST_WAIT_SECONDS if places.locked() else None):
        await places.acquire()
    return places
