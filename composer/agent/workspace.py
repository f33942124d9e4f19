from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from uuid import UUID

from django.db import transaction

from chatrooms.core.fairness import database_threads_of, past_obstacles, turn_threads_of
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.schemas import Shape
from chatrooms.core.storage.database import in_database
from chatrooms.jobs.events import publish_async
from composer.schemas import DryRun
from composer.threads.checkpoints import Checkpoint, store_checkpoint
from composer.threads.turn_order import TurnOrder

T = TypeVar("T")


@dataclass
class Workspace:
    """What the main agent, its subagents and their tools share during one turn."""

    order: TurnOrder
    checkpoint: Checkpoint = field(default_factory=Checkpoint)
    dry_run: DryRun | None = None
    """Of the draft as it stands. It holds record values, so it is kept beside the checkpoint and not in it."""
    model_calls: int = 0

    def check_access(self) -> RoomAccess:
        return room_access(UUID(self.order.address.user_id), UUID(self.order.address.room_id))

    async def in_room(self, function: Callable[..., T], *arguments: Any) -> T:
        """Database work that may wait for the room's table locks. No one room or user can take every thread.

        It steps aside for a long job and is then called again, unless it has written or called `patience.note_write`.
        """
        room_id, user_id = self.order.address.room_id, self.order.address.user_id

        async def attempt() -> T:
            async with turn_threads_of(room_id), database_threads_of(user_id):
                return await in_database(function, *arguments)

        return await past_obstacles(attempt)

    @transaction.atomic
    def store(self) -> None:
        self.order.lease.check()
        store_checkpoint(self.order.address, self.checkpoint)

    async def publish(self, frame: Shape) -> None:
        event = {"event": "progress", "turn_id": self.order.lease.holder, "frame": frame.model_dump()}
        await publish_async(self.order.address.id, event)
