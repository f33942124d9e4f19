"""Keeps a thread that computes for long, as an import's does, from slowing every other request of its process.

A thread that comes back from the database waits for Python's switch interval, 5 ms, before it may go on, and a request
does so a dozen times. A short interval costs throughput, so it is used only while something long is running.
"""

import asyncio
import sys
from typing import Any

_LONG_SECONDS = 0.05
_SHORT_INTERVAL = 0.0001

_long: set[asyncio.Future[Any]] = set()
_usual_interval = sys.getswitchinterval()


def switch_often_if_long(work: asyncio.Future[Any]) -> None:
    def begin() -> None:
        global _usual_interval
        if not _long:
            _usual_interval = sys.getswitchinterval()
            sys.setswitchinterval(_SHORT_INTERVAL)
        _long.add(work)

    def end(_work: object) -> None:
        timer.cancel()
        if work in _long:
            _long.remove(work)
            if not _long:
                sys.setswitchinterval(_usual_interval)

    timer = work.get_loop().call_later(_LONG_SECONDS, begin)
    work.add_done_callback(end)
