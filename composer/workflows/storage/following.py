"""Reading a run's frames: what is stored, and then what comes. A follower holds no thread or connection."""

import asyncio
import zlib
from collections.abc import AsyncGenerator, Iterator
from dataclasses import dataclass
from uuid import UUID

import orjson
from django.db import connection

from chatrooms.core.auth.rechecks import Recheck
from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.storage.database import in_database
from chatrooms.jobs.events import Listener, subscribe
from composer.workflows.models import ACTIVE, FrameBatch, Status
from composer.workflows.storage.announcing import channel
from composer.workflows.storage.frames import Frame

QUIET_SECONDS = 15
OUTAGE_PAUSE_SECONDS = 1
PAGE_BYTES = 2_000_000

# One statement, so that the run's status and its frames are of the same moment.
_READ = """
    SELECT run.status, run.last_event_id, batch.last_id, batch.compressed_lines
    FROM workflows_workflowrun run LEFT JOIN (
        SELECT last_id, compressed_lines, sum(size) OVER (ORDER BY last_id) - size AS bytes_before
        FROM workflows_framebatch WHERE run_id = %(run)s AND last_id > %(after)s ORDER BY last_id LIMIT 500
    ) batch ON batch.bytes_before < %(bytes)s
    WHERE run.id = %(run)s ORDER BY batch.last_id
"""


@dataclass(frozen=True)
class Page:
    """Consecutive frames as JSON, whose ids start at `after + 1`."""

    after: int
    lines: list[bytes]
    more_stored: bool = False
    last: bool = False
    parked: bool = False
    """Nothing follows until something that the run waits for comes."""

    def numbered(self) -> Iterator[tuple[int, bytes]]:
        return enumerate(self.lines, self.after + 1)


def unpack(compressed_lines: bytes | memoryview) -> list[bytes]:
    return zlib.decompress(compressed_lines).split(b"\n")


def read_page(run_id: UUID, after: int) -> Page:
    with connection.cursor() as cursor:
        cursor.execute(_READ, {"run": run_id, "after": after, "bytes": PAGE_BYTES})
        rows = cursor.fetchall()
    status, last_event_id, read_up_to, _ = rows[-1] if rows else (Status.STOPPED, 0, None, None)
    if read_up_to is None:
        return Page(min(after, last_event_id), [], last=status not in ACTIVE, parked=status == Status.WAITING)
    lines = [line for row in rows for line in unpack(row[3])]
    if read_up_to < last_event_id:
        return Page(after, lines[after - read_up_to :], more_stored=True)
    return Page(after, lines[after - read_up_to :], last=status not in ACTIVE, parked=status == Status.WAITING)


async def follow(run_id: UUID, recheck: Recheck, after: int = 0) -> AsyncGenerator[Page, None]:
    """Pages up to the run's terminal frame. An empty page says that it has parked, or been quiet for a while."""
    page = Page(after, [], more_stored=True)
    async with subscribe(channel(run_id)) as listener:
        while not page.last:
            after = page.after + len(page.lines)
            try:
                announced = None if page.more_stored else await _next_announced(listener, after)
                page = announced or await in_database(read_page, run_id, after)
                if page.lines:
                    await recheck.before_sending()
            except OUTAGES:
                # A stream outlasts an outage, as its run does.
                await asyncio.sleep(OUTAGE_PAUSE_SECONDS)
                page = Page(after, [], more_stored=True)
            yield page


async def _next_announced(listener: Listener, after: int) -> Page | None:
    """None where the frames must be read from the database."""
    while message := await listener.next(QUIET_SECONDS):
        if message["after"] == after and message["lines"] is not None:
            return Page(after, message["lines"].encode().splitlines(), last=message["last"], parked=message["parks"])
        if message["after"] + message["count"] > after:
            break
    return None


def newest_frames(run_id: UUID) -> Iterator[Frame]:
    batches = FrameBatch.objects.filter(run=run_id).order_by("-last_id").values_list("last_id", "compressed_lines")
    older = batches
    while chunk := list(older[:50]):
        for _, compressed_lines in chunk:
            yield from map(orjson.loads, reversed(unpack(compressed_lines)))
        older = batches.filter(last_id__lt=chunk[-1][0])
