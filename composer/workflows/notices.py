"""Telling a run's starter what happened to it without them."""

from django.urls import reverse

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.wording import Wording
from composer.workflows.models import WorkflowRun


def tell_starter(run: WorkflowRun, kind: str, wording: Wording, **values: str) -> None:
    """`wording` also gets the run's `title`."""
    data = {"workflow_run_id": str(run.id)}
    if run.chatroom_id:
        data["url"] = reverse("workflows:run", args=(run.chatroom_id, run.id))
    notify([run.starter_id], run.chatroom_id, kind, wording(title=run.title or run.workflow_name, **values), data)
