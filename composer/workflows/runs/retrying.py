"""Taking a failed run on: as it was, with mended YAML, or from a question that is asked again."""

from contextlib import suppress

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.errors import workflows as errors
from chatrooms.core.errors.common import FORBIDDEN, INVALID_REQUEST
from composer.workflows.catalog import BUILT_IN_NAMES, find_workflow, refusal_of
from composer.workflows.engine.mending import OpenWorkflow, mend, open_workflows
from composer.workflows.engine.trail import Trail
from composer.workflows.language.definition import Workflow
from composer.workflows.language.loading import load_bundle, load_workflow
from composer.workflows.language.problems import InvalidWorkflow, quoted
from composer.workflows.models import Status, WorkflowRun
from composer.workflows.permissions import room_of
from composer.workflows.runs.control import locked_run, receipt
from composer.workflows.runs.starting import require_room_for_a_run
from composer.workflows.saving import proofread
from composer.workflows.schemas import Receipt, RetryRequest
from composer.workflows.storage import commits, frames, waking
from composer.workflows.storage.journal import Journal
from composer.workflows.storage.memory import Node


class FailedRun:
    def __init__(self, run: WorkflowRun) -> None:
        self.run = run
        self.journal = Journal(run)

    def workflows(self) -> list[OpenWorkflow]:
        """Those that can be mended, innermost first."""
        under_way = open_workflows(self.run, self.journal.memory.root)
        return [each for each in under_way if each.workflow.name.casefold() not in BUILT_IN_NAMES]

    def changed_since(self, caller: Caller) -> list[Workflow]:
        """The registered workflows that differ from what the run has under their names."""
        access, changed = room_of(caller, self.run.chatroom_id), {}
        for each in self.workflows():
            with suppress(Refusal):
                latest = load_workflow(find_workflow(each.workflow.name, access).yaml)
                if latest.source != each.workflow.source:
                    changed[latest.name] = latest
        return list(changed.values())

    def answers(self) -> list[tuple[Trail, Node]]:
        """The answers that can be asked for again."""
        trails = [Trail(node) for node in self.journal.memory.root.descendants() if "trail" in node.children]
        return [(trail, answer) for trail in trails for answer in trail.changeable().values()]

    def use(self, mended: list[Workflow]) -> None:
        by_name, request = {workflow.name.casefold(): workflow for workflow in mended}, self.run.request
        under_way = self.workflows()
        names = {each.workflow.name.casefold() for each in under_way} | request.bundle.keys() - set(BUILT_IN_NAMES)
        if names.isdisjoint(by_name):
            message = _("This run has no workflow named %s. A mended workflow keeps its name.")
            raise errors.INVALID_WORKFLOW_YAML(message % quoted(mended[0].name))
        # Outermost last: it may forget a call that has done nothing yet.
        for each in under_way:
            if new := by_name.get(each.workflow.name.casefold()):
                mend(self.run, each, new)
        request.bundle |= {name: new.source for name, new in by_name.items() if name not in BUILT_IN_NAMES}
        request.save(update_fields=["bundle"])

    def ask_again(self, step_id: str) -> None:
        chosen = [(trail, answer) for trail, answer in self.answers() if answer.get("step") == step_id]
        if not chosen:
            message = _("The step %s cannot be asked again: it has no answer, or its answer has led to a write.")
            raise INVALID_REQUEST(message % quoted(step_id))
        for trail, answer in chosen:
            trail.go_back(answer, self.run.error)


@transaction.atomic
def retry(caller: Caller, request: RetryRequest) -> Receipt:
    run = locked_run(caller, request)
    if run.status != Status.FAILED:
        raise errors.RUN_NOT_FAILED(_("Only a failed run can be retried."))
    require_room_for_a_run(run.starter_id)
    if request.workflow_yamls or request.use_latest or request.ask_again:
        failed = FailedRun(run)
        if mended := mended_workflows(caller, failed, request):
            failed.use(mended)
        if request.ask_again:
            failed.ask_again(request.ask_again)
        commits.save(failed.journal.take())
    accepted = receipt(run, request)
    WorkflowRun.objects.filter(id=run.id).update(error="", command_id=accepted.command_id)
    commits.append_frames(run, *frames.opening(run, accepted.command_id))
    waking.launch(run.id)
    return accepted


def mended_workflows(caller: Caller, failed: FailedRun, request: RetryRequest) -> list[Workflow]:
    if (request.workflow_yamls or request.use_latest) and caller.user_id != failed.run.starter_id:
        raise FORBIDDEN(_("Only the person who started the run can change its workflow, since it runs as them."))
    if not request.workflow_yamls:
        return failed.changed_since(caller) if request.use_latest else []
    access = room_of(caller, failed.run.chatroom_id)
    try:
        return load_bundle([proofread(text, access).source for text in request.workflow_yamls])
    except InvalidWorkflow as invalid:
        raise refusal_of(invalid) from None
