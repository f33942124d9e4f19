from typing import Any

from django.core.management.base import BaseCommand

from commands.language.reference import manual


class Command(BaseCommand):
    help = "Print the command language's reference, as Markdown."

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(manual(), ending="")
