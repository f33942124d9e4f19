"""Jobs that last until a test lets them go."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg

from tests.support.environment import POSTGRES
from tests.support.program import wait_for
from tests.support.writing import at_once

GATE = 24_024


@contextmanager
def running(job):
    """`job` waits at the gate until the block ends. Its future holds a list of what it returned or raised."""
    with ThreadPoolExecutor(1) as thread, psycopg.connect(POSTGRES.url) as gate:
        gate.execute("SELECT pg_advisory_xact_lock(%s, 0)", [GATE])
        future = thread.submit(at_once, [job])
        waiting = "SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid))"
        wait_for(lambda: future.done() or gate.execute(waiting).rowcount)
        assert not future.done(), future.result()
        yield future
