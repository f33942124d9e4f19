"""The workflows that someone wrote or started, for when they leave."""

from contextlib import suppress
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy

from chatrooms.core.accounts.ownership import Handover, Kind
from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from composer.workflows.models import ACTIVE, SavedWorkflow, WorkflowRun
from composer.workflows.runs import control
from composer.workflows.schemas import StopRequest


def _authored(room_id: UUID) -> list[tuple[UUID, UUID, str]]:
    return list(SavedWorkflow.objects.filter(chatroom=room_id).exclude(author=None).values_list("author", "id", "name"))


def _hand_on(handover: Handover) -> None:
    saved = SavedWorkflow.objects.filter(chatroom=handover.heir.room_id, author=handover.leaver_id)
    saved.update(author=handover.heir.user_id)


def _unfinished(room_id: UUID) -> QuerySet[WorkflowRun]:
    return WorkflowRun.objects.filter(chatroom=room_id, status__in=ACTIVE)


def _started(room_id: UUID) -> list[tuple[UUID, UUID, str]]:
    return list(_unfinished(room_id).values_list("starter", "id", "workflow_name"))


def _stop(handover: Handover) -> None:
    """A run acts as its starter, on their answers, so nobody else can go on with it."""
    for run_id in _unfinished(handover.heir.room_id).filter(starter=handover.leaver_id).values_list("id", flat=True):
        request = StopRequest(actor_id=str(run_id), run_id=str(run_id), reason="Its starter has left the room.")
        # It may have ended this moment.
        with suppress(Refusal):
            control.stop(Caller(handover.manager.user_id), request)


SAVED_WORKFLOW = Kind("workflow", gettext_lazy("Workflow"), _authored, _hand_on)
UNFINISHED_RUN = Kind("workflow_run", gettext_lazy("Unfinished workflow run, which will be stopped"), _started, _stop)
