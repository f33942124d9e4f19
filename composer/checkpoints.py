"""A thread's state, and its storage in PostgreSQL."""

import json
from decimal import Decimal
from typing import Literal, TypeVar

from django.conf import settings
from pydantic import BaseModel

from chatrooms.core.encryption import seal, unseal
from chatrooms.core.errors.composer import COMPOSER_UNAVAILABLE
from chatrooms.core.json import dumps
from chatrooms.core.shapes import Shape
from composer import limits
from composer.addresses import ThreadAddress
from composer.models import Thread
from composer.shapes import Json, Message, PendingApproval, Todo

Model = TypeVar("Model", bound=BaseModel)


class Entry(Shape):
    """What the user said, or one reply of the model with the results of its tool calls."""

    role: Literal["user", "assistant"]
    text: str = ""
    reply: str | None = None
    """The reply as pydantic-ai's JSON, which keeps what providers want sent back. Dropped once it is old."""
    results: dict[str, str] = {}
    is_reason: bool = False
    """The user rejected a save with this text, which the model reads in that call's result."""
    in_context: bool = True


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
        spoken = [entry for entry in self.entries if entry.text]
        return [Message(role=entry.role, content=entry.text) for entry in spoken[-limits.TRANSCRIPT_MESSAGES :]]

    def answer_pending(self, result: str) -> None:
        """Close the save that waits, with the result that the model will read."""
        assert self.pending
        waiting = next(entry for entry in reversed(self.entries) if entry.reply)
        waiting.results[self.pending.call_id] = result
        self.pending = None


def seal_shape(shape: BaseModel) -> str:
    return seal(dumps(shape).decode())


def unseal_shape(kind: type[Model], sealed: str) -> Model:
    return kind.model_validate(json.loads(unseal(sealed), parse_float=Decimal))


def require_checkpoints() -> None:
    if not settings.COMPOSER_CHECKPOINTS:
        raise COMPOSER_UNAVAILABLE("Composer checkpoint storage is not configured on this deployment.")


def load_checkpoint(thread_id: str) -> Checkpoint:
    require_checkpoints()
    sealed = Thread.objects.filter(id=thread_id).values_list("sealed_checkpoint", flat=True).first()
    return unseal_shape(Checkpoint, sealed) if sealed else Checkpoint()


def store_checkpoint(address: ThreadAddress, checkpoint: Checkpoint) -> None:
    """Call it in a transaction that has checked the thread's lease."""
    sealed = seal_shape(checkpoint)
    thread = Thread(
        id=address.id,
        chatroom_id=address.room_id,
        user_id=address.user_id,
        client_id=address.client_id,
        sealed_checkpoint=sealed,
        size_bytes=len(sealed),
        message_count=sum(bool(entry.text) for entry in checkpoint.entries),
        approval_id=checkpoint.pending.approval.approval_id if checkpoint.pending else "",
    )
    changing = ["sealed_checkpoint", "size_bytes", "message_count", "approval_id", "updated_at"]
    Thread.objects.bulk_create([thread], update_conflicts=True, unique_fields=["id"], update_fields=changing)
