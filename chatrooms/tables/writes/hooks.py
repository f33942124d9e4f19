"""How the write path reaches the layers above it. They register at start-up, or hear through the outbox."""

from collections.abc import Callable, Collection, Iterable
from typing import Protocol
from uuid import UUID

from chatrooms.core import hooks
from chatrooms.core.permissions import RoomAccess
from chatrooms.jobs.outbox import queueing
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.writes.requests import Event, Hook, WriteRequest
from chatrooms.tables.writes.schemas import Outgoing

command_names = hooks.Hook[[RoomAccess], Collection[tuple[UUID, str]]]()
"""The id and name of each command that the person may know of."""


class Replayed(Protocol):
    @property
    def status(self) -> str: ...


REPLAYERS: dict[str, Callable[[RoomAccess, WriteRequest], Replayed]] = {}


def on_replay(kind: str, replay: Callable[[RoomAccess, WriteRequest], Replayed]) -> None:
    """`replay` rechecks the requester's rights, then makes the write with the request it is given."""
    REPLAYERS[kind] = replay


Preview = Callable[[RoomAccess, Message], Iterable[Outgoing]]
PREVIEWS: dict[str, Preview] = {}


def on_preview(handler: str, preview: Preview) -> None:
    """`preview` tells what this handler would send for a dry run's message, as far as the person may know it."""
    PREVIEWS[handler] = preview


def send_hooks(hooks: Iterable[Hook], event: Event, room_id: UUID, run_id: UUID, depth: int) -> None:
    for hook in hooks:
        if hook.on == event:
            queueing.send(room_id, hook.handler, hook.payload, run_id, depth)
