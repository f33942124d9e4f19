"""The product's own processes, started for tests."""

import os
import socket
import sys
import time
from pathlib import Path

from config.local.process import Process
from tests.support.environment import DIRECTORY

PROJECT = Path(__file__).resolve().parents[2]
PROGRAM = [sys.executable, str(PROJECT / "manage.py")]


def wait_for(condition, seconds=30):
    """Poll until the condition gives a true value, and return that."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.03)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _environment(extra):
    inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_ALLOW_ASYNC_UNSAFE"}
    return {**inherited, **extra}


class Server(Process):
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


class Worker(Process):
    """`command-composer worker`, with any extra environment variables."""

    def __init__(self, **environment):
        super().__init__("worker", [*PROGRAM, "worker"], DIRECTORY / "worker.log", env=_environment(environment))

    def start(self):
        from chatrooms.jobs.health import worker_pids

        super().start()
        self.wait_until(lambda: self.child.pid in worker_pids())
