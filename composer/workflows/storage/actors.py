"""An actor is one person's series of runs. It is bound to its latest run's workflow, and remembers what was said."""

from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Left
from django.utils.translation import gettext as _

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors.workflows import AGENT_NOT_FOUND, RUN_MISMATCH
from composer.workflows import limits
from composer.workflows.models import Status, WorkflowRun
from composer.workflows.permissions import may_see, own_runs


def as_id(text: str | UUID) -> UUID:
    """A nil UUID for a malformed id, so that the lookup finds nothing."""
    try:
        return UUID(str(text))
    except ValueError:
        return UUID(int=0)


def runs_of(actor_id: str | UUID) -> QuerySet[WorkflowRun]:
    """Newest first. The id of a later run stands for that run alone."""
    wanted = as_id(actor_id)
    return WorkflowRun.objects.filter(Q(actor_id=wanted) | Q(id=wanted)).order_by("-created_at")


def find_actors_run(caller: Caller, actor_id: str | UUID, run_id: str = "", *, lock: bool = False) -> WorkflowRun:
    """The run with that id, or without one the actor's latest."""
    runs = runs_of(actor_id).select_for_update() if lock else runs_of(actor_id)
    run = (runs.filter(id=as_id(run_id)) if run_id else runs).first()
    if run and may_see(caller, run):
        return run
    if run_id and find_actors_run(caller, actor_id):
        raise RUN_MISMATCH("`runId` is not one of that actor's runs.")
    raise AGENT_NOT_FOUND(_("The run was not found."))


def latest_runs(caller: Caller) -> QuerySet[WorkflowRun]:
    """The latest run of each of the caller's actors, newest first."""
    later = WorkflowRun.objects.filter(actor_id=OuterRef("actor_id"), created_at__gt=OuterRef("created_at"))
    return own_runs(caller).exclude(Exists(later))


def earlier_exchanges(run: WorkflowRun) -> list[tuple[str, str]]:
    """The prompts and outputs of the actor's earlier runs, oldest first.

    Only those of the same room count, because that room's managers can read what this run says.
    """
    if run.actor_id == run.id:
        return []
    earlier = WorkflowRun.objects.filter(
        actor_id=run.actor_id, chatroom=run.chatroom_id, status=Status.COMPLETED, created_at__lt=run.created_at
    )
    each_text = limits.REMEMBERED_CHARACTERS // 2
    newest = earlier.exclude(output="").order_by("-created_at")[: limits.REMEMBERED_RUNS]
    exchanges: list[tuple[str, str]] = []
    room_left = limits.REMEMBERED_CHARACTERS
    for prompt, output in newest.values_list(Left("request__prompt", each_text), Left("output", each_text)):
        room_left -= len(prompt) + len(output)
        if room_left < 0:
            break
        exchanges.append((prompt, output))
    return exchanges[::-1]
