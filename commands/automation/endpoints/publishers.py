"""Telling publishers of a pause, and handing on what a publisher leaves behind."""

from functools import partial
from uuid import UUID

from django.db import transaction
from django.db.models import Q, QuerySet
from django.urls import reverse
from django.utils.translation import gettext_lazy, gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.accounts.ownership import Handover, Kind
from chatrooms.core.models import Notification
from chatrooms.core.wording import Wording
from chatrooms.tables.changes.transaction import schema_change
from commands.automation.endpoints.addresses import publishers_access, state_of
from commands.automation.endpoints.models import Endpoint
from commands.models import Command, CommandRevision

PAUSED = "endpoint_paused"
_PAUSED = Wording(gettext_noop("“{name}” is paused, and takes nothing until you look at it and confirm."))


def after_revision(instance: CommandRevision, **_signal: object) -> None:
    """Every way of changing a command adds a revision: the editor, the composer, a plan, a room file and an undo."""
    if instance.number > 1:
        transaction.on_commit(partial(_tell_of_change, instance.command), robust=True)


def _tell_of_change(command: Command) -> None:
    uses_it = Q(command=command.id) | Q(command__callee_ids__contains=[command.id])
    for endpoint in _standing(command.chatroom_id).filter(uses_it):
        if state_of(endpoint, publishers_access(endpoint)) == "paused":
            _tell_paused(endpoint)


def _tell_paused(endpoint: Endpoint) -> None:
    about = {"endpoint_id": str(endpoint.id)}
    unread = Notification.objects.filter(user=endpoint.publisher_id, kind=PAUSED, read_at=None, data__contains=about)
    if not unread.exists():
        url = reverse("endpoints:list", args=[endpoint.chatroom_id, endpoint.command_id])
        notify([endpoint.publisher_id], endpoint.chatroom_id, PAUSED, _PAUSED(name=endpoint.name), about | {"url": url})


def _standing(room_id: UUID) -> QuerySet[Endpoint]:
    return Endpoint.objects.filter(chatroom=room_id, revoked_at=None, command__deleted_at=None).defer("sample")


def _owned(room_id: UUID) -> list[tuple[UUID, UUID, str]]:
    return list(_standing(room_id).values_list("publisher", "id", "name"))


def _hand_on(handover: Handover) -> None:
    """Nothing runs as the heir until they have agreed to it."""
    with schema_change(handover.manager):
        for endpoint in _standing(handover.heir.room_id).filter(publisher=handover.leaver_id):
            endpoint.publisher_id, endpoint.agreed = handover.heir.user_id, ""
            endpoint.save(update_fields=["publisher", "agreed"])
            _tell_paused(endpoint)


OWNED = Kind("endpoint", gettext_lazy("Form or webhook"), _owned, _hand_on)
