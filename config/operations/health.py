from collections.abc import Callable

from chatrooms.core.database import fetch_one
from chatrooms.core.failures import OUTAGES
from chatrooms.core.redis import redis
from chatrooms.core.rest import PublicView, Reply, Shape, operation
from chatrooms.jobs.health import worker_alive


class Health(Shape):
    database: bool
    redis: bool
    worker: bool


def _answers(probe: Callable[[], object]) -> bool:
    try:
        return bool(probe())
    except OUTAGES:
        return False


class HealthView(PublicView):
    @operation(Health, also={503: Health})
    def get(self) -> Reply:
        """Whether the database, Redis and a worker are all alive"""
        health = Health(
            database=_answers(lambda: fetch_one("SELECT 1", [])),
            redis=_answers(redis().ping),
            worker=_answers(worker_alive),
        )
        return Reply(health, 200 if all(dict(health).values()) else 503)
