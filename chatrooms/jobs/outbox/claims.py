"""Claims on outbox messages.

A worker claims a message by moving its `due_at` ahead, and keeps moving it: if the worker dies, the message falls due.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection

from chatrooms.core import json
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import pack, shortened
from chatrooms.jobs.models import DeliveryStatus
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.jobs.renewal import LEASE_SECONDS

_LANE = "coalesce(payload->>'lane', '')"
_FIRST_PENDING = f"""
    SELECT handler, {_LANE} AS name, due_at FROM writes_delivery
    WHERE room_id = %s AND status = 'pending' AND (handler, {_LANE}) > ({{}}) ORDER BY 1, 2, 3 LIMIT 1"""
# It skips through the index from one lane to the next, however long each is.
_DUE_LANES = f"""
    WITH RECURSIVE lane AS (
        ({_FIRST_PENDING.format("'', ''")})
        UNION ALL SELECT next.* FROM lane, LATERAL ({_FIRST_PENDING.format("lane.handler, lane.name")}) next
    )
    SELECT handler, name FROM lane WHERE due_at <= now()"""
_CLAIM = f"""
    WITH due AS MATERIALIZED (
        SELECT id, due_at FROM writes_delivery
        WHERE room_id = %s AND handler = %s AND {_LANE} = %s AND status = 'pending' AND due_at <= now()
        ORDER BY due_at, position LIMIT %s FOR UPDATE SKIP LOCKED
    ), claimed AS (
        UPDATE writes_delivery SET attempts = attempts + 1, due_at = now() + make_interval(secs => {LEASE_SECONDS})
        WHERE id = ANY (ARRAY(SELECT id FROM due)) RETURNING *
    )
    SELECT id, run_id, payload::text, depth, attempts FROM claimed JOIN due USING (id) ORDER BY due.due_at, position"""
# A message that was cancelled while its handler ran is still delivered. Rows are locked in the order of their ids,
# as in cancelling, so that the two cannot deadlock.
_RECORD = """
    UPDATE writes_delivery d
    SET status = u.status, result = coalesce(u.result, d.result), due_at = now() + make_interval(secs => u.seconds)
    FROM jsonb_to_recordset(%s) u (id uuid, attempts integer, status text, result text, seconds integer)
    WHERE d.id = ANY (ARRAY(SELECT id FROM writes_delivery WHERE id = ANY (%s) ORDER BY id FOR UPDATE))
      AND d.id = u.id AND d.attempts = u.attempts
      AND (d.status = 'pending' OR d.status = 'cancelled' AND u.status = 'delivered')
    RETURNING d.id"""
_RENEW = f"""
    UPDATE writes_delivery SET due_at = now() + make_interval(secs => {LEASE_SECONDS}) WHERE id = ANY (ARRAY(
        SELECT id FROM writes_delivery JOIN unnest(%s::uuid[], %s::integer[]) held (id, attempts) USING (id, attempts)
        WHERE status = 'pending' FOR UPDATE OF writes_delivery SKIP LOCKED))
    RETURNING id"""
_STILL_PENDING = "SELECT FROM writes_delivery WHERE id = %s AND status = 'pending'"
_RESULT_LENGTH = 500

_decode = json.Decoder().decode


class Lane(NamedTuple):
    """A room's messages that queue behind one another: those of one handler, with the same `lane` in their payload."""

    handler: str
    name: str = ""


@dataclass(frozen=True)
class Outcome:
    """What has become of a claimed message. By default nothing, and it is due again at once."""

    message: Message
    status: DeliveryStatus = DeliveryStatus.PENDING
    result: str | None = None
    seconds_until_due: int = 0


def due_lanes(room_id: UUID) -> list[Lane]:
    return [Lane(*row) for row in _rows(_DUE_LANES, [room_id, room_id])]


def claim(room_id: UUID, lane: Lane, count: int) -> list[Message]:
    return [
        Message(message_id, room_id, run_id, lane.handler, _decode(payload), depth, attempt)
        for message_id, run_id, payload, depth, attempt in _rows(_CLAIM, [room_id, *lane, count])
    ]


def renew(messages: list[Message]) -> None:
    _rows(_RENEW, [[message.id for message in messages], [message.attempt for message in messages]])


def is_pending(message: Message) -> bool:
    """False once it has been cancelled."""
    return fetch_one(_STILL_PENDING, [message.id]) is not None


def record(outcomes: Iterable[Outcome]) -> set[UUID]:
    """Gives the ids whose claims still stood. The attempt number fences off a worker that lost one."""
    rows = [
        {
            "id": outcome.message.id,
            "attempts": outcome.message.attempt,
            "status": outcome.status.value,
            "result": outcome.result and pack(shortened(outcome.result, _RESULT_LENGTH)),
            "seconds": outcome.seconds_until_due,
        }
        for outcome in outcomes
    ]
    if not rows:
        return set()
    return {row[0] for row in _rows(_RECORD, [json.dumps(rows).decode(), [row["id"] for row in rows]])}


def _rows(sql: str, parameters: list[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return cursor.fetchall()
