"""The `command-composer` program: `up`, and Django's management commands."""

import argparse
import os
import sys
from contextlib import ExitStack, suppress

from chatrooms.core.startup import collect_garbage_rarely
from chatrooms.core.storage.disk import is_disk_full
from config.environment import SERVICES_FILE, data_directory
from config.local import LocalError, describe

USAGE = """\
usage: command-composer COMMAND [--data-dir DIR] [options]

  up              run everything on this machine; try `up --demo`
  web             run one web process
  worker          run one worker process
  prepare         migrate the database and make the operator's account
  backup FILE     save the database, attachments and keys
  restore FILE    load a backup into an empty installation
  use_model MODEL add a model, as PROVIDER:NAME, and pin it
  evaluate        measure how well a model answers, does and builds
  changepassword  set a user's password

`COMMAND --help` gives its options, and `help` lists Django's own commands."""

# These start the data directory's PostgreSQL and Valkey for themselves when `up` is not running.
NEED_SERVICES = {
    *("prepare", "backup", "restore", "use_model", "evaluate"),
    *("changepassword", "createsuperuser", "migrate", "shell"),
}


def main() -> None:
    common = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    common.add_argument("--data-dir")
    options, arguments = common.parse_known_args()
    if options.data_dir:
        os.environ["COMPOSER_DATA_DIR"] = os.path.abspath(options.data_dir)
    try:
        if arguments in ([], ["-h"], ["--help"]):
            print(USAGE)
        elif arguments[0] == "up":
            from config.local.up import up

            up(arguments[1:])
        else:
            _run_django_command(arguments)
    except LocalError as error:
        sys.exit(str(error))
    except OSError as error:
        if not is_disk_full(error):
            raise
        sys.exit(describe(error))


def _run_django_command(arguments: list[str]) -> None:
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
    collect_garbage_rarely()
    from django.core.management import execute_from_command_line

    has_addresses = os.environ.get("DATABASE_URL") and os.environ.get("REDIS_URL")
    command = None if has_addresses or "--help" in arguments else arguments[0]
    if command in ("web", "worker") and not (data_directory() / SERVICES_FILE).exists():
        raise LocalError(f"Set DATABASE_URL and REDIS_URL for `{command}`, or use `up`, which runs its own servers.")
    with ExitStack() as cleanup:
        if command in NEED_SERVICES:
            from config.local.installation import AlreadyRunning, open_installation

            with suppress(AlreadyRunning):
                cleanup.enter_context(open_installation(data_directory())).start_services()
        execute_from_command_line(["command-composer", *arguments])
