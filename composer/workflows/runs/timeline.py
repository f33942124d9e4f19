"""A run's history in a line for each thing that happened, worked out from its frames."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from composer.workflows.models import WorkflowRun
from composer.workflows.schemas import TimelineEntry
from composer.workflows.storage import frames
from composer.workflows.storage.following import newest_frames

MESSAGE_LENGTH = 500

# By frame type or custom name: the stage, the field that is its message, and the fields that are its data.
STAGES: dict[str, tuple[str, str, tuple[str, ...]]] = {
    frames.RUN_CONTEXT: ("workflow.start", "workflowName", ("commandId",)),
    frames.STEP_REQUEST: ("step.request", "input", ("targetRole",)),
    frames.STEP_COMPLETED: ("step.completed", "output", ("branchKey", "nextStepId")),
    frames.WAITING_SIGNAL: ("signal.waiting", "prompt", ("signalName", "timeoutMs")),
    frames.SIGNAL_BUFFERED: ("signal.buffered", "payload", ("signalName",)),
    frames.COMMAND_HELD: ("command.held", "commandName", ("commandRunId",)),
    frames.COMMAND_BUSY: ("command.busy", "commandName", ("retryInMs",)),
    "HUMAN_INPUT_REQUEST": ("workflow.suspended", "prompt", ("suspensionType",)),
    "TEXT_MESSAGE_START": ("role.reply", "text", ("messageId",)),
    "TOOL_CALL_START": ("tool.call", "toolCallName", ("toolCallId",)),
    "RUN_FINISHED": ("workflow.completed", "output", ()),
    "RUN_ERROR": ("workflow.failed", "message", ("code",)),
}


def timeline(run: WorkflowRun, take: int) -> list[TimelineEntry]:
    """Newest first."""
    newest = list(islice(entries(run), take))
    step_types = {entry.step_id: entry.step_type for entry in newest if entry.step_type}
    for entry in newest:
        entry.step_type = entry.step_type or step_types.get(entry.step_id, "")
    return newest


def entries(run: WorkflowRun) -> Iterator[TimelineEntry]:
    replies: dict[str, str] = {}
    for frame in newest_frames(run.id):
        event_type = frame.get("name", frame["type"])
        if event_type == "TEXT_MESSAGE_CONTENT":
            replies[frame["messageId"]] = (frame["delta"] + replies.get(frame["messageId"], ""))[:MESSAGE_LENGTH]
        if event_type in STAGES:
            fields = {**frame, **frame.get("value", {}), "text": replies.get(frame.get("messageId", ""), "")}
            if event_type == "RUN_FINISHED":
                fields |= frame["result"]
            yield entry_of(run, event_type, fields)


def entry_of(run: WorkflowRun, event_type: str, fields: dict[str, Any]) -> TimelineEntry:
    stage, message_key, data_keys = STAGES[event_type]
    if fields.get("success") is False:
        stage, message_key = "step.failed", "error"
    if fields.get("code") == "RUN_STOPPED":
        stage = "workflow.stopped"
    data = {key: fields[key] for key in data_keys if fields.get(key)} | fields.get("annotations", {})
    return TimelineEntry(
        timestamp=datetime.fromtimestamp(fields["timestamp"] / 1000, UTC),
        stage=stage,
        message=fields[message_key][:MESSAGE_LENGTH],
        agent_id=str(run.actor_id),
        step_id=fields.get("stepId", ""),
        step_type=fields.get("stepType", ""),
        event_type=event_type,
        data={key: str(value)[:MESSAGE_LENGTH] for key, value in data.items()},
    )
