"""Keeps an installation's processes running, whatever happens to them or to the disk."""

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from chatrooms.core.storage.disk import is_low
from config.local import LocalError, describe
from config.local.files import rotate_log
from config.local.installation import Installation
from config.local.process import Process

PAUSE_SECONDS = 0.5
RETRY_SECONDS = 3


def say(line: str) -> None:
    """Unbuffered, because the output may be a file on the full disk, or a terminal that has gone."""
    with suppress(OSError):
        os.write(sys.stdout.fileno(), os.fsencode(f"{line}\n"))


class Supervisor:
    def __init__(self, installation: Installation, restart: Callable[[Process], None]) -> None:
        self.installation = installation
        self.restart = restart
        self.disk_was_low = False
        self.failures: dict[Process, tuple[str, float]] = {}
        """Why each process that is down could not be started, and when."""

    def run(self) -> None:
        while True:
            for process in self.installation.processes:
                if process.log:
                    rotate_log(process.log)
                if process.running:
                    self.failures.pop(process, None)
                else:
                    self._revive(process)
            self._watch_disk()
            self.installation.remember_processes()
            time.sleep(PAUSE_SECONDS)

    def _revive(self, process: Process) -> None:
        told, failed_at = self.failures.get(process, ("", None))
        if failed_at is None:
            say(f"{process.name} stopped; starting it again.")
        elif time.monotonic() < failed_at + RETRY_SECONDS:
            return
        try:
            self.restart(process)
        except (LocalError, OSError) as error:
            self.failures[process] = (describe(error), time.monotonic())
            if describe(error) != told:
                say(describe(error))

    def _watch_disk(self) -> None:
        directory = self.installation.directory
        disk_is_low = is_low(directory)
        if disk_is_low and not self.disk_was_low:
            say(f"The disk that holds {directory} is full, or nearly. Writes may be refused until space is freed.")
        elif self.disk_was_low and not disk_is_low:
            say("The disk has space again.")
        self.disk_was_low = disk_is_low
