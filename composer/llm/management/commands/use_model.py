from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from chatrooms.core.errors import Refusal
from composer.llm.catalog import use_model


class Command(BaseCommand):
    help = "Add a model to the catalog and pin it for the composer and for workflow chat."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="PROVIDER:NAME")
        parser.add_argument("--url", help="the base URL of a server other than the provider's own")

    def handle(self, *, model: str, url: str | None, **_: Any) -> None:
        provider, _colon, name = model.partition(":")
        if not name:
            raise CommandError("Write the model as PROVIDER:NAME.")
        try:
            use_model(provider, name, url)
        except Refusal as refusal:
            raise CommandError(refusal.message) from None
