"""Passes a thread's turns on to one socket."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from chatrooms.core.auth.rechecks import Recheck
from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.schemas import Shape
from chatrooms.core.storage.database import in_database
from chatrooms.jobs.events import Listener
from composer import frames, limits
from composer.schemas import TurnStatus
from composer.turns.ending import TURN_ENDED
from composer.turns.status import turn_status

Send = Callable[[Shape | Mapping[str, Any]], Awaitable[None]]


class TurnRelay:
    """Progress frames are live and can be missed. A turn's end is read from its record, so it never is."""

    def __init__(self, thread_id: str, send: Send, recheck: Recheck) -> None:
        self.thread_id = thread_id
        self.send = send
        self.recheck = recheck
        self.turn_id: str | None = None
        self.announced: str | None = None
        self.next_heartbeat = 0.0
        self.pause = asyncio.Lock()
        """Held while the socket's own request is answered, so that frames keep their order."""

    def follow(self, turn_id: str | None) -> None:
        self.turn_id = self.announced = turn_id
        self.next_heartbeat = time.monotonic() + limits.HEARTBEAT_SECONDS

    async def announce(self, turn_id: str) -> None:
        """Follow a new turn, once.

        A socket hears twice of a turn that it started, and by then the turn may have ended.
        """
        if turn_id != self.announced:
            await self.catch_up()
            self.follow(turn_id)
            await self.send(frames.TurnStarted(turn_id=turn_id))

    async def run(self, listener: Listener, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            until_heartbeat = self.next_heartbeat - time.monotonic() if self.turn_id else limits.WATCH_SECONDS
            event = await listener.next(min(left, limits.WATCH_SECONDS, max(until_heartbeat, 0.1)))
            async with self.pause:
                with suppress(*OUTAGES):
                    if event or self.turn_id:
                        await self.recheck.before_sending()
                    await self._handle(event)

    async def _handle(self, event: Mapping[str, Any] | None) -> None:
        if event and event["event"] == "turn_started":
            await self.announce(event["turn_id"])
        elif event and event["event"] != TURN_ENDED:
            # A cancelled turn can still publish for a moment.
            if event["turn_id"] == self.turn_id:
                await self.send(event["frame"])
            if time.monotonic() >= self.next_heartbeat:
                await self.catch_up()
        else:
            await self.catch_up()

    async def catch_up(self) -> None:
        """Send the followed turn's last frames if it has ended, and otherwise a heartbeat if one is due."""
        if self.turn_id is None:
            return
        status = await in_database(turn_status, self.thread_id, self.turn_id)
        if status.state != "running":
            self.turn_id = None
            for frame in _last_frames(status):
                await self.send(frame)
        elif time.monotonic() >= self.next_heartbeat:
            self.follow(self.turn_id)
            await self.send(frames.Heartbeat(elapsed_seconds=status.elapsed_seconds or 0))


def _last_frames(status: TurnStatus) -> list[Shape]:
    if status.error:
        return [frames.Error(**dict(status.error))]
    if status.result is None:
        message = "The turn's result is gone; action:history has the conversation."
        return [frames.Error(status=500, error="internal_error", message=message)]
    pending = status.result.pending_approval if status.result.status == "awaiting_approval" else None
    card = [frames.ApprovalRequired(pending_approval=pending)] if pending else []
    return [*card, frames.TurnResultFrame(**dict(status.result))]
