"""Writing a run's progress. State and the frames that tell of it always share one commit."""

import zlib
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import orjson
from django.db import transaction
from django.utils import timezone

from chatrooms.core.database import fetch_one
from chatrooms.jobs import events, timers
from chatrooms.jobs.leases import Lease, LeaseLost
from composer.workflows.engine import frames, waking
from composer.workflows.engine.announcing import channel, message_of
from composer.workflows.models import ACTIVE, EarlySignal, MemoryNode, Status, Wait, WorkflowRun
from composer.workflows.shapes import ActorSnapshot

_WRITE = """
    WITH run AS (
        UPDATE workflows_workflowrun
        SET version = version + 1, last_event_id = last_event_id + %(count)s, frame_bytes = frame_bytes + %(size)s,
            counts = coalesce(%(counts)s::jsonb, counts), updated_at = clock_timestamp()
        WHERE id = %(run)s AND fence IS NOT DISTINCT FROM %(fence)s::bigint
        RETURNING id, last_event_id
    ), framed AS (
        INSERT INTO workflows_framebatch (run_id, last_id, size, compressed_lines)
        SELECT id, last_event_id, %(size)s, %(lines)b FROM run WHERE %(count)s > 0
    ), dropped AS (
        DELETE FROM workflows_memorynode
        WHERE run_id = %(run)s AND number = ANY(%(dropped)s::int[]) AND EXISTS (SELECT FROM run)
    ), saved AS (
        INSERT INTO workflows_memorynode (run_id, number, content)
        SELECT run.id, node.* FROM run, unnest(%(numbers)s::int[], %(contents)b::text[]) node
        ON CONFLICT (run_id, number) DO UPDATE SET content = excluded.content
    )
    SELECT last_event_id FROM run
"""


@dataclass(frozen=True)
class Ending:
    """Why the worker lets go of a run."""

    status: Status
    output: str = ""
    error: str = ""
    code: str = ""
    wake_at: float | None = None


@dataclass
class Batch:
    lines: list[str]
    nodes: dict[int, str] = field(default_factory=dict)
    dropped: list[int] = field(default_factory=list)
    counts: dict[str, int] | None = None
    opened_waits: list[Wait] = field(default_factory=list)
    closed_waits: list[str] = field(default_factory=list)
    known_answers: list[str] = field(default_factory=list)
    ending: Ending | None = None


def storable(text: str) -> str:
    return text.replace("\0", "\ufffd")


def save(run: WorkflowRun, batch: Batch) -> None:
    """Write and announce any batch. Raises `LeaseLost` if the run was stopped or taken over since `run` was read."""
    with transaction.atomic():
        announce(run, write(run, batch), batch.lines)
        for wait in batch.opened_waits:
            open_wait(wait)
        if batch.closed_waits:
            Wait.objects.filter(id__in=batch.closed_waits).delete()
        if batch.ending and batch.ending.status in ACTIVE:
            park(run, batch.ending, batch.known_answers)
        elif batch.ending:
            finish(run, batch.ending)


def append_frames(run: WorkflowRun, *new_frames: frames.Frame, last: bool = False) -> None:
    lines = [frames.encode(frame) for frame in new_frames]
    announce(run, write(run, Batch(lines)), lines, last=last)


def announce(run: WorkflowRun, after: int, lines: list[str], *, last: bool = False) -> None:
    if lines:
        events.publish_on_commit(channel(run.id), message_of(after, lines, last=last))


def write(run: WorkflowRun, batch: Batch) -> int:
    """Write frames and memory in one statement. Gives the id of the frame before the batch's first."""
    lines = "\n".join(batch.lines).encode()
    row = fetch_one(
        _WRITE,
        {
            "run": run.id,
            "fence": run.fence,
            "count": len(batch.lines),
            "size": len(lines),
            "lines": zlib.compress(lines, 1),
            "counts": orjson.dumps(batch.counts).decode() if batch.counts else None,
            "dropped": batch.dropped,
            "numbers": list(batch.nodes),
            "contents": list(batch.nodes.values()),
        },
    )
    if row is None:
        raise LeaseLost(waking.lease_key(run.id))
    return int(row[0]) - len(batch.lines)


def open_wait(wait: Wait) -> None:
    if wait.signal_name:
        kept = EarlySignal.objects.filter(run=wait.run_id, expires_at__gt=timezone.now())
        if early := kept.filter(step_id=wait.step_id, name__iexact=wait.signal_name).order_by("id").first():
            wait.answer = {"user_input": early.payload}
            early.delete()
    wait.save(force_insert=True)


def release(run: WorkflowRun, **changes: Any) -> None:
    WorkflowRun.objects.filter(id=run.id).update(fence=None, **changes)
    if run.fence is not None:
        Lease(waking.lease_key(run.id), run.fence).release()


def park(run: WorkflowRun, ending: Ending, known_answers: list[str]) -> None:
    release(run, status=Status.WAITING)
    if Wait.objects.filter(run=run, answer__isnull=False).exclude(id__in=known_answers).exists():
        waking.launch(run.id)
    elif ending.wake_at is not None:
        due = datetime.fromtimestamp(ending.wake_at, UTC)
        timers.set_timer(waking.lease_key(run.id), due, waking.wake, str(run.id))


def finish(run: WorkflowRun, ending: Ending) -> None:
    release(run, status=ending.status, output=storable(ending.output), error=storable(ending.error))
    timers.cancel_timer(waking.lease_key(run.id))
    if ending.status != Status.FAILED:
        MemoryNode.objects.filter(run=run).delete()
        EarlySignal.objects.filter(run=run).delete()
    ended = WorkflowRun.objects.get(id=run.id)
    snapshot = ActorSnapshot.of_run(ended).model_dump(mode="json", by_alias=True)
    succeeded = ending.status == Status.COMPLETED
    terminal = (
        frames.run_finished(str(run.id), ending.output) if succeeded else frames.run_error(ending.error, ending.code)
    )
    append_frames(ended, frames.state_snapshot(ending.status, snapshot), terminal, last=True)
