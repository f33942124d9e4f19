import json
from argparse import ArgumentParser, FileType
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from config.translations import AREAS, update_catalog


class Command(BaseCommand):
    help = "Update and compile the Traditional Chinese catalogs, and print what is left to translate."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("area", nargs="?", choices=AREAS, help="Every area, when left out.")
        parser.add_argument("--fill", type=FileType(encoding="utf-8"), help='JSON {"English": "中文"}; - reads stdin.')

    def handle(self, *args: Any, **options: Any) -> None:
        additions = json.load(options["fill"]) if options["fill"] else {}
        areas = [options["area"]] if options["area"] else AREAS
        left = [text for area in areas for text in update_catalog(area, additions)]
        if left:
            self.stdout.write(json.dumps(dict.fromkeys(left, ""), ensure_ascii=False, indent=0))
            raise CommandError(f"{len(left)} phrases are untranslated, or their placeholders differ.")
