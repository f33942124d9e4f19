"""What a process does as it starts, and a web or worker process once it has."""

import gc
import resource
from contextlib import suppress

from chatrooms.core.storage.memory import keep_memory_low

OPEN_FILES = 65_536


def collect_garbage_rarely() -> None:
    """At its usual pace the collector takes a sixth of the time that the program needs to load."""
    gc.set_threshold(20_000)


def settle_process() -> None:
    # So that the collector does not rescan the program's code.
    gc.collect()
    gc.freeze()
    keep_memory_low()
    # The usual 1,024 is less than the sockets, or the model calls, that one user may have open.
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(OPEN_FILES, ceiling)), ceiling))
