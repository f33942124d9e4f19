"""A run's open questions as AG-UI interrupts, and the answers to them."""

from dataclasses import dataclass
from typing import Any, Self
from uuid import UUID

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.workflows import STEP_NOT_WAITING
from composer.workflows.agui.schemas import Payload, ResumeEntry
from composer.workflows.engine.waits import CONFIRMATION
from composer.workflows.models import Status, Wait, WorkflowRun
from composer.workflows.runs import control
from composer.workflows.schemas import ResumeRequest, RunReference, StopRequest
from composer.workflows.storage.frames import Frame

DECISIONS = ("human_approval", CONFIRMATION)
DETAILS = ("stepId", "content", "variableName")

_NOT_OURS = "Each `interruptId` must be that of an interrupt with which one and the same stream ended."
_TEXT = {"type": "string"}
DECISION_SCHEMA = {
    "type": "object",
    "properties": {"approved": {"type": "boolean"}, "editedContent": _TEXT, "feedback": _TEXT},
    "required": ["approved"],
}
INPUT_SCHEMA = {"type": "object", "properties": {"userInput": _TEXT}, "required": ["userInput"]}


@dataclass(frozen=True)
class Pause:
    """Where a stream ended. Its interrupts' ids carry this, so that the next stream goes on from there."""

    run_id: UUID
    last_frame: int
    prompt_mark: int

    def interrupt_id(self, wait: Wait) -> str:
        return f"{self.run_id}:{self.last_frame}:{self.prompt_mark}:{wait.id}"

    @classmethod
    def answered_by(cls, entries: list[ResumeEntry]) -> Self:
        try:
            ((run_id, last_frame, prompt_mark),) = {tuple(entry.interrupt_id.split(":")[:-1]) for entry in entries}
            return cls(UUID(run_id), int(last_frame), int(prompt_mark))
        except ValueError:
            raise INVALID_REQUEST(_NOT_OURS) from None


def open_interrupts(pause: Pause, requests: dict[str, Frame]) -> list[dict[str, Any]]:
    """Empty unless the run is still parked there. `requests` has the latest question of each step."""
    run = WorkflowRun(id=pause.run_id)
    waits = control.open_questions(run).filter(run__status=Status.WAITING, run__last_event_id=pause.last_frame)
    return [interrupt_of(wait, pause, requests[wait.step_id]) for wait in waits]


def interrupt_of(wait: Wait, pause: Pause, request: Frame) -> dict[str, Any]:
    return {
        "id": pause.interrupt_id(wait),
        "reason": wait.kind,
        "message": request["prompt"],
        "responseSchema": DECISION_SCHEMA if wait.kind in DECISIONS else INPUT_SCHEMA,
        "metadata": request["metadata"] | {key: request[key] for key in DETAILS},
        **({"expiresAt": wait.expires_at.isoformat()} if wait.expires_at else {}),
    }


def resolve(caller: Caller, actor_id: UUID, pause: Pause, entries: list[ResumeEntry]) -> WorkflowRun:
    """Call in a transaction, so that all the answers count or none does."""
    reference = {"actor_id": str(actor_id), "run_id": str(pause.run_id)}
    run = control.locked_run(caller, RunReference.model_validate(reference))
    if not 0 < pause.last_frame <= run.last_event_id:
        raise INVALID_REQUEST(_NOT_OURS)
    waits = {pause.interrupt_id(wait): wait for wait in control.open_questions(run)}
    if any(entry.status == "cancelled" and entry.interrupt_id in waits for entry in entries):
        control.stop(caller, StopRequest.model_validate(reference))
        return run
    for entry in entries:
        if entry.status == "resolved":
            answer(caller, reference, waits.get(entry.interrupt_id), entry.payload)
    return run


def answer(caller: Caller, reference: dict[str, str], wait: Wait | None, payload: Payload) -> None:
    if wait is None:
        raise STEP_NOT_WAITING("That interrupt is no longer open. Send it as `cancelled` to see how the run went on.")
    needed = "approved" if wait.kind in DECISIONS else "user_input"
    if needed not in payload.model_fields_set:
        raise INVALID_REQUEST(f"The `payload` for a {wait.kind} needs `{Payload.model_fields[needed].alias}`.")
    fields = payload.model_dump(by_alias=False, exclude_unset=True)
    control.resume(caller, ResumeRequest.model_validate({**reference, **fields, "step_id": wait.step_id}))
