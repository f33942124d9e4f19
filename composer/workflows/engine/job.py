"""The job that takes a run as far as it can go: to its end, or to something that it must wait for."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from django.db import transaction
from django.utils.translation import gettext_noop

from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.fairness import place_in, workflow_runs_of
from chatrooms.core.logs import logged_as
from chatrooms.core.storage.database import fetch_one, in_database
from chatrooms.core.wording import Wording
from chatrooms.jobs.leases import Lease, LeaseLost, hold
from composer.workflows import limits
from composer.workflows.engine.deadlines import expire_waits
from composer.workflows.engine.execution import Execution
from composer.workflows.engine.flow import run_workflow
from composer.workflows.engine.scope import Scope
from composer.workflows.failures import StepFailed, Suspended
from composer.workflows.models import Status, WorkflowRun
from composer.workflows.storage import commits
from composer.workflows.storage.batches import Ending
from composer.workflows.storage.journal import Journal
from composer.workflows.storage.waking import lease_key

_BROKEN = Wording(gettext_noop("The run failed because of a fault in the service. The operator's log has the cause."))

_STARTER = "SELECT starter_id FROM workflows_workflowrun WHERE id = %s"

logger = logging.getLogger(__name__)


async def advance_run(run_id: str, fence: int) -> None:
    with suppress(LeaseLost), logged_as(run_id=run_id):
        async with hold(Lease(lease_key(run_id), fence)), place_of_its_starter(run_id):
            try:
                await advance(await in_database(read_run, run_id, fence))
            except (LeaseLost, *OUTAGES):
                raise
            except Exception:
                logger.exception("A workflow run broke")
                await in_database(end_broken_run, run_id, fence)


@asynccontextmanager
async def place_of_its_starter(run_id: str) -> AsyncIterator[None]:
    """Wait for a place in the starter's share of the worker. Meanwhile the run keeps its lease, but loads no state."""
    starter = await in_database(fetch_one, _STARTER, [run_id])
    async with place_in(workflow_runs_of(starter, places=limits.RUNS_AT_ONCE)):
        yield


def read_run(run_id: str, fence: int) -> Execution:
    run = WorkflowRun.objects.select_related("request").filter(id=run_id, fence=fence).first()
    if run is None:
        raise LeaseLost(lease_key(run_id))
    expire_waits(run)
    return Execution(run)


async def advance(execution: Execution) -> None:
    journal = execution.journal
    try:
        try:
            scope = await Scope.open(execution, execution.root.child("entry"), 0)
            ending = Ending(Status.COMPLETED, output=await run_workflow(scope, execution.request.prompt))
        except Suspended as suspension:
            ending = Ending(Status.WAITING, wake_at=suspension.wake_at)
        except StepFailed as failure:
            ending = Ending(Status.FAILED, error=failure.message, code=failure.code)
        journal.pending.ending = ending
        await journal.commit()
    finally:
        await journal.close()


@transaction.atomic
def end_broken_run(run_id: str, fence: int) -> None:
    if run := WorkflowRun.objects.select_for_update().filter(id=run_id, fence=fence).first():
        error = _BROKEN()
        end_from_outside(run, Ending(Status.FAILED, error=error, code="EXECUTION_FAILED"))


def end_from_outside(run: WorkflowRun, ending: Ending) -> None:
    """End a locked run at its last commit, without its worker's help."""
    journal = Journal(run)
    journal.abandon_within(journal.memory.root)
    journal.pending.ending = ending
    commits.save(journal.take())
