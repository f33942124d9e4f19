"""Commits that do more than move a run on: they open or close waits, or let go of the run."""

from datetime import UTC, datetime
from typing import Any

from django.db import transaction
from django.utils import timezone

from chatrooms.jobs import events, timers
from chatrooms.jobs.leases import Lease
from composer.workflows.models import ACTIVE, EarlySignal, MemoryNode, Status, Wait, WorkflowRun
from composer.workflows.schemas import ActorSnapshot
from composer.workflows.storage import abandoning, frames, waking
from composer.workflows.storage.announcing import channel, message_of
from composer.workflows.storage.batches import Batch, Ending, write


def storable(text: str) -> str:
    # `replace` would turn every `Worded` into a plain str.
    return text.replace("\0", "\ufffd") if "\0" in text else text


def save(batch: Batch) -> None:
    """Write and announce any batch. Raises `LeaseLost` if the run was stopped or taken over since it was read."""
    run = batch.run
    with transaction.atomic():
        parks = batch.ending is not None and batch.ending.status in ACTIVE
        announce(run, write(batch), batch.lines, parks=parks)
        for wait in batch.opened_waits:
            open_wait(wait)
        if batch.closed_waits:
            close_waits(run, batch.closed_waits)
        if batch.abandoned_calls:
            abandoning.abandon_calls(run, batch.abandoned_calls)
        if batch.ending and parks:
            park(run, batch.ending, batch.known_answers)
        elif batch.ending:
            finish(run, batch.ending)


def append_frames(run: WorkflowRun, *new_frames: frames.Frame, last: bool = False) -> None:
    lines = [frames.encode(frame) for frame in new_frames]
    announce(run, write(Batch(run, lines)), lines, last=last)


def announce(run: WorkflowRun, after: int, lines: list[str], *, last: bool = False, parks: bool = False) -> None:
    if lines or parks:
        events.publish_on_commit(channel(run.id), message_of(after, lines, last=last, parks=parks))


def open_wait(wait: Wait) -> None:
    if wait.signal_name:
        kept = EarlySignal.objects.filter(run=wait.run_id, expires_at__gt=timezone.now())
        if early := kept.filter(step_id=wait.step_id, name__iexact=wait.signal_name).order_by("id").first():
            wait.answer = {"user_input": early.payload}
            early.delete()
    wait.save(force_insert=True)


def close_waits(run: WorkflowRun, wait_ids: list[str]) -> None:
    """A wait for a command's approvers has the id of the command's run."""
    Wait.objects.filter(id__in=wait_ids).delete()
    abandoning.withdraw_requests(run, id__in=wait_ids)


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
    terminal = frames.run_finished(run, ending.output) if succeeded else frames.run_error(ending.error, ending.code)
    append_frames(ended, frames.state_snapshot(ending.status, snapshot), terminal, last=True)
