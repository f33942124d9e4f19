"""Notifying people of a room."""

from collections.abc import Iterable, Iterator
from typing import Any
from uuid import UUID

from django.utils.translation import gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.models import Notification, User
from chatrooms.core.permissions import RoomAccess, people_with_access
from chatrooms.core.wording import Wording
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.writes.schemas import Outgoing

_NOTIFIED = Wording(gettext_noop("People notified: {count}"))

MAX_LENGTH = 4000


def in_the_room(room_id: UUID, user_ids: Iterable[str]) -> list[User]:
    present = people_with_access(room_id).filter(is_active=True, id__in=list(user_ids))
    return list(present.order_by("username"))


def tell(message: Message, user_ids: Iterable[str], kind: str, text: str, data: dict[str, Any]) -> str:
    """Once, however often the message is delivered."""
    recipients, mark = in_the_room(message.room_id, user_ids), {"delivery_id": str(message.id)}
    if message.attempt == 1 or not Notification.objects.filter(user__in=recipients, data__contains=mark).exists():
        origin = {"run_id": str(message.run_id)} if message.run_id else {}
        notify([user.id for user in recipients], message.room_id, kind, text[:MAX_LENGTH], data | mark | origin)
    return _NOTIFIED(count=len(recipients))


def outgoing(room_id: UUID, user_ids: Iterable[str], text: str, trigger: str | None = None) -> Iterator[Outgoing]:
    if names := [user.name for user in in_the_room(room_id, user_ids)]:
        yield Outgoing(kind="notify", to=names, text=text[:MAX_LENGTH], trigger=trigger)


def notify_for_command(message: Message) -> str:
    return tell(message, message.payload["recipients"], "command", message.payload["text"], {})


def preview(access: RoomAccess, message: Message) -> Iterator[Outgoing]:
    return outgoing(access.room_id, message.payload["recipients"], message.payload["text"])
