"""Ending the waits whose time is up, and telling the run's starter."""

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording
from composer.workflows.models import Wait, WorkflowRun
from composer.workflows.notices import tell_starter

DEADLINE_PASSED = "workflow_deadline_passed"

_PASSED = Wording(gettext_noop("The workflow run “{title}” got no answer to its step “{step}” in time."))


def expire_waits(run: WorkflowRun) -> None:
    overdue = Wait.objects.filter(run=run, answer__isnull=True, expires_at__lte=timezone.now())
    if not (waits := list(overdue)):
        return
    with transaction.atomic():
        missed = [wait for wait in waits if overdue.filter(id=wait.id).update(answer=silence_after(wait))]
        if missed:
            tell_starter(run, DEADLINE_PASSED, _PASSED, step=missed[0].step_id)


def silence_after(wait: Wait) -> dict[str, object]:
    assert wait.expires_at
    return {"timed_out": True, "waited_seconds": round((wait.expires_at - wait.created_at).total_seconds())}
