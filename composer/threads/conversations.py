"""The threads that a person holds in the web app's chat. Those of other clients are not listed there."""

import uuid
from dataclasses import dataclass
from datetime import datetime

from django.db.models import QuerySet

from chatrooms.core.auth.encryption import unseal
from chatrooms.core.permissions import RoomAccess
from composer.models import Thread
from composer.threads.checkpoints import load_checkpoint

FIRST_CLIENT_ID = "web"
"""Of a person's first conversation in a room, so that two tabs on an empty chat share it."""
CLIENT_ID_PATTERN = rf"{FIRST_CLIENT_ID}|chat-[0-9a-f]{{32}}"


@dataclass(frozen=True)
class Conversation:
    client_id: str
    title: str
    updated_at: datetime
    has_waiting_card: bool

    @classmethod
    def of(cls, thread: Thread) -> "Conversation":
        # A thread that 0.2.0 stored has no title beside its checkpoint.
        title = unseal(thread.sealed_title) if thread.sealed_title else load_checkpoint(thread.id).title
        return cls(thread.client_id, title, thread.updated_at, bool(thread.approval_id))


def new_client_id() -> str:
    return f"chat-{uuid.uuid4().hex}"


def own_threads(access: RoomAccess) -> QuerySet[Thread]:
    """Latest first. A manager who views the room as someone gets none of theirs."""
    threads = Thread.objects.none() if access.viewer_id else Thread.objects.all()
    mine = threads.filter(chatroom=access.room_id, user=access.user_id, client_id__regex=f"^({CLIENT_ID_PATTERN})$")
    return mine.only("client_id", "sealed_title", "approval_id", "updated_at").order_by("-updated_at", "id")


def latest_client_id(access: RoomAccess) -> str:
    return own_threads(access).values_list("client_id", flat=True).first() or FIRST_CLIENT_ID
