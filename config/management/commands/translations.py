import json
import re
from argparse import ArgumentParser, FileType
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.utils.translation import to_language

from config.translations import AREAS, translated_languages, update_catalog


class Command(BaseCommand):
    help = "Update and compile the catalogs, and print what is left to translate."
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("area", nargs="?", choices=AREAS, help="Every area, when left out.")
        parser.add_argument("--language", help="Such as de or pt-br. A new one is added. Every one, when left out.")
        parser.add_argument(
            "--fill",
            type=FileType(encoding="utf-8"),
            help='JSON {"English": "translation"}, with a list for plural forms; - reads stdin.',
        )

    def handle(self, *args: Any, **options: Any) -> None:
        languages = [to_language(options["language"])] if options["language"] else translated_languages()
        if options["fill"] and len(languages) > 1:
            raise CommandError("Say with --language which language --fill gives.")
        additions = json.load(options["fill"]) if options["fill"] else {}
        areas = [options["area"]] if options["area"] else AREAS
        faults = []
        for language in languages:
            if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]+)*", language):
                raise CommandError(f"{language} is not a language code, such as de or pt-br.")
            if left := [text for area in areas for text in update_catalog(area, language, additions)]:
                self.stdout.write(json.dumps(dict.fromkeys(left, ""), ensure_ascii=False, indent=0))
                faults.append(f"{language}: {len(left)} phrases are untranslated, or their placeholders differ.")
        if faults:
            raise CommandError("\n".join(faults))
