"""Telling people that an automation of theirs has failed."""

from uuid import UUID

from django.db.models import Q

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.models import Notification
from chatrooms.core.permissions import can_enter, room_managers
from chatrooms.jobs.outbox.handlers import Message
from commands.automation.invoking import last_run_of

KIND = "automation_failed"


def report_failure(message: Message, owner_id: UUID, text: str, url: str = "", **subject: str) -> None:
    """Notify the owner, or the room's managers if the owner has left. `subject` names what failed, by id.

    One unread notification stands for the same failure again, and for others from the same write.
    It leads to its run, and to `url` if there is none.
    """
    managers = room_managers(message.room_id).values_list("id", flat=True)
    user_ids = {owner_id} if can_enter(owner_id, message.room_id) else set(managers)
    data = {**subject, "delivery_id": str(message.id)} | ({"url": url} if url else {})
    alike = Q(message=text)
    if message.run_id:
        data["run_id"] = str(message.run_id)
        alike |= Q(data__run_id=data["run_id"])
    if failed := last_run_of(message, owner_id):
        data["failed_run_id"] = str(failed)
    told = Notification.objects.filter(alike, user__in=user_ids, kind=KIND, read_at=None, data__contains=subject)
    notify(user_ids.difference(told.values_list("user", flat=True)), message.room_id, KIND, text, data)
