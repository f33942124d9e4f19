"""A step that is stopped, times out or loses a race leaves no request behind that could still write."""

from contextlib import suppress
from typing import Any

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import room_access
from chatrooms.tables.locks import lock_tables
from chatrooms.tables.writes.approvals.decisions import withdraw_run
from chatrooms.tables.writes.models import Run, RunStatus
from composer.workflows.models import AbandonedCall, WorkflowRun

SOURCE = "workflow"


def withdraw_requests(run: WorkflowRun, **which: Any) -> None:
    if not (room_id := run.chatroom_id):
        return
    waiting = Run.objects.filter(room_id=room_id, user_id=run.starter_id, status=RunStatus.PENDING_APPROVAL)
    for held_id in waiting.filter(**which).values_list("id", flat=True):
        # It may have just been decided; and one whose starter has left the room can no longer succeed.
        with suppress(Refusal):
            withdraw_run(room_access(run.starter_id, room_id), held_id)


def abandon_calls(run: WorkflowRun, keys: list[str]) -> None:
    """They may still be executing. Under the starter's lock, either this finds a request or `on_held` does."""
    lock_tables([run.starter_id])
    AbandonedCall.objects.bulk_create([AbandonedCall(key=key, run=run) for key in keys], ignore_conflicts=True)
    withdraw_requests(run, idempotency_key__in=keys)


def on_held(run: Run, **_: object) -> None:
    """Withdraw it in the transaction that makes it, so that there is no moment at which it can be approved."""
    if run.source == SOURCE and run.idempotency_key:
        lock_tables([run.user_id])
        if abandoned := AbandonedCall.objects.filter(key=run.idempotency_key).select_related("run").first():
            withdraw_requests(abandoned.run, id=run.id)


def take_up_again(key: str) -> None:
    AbandonedCall.objects.filter(key=key).delete()
