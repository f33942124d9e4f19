"""Handing a run to a worker: at its start, when what it waits for comes, and when its worker is lost."""

from collections.abc import Awaitable
from uuid import UUID

from chatrooms.core.hooks import Hook
from chatrooms.jobs import leases
from chatrooms.jobs.queue import enqueue_on_commit
from composer.workflows.models import Status, WorkflowRun

LEASE_PREFIX = "workflow:"

advance_run = Hook[[str, int], Awaitable[None]]()
"""The engine's job, which takes a run's id and its lease's fencing number."""


def lease_key(run_id: UUID | str) -> str:
    return f"{LEASE_PREFIX}{run_id}"


def launch(run_id: UUID | str) -> None:
    """Call in a transaction that has locked the run, which no worker holds."""
    lease = leases.acquire(lease_key(run_id))
    assert lease, "a lease is released in the commit that lets go of its run"
    WorkflowRun.objects.filter(id=run_id).update(status=Status.RUNNING, fence=lease.fence)
    enqueue_on_commit(advance_run.function, str(run_id), lease.fence)


def wake(run_id: UUID | str) -> None:
    """A run that is under way needs no waking: it looks for answers again before it parks."""
    if WorkflowRun.objects.select_for_update().filter(id=run_id, status=Status.WAITING).values_list("id"):
        launch(run_id)


def take_over(lost: leases.Lease) -> None:
    run_id = lost.key.removeprefix(LEASE_PREFIX)
    if WorkflowRun.objects.select_for_update().filter(id=run_id, fence=lost.fence).values_list("id"):
        launch(run_id)
