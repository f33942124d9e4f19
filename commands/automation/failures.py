"""Telling people that an automation of theirs has failed."""

from uuid import UUID

from django.db.models import Q

from chatrooms.core.access import can_enter
from chatrooms.core.models import Chatroom, Notification
from chatrooms.core.notifications import notify
from chatrooms.tables.writes.handlers import Message

KIND = "automation_failed"


def report_failure(message: Message, owner_id: UUID, text: str, **subject: str) -> None:
    """Notify the owner, or the room's creator if the owner has left. `subject` names what failed, by id.

    One unread notification stands for the same failure again, and for others from the same write.
    """
    if not can_enter(owner_id, message.room_id):
        owner_id = Chatroom.objects.get(id=message.room_id).creator_id
    data = {**subject, "delivery_id": str(message.id)}
    alike = Q(message=text)
    if message.run_id:
        data["run_id"] = str(message.run_id)
        alike |= Q(data__run_id=data["run_id"])
    if not Notification.objects.filter(alike, user=owner_id, kind=KIND, read_at=None, data__contains=subject).exists():
        notify([owner_id], message.room_id, KIND, text, data)
