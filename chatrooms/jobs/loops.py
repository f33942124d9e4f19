"""Helpers for things that live as long as an event loop."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from typing import TypeVar

from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.storage.disk import is_disk_full

logger = logging.getLogger(__name__)

T = TypeVar("T")


def per_loop(build: Callable[[], T]) -> Callable[[], T]:
    """A getter that builds one value for each event loop: sockets and tasks belong to theirs."""
    values: dict[asyncio.AbstractEventLoop, T] = {}

    def get() -> T:
        loop = asyncio.get_running_loop()
        if loop not in values:
            for closed in [other for other in list(values) if other.is_closed()]:
                values.pop(closed, None)
            values[loop] = build()
        return values[loop]

    return get


async def keep_doing(step: Callable[[], Awaitable[object]], pause: float = 0) -> None:
    """Repeat a step until cancelled, through outages of PostgreSQL and Redis."""
    while True:
        try:
            await step()
        except OUTAGES as error:
            cause = "the disk is full" if is_disk_full(error) else type(error).__name__
            logger.warning("Trying again after an outage (%s)", cause)
            await asyncio.sleep(1)
        except Exception:
            logger.exception("Background work failed")
            await asyncio.sleep(1)
        else:
            await asyncio.sleep(pause)
