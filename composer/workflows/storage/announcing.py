"""Telling a run's followers about frames that have been committed. One who misses a message reads PostgreSQL."""

import asyncio
from typing import Any
from uuid import UUID

from chatrooms.jobs import events

LARGEST_MESSAGE = 32_768
PAUSE_SECONDS = 0.04


def channel(run_id: UUID | str) -> str:
    return f"workflow:{run_id}"


def message_of(after: int, lines: list[str], *, last: bool = False, parks: bool = False) -> dict[str, Any]:
    small = sum(map(len, lines)) <= LARGEST_MESSAGE
    text = "\n".join(lines) if small else None
    return {"after": after, "count": len(lines), "last": last, "parks": parks, "lines": text}


class Announcer:
    """Announces a commit at once, and those that follow close behind it together."""

    def __init__(self, run_id: str) -> None:
        self.channel = channel(run_id)
        self.backlog: list[tuple[int, list[str]]] = []
        self.sender: asyncio.Task[None] | None = None

    def add(self, after: int, lines: list[str]) -> None:
        if self.backlog and self.backlog[-1][0] + len(self.backlog[-1][1]) == after:
            self.backlog[-1][1].extend(lines)
        else:
            self.backlog.append((after, lines))
        if self.sender is None or self.sender.done():
            self.sender = asyncio.create_task(self.send_backlog())

    async def send_backlog(self) -> None:
        while self.backlog:
            backlog, self.backlog = self.backlog, []
            await events.publish_async(self.channel, *(message_of(*stretch) for stretch in backlog))
            await asyncio.sleep(PAUSE_SECONDS)
