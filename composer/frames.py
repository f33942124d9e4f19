"""The socket's frames. The consumer and `GET …/composer/ws/docs` are both built from these types."""

from enum import Enum
from typing import Literal, Self

from pydantic import Field

from chatrooms.core.errors import Refusal
from chatrooms.core.schemas import Shape
from composer import limits
from composer.schemas import History, Json, MessageText, PendingApproval, Resume, ShownCard, Todo, TurnResult


class MessageFrame(Shape):
    """Talk to the agent. In the `composer` mode, this rejects a save that waits and is the reason."""

    message: MessageText


class ResumeFrame(Shape):
    """Approve or reject the save that waits."""

    resume: Resume


class HistoryAction(Shape):
    """Ask for the transcript and the draft."""

    action: Literal["history"]


class DeleteThreadAction(Shape):
    """Cancel any running turn and drop the conversation."""

    action: Literal["delete_thread"]


class CancelAction(Shape):
    """Stop the running turn and keep the conversation."""

    action: Literal["cancel"]


class PingAction(Shape):
    """Ask for a `pong`."""

    action: Literal["ping"]


ClientFrame = MessageFrame | ResumeFrame | HistoryAction | DeleteThreadAction | CancelAction | PingAction


class Connected(Shape):
    """The handshake passed. The remaining frames of a turn that is running follow."""

    event: Literal["connected"] = "connected"
    thread_id: str
    client_id: str
    chatroom_id: str
    running_turn_id: str | None


class TurnStarted(Shape):
    """A turn of this conversation was queued, from this socket or from anywhere else."""

    event: Literal["turn_started"] = "turn_started"
    turn_id: str


class Token(Shape):
    """More of the main agent's text."""

    event: Literal["token"] = "token"
    text: str


class ToolCallStart(Shape):
    """The main agent calls a tool."""

    event: Literal["tool_call_start"] = "tool_call_start"
    id: str
    name: str
    summary: str = Field(
        max_length=limits.SUMMARY_CHARACTERS,
        description="The arguments' names. For `task`, the subagent's type and the model's description.",
    )


class ToolCallEnd(Shape):
    """That call ended. Its output is never sent."""

    event: Literal["tool_call_end"] = "tool_call_end"
    id: str
    name: str
    ok: bool


class Todos(Shape):
    """The agent's plan changed."""

    event: Literal["todos"] = "todos"
    todos: list[Todo]


class Heartbeat(Shape):
    """The turn is still running."""

    event: Literal["heartbeat"] = "heartbeat"
    elapsed_seconds: float


class ApprovalRequired(Shape):
    """A save waits for a `resume` frame. The turn's result comes next."""

    event: Literal["approval_required"] = "approval_required"
    pending_approval: PendingApproval | ShownCard


class TurnResultFrame(TurnResult):
    """The turn ended, with the same fields as `result` in `GET …/turn`."""

    event: Literal["turn_result"] = "turn_result"


class HistoryFrame(History):
    """The answer to the `history` action."""

    event: Literal["history"] = "history"


class ThreadDeleted(Shape):
    """The answer to the `delete_thread` action."""

    event: Literal["thread_deleted"] = "thread_deleted"
    thread_id: str


class Pong(Shape):
    """The answer to the `ping` action."""

    event: Literal["pong"] = "pong"


class Error(Shape):
    """A frame was refused or a turn ended without a result. Without `status`, the socket closes next."""

    event: Literal["error"] = "error"
    status: int | None = None
    error: str
    message: str
    code: str | None = Field(None, description="With `composer_model_unavailable`.")
    job: str | None = Field(None, description="With `job_model_not_configured`.")
    pin_path: str | None = Field(None, description="With `job_model_not_configured`.")

    @classmethod
    def about(cls, refusal: Refusal) -> Self:
        error = "request_rejected" if refusal.kind.plain else refusal.code
        extra: Json = {key: refusal.extra[key] for key in ("code", "job", "pin_path") if key in refusal.extra}
        return cls(status=refusal.status, error=error, message=refusal.message, **extra)


ServerFrame = (
    Connected
    | TurnStarted
    | Token
    | ToolCallStart
    | ToolCallEnd
    | Todos
    | Heartbeat
    | ApprovalRequired
    | TurnResultFrame
    | HistoryFrame
    | ThreadDeleted
    | Pong
    | Error
)


class Closing(Enum):
    """Why the server closes a socket: the close code, and when."""

    invalid_signature = 1008, "The signature or session is missing, wrong or has expired."
    invalid_client_id = 1008, "client_id is not 1 to 64 letters, digits, underscores or hyphens."
    invalid_mode = 1008, "mode is neither composer nor assistant."
    not_a_member = 1008, "The user does not pass the room's access check."
    invalid_frame = 1008, f"The client has sent {limits.MALFORMED_FRAMES} malformed frames."
    too_many_at_once = 1013, "The user has too many sockets open."
    too_many_requests = 1013, "The user has sent too many requests and frames in this minute."
    internal_error = 1011, "The server could not check the connection."
    composer_unavailable = 1013, "Checkpoint storage is not configured."

    def __init__(self, code: int, when: str) -> None:
        self.code = code
        self.when = when
