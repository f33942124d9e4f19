"""Giving memory back to the system after a burst of work."""

import ctypes
import gc
import threading
import time

import psutil

PAUSE_SECONDS = 10
QUIET_PERCENT = 25
SLACK_BYTES = 16 * 2**20
_M_ARENA_MAX = -8

_libc = ctypes.CDLL(None)


def keep_memory_low() -> None:
    """glibc keeps what a process has freed, for as long as the process lives, unless it is asked. Others do not."""
    if hasattr(_libc, "malloc_trim"):
        # By default each thread gets a heap of its own, whose free end even a trim leaves in place.
        _libc.mallopt(_M_ARENA_MAX, 1)
        threading.Thread(target=_watch, name="memory", daemon=True).start()


def _watch() -> None:
    process = psutil.Process()
    at_rest = earlier = process.memory_info().rss
    process.cpu_percent()
    while True:
        time.sleep(PAUSE_SECONDS)
        # Not during the burst, whose objects the collector would take long to go through.
        if process.cpu_percent() >= QUIET_PERCENT:
            continue
        has_grown = process.memory_info().rss > at_rest + SLACK_BYTES
        if has_grown:
            gc.collect()
        _libc.malloc_trim(0)
        held = process.memory_info().rss
        # Collecting stops every thread, so what has outlasted two collections is taken to be in use. One is not
        # enough, since work that is under way during it leaves garbage afterwards.
        at_rest = min(earlier if has_grown else at_rest, held)
        earlier = held
