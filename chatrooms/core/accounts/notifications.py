from collections.abc import Iterable
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from chatrooms.core.mail.sending import mail_is_on
from chatrooms.core.models import Notification, User
from chatrooms.core.permissions import accessible_rooms


def notify(
    user_ids: Iterable[UUID], room_id: UUID | None, kind: str, message: str, data: dict[str, Any] | None = None
) -> None:
    told = {"chatroom_id": room_id, "kind": kind, "message": message, "data": data or {}, "awaits_mail": mail_is_on()}
    Notification.objects.bulk_create(Notification(user_id=user_id, **told) for user_id in set(user_ids))


def notifications_of(user: User) -> QuerySet[Notification]:
    """Leave out notifications from rooms that the user can no longer enter, since they may quote records."""
    return user.notifications.filter(Q(chatroom=None) | Q(chatroom__in=accessible_rooms(user)))


def mark_read(user: User, ids: Iterable[int] | None = None) -> None:
    unread = user.notifications.filter(read_at=None)
    (unread if ids is None else unread.filter(id__in=ids)).update(read_at=timezone.now())
