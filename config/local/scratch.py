"""An installation that lasts for one job, and shares no database, queue or folder with any other."""

import os
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from config.local import LocalError
from config.local.installation import open_installation
from config.local.postgres import Postgres
from config.local.process import Process
from config.local.up import PROGRAM
from config.local.valkey import Valkey

SCRATCH_VARIABLE = "COMPOSER_IS_SCRATCH"


@contextmanager
def scratch_installation(preparation: Sequence[str], variables: Mapping[str, str]) -> Iterator[dict[str, str]]:
    """Prepares it with these options and starts a worker. Gives the environment of a process that uses it."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGHUP, signal.default_int_handler)
    with (
        tempfile.TemporaryDirectory(prefix="composer-scratch-") as directory,
        tempfile.TemporaryDirectory(prefix="composer-") as sockets,
        open_installation(Path(directory)) as installation,
    ):
        postgres = Postgres(Path(directory, "postgres"), Path(sockets), installation.log("postgres"), {"fsync": "off"})
        valkey = Valkey(Path(sockets), installation.log("valkey"))
        installation.start(postgres)
        installation.start(valkey)
        environment = {
            **os.environ,
            **variables,
            SCRATCH_VARIABLE: "1",
            "COMPOSER_DATA_DIR": directory,
            "DATABASE_URL": postgres.url,
            "REDIS_URL": valkey.url,
            "COMPOSER_CHECKPOINTS": "on",
            "COMPOSER_LOG_LEVEL": "WARNING",
        }
        prepared = subprocess.run([*PROGRAM, "prepare", *preparation], env=environment, capture_output=True, text=True)
        if prepared.returncode:
            raise LocalError(prepared.stderr.strip().removeprefix("CommandError: "))
        worker = Process("The worker", [*PROGRAM, "worker"], env=environment)
        installation.start(worker)
        try:
            yield environment
        finally:
            # What it is still doing is about to be thrown away.
            worker.kill()
