from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError


class Command(BaseCommand):
    help = "Serve the pages, the REST API and the sockets."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        from config.asgi import application, http_application
        from config.serving.routes import route_of
        from config.serving.server import WebServer

        # Import every view before the first request has to.
        route_of("/")
        server = WebServer(application, http_application, host, port)
        server.run()
        if not server.ports:
            raise CommandError(f"Cannot listen on {host}:{port}.")
