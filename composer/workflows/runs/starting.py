"""Turning a chat request into a run. The stream and the socket both start here."""

import uuid
from dataclasses import dataclass

from django.db import transaction

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors.common import TOO_MANY_AT_ONCE
from chatrooms.core.errors.workflows import CONFLICTING_SCOPE_ID, INVALID_WORKFLOW_YAML
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import lasting as _
from composer.workflows import limits
from composer.workflows.catalog import DEFAULT_WORKFLOW, find_workflow, refusal_of
from composer.workflows.language.fences import unfenced
from composer.workflows.language.loading import load_bundle
from composer.workflows.language.problems import InvalidWorkflow
from composer.workflows.models import ACTIVE, RunRequest, WorkflowRun
from composer.workflows.permissions import require_writable, room_of
from composer.workflows.runs.input_parts import read_prompt
from composer.workflows.schemas import ChatRequest
from composer.workflows.storage import commits, frames, waking
from composer.workflows.storage.actors import find_actors_run

TITLE_LENGTH = 120


@dataclass(frozen=True)
class Selection:
    name: str
    bundle: dict[str, str]


def start_run(caller: Caller, request: ChatRequest, *, new_actor_id: uuid.UUID | None = None) -> WorkflowRun:
    """A new actor has `new_actor_id`, or else the id of this run."""
    require_writable(caller)
    prompt, media = read_prompt(request)
    scopes = {request.scope_id.strip(), request.metadata.get("scope_id", "").strip()} - {""}
    if len(scopes) > 1:
        raise CONFLICTING_SCOPE_ID("`scopeId` and `metadata.scope_id` differ.")
    agent = find_actors_run(caller, request.agent_id.strip()) if request.agent_id.strip() else None
    access = room_of(caller, request.chatroom_id or (agent.chatroom_id if agent else None))
    selection = select_workflow(request, agent, access)
    require_room_for_a_run(caller.user_id)
    run_id = uuid.uuid4()
    # A manager can reuse the workflow of a member's actor, but neither's roles may hear what the other said.
    actor_id = agent.actor_id if agent and agent.starter_id == caller.user_id else new_actor_id or run_id
    with transaction.atomic():
        run = WorkflowRun.objects.create(
            id=run_id,
            actor_id=actor_id,
            starter_id=caller.user_id,
            chatroom_id=access.room_id if access else None,
            workflow_name=selection.name,
            title=" ".join(prompt[: 4 * TITLE_LENGTH].split())[:TITLE_LENGTH],
            command_id=uuid.uuid4().hex,
        )
        RunRequest.objects.create(
            run=run,
            prompt=prompt,
            media=media,
            metadata=request.metadata,
            bundle=selection.bundle,
            entry=selection.name.casefold(),
            session_id=request.session_id or str(actor_id),
        )
        commits.append_frames(run, *frames.opening(run, run.command_id))
        waking.launch(run.id)
    return run


def require_room_for_a_run(user_id: uuid.UUID) -> None:
    if WorkflowRun.objects.filter(starter=user_id, status__in=ACTIVE).count() >= limits.UNFINISHED_RUNS:
        raise TOO_MANY_AT_ONCE(
            _("You can have {most} unfinished runs. Answer or stop some first.").format(
                most=f"{limits.UNFINISHED_RUNS:,}"
            )
        )


def select_workflow(request: ChatRequest, agent: WorkflowRun | None, access: RoomAccess | None) -> Selection:
    if selection := inline_bundle(request):
        return selection
    name = request.workflow.strip()
    if agent and not name:
        return Selection(agent.workflow_name, agent.request.bundle)
    registered = find_workflow(name or DEFAULT_WORKFLOW, access)
    return Selection(registered.name, {registered.name.casefold(): registered.yaml})


def inline_bundle(request: ChatRequest) -> Selection | None:
    single = [request.workflow_yaml] if request.workflow_yaml.strip() else []
    if single and request.workflow_yamls:
        raise INVALID_WORKFLOW_YAML("Send `workflowYamls` or `workflowYaml`, not both.")
    try:
        workflows = load_bundle([unfenced(text) for text in request.workflow_yamls or single])
    except InvalidWorkflow as invalid:
        raise refusal_of(invalid) from None
    bundle = {workflow.name.casefold(): workflow.source for workflow in workflows}
    return Selection(workflows[0].name, bundle) if workflows else None
