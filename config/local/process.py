import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from chatrooms.core.storage.disk import is_low
from config.local import LocalError


class Process:
    """A child process that can be started again after it dies."""

    stop_signal = signal.SIGTERM

    def __init__(self, name: str, command: Sequence[str | Path], log: Path | None = None, **options: Any) -> None:
        self.name = name
        self.command = command
        self.log = log
        self.options = options
        self.child: subprocess.Popen[bytes] | None = None
        self.on_spawn: Callable[[], None] = lambda: None

    @property
    def running(self) -> bool:
        return self.child is not None and self.child.poll() is None

    def start(self) -> None:
        # In its own process group, so that Ctrl-C reaches only the parent, which stops its children in order.
        options = {"stdin": subprocess.DEVNULL, "start_new_session": True, **self.options}
        if self.log is None:
            self.child = subprocess.Popen(self.command, **options)
        else:
            with self.log.open("ab") as log:
                self.child = subprocess.Popen(self.command, stdout=log, stderr=log, **options)
        self.on_spawn()

    def listens_on(self, port: int) -> bool:
        try:
            sockets = psutil.Process(self.child.pid).net_connections() if self.child and self.running else []
        except psutil.Error:
            return False
        return any(each.status == psutil.CONN_LISTEN and each.laddr[1:] == (port,) for each in sockets)

    def wait_until(self, ready: Callable[[], object], seconds: float = 120) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running or time.monotonic() > deadline:
                raise self._failure()
            time.sleep(0.03)

    def _failure(self) -> LocalError:
        if self.log and is_low(self.log):
            return LocalError(f"{self.name} did not start: the disk that holds {self.log} is full. Free some space.")
        return LocalError(f"{self.name} did not start" + (f"; see {self.log}" if self.log else "."))

    def stop(self, seconds: float = 40) -> None:
        if self.child:
            self.child.send_signal(self.stop_signal)
            try:
                self.child.wait(seconds)
            except subprocess.TimeoutExpired:
                self.kill()

    def kill(self) -> None:
        if self.child:
            self.child.kill()
            self.child.wait()


def end_family(parent: psutil.Process) -> None:
    """Kill a process and its children, and wait until none of them can touch a file again."""
    family = [parent, *parent.children(recursive=True)]
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    for member in family:
        with suppress(psutil.NoSuchProcess):
            while member.is_running() and member.status() != psutil.STATUS_ZOMBIE:
                time.sleep(0.02)
