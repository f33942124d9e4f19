"""What the composer takes and gives, over REST and on its socket alike."""

from collections.abc import Callable
from types import NoneType
from typing import Annotated, Any, Literal, NotRequired, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator, with_config
from typing_extensions import TypedDict

from chatrooms.core.schemas import Shape
from chatrooms.tables.writes.schemas import WouldSend
from composer import limits

CLIENT_ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"

ClientId = Annotated[
    str, StringConstraints(pattern=CLIENT_ID_PATTERN), Field(description="One for each device or tab.")
]
Json = dict[str, Any]
Mode = Literal["composer", "assistant"]
CardKind = Literal["command", "run", "plan", "workflow"]
CardAction = Literal["save_command", "run_command", "run_once", "undo_run", "apply_plan", "undo_plan", "start_workflow"]
CardState = Literal["waiting", "applied", "rejected", "replaced", "refused"]


def _if_any(empty: Callable[[], Any] = NoneType, description: str | None = None) -> Any:
    """A field that is left out while it is empty, so that the `composer` mode's bodies do not have it."""
    return Field(default_factory=empty, description=description, exclude_if=lambda value: not value)


def _not_blank(message: str) -> str:
    if message.isspace():
        raise ValueError("must not be blank")
    return message


MessageText = Annotated[str, Field(min_length=1, max_length=limits.MESSAGE_CHARACTERS), AfterValidator(_not_blank)]


class Resume(Shape):
    decision: Literal["approve", "reject"]
    message: str | None = Field(None, max_length=limits.MESSAGE_CHARACTERS, description="Why the save is rejected.")
    approval_id: str | None = Field(None, description="When given, any other card is `no_pending_approval`.")
    inputs: Json | None = Field(None, description="For a run: all of its inputs, in place of those on the card.")
    fingerprint: str | None = Field(None, max_length=200, description="Of the card as you showed it.")


class TurnInput(Shape):
    """A message to the agent, or the answer to the save that waits."""

    message: MessageText | None = None
    resume: Resume | None = None
    mode: Mode = "composer"

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if (self.message is None) == (self.resume is None):
            raise ValueError("send exactly one of message or resume")
        return self

    @property
    def approves(self) -> bool:
        return self.resume is not None and self.resume.decision == "approve"

    @property
    def needs_model(self) -> bool:
        return not self.approves and (self.mode == "composer" or bool(self.text))

    @property
    def text(self) -> str:
        return (self.resume.message if self.resume else self.message) or ""


class Todo(Shape):
    content: str = Field(max_length=500)
    status: Literal["pending", "in_progress", "completed"] = "pending"


class DryRun(WouldSend):
    """A real run, rolled back."""

    status: Literal["succeeded", "pending_approval", "failed"]
    output: Json | None = None
    effects: list[Json] = []
    effect_count: int = 0
    error: Json | None = None


class Candidate(Shape):
    value: int | str = Field(description="A record's id, or a user's.")
    label: str


class Unmatched(Shape):
    """A link or user input whose text matched nothing, or several."""

    path: str = Field(description="Such as `lines[0].product`.")
    text: str
    candidates: list[Candidate]
    message: str


class TextNote(Shape):
    """A text that was compared with a column, and that no visible record has as it was written."""

    column_id: str
    column: str
    text: str
    used: str | None = Field(description="The value that stands in for it. Null if nothing matches.")
    near: list[str] = Field(description="Values of the column to pick from, nearest first.")
    message: str


class ShownAnswer(Shape):
    id: str
    title: str
    chart: str
    query: Json | None = Field(description="As `POST ROOM/query` takes it. Null if it can no longer be read.")
    words: list[str] = []
    columns: list[Json] = []
    rows: list[list[Any]] = []
    labels: list[list[str | None]] = Field([], description="Like `rows`: the text for each link or user.")
    records: list[Json] | None = None
    next_cursor: str | None = None
    notes: list[TextNote] = []
    error: Json | None = Field(None, description="Why there are no rows: `{error, message}`.")


class ShownCard(Shape):
    """A run, plan or workflow that waits, as it would go now."""

    approval_id: str
    kind: CardKind
    action: CardAction
    title: str
    fingerprint: str | None = Field(None, description="Of what it would do. Null while it cannot be approved.")
    refusal: Json | None = Field(None, description="Why it cannot be approved as it is: `{error, message}`.")
    asked_again: Json | None = Field(None, description="Why the last approval did nothing: `{error, message}`.")
    command_id: str | None = None
    steps: list[Json] = Field([], description="Of a run, in plain words: `{depth, text, path, kind}`.")
    inputs: Json = Field({}, description="Of a run, with links and users matched.")
    labels: dict[str, str] = Field({}, description="For each link or user among them, by its path.")
    unmatched: list[Unmatched] = []
    notes: list[TextNote] = []
    dry_run: DryRun | None = Field(None, description="Null for someone who may not dry-run the command.")
    changes: list[Json] = Field([], description="Of a plan, as its preview gives them.")
    workflow: Json | None = Field(None, description="`{name, description, prompt}`.")


class PendingApproval(Shape):
    kind: Literal["command"] | None = _if_any(description="In the `assistant` mode.")
    approval_id: str
    name: str
    description: str
    visibility: str
    agent_enabled: bool
    table_ids: list[str]
    agent_tool_name: str | None
    command_id: str | None = Field(description="The command that the save replaces.")
    inputs: list[str]
    steps: list[Json] = Field(description="Plain words generated from the definition: `{depth, text, path, kind}`.")
    output: list[str]
    callbacks: list[str]
    callback_hosts: list[str]
    revealed: list[str] = Field([], description="What its output or messages can show to a runner who may not read it.")
    run_if: str | None = Field(None, description="The condition on who may run it, which the save keeps.")
    changes: list[Json] = Field(description="For an edit: `{op, text, before}`.")
    proposed_tables: list[Json] = Field(description="Tables that the save creates.")


class Saved(Shape):
    command_id: str
    name: str
    visibility: str
    agent_enabled: bool
    agent_tool_name: str | None
    execute_path: str


class DraftState(Shape):
    draft: Json | None = Field(None, description="A `CommandCreateRequest`, with `command_id` when it is an edit.")
    validation: Json | None = Field(None, description="The `CommandValidationReport` as the agent read it.")
    example: Json | None = Field(None, description="`{inputs, mode, plan | walkthrough, advisories, dry_run}`.")
    pending_approval: PendingApproval | ShownCard | None = None


class TurnFailure(Shape):
    error: str
    message: str


class TurnResult(DraftState):
    thread_id: str
    turn_id: str
    status: Literal["answered", "awaiting_approval", "saved", "applied", "failed"]
    assistant_message: str = ""
    todos: list[Todo] = []
    saved: Saved | None = None
    failure: TurnFailure | None = _if_any()
    answers: list[ShownAnswer] = _if_any(list)
    run_id: str | None = _if_any()
    run: Json | None = _if_any(description="The run's result. Its `status` says whether it waits for approval.")
    plan_id: str | None = _if_any()
    workflow_run_id: str | None = _if_any()


# A dictionary, since a model for each of 500 messages takes a fifth of the time of reading them.
@with_config(extra="forbid")
class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str
    items: NotRequired[
        Annotated[list[Json], Field(description="By `type`: `answer`, `card`, `imported` or `failure`.")]
    ]


class History(DraftState):
    thread_id: str
    messages: list[Message]


class TurnHandle(Shape):
    thread_id: str
    turn_id: str
    state: Literal["running"] = "running"
    poll_path: str
    poll_after_ms: int = limits.POLL_AFTER_MS


class TurnError(Shape):
    status: int
    error: str = Field(description="`turn_lost`, `turn_cancelled` or `internal_error`.")
    message: str


class TurnStatus(Shape):
    thread_id: str
    turn_id: str | None = None
    state: Literal["running", "done", "error", "idle"]
    elapsed_seconds: float | None = None
    result: TurnResult | None = None
    error: TurnError | None = None
