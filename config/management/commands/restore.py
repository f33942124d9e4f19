import tarfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from config.operations.backup import restore_backup
from config.operations.database import usable_database


class Command(BaseCommand):
    help = "Load a backup into an empty data directory or database."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            with usable_database():
                restore_backup(file)
        except tarfile.TarError:
            raise CommandError(f"{file} is not a whole Command Composer backup.") from None
        except OSError as error:
            raise CommandError(f"Could not restore {file}: {error.strerror}.") from None
        self.stdout.write("Restored. Start it with `up`, or run `prepare` before `web` and `worker`.")
