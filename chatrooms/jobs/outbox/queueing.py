"""Queueing messages in the caller's own transaction. `delivery` sends them after it commits."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID, uuid4

from chatrooms.jobs.models import Delivery
from chatrooms.jobs.outbox.delivery import deliver_room
from chatrooms.jobs.queue import enqueue_on_commit


def send(room_id: UUID, handler: str, payload: Mapping[str, Any], run_id: UUID | None = None, depth: int = 0) -> UUID:
    message_id = uuid4()
    Delivery.objects.create(
        id=message_id, room_id=room_id, run_id=run_id, handler=handler, payload=payload, depth=depth
    )
    wake(room_id)
    return message_id


def wake(room_id: UUID) -> None:
    """Ask a worker to deliver now. If this is lost, the next sweep still finds the rows."""
    enqueue_on_commit(deliver_room, str(room_id))
