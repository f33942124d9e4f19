"""A run's frames, folded into the rows of a timeline and the cards that wait for an answer."""

from dataclasses import dataclass, field
from typing import Any

from composer.workflows.catalog import BUILT_IN_NAMES
from composer.workflows.language.fences import fenced, yaml_in
from composer.workflows.models import Wait, WorkflowRun
from composer.workflows.pages import labels
from composer.workflows.pages.content import Content, content_of
from composer.workflows.runs.control import open_waits
from composer.workflows.steps.waiting import COMMENT
from composer.workflows.storage import frames
from composer.workflows.storage.following import newest_frames

MOST_STEPS = 200
LONGEST_DETAIL = 4000
DEEPEST_INDENT = 3
# A command step that took one of these branches has finished, but has written nothing.
UNWRITTEN = {"pending_approval": "held", "rejected": "declined"}


@dataclass
class Row:
    key: str
    title: str
    kind: str
    type: str
    depth: int
    started: int
    state: str = "running"
    seconds: float | None = None
    detail: str = ""
    comment: str = ""
    busy: bool = False
    words: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Card:
    wait: Wait
    prompt: str
    content: Content
    command_name: str
    objection: str


def recent_frames(run: WorkflowRun, waits: list[Wait]) -> tuple[list[frames.Frame], bool]:
    """Back to the last few steps, and further only for what an open wait asked. Also whether that is all of them."""
    found: list[frames.Frame] = []
    steps, unasked = 0, {wait.step_id for wait in waits}
    for frame in newest_frames(run.id):
        if steps >= MOST_STEPS and not unasked:
            return found[::-1], False
        asks = frame["type"] == "HUMAN_INPUT_REQUEST" or frame.get("name") in (
            frames.WAITING_SIGNAL,
            frames.COMMAND_HELD,
        )
        if asks:
            unasked.discard(frame.get("value", frame)["stepId"])
        if asks or steps < MOST_STEPS:
            found.append(frame)
        steps += frame["type"] == "STEP_STARTED"
    return found[::-1], steps <= MOST_STEPS


class Transcript:
    def __init__(self, run: WorkflowRun) -> None:
        waits = list(open_waits(run))
        recent, self.is_whole = recent_frames(run, waits)
        self.rows: list[Row] = []
        self.open: dict[str, Row] = {}
        self.asked: dict[str, dict[str, Any]] = {}
        self.speaking: dict[str, Row | None] = {}
        self.planning = self.is_whole and run.workflow_name in BUILT_IN_NAMES
        self.approved: Content | None = None
        for frame in recent:
            self.read(frame.get("name") or frame["type"], frame.get("value", frame), frame["timestamp"])
        self.cards = [self.card(wait) for wait in waits]

    def read(self, kind: str, fields: dict[str, Any], timestamp: int) -> None:
        row = self.open.get(fields.get("stepId", ""))
        match kind:
            case frames.STEP_REQUEST:
                self.begin(fields, timestamp)
            case frames.STEP_COMPLETED if row:
                self.end(row, fields, timestamp)
            case "HUMAN_INPUT_REQUEST" | frames.WAITING_SIGNAL | frames.COMMAND_HELD:
                self.asked[fields["stepId"]] = fields
            case frames.COMMAND_BUSY if row:
                row.busy = True
            case "TOOL_CALL_END":
                for each in self.open.values():
                    each.busy = False
            case frames.REASONING if row:
                row.thoughts.append(fields["delta"])
            case "TEXT_MESSAGE_START" if row:
                self.speaking[fields["messageId"]] = row
                row.words.clear()
            case "TEXT_MESSAGE_CONTENT" if speaker := self.speaking.get(fields["messageId"]):
                speaker.words.append(fields["delta"])
            case "TOOL_CALL_START" if row:
                row.tools.append(fields["toolCallName"])

    def begin(self, request: dict[str, Any], timestamp: int) -> None:
        step_id, step_type = request["stepId"], request["stepType"]
        parent = self.open.get(request.get("parentStepId", ""))
        self.open[step_id] = row = Row(
            key=f"{timestamp}-{len(self.rows) if self.is_whole else step_id}",
            title=str(labels.BUILT_IN_STEPS.get(step_id, "")) if self.planning else labels.step_title(step_id),
            kind="" if self.planning else str(labels.STEP_TYPES.get(step_type, step_type)),
            type=step_type,
            depth=min(parent.depth + 1, DEEPEST_INDENT) if parent else 0,
            started=timestamp,
        )
        if row.title:
            self.rows.append(row)

    def end(self, row: Row, result: dict[str, Any], timestamp: int) -> None:
        del self.open[result["stepId"]]
        row.state = "done" if result["success"] else "failed"
        row.seconds = (timestamp - row.started) / 1000
        row.detail = result["error"] or result["output"]
        row.comment = result["annotations"].get(COMMENT, "")[:LONGEST_DETAIL]
        if len(row.detail) > LONGEST_DETAIL:
            row.detail = row.detail[:LONGEST_DETAIL] + "…"
        if result["error"] == frames.CANCELLED:
            row.state, row.detail = "stopped", "".join(row.words)
        elif row.type == "human_approval" and result.get("branchKey") == "false":
            row.state = "declined"
        elif status := UNWRITTEN.get(result["annotations"].get("command.status")):
            row.state = status
        elif row.type == "human_approval" and self.planning and result["success"]:
            self.approved = content_of(fenced(yaml_in(result["output"])))
        elif row.type == "dynamic_workflow" and result["success"]:
            self.planning = False

    def card(self, wait: Wait) -> Card:
        asked = self.asked.get(wait.step_id, {})
        if row := self.open.get(wait.step_id):
            row.state, row.busy = "waiting", False
        prompt = "" if self.planning else asked.get("prompt", "")
        metadata = asked.get("metadata", asked)
        content = content_of(asked.get("content", ""))
        return Card(wait, prompt, content, metadata.get("commandName", ""), wait.objection)
