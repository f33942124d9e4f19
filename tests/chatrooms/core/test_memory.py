import platform
import subprocess
import sys

import pytest

from tests.support.program import PROJECT

# Each large block lies between two small ones that stay, and belongs to a cycle, as a request's body does.
BURST = """
import gc, psutil, threading, time
from chatrooms.core.storage import memory

def burst():
    for _ in range(2000):
        cycle = [b"x" * 100_000]
        cycle.append(cycle)
        kept.append(b"x" * 1000)

def megabytes():
    return psutil.Process().memory_info().rss / 2**20

gc.disable()
# On a busy machine a burst can look quiet, so the test says when it is.
memory.PAUSE_SECONDS, memory.QUIET_PERCENT = 0.05, 0
pauses, sleep = threading.Semaphore(0), time.sleep
time.sleep = lambda seconds: (pauses.release(), sleep(seconds))
memory.keep_memory_low()
pauses.acquire()
kept, before, thread = [], megabytes(), threading.Thread(target=burst)
thread.start()
thread.join()
memory.QUIET_PERCENT = 10**6
while megabytes() > before + 40:
    sleep(0.05)

# Memory that stays in use, such as a model's libraries, is not gone through for ever.
collections, library, pauses = [], b"x" * 50_000_000, threading.Semaphore(0)
gc.callbacks.append(lambda phase, _: phase == "start" and collections.append(phase))
for _ in range(8):
    pauses.acquire()
assert len(collections) <= 3, collections
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has to be asked")
def test_a_quiet_process_gives_back_what_a_burst_took_and_then_rests():
    assert subprocess.run([sys.executable, "-c", BURST], cwd=PROJECT, timeout=30).returncode == 0
