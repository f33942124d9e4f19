"""What a message is, and who delivers each kind. Apps register their handlers in `ready()`."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any
from uuid import UUID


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

    def __init__(self, text: str, seconds: int | None = None) -> None:
        """`seconds` is how long to wait, where that is known."""
        super().__init__(text)
        self.seconds = seconds


class GiveUp(Exception):
    """The message can never be delivered. The text shows in the run log."""


Deliver = Callable[[Message], str | None] | Callable[[Message], Awaitable[str | None]]
GaveUp = Callable[[Message, str], None]


@dataclass(frozen=True)
class Deliverer:
    deliver: Deliver
    attempts: int
    gave_up: GaveUp | None
    cancellable: bool
    longest_pause: int | None


DELIVERERS: dict[str, Deliverer] = {}


def on_delivery(
    name: str,
    deliver: Deliver,
    attempts: int = 8,
    gave_up: GaveUp | None = None,
    cancellable: bool = False,
    longest_pause: int | None = None,
) -> None:
    """A plain function gets the messages of a `claims.Lane` one at a time, in order; a coroutine, several.

    `cancellable` says that nothing waits for these messages, so that a manager or an undo may stop them.
    `longest_pause` is in seconds, between two attempts.
    """
    DELIVERERS[name] = Deliverer(deliver, attempts, gave_up, cancellable, longest_pause)


def cancellable_handlers() -> list[str]:
    return [name for name, deliverer in DELIVERERS.items() if deliverer.cancellable]
