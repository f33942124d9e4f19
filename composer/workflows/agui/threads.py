"""What a request on a thread does: start a run, answer one, or replay the latest."""

import uuid

from django.db import transaction

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors.workflows import INVALID_INPUT_PART, PROMPT_REQUIRED
from chatrooms.core.schemas import parse
from composer.workflows.agui.interrupts import Pause, resolve
from composer.workflows.agui.schemas import Content, Part, RunAgentInput
from composer.workflows.models import WorkflowRun
from composer.workflows.runs.input_parts import USUAL_MEDIA_TYPES
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest
from composer.workflows.storage.actors import find_actors_run, runs_of

SOURCE_KEYS = {"data": "data_base64", "url": "uri"}


@transaction.atomic
def take_input(caller: Caller, request: RunAgentInput) -> tuple[WorkflowRun, int]:
    """The run to stream, and the frame after which to start."""
    # Clients choose their threads' ids, so two people may well choose the same one.
    actor_id = uuid.uuid5(caller.user_id, request.thread_id)
    if request.resume:
        pause = Pause.answered_by(request.resume)
        run = resolve(caller, actor_id, pause, request.resume)
        if not moves_on(request, pause):
            return run, pause.last_frame
    is_known = runs_of(actor_id).exists()
    if is_known and not request.messages:
        return find_actors_run(caller, actor_id), 0
    chat = chat_request(request, str(actor_id) if is_known else "")
    return start_run(caller, chat, new_actor_id=actor_id), 0


def moves_on(request: RunAgentInput, pause: Pause) -> bool:
    """The user left the questions and wrote something new. Clients must still list the interrupts, as cancelled."""
    has_written = ends_with_a_prompt(request) and request.prompt_mark != pause.prompt_mark
    return has_written and all(entry.status == "cancelled" for entry in request.resume)


def ends_with_a_prompt(request: RunAgentInput) -> bool:
    return bool(request.messages) and request.messages[-1].role == "user"


def chat_request(request: RunAgentInput, agent_id: str) -> ChatRequest:
    if not ends_with_a_prompt(request):
        raise PROMPT_REQUIRED("The last of `messages` must be the user's.")
    parts = parse(Content, {"content": request.messages[-1].content}).content
    prompt = "\n".join(part.text for part in parts if part.type == "text")
    beside = [media_part(position, part) for position, part in enumerate(parts) if part.type != "text"]
    if request.context and (prompt.strip() or beside):
        prompt = prompt if prompt.strip() else ", ".join(f"[{part['type']}]" for part in beside)
        context = "\n".join(f"{entry.description}: {entry.value}" for entry in request.context)
        beside.append({"type": "text", "text": context})
    return parse(ChatRequest, dict(request.forwarded_props, prompt=prompt, input_parts=beside, agent_id=agent_id))


def media_part(position: int, part: Part) -> dict[str, str]:
    if part.type not in USUAL_MEDIA_TYPES or part.source is None or part.source.type not in SOURCE_KEYS:
        raise INVALID_INPUT_PART(f"content[{position}]: send text, or an image, audio or video as data or a URL")
    return {"type": part.type, "media_type": part.source.mime_type, SOURCE_KEYS[part.source.type]: part.source.value}
