"""What a run tells its listeners. Frames are flat, and are AG-UI events wherever AG-UI has the type."""

import time
from typing import Any

import orjson

from composer.workflows.models import WorkflowRun

Frame = dict[str, Any]

CANCELLED = "Cancelled"

RUN_CONTEXT = "aevatar.run.context"
STEP_REQUEST = "aevatar.step.request"
STEP_COMPLETED = "aevatar.step.completed"
REASONING = "aevatar.llm.reasoning"
INTERRUPTED = "aevatar.llm.interrupted"
MEDIA_CHUNK = "aevatar.media.chunk"
WAITING_SIGNAL = "aevatar.workflow.waiting_signal"
SIGNAL_BUFFERED = "aevatar.workflow.signal.buffered"
COMMAND_HELD = "composer.command.held"
COMMAND_BUSY = "composer.command.busy"


def now_ms() -> int:
    return time.time_ns() // 1_000_000


def encode(frame: Frame) -> str:
    """As text, because orjson's bytes keep their whole buffer, which is many times the size of a frame."""
    frame["timestamp"] = now_ms()
    return orjson.dumps(frame).decode()


def custom(name: str, value: dict[str, Any]) -> Frame:
    return {"type": "CUSTOM", "name": name, "value": value}


def opening(run: WorkflowRun, command_id: str) -> list[Frame]:
    actor_id, run_id = str(run.actor_id), str(run.id)
    context = {"actorId": actor_id, "runId": run_id, "workflowName": run.workflow_name, "commandId": command_id}
    return [{"type": "RUN_STARTED", "threadId": actor_id, "runId": run_id}, custom(RUN_CONTEXT, context)]


def run_finished(run: WorkflowRun, output: str) -> Frame:
    return {"type": "RUN_FINISHED", "threadId": str(run.actor_id), "runId": str(run.id), "result": {"output": output}}


def run_error(message: str, code: str) -> Frame:
    return {"type": "RUN_ERROR", "message": message, "code": code}


def state_snapshot(status: str, snapshot: dict[str, Any]) -> Frame:
    return {
        "type": "STATE_SNAPSHOT",
        "snapshot": {
            "actorId": snapshot["actorId"],
            "workflowName": snapshot["workflowName"],
            "commandId": snapshot["lastCommandId"],
            "projectionCompleted": True,
            "projectionCompletionStatus": f"WORKFLOW_PROJECTION_COMPLETION_STATUS_PAYLOAD_{status.upper()}",
            "snapshotAvailable": True,
            "snapshot": snapshot,
        },
    }


def message_start(message_id: str, step_id: str) -> Frame:
    return {"type": "TEXT_MESSAGE_START", "messageId": message_id, "role": "assistant", "stepId": step_id}


def message_content(message_id: str, delta: str) -> Frame:
    return {"type": "TEXT_MESSAGE_CONTENT", "messageId": message_id, "delta": delta}


def message_end(message_id: str) -> Frame:
    return {"type": "TEXT_MESSAGE_END", "messageId": message_id}


def tool_call_start(call_id: str, name: str, arguments: str, step_id: str) -> Frame:
    names = {"toolCallName": name, "toolName": name}
    return {"type": "TOOL_CALL_START", "toolCallId": call_id, **names, "arguments": arguments, "stepId": step_id}


def tool_call_end(call_id: str, result: str) -> Frame:
    return {"type": "TOOL_CALL_END", "toolCallId": call_id, "result": result}
