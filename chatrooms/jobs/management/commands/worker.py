import sys
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

from django.core.management.base import BaseCommand

from chatrooms.core.startup import settle_process
from chatrooms.jobs.queue import preloaded_modules
from chatrooms.jobs.worker import Worker


class Command(BaseCommand):
    help = "Run composer turns, workflows, triggers, deliveries and schedules until stopped."
    # The checks would import every view, which a worker has no use for.
    requires_system_checks = ()

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--capacity", type=int, default=500, help="jobs held at once")
        parser.add_argument("--threads", type=int, default=4, help="threads for blocking jobs")
        parser.add_argument("--drain-seconds", type=float, default=20, help="how long jobs get after SIGTERM")

    def handle(self, *, capacity: int, threads: int, drain_seconds: float, **_: Any) -> None:
        for module in preloaded_modules:
            import_module(module)
        settle_process()
        # While a workflow computes, a database thread waits this long after every statement. The default is 5 ms.
        sys.setswitchinterval(0.0005)
        Worker(capacity=capacity, threads=threads, drain_seconds=drain_seconds).work()
