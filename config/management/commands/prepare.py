import os
import secrets
from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError

from chatrooms.core.models import User
from chatrooms.tables.reads.index_building import renew_search_indexes
from chatrooms.tables.sql import execute
from config.operations.database import follow_collation, usable_database


class Command(BaseCommand):
    help = "Check and migrate the database, and make the operator's account if there is none."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--demo", action="store_true", help="add a small shop to try things on")
        parser.add_argument("--model", metavar="PROVIDER:NAME", help="add this model and pin it for both jobs")
        parser.add_argument("--model-url", metavar="URL", help="the base URL of a Chat Completions server")

    def handle(self, *args: Any, demo: bool, model: str | None, model_url: str | None, **options: Any) -> None:
        with usable_database():
            # Hosts that start together take turns. The lock ends with this process.
            execute("SELECT pg_advisory_lock(hashtext('command-composer prepare'), 0)")
            for line in follow_collation():
                self.stdout.write(line)
            call_command("migrate", verbosity=0, skip_checks=True)
            renew_search_indexes()
            self.add_first_things(demo, model, model_url)

    def add_first_things(self, demo: bool, model: str | None, model_url: str | None) -> None:
        self.prepare_operator()
        if model:
            call_command("use_model", model, url=model_url)
        if demo:
            from config.demo import prepare_demo

            for username, password in prepare_demo().items():
                self.stdout.write(f"Demo sign-in: {username} / {password or '(the password that you set)'}")

    def prepare_operator(self) -> None:
        root = User.objects.filter(username="root", is_superuser=True).first()
        chosen = os.environ.get("COMPOSER_ROOT_PASSWORD")
        if root and (not chosen or root.check_password(chosen)):
            return
        try:
            if chosen:
                validate_password(chosen, User(username="root"))
        except ValidationError as error:
            raise CommandError(f"Choose another COMPOSER_ROOT_PASSWORD. {' '.join(error.messages)}") from None
        if root is None:
            password = chosen or secrets.token_urlsafe(12)
            User.objects.create_superuser("root", password=password)
            if not chosen:
                self.stdout.write(f"Operator sign-in, shown only now: root / {password}")
        else:
            root.set_password(chosen)
            root.save(update_fields=["password"])
