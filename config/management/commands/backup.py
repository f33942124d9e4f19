from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from config.operations.backup import write_backup


class Command(BaseCommand):
    help = "Save the database, attachments and keys to one file. The installation can go on running."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if not connection.introspection.table_names():
            raise CommandError("This installation is empty; check --data-dir or DATABASE_URL.")
        try:
            write_backup(file)
        except OSError as error:
            raise CommandError(f"Could not write {file}: {error.strerror}.") from None
        self.stdout.write(f"Saved {file}. It holds the installation's secret key: keep it private.")
