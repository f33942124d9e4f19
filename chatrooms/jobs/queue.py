"""Hands functions to the workers through RQ.

The queue only says "now": a worker that dies takes its jobs with it. Work that must happen is
also a row in PostgreSQL (a lease, a timer or an outbox entry), from which it is started again.
"""

import logging
from collections.abc import Callable
from functools import cache

import django_rq
from django.db import transaction
from django.utils.module_loading import import_string
from redis import RedisError
from rq import Queue

from chatrooms.core.storage.redis import redis

logger = logging.getLogger(__name__)

JobFunction = Callable[..., object]

preloaded_modules: list[str] = []

# Jobs that an earlier release queued can still be in Redis, under their functions' former names.
_MOVED = {
    "chatrooms.tables.index_upkeep.build_indexes": "chatrooms.tables.reads.index_building.build_indexes",
    "chatrooms.tables.writes.approvers.follow_rule": "chatrooms.tables.writes.engine.approvers.follow_rule",
    "chatrooms.tables.writes.delivery.deliver_room": "chatrooms.jobs.outbox.delivery.deliver_room",
}


@cache
def job_queue() -> Queue:
    # A job that was queued twice would run twice under one lease, while a lost one is started again from its row.
    return django_rq.get_queue(connection=redis(retries=0), commit_mode="auto")


def dotted_name(function: JobFunction) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def function_named(name: str | None) -> JobFunction:
    function: JobFunction = import_string(_MOVED.get(str(name), str(name)))
    return function


def enqueue(function: JobFunction, *arguments: object) -> None:
    """Have a worker call a module-level function or coroutine function with JSON arguments.

    The queue dashboard shows the arguments, so pass ids and seal anything else.
    """
    queue = job_queue()
    name = dotted_name(function)
    with queue.connection.pipeline() as pipeline:
        # RQ's own description would spell out the arguments.
        queue.enqueue_call(name, args=arguments, description=name, pipeline=pipeline)
        pipeline.execute()


def enqueue_on_commit(function: JobFunction, *arguments: object) -> None:
    """Enqueue after the commit, which a Redis failure must not turn into an error."""

    def try_to_enqueue() -> None:
        try:
            enqueue(function, *arguments)
        except RedisError as error:
            logger.warning("Could not enqueue %s: %s", dotted_name(function), error)

    transaction.on_commit(try_to_enqueue)


def preload(module: str) -> None:
    """Have workers import a slow module at start-up. Web processes never do."""
    preloaded_modules.append(module)
