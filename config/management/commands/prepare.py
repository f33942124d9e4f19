import os
import secrets
from argparse import ArgumentParser
from typing import Any

from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from chatrooms.core.failures import OUTAGES
from chatrooms.core.models import User


class Command(BaseCommand):
    help = "Migrate the database, and make the operator's account if there is none."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a small shop to try things on")
        parser.add_argument("--model", metavar="PROVIDER:NAME", help="add this model and pin it for both jobs")
        parser.add_argument("--model-url", metavar="URL", help="the base URL of a Chat Completions server")

    def handle(self, *args: Any, demo: bool, model: str | None, model_url: str | None, **options: Any) -> None:
        try:
            with connection.cursor() as cursor:
                # Hosts that start together take turns. The lock ends with this process.
                cursor.execute("SELECT pg_advisory_lock(hashtext('command-composer prepare'), 0)")
        except OUTAGES:
            raise CommandError("Cannot reach PostgreSQL; check DATABASE_URL.") from None
        call_command("migrate", verbosity=0, skip_checks=True)
        self.prepare_operator()
        if model:
            call_command("use_model", model, url=model_url)
        if demo:
            from config.demo import USERNAME, prepare_demo

            self.stdout.write(f"Demo sign-in: {USERNAME} / {prepare_demo() or '(the password that you set)'}")

    def prepare_operator(self) -> None:
        root = User.objects.filter(username="root", is_superuser=True).first()
        chosen = os.environ.get("COMPOSER_ROOT_PASSWORD")
        if root is None:
            password = chosen or secrets.token_urlsafe(12)
            User.objects.create_superuser("root", password=password)
            if not chosen:
                self.stdout.write(f"Operator sign-in, shown only now: root / {password}")
        elif chosen and not root.check_password(chosen):
            root.set_password(chosen)
            root.save(update_fields=["password"])
