from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from chatrooms.core.lifetimes import Kind, Usage, delete_in_batches, usage_of
from composer.workflows.models import ACTIVE, FrameBatch, MemoryNode, RunRequest, Status, WorkflowRun


def _remove(cutoff: datetime) -> Iterator[None]:
    return delete_in_batches(WorkflowRun.objects.filter(updated_at__lt=cutoff).exclude(status__in=ACTIVE))


def _usage(room_id: UUID) -> Usage:
    parts = (model._default_manager.filter(run__chatroom=room_id) for model in (RunRequest, MemoryNode, FrameBatch))
    return usage_of(WorkflowRun.objects.filter(chatroom=room_id), *parts)


WORKFLOW_RUNS = Kind(
    name="workflow_runs",
    title=_("Workflow runs"),
    advice=_("Counted from when one finished, failed or was stopped. One that runs or waits stays."),
    suggested_days=90,
    remove=_remove,
    usage=_usage,
)


def memory_still_needed(room_id: UUID) -> QuerySet[MemoryNode]:
    """A run that goes on, or is retried, repeats its last command under the same key, and must find that run."""
    return MemoryNode.objects.filter(run__chatroom=room_id, run__status__in=(*ACTIVE, Status.FAILED))
