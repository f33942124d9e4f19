"""Durable timers: rows that one worker turns into a function call when they fall due."""

import logging
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import Min
from django.db.models.functions import Now
from django.utils import timezone
from django.utils.module_loading import import_string

from chatrooms.jobs.events import publish_on_commit, subscribe
from chatrooms.jobs.models import Timer
from chatrooms.jobs.queue import JobFunction, dotted_name
from chatrooms.jobs.threads import run_on

logger = logging.getLogger(__name__)

CHANNEL = "timers"
POLL = timedelta(seconds=1)
RETRY = timedelta(seconds=5)
SHORTEST_WAIT = timedelta(milliseconds=10)

_thread = ThreadPoolExecutor(1, thread_name_prefix="timers")


def set_timer(key: str, at: datetime, function: JobFunction, *arguments: Any) -> None:
    """Call a synchronous function at that time, in the transaction that removes the timer."""
    cancel_timer(key)
    Timer.objects.create(key=key, due_at=at, function=dotted_name(function), arguments=arguments)
    if at < timezone.now() + 2 * POLL:
        publish_on_commit(CHANNEL, {})


def cancel_timer(*keys: str) -> None:
    # One that is firing is left alone: its function may be waiting for the caller's locks.
    with connection.cursor() as cursor:
        cursor.execute(
            """
            DELETE FROM jobs_timer WHERE id IN (
                SELECT id FROM jobs_timer WHERE key = ANY(%s) FOR UPDATE SKIP LOCKED)
            """,
            [list(keys)],
        )


def fire_next() -> timedelta:
    """Fire the timer that is longest overdue, or say how long to wait for one."""
    with transaction.atomic():
        due = Timer.objects.filter(due_at__lte=Now()).order_by("due_at")
        if timer := due.select_for_update(skip_locked=True).first():
            _fire(timer)
            return timedelta(0)
    wait = Timer.objects.aggregate(wait=Min("due_at") - Now())["wait"]
    return POLL if wait is None else min(max(wait, SHORTEST_WAIT), POLL)


def _fire(timer: Timer) -> None:
    row = Timer.objects.filter(id=timer.id)
    try:
        with transaction.atomic():
            row.delete()
            import_string(timer.function)(*timer.arguments)
    except Exception:
        logger.exception("The timer %s failed", timer.key)
        row.update(due_at=Now() + RETRY)


async def fire_timers() -> None:
    async with subscribe(CHANNEL) as listener:
        while True:
            if wait := await run_on(_thread, fire_next):
                await listener.next(wait.total_seconds())
                listener.discard_backlog()
