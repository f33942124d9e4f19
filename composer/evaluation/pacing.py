"""Lets many cases wait for a slow model at once, while only a few work and hold a database connection."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection

POLL_SECONDS = 0.05
_LONGEST_PAUSE_SECONDS = 2
_places = threading.Semaphore(4)


@contextmanager
def working() -> Iterator[None]:
    with _places:
        try:
            yield
        finally:
            connection.close()


@contextmanager
def waiting() -> Iterator[None]:
    """Inside `working`."""
    connection.close()
    _places.release()
    try:
        yield
    finally:
        _places.acquire()


def pause(since: float) -> None:
    """Between two looks at something that began at `since`. The longer it has taken, the seldomer it is looked at."""
    with waiting():
        time.sleep(min(max(POLL_SECONDS, (time.monotonic() - since) / 30), _LONGEST_PAUSE_SECONDS))
