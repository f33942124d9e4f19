from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from chatrooms.core.errors import Refusal
from composer.llm.catalog import TUNING, use_model
from composer.llm.models import Api


class Command(BaseCommand):
    help = "Add a model to the catalog and pin it for the assistant and for workflows."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("model", metavar="PROVIDER:NAME")
        parser.add_argument("--url", help="the base URL of a server other than the provider's own")
        parser.add_argument("--api", choices=Api.values, help="OpenAI's API to use; empty for automatic")
        parser.add_argument("--timeout-seconds", type=int, help="the time limit of one reply")
        parser.add_argument("--context-tokens", type=int, help="the size of the model's context")

    def handle(self, *, model: str, url: str | None, **options: Any) -> None:
        provider, _colon, name = model.partition(":")
        if not name:
            raise CommandError("Write the model as PROVIDER:NAME.")
        tuning = {key: options[key] for key in TUNING if options[key] is not None}
        try:
            use_model(provider, name, url, **tuning)
        except Refusal as refusal:
            raise CommandError(refusal.message) from None
