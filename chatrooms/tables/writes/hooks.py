"""How the write path reaches the layers above it. They register at start-up."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol
from uuid import UUID

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.writes.requests import WriteRequest


@dataclass(frozen=True)
class Message:
    """`id` stays the same on every attempt: use it as the idempotency key of what you do."""

    id: UUID
    room_id: UUID
    run_id: UUID | None
    handler: str
    payload: dict[str, Any]
    depth: int
    attempt: int


class Retry(Exception):
    """The message could not be delivered this time. The text shows in the run log."""


class GiveUp(Exception):
    """The message can never be delivered. The text shows in the run log."""


class Replayed(Protocol):
    @property
    def status(self) -> str: ...


Deliver = Callable[[Message], str | None] | Callable[[Message], Awaitable[str | None]]
GaveUp = Callable[[Message, str], None]


@dataclass(frozen=True)
class Deliverer:
    deliver: Deliver
    attempts: int
    gave_up: GaveUp | None
    cancellable: bool


REPLAYERS: dict[str, Callable[[RoomAccess, WriteRequest], Replayed]] = {}
DELIVERERS: dict[str, Deliverer] = {}


def on_replay(kind: str, replay: Callable[[RoomAccess, WriteRequest], Replayed]) -> None:
    """`replay` rechecks the requester's rights, then makes the write with the request it is given."""
    REPLAYERS[kind] = replay


def on_delivery(
    name: str, deliver: Deliver, attempts: int = 8, gave_up: GaveUp | None = None, cancellable: bool = False
) -> None:
    """A plain function gets the messages of a `claims.Lane` one at a time, in order; a coroutine, several.

    `cancellable` says that nothing waits for these messages, so that a manager or an undo may stop them.
    """
    DELIVERERS[name] = Deliverer(deliver, attempts, gave_up, cancellable)


def cancellable_handlers() -> list[str]:
    return [name for name, deliverer in DELIVERERS.items() if deliverer.cancellable]
