"""How much of a web process one user can take. Counted in the process, since it is the process that runs out."""

import asyncio
import time
from collections import Counter
from uuid import UUID

from django.conf import settings
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import TOO_MANY_AT_ONCE, TOO_MANY_REQUESTS

WINDOW_SECONDS = 60


class RequestRate:
    def __init__(self) -> None:
        self._counts = Counter[UUID]()
        self._window_ends = 0.0

    def count(self, user_id: UUID) -> None:
        if (now := time.monotonic()) >= self._window_ends:
            self._counts, self._window_ends = Counter(), now + WINDOW_SECONDS
        self._counts[user_id] += 1
        if self._counts[user_id] > (most := settings.COMPOSER_REQUESTS_PER_MINUTE):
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
