import logging
from collections.abc import Callable

from pydantic import Field

from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.storage.disk_watch import is_database_full, is_low_here
from chatrooms.core.storage.redis import redis
from chatrooms.core.web.rest import PublicView, Reply, Shape, operation
from chatrooms.jobs.health import worker_alive


class Health(Shape):
    database: bool
    redis: bool
    worker: bool
    disk: bool = Field(description="False while a disk is full, or nearly.")


def _answers(probe: Callable[[], object]) -> bool:
    try:
        return bool(probe())
    except OUTAGES:
        return False


def _is_fault(record: logging.LogRecord) -> bool:
    """Django logs each 503 as an error, but here it is the answer, and every start gives a few."""
    path = getattr(getattr(record, "request", None), "path_info", "")
    return (path, getattr(record, "status_code", 0)) != ("/healthz", 503)


logging.getLogger("django.request").addFilter(_is_fault)


class HealthView(PublicView):
    @operation(Health, also={503: Health})
    def get(self) -> Reply:
        """Whether the database, Redis and a worker are all alive, and the disks have room"""
        database = _answers(lambda: fetch_one("SELECT 1", []))
        health = Health(
            database=database,
            redis=_answers(redis().ping),
            worker=_answers(worker_alive),
            disk=not (is_low_here() or (database and _answers(is_database_full))),
        )
        return Reply(health, 200 if all(dict(health).values()) else 503)
