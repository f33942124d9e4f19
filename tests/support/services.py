"""The product's own processes, started for tests."""

import os
from contextlib import contextmanager

from django.core.management import call_command
from django.db import connection

from config.local.process import Process
from tests.support.environment import DIRECTORY, POSTGRES, VALKEY
from tests.support.program import PROGRAM, free_port, listening


@contextmanager
def database_and_valkey():
    from chatrooms.tables.writes.engine.events import send_gathered

    try:
        POSTGRES.start()
        VALKEY.start()
        call_command("migrate", verbosity=0)
        yield
        send_gathered()
        connection.close()
        connection.close_pool()
    finally:
        VALKEY.stop()
        POSTGRES.stop()


def _environment(extra):
    inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_ALLOW_ASYNC_UNSAFE"}
    return {**inherited, **extra}


class _Shared(Process):
    def ensure_running(self):
        """An earlier test may have killed it."""
        if not self.running:
            self.start()
        return self


class Server(_Shared):
    """`command-composer web`, with any extra environment variables."""

    def __init__(self, **environment):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.ws_url = f"ws://127.0.0.1:{self.port}"
        command = [*PROGRAM, "web", "--port", str(self.port)]
        super().__init__("web", command, DIRECTORY / "web.log", env=_environment(environment))

    def start(self):
        super().start()
        self.wait_until(lambda: listening(self.port))


class Worker(_Shared):
    """`command-composer worker`, with any extra environment variables."""

    def __init__(self, **environment):
        super().__init__("worker", [*PROGRAM, "worker"], DIRECTORY / "worker.log", env=_environment(environment))

    def start(self):
        from chatrooms.jobs.health import worker_pids

        super().start()
        self.wait_until(lambda: self.child.pid in worker_pids())
