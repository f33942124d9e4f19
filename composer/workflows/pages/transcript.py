"""A run's frames, folded into the rows of a timeline and the cards that wait for an answer."""

import re
from dataclasses import dataclass, field
from typing import Any
from uuid import UUID

from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import for_reader
from chatrooms.tables.writes.models import Approval, Run
from commands.execution.naming import Values, all_named, run_inputs, run_output
from composer.workflows.catalog import BUILT_IN_NAMES
from composer.workflows.engine.waits import CONFIRMATION, HELD
from composer.workflows.language.fences import fenced, yaml_in
from composer.workflows.models import Wait, WorkflowRun
from composer.workflows.pages import labels
from composer.workflows.pages.content import Content, Fact, content_of, data_in, facts_of
from composer.workflows.runs.control import open_waits
from composer.workflows.steps.waiting import ANSWERED_BY, COMMENT
from composer.workflows.storage import frames
from composer.workflows.storage.following import newest_frames

MOST_STEPS = 200
LONGEST_DETAIL = 4000
DEEPEST_INDENT = 3
# A command step that took one of these branches has finished, but has written nothing.
UNWRITTEN = {"pending_approval": "held", "rejected": "declined"}
# The frames of a refused command end with its code, which is for programs.
_CODE = re.compile(r" \([a-z_]+\)$")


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
    output: str = ""
    facts: list[Fact] | None = None
    command_run_id: str = ""
    comment: str = ""
    answered_by: str = ""
    busy: bool = False
    words: list[str] = field(default_factory=list)
    thoughts: list[str] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)

    @property
    def duration(self) -> str:
        return labels.duration(self.seconds or 0)

    @property
    def long_time(self) -> str:
        """Its duration, if that is said in words and not in seconds."""
        return self.duration if (self.seconds or 0) >= labels.LONG_SECONDS else ""


@dataclass(frozen=True)
class Card:
    wait: Wait
    prompt: str
    content: Content
    command_name: str
    objection: str
    can_answer: bool
    approvers: list[User]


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


def approvers_of(waits: list[Wait]) -> dict[UUID, list[User]]:
    """Those who have yet to answer, for each wait for a held command."""
    held = Approval.objects.filter(run_id__in=[wait.id for wait in waits if wait.kind == HELD])
    waiting = dict(held.values_list("run_id", "waiting_ids"))
    people = User.objects.in_bulk({user_id for user_ids in waiting.values() for user_id in user_ids})
    return {run_id: [people[user_id] for user_id in user_ids] for run_id, user_ids in waiting.items()}


class Transcript:
    def __init__(self, access: RoomAccess, run: WorkflowRun) -> None:
        self.access, self.run = access, run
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
        self.data = self.named_data([self.asked.get(wait.step_id, {}) for wait in waits])
        self.approvers = approvers_of(waits)
        self.cards = [self.card(wait) for wait in waits]
        self.result = content_of(run.output, self.data.get(run.output))
        for row in self.rows:
            row.facts = facts_of(self.data.get(row.output))

    def named_data(self, questions: list[dict[str, Any]]) -> dict[str, Any]:
        """Each text on the page that is data, as people read it. A command says what its inputs and output hold."""
        texts = {self.run.output, *(row.output for row in self.rows), *(each.get("content", "") for each in questions)}
        found = {text: Values(data) for text in texts if (data := data_in(text))}
        outputs = {row.command_run_id: row.output for row in self.rows if row.command_run_id and row.output in found}
        for ran in Run.objects.filter(id__in=outputs).only("command_id", "revision"):
            text = outputs[str(ran.id)]
            found[text] = run_output(self.access, found[text].data, ran.command_id, ran.revision)
        for asked in questions:
            text, command_id = asked.get("content", ""), asked.get("metadata", {}).get("commandId")
            if command_id and text in found:
                found[text] = run_inputs(self.access, found[text].data, command_id)
        return dict(zip(found, all_named(self.access, list(found.values())), strict=True))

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
        row.command_run_id = result["annotations"].get("command.run_id", "")
        row.output = "" if result["error"] else result["output"]
        row.detail = self.cause(row, result["error"]) if result["error"] else row.output
        row.comment = result["annotations"].get(COMMENT, "")[:LONGEST_DETAIL]
        row.answered_by = result["annotations"].get(ANSWERED_BY, "")
        if len(row.detail) > LONGEST_DETAIL:
            row.detail = row.detail[:LONGEST_DETAIL] + "…"
        if result["error"] == frames.CANCELLED:
            row.state, row.detail = "stopped", "".join(row.words)
        elif row.type == "human_approval" and result.get("branchKey") == "false":
            row.state = "declined"
        elif status := UNWRITTEN.get(result["annotations"].get("command.status")):
            row.state, row.output, row.detail = status, "", ""
        elif row.type == "human_approval" and self.planning and result["success"]:
            self.approved = content_of(fenced(yaml_in(result["output"])))
        elif row.type == "dynamic_workflow" and result["success"]:
            self.planning = False

    def cause(self, row: Row, error: str) -> str:
        """A frame has only the English text. The error that ended the run can still be translated."""
        if error == self.run.error:
            return for_reader(self.run.error)
        return _CODE.sub("", error) if row.type in ("command", "tool_call") else error

    def card(self, wait: Wait) -> Card:
        asked = self.asked.get(wait.step_id, {})
        if row := self.open.get(wait.step_id):
            row.state, row.busy = "waiting", False
        prompt = "" if self.planning else asked.get("prompt", "")
        metadata = asked.get("metadata", asked)
        text = asked.get("content", "")
        content = content_of(text, self.data.get(text))
        can_answer = wait.kind != CONFIRMATION or self.access.user_id == self.run.starter_id
        approvers = self.approvers.get(wait.id, [])
        return Card(wait, prompt, content, metadata.get("commandName", ""), wait.objection, can_answer, approvers)
