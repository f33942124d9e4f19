"""Delivering the outbox, at least once.

Each room and handler has a lane of its own, so one room's backlog or one slow webhook holds up nothing else.
A worker claims a batch by moving its `due_at` ahead, and keeps moving it: if the worker dies, the batch falls due.
"""

import asyncio
import inspect
import logging
import time
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass
from typing import cast
from uuid import UUID

from django.db import connection, transaction
from django.db.models.functions import Now
from django.utils.translation import gettext_noop

from chatrooms.core.database import in_database
from chatrooms.core.errors import Refusal
from chatrooms.core.failures import OUTAGES
from chatrooms.core.wording import Wording
from chatrooms.jobs.queue import enqueue
from chatrooms.tables.writes import exact_json
from chatrooms.tables.writes.handlers import DELIVERERS, Deliverer, GiveUp, Message, Retry
from chatrooms.tables.writes.models import Delivery, DeliveryStatus

_INTERNAL = Wording(gettext_noop("An internal error stopped this delivery."))

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 2
LEASE_SECONDS = 12
BACKOFF_SECONDS = (1, 5, 30, 120, 600, 3600, 6 * 3600)
_BATCH = 32
_THREAD_SECONDS = 0.05
_RESULT_LENGTH = 500

# The lanes that this process is working, and whether each has been woken since it last looked.
_lanes: dict[tuple[str, str], bool] = {}


@dataclass(frozen=True)
class _Outcome:
    message: Message
    status: DeliveryStatus
    result: str


def sweep() -> None:
    """Pick up retries, and whatever a crash or a lost wake-up left."""
    due = Delivery.objects.filter(status=DeliveryStatus.PENDING, due_at__lte=Now())
    for room_id in due.values_list("room_id", flat=True).distinct():
        enqueue(deliver_room, str(room_id))


async def deliver_room(room_id: str) -> None:
    handlers = await in_database(_due_handlers, room_id)
    await asyncio.gather(*(_work_lane(room_id, handler) for handler in handlers))


def _due_handlers(room_id: str) -> list[str]:
    with connection.cursor() as cursor:
        cursor.execute(
            """SELECT name FROM unnest(%s::text[]) name, LATERAL (
                SELECT FROM writes_delivery
                WHERE room_id = %s AND handler = name AND status = 'pending' AND due_at <= now() LIMIT 1) due""",
            [list(DELIVERERS), room_id],
        )
        return [handler for (handler,) in cursor.fetchall()]


async def _work_lane(room_id: str, handler: str) -> None:
    lane = (room_id, handler)
    if lane in _lanes:
        _lanes[lane] = True
        return
    try:
        while _lanes.setdefault(lane, True):
            _lanes[lane] = False
            while messages := await in_database(_claim, room_id, handler):
                await _deliver_batch(DELIVERERS[handler], messages)
    finally:
        del _lanes[lane]


def _claim(room_id: str, handler: str) -> list[Message]:
    with connection.cursor() as cursor:
        cursor.execute(
            """
            WITH due AS MATERIALIZED (
                SELECT id, due_at FROM writes_delivery
                WHERE room_id = %s AND handler = %s AND status = 'pending' AND due_at <= now()
                ORDER BY due_at, position LIMIT %s FOR UPDATE SKIP LOCKED
            ), claimed AS (
                UPDATE writes_delivery SET attempts = attempts + 1, due_at = now() + make_interval(secs => %s)
                WHERE id = ANY (ARRAY(SELECT id FROM due)) RETURNING *
            )
            SELECT id, run_id, payload::text, depth, attempts
            FROM claimed JOIN due USING (id) ORDER BY due.due_at, position
            """,
            [room_id, handler, _BATCH, LEASE_SECONDS],
        )
        return [
            Message(message_id, UUID(room_id), run_id, handler, exact_json.loads(payload), depth, attempt)
            for message_id, run_id, payload, depth, attempt in cursor.fetchall()
        ]


async def _deliver_batch(deliverer: Deliverer, messages: list[Message]) -> None:
    renewing = asyncio.create_task(_keep_renewing(messages))
    try:
        if inspect.iscoroutinefunction(deliverer.deliver):
            outcomes = await asyncio.gather(*(_attempt(deliverer, message) for message in messages))
        else:
            outcomes = []
            while rest := messages[len(outcomes) :]:
                outcomes += await in_database(_attempt_in_turn, deliverer, rest)
    finally:
        renewing.cancel()
    await in_database(_settle, deliverer, outcomes)


async def _keep_renewing(messages: list[Message]) -> None:
    while True:
        await asyncio.sleep(LEASE_SECONDS / 4)
        with suppress(*OUTAGES):
            await in_database(_update, [(message, DeliveryStatus.PENDING, None, LEASE_SECONDS) for message in messages])


async def _attempt(deliverer: Deliverer, message: Message) -> _Outcome:
    try:
        return _delivered(message, await cast(Awaitable[str | None], deliverer.deliver(message)))
    except Exception as error:
        return _undelivered(deliverer, message, error)


def _attempt_in_turn(deliverer: Deliverer, messages: list[Message]) -> list[_Outcome]:
    """The first few. Taking a thread costs as much as a small command, but other jobs wait for threads too."""
    outcomes = []
    deadline = time.monotonic() + _THREAD_SECONDS
    for message in messages:
        try:
            outcomes.append(_delivered(message, cast(str | None, deliverer.deliver(message))))
        except Exception as error:
            outcomes.append(_undelivered(deliverer, message, error))
            # The connection may be what failed.
            connection.close()
        if time.monotonic() > deadline:
            break
    return outcomes


def _delivered(message: Message, result: str | None) -> _Outcome:
    return _Outcome(message, DeliveryStatus.DELIVERED, result or "")


def _undelivered(deliverer: Deliverer, message: Message, error: Exception) -> _Outcome:
    expected = isinstance(error, GiveUp | Retry | Refusal)
    if not expected:
        logger.error("Delivery %s to %s raised", message.id, message.handler, exc_info=error)
    hopeless = isinstance(error, GiveUp) or (isinstance(error, Refusal) and error.status < 500)
    status = DeliveryStatus.FAILED if hopeless or message.attempt >= deliverer.attempts else DeliveryStatus.PENDING
    return _Outcome(message, status, str(error) if expected else _INTERNAL())


def _settle(deliverer: Deliverer, outcomes: list[_Outcome]) -> None:
    with transaction.atomic():
        settled = _update(
            [
                (outcome.message, outcome.status, outcome.result[:_RESULT_LENGTH], _backoff(outcome.message))
                for outcome in outcomes
            ]
        )
        for outcome in outcomes:
            if deliverer.gave_up and outcome.status == DeliveryStatus.FAILED and outcome.message.id in settled:
                _report(deliverer, outcome)


def _report(deliverer: Deliverer, outcome: _Outcome) -> None:
    """A fault in reporting one failure must not have the whole batch sent again."""
    assert deliverer.gave_up
    try:
        with transaction.atomic():
            deliverer.gave_up(outcome.message, outcome.result)
    except Exception:
        logger.exception("Reporting the failure of delivery %s raised", outcome.message.id)


def _backoff(message: Message) -> int:
    return BACKOFF_SECONDS[min(message.attempt, len(BACKOFF_SECONDS)) - 1]


def _update(updates: list[tuple[Message, DeliveryStatus, str | None, int]]) -> set[UUID]:
    """Set status, result and seconds until due. The attempt number fences off a worker that lost its lease."""
    rows = [
        {"id": message.id, "attempts": message.attempt, "status": status.value, "result": result, "seconds": seconds}
        for message, status, result, seconds in updates
    ]
    with connection.cursor() as cursor:
        cursor.execute(
            """
            UPDATE writes_delivery d
            SET status = u.status, result = coalesce(u.result, d.result),
                due_at = now() + make_interval(secs => u.seconds)
            FROM jsonb_to_recordset(%s) u (id uuid, attempts integer, status text, result text, seconds integer)
            WHERE d.id = ANY (%s) AND d.id = u.id AND d.attempts = u.attempts AND d.status = 'pending'
            RETURNING d.id
            """,
            [exact_json.dumps(rows), [row["id"] for row in rows]],
        )
        return {message_id for (message_id,) in cursor.fetchall()}
