"""Waiting for the approvers of a command that a table's rule holds back. The wait has the id of the command's run."""

from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext_noop

from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import Wording
from chatrooms.jobs import timers
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.runs import listing
from chatrooms.tables.writes.schemas import RunOut
from composer.workflows.engine.step_run import StepRun
from composer.workflows.engine.waits import HELD, begin_wait, end_wait
from composer.workflows.failures import Suspended
from composer.workflows.models import Wait, WorkflowRun
from composer.workflows.storage import frames, waking
from composer.workflows.storage.abandoning import SOURCE
from composer.workflows.storage.memory import Node

_REJECTED = Wording(gettext_noop("{name} rejected “{command}”, so it was not run."))
_REJECTED_BECAUSE = Wording(gettext_noop("{name} rejected “{command}”, so it was not run: {comment}"))
_WITHDRAWN = Wording(gettext_noop("The request to run “{command}” was withdrawn."))


async def decision_on(step: StepRun, memory: Node, run_id: str, command_name: str) -> RunOut:
    """The command's run, once it is decided."""
    if "wait" not in memory.values:
        held = {"runId": step.execution.run_id, "stepId": step.name, "commandName": command_name}
        begin_wait(step, memory, HELD, frames.custom(frames.COMMAND_HELD, {**held, "commandRunId": run_id}), run_id)
    # The wait is stored before the run is read, so a decision is either seen here or finds the wait.
    await step.journal.commit()
    run = await in_database(lambda: listing.get_run(step.execution.access(), UUID(run_id), 1))
    if run.status == "pending_approval":
        raise Suspended(None, under_way=True)
    end_wait(step, memory)
    return run


def was_withdrawn(run: RunOut) -> bool:
    person = run.approval.rejected_by if run.approval else None
    return run.status == "rejected" and (person is None or person.id == run.user_id)


def why_rejected(run: RunOut) -> str:
    if was_withdrawn(run):
        return _WITHDRAWN(command=run.title)
    assert run.approval and run.approval.rejected_by
    person, reason = run.approval.rejected_by, run.approval.reason
    return (_REJECTED_BECAUSE if reason else _REJECTED)(name=person.name, command=run.title, comment=reason)


def on_decision(run: Run, **_: object) -> None:
    """Through a timer, so that the decision commits first and takes no workflow's lock."""
    if run.source == SOURCE:
        timers.set_timer(f"decided:{run.id}", timezone.now(), wake_waiter, str(run.id))


def wake_waiter(command_run_id: str) -> None:
    waits = Wait.objects.filter(id=command_run_id)
    if run := WorkflowRun.objects.select_for_update().filter(id__in=waits.values("run")).first():
        waits.filter(answer__isnull=True).update(answer={})
        waking.wake(run.id)
