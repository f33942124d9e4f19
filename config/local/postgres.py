import os
import pwd
import shutil
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import psutil

from chatrooms.core.storage.disk import is_low
from config.local import LocalError
from config.local.binaries import binaries
from config.local.files import write_whole
from config.local.process import Process, end_family

ROLE = "composer"
DATABASE = "postgres"
# ICU orders text. The C library still tells trigram search which characters are letters.
_CHARACTER_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"


class Postgres(Process):
    """A PostgreSQL server that only this operating-system user can reach, through a Unix socket."""

    stop_signal = signal.SIGINT
    programs = staticmethod(binaries)
    collation: tuple[str, ...] = ("--locale-provider=icu", "--icu-locale=und")

    def __init__(self, directory: Path, sockets: Path, log: Path, settings: Mapping[str, str] | None = None) -> None:
        self.directory = directory
        self.sockets = sockets
        self.settings = {
            "listen_addresses": "",
            "unix_socket_directories": str(sockets),
            "shared_buffers": "128MB",
            "work_mem": "16MB",
            "max_wal_size": "2GB",
            "max_locks_per_transaction": "512",
            "random_page_cost": "1.1",
            # Statements and their error details would put users' records into the log.
            "log_min_error_statement": "panic",
            "log_min_messages": "log",
            "log_error_verbosity": "terse",
            **(settings or {}),
        }
        self.url = f"postgresql://{ROLE}@/{DATABASE}?host={quote(str(sockets))}"
        super().__init__("PostgreSQL", [], log)

    def start(self) -> None:
        if not self.directory.exists():
            self._initialise()
        user = pwd.getpwuid(os.geteuid()).pw_name
        write_whole(self.directory / "pg_hba.conf", f"local all {ROLE} peer map=owner\n")
        write_whole(self.directory / "pg_ident.conf", f'owner "{user}" {ROLE}\n')
        self._end_orphans()
        # We alone run this cluster, and a killed server's number may since have gone to another process.
        for lock in (self.directory / "postmaster.pid", self.sockets / ".s.PGSQL.5432.lock"):
            lock.unlink(missing_ok=True)
        _hand_over(self.sockets)
        program = self.programs() / "postgres"
        path, self.options = _reach(self.directory)
        settings = [f"--{name}={value}" for name, value in self.settings.items()]
        self.command = [program, "-D", path, *settings]
        try:
            super().start()
        finally:
            _release(self.options)
        self.wait_until(self._ready, seconds=600)

    def _end_orphans(self) -> None:
        """The children of a killed server finish their statements first, and must not write beside a new one."""
        if not (self.directory / "postmaster.pid").exists():
            return
        for process in psutil.process_iter(["name", "cwd"]):
            if process.info["name"] == "postgres" and process.info["cwd"] == str(self.directory.resolve()):
                with suppress(psutil.NoSuchProcess):
                    end_family(process)

    def _ready(self) -> bool:
        status = self.directory / "postmaster.pid"
        return status.exists() and status.read_text().split()[-1:] == ["ready"]

    def _initialise(self) -> None:
        # Built beside its final place, so that an interrupted start leaves no half-made cluster.
        draft = self.directory.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(mode=0o700)
        _hand_over(draft)
        path, options = _reach(draft)
        locale = ["--encoding=UTF8", f"--locale={_CHARACTER_LOCALE}", *self.collation]
        sync = ["--no-sync"] if self.settings.get("fsync") == "off" else []
        command = [str(self.programs() / "initdb"), "-D", path, "-U", ROLE, *locale, *sync]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        _release(options)
        if result.returncode:
            cause = "the disk is full. Free some space." if is_low(draft) else " ".join(result.stderr.split())
            shutil.rmtree(draft, ignore_errors=True)
            raise LocalError(f"Could not create the database in {self.directory}: {cause}")
        draft.rename(self.directory)


def _hand_over(directory: Path) -> None:
    if os.geteuid() == 0:
        shutil.chown(directory, "nobody")


def _reach(directory: Path) -> tuple[str, dict[str, Any]]:
    """The path by which PostgreSQL finds a folder, and the options that start it.

    PostgreSQL refuses to run as root, and `nobody` may not pass through root's folders. An inherited descriptor
    lets it into this one folder without opening up its parents.
    """
    if os.geteuid() != 0:
        return str(directory), {}
    descriptor = os.open(directory, os.O_RDONLY)
    identity = {"user": "nobody", "group": pwd.getpwnam("nobody").pw_gid, "extra_groups": []}
    return f"/proc/self/fd/{descriptor}/.", {**identity, "pass_fds": [descriptor], "cwd": "/"}


def _release(options: Mapping[str, Any]) -> None:
    for descriptor in options.get("pass_fds", []):
        os.close(descriptor)
