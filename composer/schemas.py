"""What the composer takes and gives, over REST and on its socket alike."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from chatrooms.core.schemas import Shape
from composer import limits

CLIENT_ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"

ClientId = Annotated[
    str, StringConstraints(pattern=CLIENT_ID_PATTERN), Field(description="One for each device or tab.")
]
Json = dict[str, Any]


def _not_blank(message: str) -> str:
    if message.isspace():
        raise ValueError("must not be blank")
    return message


MessageText = Annotated[str, Field(min_length=1, max_length=limits.MESSAGE_CHARACTERS), AfterValidator(_not_blank)]


class Resume(Shape):
    decision: Literal["approve", "reject"]
    message: str | None = Field(None, max_length=limits.MESSAGE_CHARACTERS, description="Why the save is rejected.")
    approval_id: str | None = Field(None, description="When given, any other card is `no_pending_approval`.")


class TurnInput(Shape):
    """A message to the agent, or the answer to the save that waits."""

    message: MessageText | None = None
    resume: Resume | None = None

    @model_validator(mode="after")
    def _exactly_one(self) -> Self:
        if (self.message is None) == (self.resume is None):
            raise ValueError("send exactly one of message or resume")
        return self

    @property
    def approves(self) -> bool:
        return self.resume is not None and self.resume.decision == "approve"

    @property
    def text(self) -> str:
        return (self.resume.message if self.resume else self.message) or ""


class Todo(Shape):
    content: str = Field(max_length=500)
    status: Literal["pending", "in_progress", "completed"] = "pending"


class DryRun(Shape):
    """A real run, rolled back."""

    status: Literal["succeeded", "pending_approval", "failed"]
    output: Json | None = None
    effects: list[Json] = []
    effect_count: int = 0
    error: Json | None = None


class PendingApproval(Shape):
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
    pending_approval: PendingApproval | None = None


class TurnFailure(Shape):
    error: str
    message: str


class TurnResult(DraftState):
    thread_id: str
    turn_id: str
    status: Literal["answered", "awaiting_approval", "saved", "failed"]
    assistant_message: str = ""
    todos: list[Todo] = []
    saved: Saved | None = None
    failure: TurnFailure | None = Field(None, exclude_if=lambda failure: failure is None)


class Message(Shape):
    role: Literal["user", "assistant"]
    content: str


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
