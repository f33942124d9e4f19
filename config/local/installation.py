"""A data directory, and the processes that run from it."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
from filelock import FileLock, Timeout

from config.environment import SERVICES_FILE
from config.local import LocalError
from config.local.files import write_whole
from config.local.postgres import Postgres
from config.local.process import Process, end_family
from config.local.valkey import Valkey


class AlreadyRunning(LocalError):
    pass


class Installation:
    def __init__(self, directory: Path, cleanup: ExitStack) -> None:
        self.directory = directory
        self.cleanup = cleanup
        self.processes: list[Process] = []
        self.record = directory / "processes.json"

    def log(self, name: str) -> Path:
        return self.directory / "logs" / f"{name}.log"

    def start_services(self) -> None:
        """Start whichever of PostgreSQL and Valkey the operator has not given an address for."""
        # Outside the data directory, whose path may be too long for a socket's.
        sockets = Path(tempfile.mkdtemp(prefix="command-composer-"))
        self.cleanup.callback(shutil.rmtree, sockets, ignore_errors=True)
        own: dict[str, Postgres | Valkey] = {
            "DATABASE_URL": Postgres(self.directory / "postgres", sockets, self.log("postgres")),
            "REDIS_URL": Valkey(sockets, self.log("valkey")),
        }
        needed = {variable: service for variable, service in own.items() if not os.environ.get(variable)}
        for service in needed.values():
            self.start(service)
        addresses = self.directory / SERVICES_FILE
        write_whole(addresses, "".join(f"{variable}={service.url}\n" for variable, service in needed.items()))
        self.cleanup.callback(addresses.unlink, missing_ok=True)

    def start(self, process: Process) -> None:
        if process not in self.processes:
            self.processes.append(process)
            self.cleanup.callback(process.stop)
            process.on_spawn = self.remember_processes
        process.start()

    def remember_processes(self) -> None:
        """On a full disk this is left for a later call, so that the processes run all the same."""
        with suppress(OSError, psutil.NoSuchProcess):
            children = [psutil.Process(each.child.pid) for each in self.processes if each.child and each.running]
            write_whole(self.record, json.dumps([[child.pid, child.create_time()] for child in children]))

    def stop_leftovers(self) -> None:
        """End what a killed `up` left running. The start time tells its processes from later ones of that number."""
        for pid, started in reversed(json.loads(self.record.read_text()) if self.record.exists() else []):
            with suppress(psutil.NoSuchProcess):
                process = psutil.Process(pid)
                if abs(process.create_time() - started) < 2:
                    end_family(process)
        (self.directory / SERVICES_FILE).unlink(missing_ok=True)


@contextmanager
def open_installation(directory: Path) -> Iterator[Installation]:
    """Take sole charge of a data directory. Whatever is started through it stops, in reverse order, on leaving."""
    with ExitStack() as cleanup:
        try:
            directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            (directory / "logs").mkdir(exist_ok=True)
            cleanup.enter_context(FileLock(directory / "lock", timeout=0))
        except Timeout:
            raise AlreadyRunning(f"Command Composer is already running from {directory}.") from None
        except OSError as error:
            raise LocalError(f"Cannot use {directory} ({error.strerror}); choose another with --data-dir.") from None
        installation = Installation(directory, cleanup)
        installation.stop_leftovers()
        cleanup.callback(installation.record.unlink, missing_ok=True)
        yield installation
