"""Ending the waits whose time is up, and telling the run's starter."""

from django.db import transaction
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.wording import Wording
from composer.workflows.models import Wait, WorkflowRun

DEADLINE_PASSED = "workflow_deadline_passed"

_PASSED = Wording(gettext_noop("The workflow run “{title}” got no answer to its step “{step}” in time."))


def expire_waits(run: WorkflowRun) -> None:
    overdue = Wait.objects.filter(run=run, answer__isnull=True, expires_at__lte=timezone.now())
    if not (waits := list(overdue)):
        return
    with transaction.atomic():
        missed = [wait for wait in waits if overdue.filter(id=wait.id).update(answer=silence_after(wait))]
        if missed:
            data = {"workflow_run_id": str(run.id)}
            if run.chatroom_id:
                data["url"] = reverse("workflows:run", args=(run.chatroom_id, run.id))
            message = _PASSED(title=run.title or run.workflow_name, step=missed[0].step_id)
            notify([run.starter_id], run.chatroom_id, DEADLINE_PASSED, message, data)


def silence_after(wait: Wait) -> dict[str, object]:
    assert wait.expires_at
    return {"timed_out": True, "waited_seconds": round((wait.expires_at - wait.created_at).total_seconds())}
