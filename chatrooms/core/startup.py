"""What a web or worker process does once it has started."""

import gc
import resource
from contextlib import suppress

from chatrooms.core.storage.memory import keep_memory_low

OPEN_FILES = 65_536


def settle_process() -> None:
    # So that the collector neither rescans the program's code nor runs so often.
    gc.collect()
    gc.freeze()
    gc.set_threshold(20_000)
    keep_memory_low()
    # The usual 1,024 is less than the sockets, or the model calls, that one user may have open.
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(allowed, min(OPEN_FILES, ceiling)), ceiling))
