"""Costly work queues here, without a thread or a connection, so that one kind of it cannot starve the rest."""

import asyncio
from uuid import UUID
from weakref import WeakValueDictionary

from django.conf import settings

from chatrooms.core.errors.common import BUSY

LONGEST_WAIT_SECONDS = 30


class Queue:
    """`async with queue:` waits for one of its places in this process."""

    def __init__(self, places: int, crowded: str) -> None:
        self._places = asyncio.Semaphore(places)
        self._crowded = crowded

    async def __aenter__(self) -> None:
        try:
            async with asyncio.timeout(LONGEST_WAIT_SECONDS if self._places.locked() else None):
                await self._places.acquire()
        except TimeoutError:
            raise BUSY(self._crowded) from None

    async def __aexit__(self, *exception: object) -> None:
        self._places.release()


_queues: WeakValueDictionary[tuple[str, UUID | None], Queue] = WeakValueDictionary()


def room_writes(room_id: UUID) -> Queue:
    """One holds the locks, one is ready to take them, and one is being read or answered. More would only wait."""
    return _queue("writes", room_id, 3)


def room_reads(room_id: UUID) -> Queue:
    return _queue("reads", room_id, max(1, settings.COMPOSER_THREADS // 2))


def password_checks() -> Queue:
    """Each is slow on purpose, and anyone can ask for one."""
    return _queue("sign-ins", None, 2)


def _queue(work: str, room_id: UUID | None, places: int) -> Queue:
    crowded = f"{'This chatroom' if room_id else 'The service'} has too many {work} waiting. Try again."
    return _queues.get((work, room_id)) or _queues.setdefault((work, room_id), Queue(places, crowded))
