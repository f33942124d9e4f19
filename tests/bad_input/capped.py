"""A real server that is given little memory and time for each request."""

import resource
from contextlib import contextmanager

import psutil

from tests.support.services import Server

MEMORY_BYTES = 1024 * 2**20
CPU_SECONDS = 8


class CappedServer(Server):
    @contextmanager
    def cap(self):
        """Time is the processor's, so a busy machine changes nothing. Past the memory, an allocation fails."""
        process = psutil.Process(self.ensure_running().child.pid)
        most = process.memory_info().data + MEMORY_BYTES
        process.rlimit(resource.RLIMIT_DATA, (most, resource.RLIM_INFINITY))
        before = sum(process.cpu_times()[:4])
        try:
            yield
            assert sum(process.cpu_times()[:4]) - before < CPU_SECONDS
        except BaseException:
            # It may still be at work.
            self.kill()
            raise
