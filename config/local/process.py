import shutil
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from config.local import LocalError

LARGEST_LOG_BYTES = 50 * 2**20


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

    def rotate_log(self) -> None:
        if self.log and self.log.exists() and self.log.stat().st_size > LARGEST_LOG_BYTES:
            shutil.copyfile(self.log, self.log.with_suffix(".old.log"))
            self.log.write_bytes(b"")

    def wait_until(self, ready: Callable[[], object], seconds: float = 120) -> None:
        deadline = time.monotonic() + seconds
        while not ready():
            if not self.running or time.monotonic() > deadline:
                raise LocalError(f"{self.name} did not start" + (f"; see {self.log}" if self.log else "."))
            time.sleep(0.03)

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
