"""Durable timers: rows that one worker turns into a function call when they fall due."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import Any

import orjson
from django.db import transaction
from django.db.models import Min
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.module_loading import import_string

from chatrooms.core.storage.database import fetch_one, run_on
from chatrooms.jobs.events import publish_on_commit, subscribe
from chatrooms.jobs.models import Timer
from chatrooms.jobs.queue import JobFunction, dotted_name

logger = logging.getLogger(__name__)

CHANNEL = "timers"
POLL = timedelta(seconds=1)
RETRY = timedelta(seconds=5)
SHORTEST_WAIT = timedelta(milliseconds=10)

_SET = "INSERT INTO jobs_timer (key, due_at, function, arguments) VALUES (%s, %s, %s, %s::jsonb) RETURNING id"
# One that is firing is left alone: its function may be waiting for the caller's locks.
_CANCEL = """
    DELETE FROM jobs_timer WHERE id = ANY(ARRAY(SELECT id FROM jobs_timer WHERE key = ANY(%s) FOR UPDATE SKIP LOCKED))
    RETURNING id
"""
_TAKE_DUE = """
    DELETE FROM jobs_timer WHERE id = (
        SELECT id FROM jobs_timer WHERE due_at <= statement_timestamp() ORDER BY due_at LIMIT 1 FOR UPDATE SKIP LOCKED
    ) RETURNING id, key, function, arguments::text
"""

_thread = ThreadPoolExecutor(1, thread_name_prefix="timers")


def set_timer(key: str, at: datetime, function: JobFunction, *arguments: Any) -> None:
    """Call a synchronous function at that time, in the transaction that removes the timer."""
    cancel_timer(key)
    fetch_one(_SET, [key, at, dotted_name(function), orjson.dumps(arguments).decode()])
    if at < timezone.now() + 2 * POLL:
        publish_on_commit(CHANNEL, {})


def cancel_timer(*keys: str) -> None:
    fetch_one(_CANCEL, [list(keys)])


def fire_next() -> timedelta:
    """Fire the timer that is longest overdue, or say how long to wait for one."""
    timer_id = None
    try:
        with transaction.atomic():
            if due := fetch_one(_TAKE_DUE, []):
                timer_id, key, function, arguments = due
                import_string(function)(*orjson.loads(arguments))
                return timedelta(0)
    except Exception:
        if timer_id is None:
            raise
        logger.exception("The timer %s failed", key)
        Timer.objects.filter(id=timer_id).update(due_at=Now() + RETRY)
        return timedelta(0)
    wait = Timer.objects.aggregate(wait=Min("due_at") - Now())["wait"]
    return POLL if wait is None else min(max(wait, SHORTEST_WAIT), POLL)


async def fire_timers() -> None:
    async with subscribe(CHANNEL) as listener:
        while True:
            if wait := await run_on(_thread, fire_next):
                await listener.next(wait.total_seconds())
                listener.discard_backlog()
