"""A thread's state, and its storage in PostgreSQL."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, TypeVar

from django.conf import settings
from pydantic import BaseModel

from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.composer import COMPOSER_UNAVAILABLE
from chatrooms.core.json import dumps, loads_trusted
from chatrooms.core.schemas import Shape
from chatrooms.core.storage.database import fetch_one
from commands.language.input_fields import InputField
from commands.language.inputs.values import read_inputs
from composer import limits
from composer.schemas import Json, Message, PendingApproval, Todo
from composer.threads.addresses import ThreadAddress
from composer.threads.items import Answer, Card, Item

Model = TypeVar("Model", bound=BaseModel)

_STORE = """
    INSERT INTO composer_thread (id, chatroom_id, user_id, client_id, created_at, sealed_title,
                                 sealed_checkpoint, size_bytes, message_count, approval_id, updated_at)
    VALUES (%(id)s, %(room_id)s, %(user_id)s, %(client_id)s, now(), %(title)s,
            %(sealed)s, %(size)s, %(messages)s, %(approval_id)s, now())
    ON CONFLICT (id) DO UPDATE SET (sealed_checkpoint, size_bytes, message_count, approval_id, updated_at)
        = (excluded.sealed_checkpoint, excluded.size_bytes, excluded.message_count, excluded.approval_id, now()),
        sealed_title = coalesce(nullif(composer_thread.sealed_title, ''), excluded.sealed_title)
    RETURNING 1
"""


# Not a `Shape`, whose guards against a caller's input double the time of loading a long conversation.
class Entry(BaseModel, extra="forbid", defer_build=True):
    """What the user said, or one reply of the model with the results of its tool calls."""

    role: Literal["user", "assistant"]
    text: str = ""
    reply: str | None = None
    """The reply as pydantic-ai's JSON, which keeps what providers want sent back. Dropped once it is old."""
    results: dict[str, str] = {}
    is_reason: bool = False
    """The user rejected a save with this text, which the model reads in that call's result."""
    in_context: bool = True
    items: list[Item] = []
    note: str = ""
    """What the model is told of something that the user did. The user does not see it."""


def in_transcript(entries: list[Entry]) -> list[Entry]:
    """The latest messages, as many as a transcript holds."""
    return [entry for entry in entries if entry.text or entry.items][-limits.TRANSCRIPT_MESSAGES :]


class LoadedCommand(Shape):
    id: str
    name: str
    revision: int


class PendingSave(Shape):
    call_id: str
    request: Json
    """Exactly what the card describes, and what approving it saves."""
    approval: PendingApproval
    advisories: list[Json]


class Checkpoint(Shape):
    """Never holds a record's value: a dry run is kept only with its turn's result, or made again."""

    entries: list[Entry] = []
    is_shortened: bool = False
    draft: Json | None = None
    loaded: LoadedCommand | None = None
    proposed_tables: list[Json] = []
    validation: Json | None = None
    example: Json | None = None
    todos: list[Todo] = []
    pending: PendingSave | None = None

    @property
    def command_id(self) -> str | None:
        return (self.draft or {}).get("command_id")

    @property
    def request(self) -> Json:
        """The draft as a `CommandCreateRequest`."""
        return {key: value for key, value in (self.draft or {}).items() if key != "command_id"}

    @property
    def transcript(self) -> list[Message]:
        """The text alone."""
        return [Message(role=entry.role, content=entry.text) for entry in in_transcript(self.entries) if entry.text]

    @property
    def title(self) -> str:
        first = next((entry.text for entry in self.entries if entry.role == "user" and entry.text), "")
        return " ".join(first[: 4 * limits.TITLE_CHARACTERS].split())[: limits.TITLE_CHARACTERS]

    @property
    def answers(self) -> list[Answer]:
        return [item for entry in self.entries for item in entry.items if isinstance(item, Answer)]

    @property
    def cards(self) -> list[Card]:
        return [item for entry in self.entries for item in entry.items if isinstance(item, Card)]

    @property
    def card(self) -> Card | None:
        """The assistant's card that waits. If it saves a command, `pending` is that save."""
        return next((card for card in self.cards[-1:] if card.state == "waiting"), None)

    @property
    def approval_id(self) -> str:
        if card := self.card:
            return card.approval_id
        return self.pending.approval.approval_id if self.pending else ""

    def example_for(self, fields: Sequence[InputField]) -> Json | None:
        """The previewed inputs, unless the draft has since changed so that they no longer fit."""
        with suppress(Refusal):
            if self.example:
                read_inputs(fields, self.example["inputs"])
                return dict(self.example["inputs"])
        return None

    def answer_pending(self, result: str) -> None:
        """Close the save that waits, with the result that the model will read."""
        assert self.pending
        waiting = next(entry for entry in reversed(self.entries) if entry.reply)
        waiting.results[self.pending.call_id] = result
        self.pending = None


def seal_shape(shape: BaseModel) -> str:
    return seal(dumps(shape).decode())


def unseal_shape(kind: type[Model], sealed: str) -> Model:
    return kind.model_validate(loads_trusted(unseal(sealed)))


def require_checkpoints() -> None:
    if not settings.COMPOSER_CHECKPOINTS:
        raise COMPOSER_UNAVAILABLE("Composer checkpoint storage is not configured on this deployment.")


def load_checkpoint(thread_id: str) -> Checkpoint:
    require_checkpoints()
    row = fetch_one("SELECT sealed_checkpoint FROM composer_thread WHERE id = %s", [thread_id])
    return unseal_shape(Checkpoint, row[0]) if row else Checkpoint()


def store_checkpoint(address: ThreadAddress, checkpoint: Checkpoint) -> None:
    """Call it in a transaction that has checked the thread's lease."""
    sealed = seal_shape(checkpoint)
    columns = {
        "sealed": sealed,
        "size": len(sealed),
        "messages": sum(bool(entry.text) for entry in checkpoint.entries),
        "approval_id": checkpoint.approval_id,
        "title": seal(title) if (title := checkpoint.title) else "",
    }
    fetch_one(_STORE, vars(address) | columns)
