from typing import Any

from django.core.management.base import BaseCommand

from composer.workflows.language.reference import manual


class Command(BaseCommand):
    help = "Print the reference of the workflow language."
    requires_system_checks = ()

    def handle(self, *args: Any, **options: Any) -> None:
        self.stdout.write(manual())
