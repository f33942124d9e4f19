"""The private commands that someone keeps, for when they leave. Others belong to whoever manages their tables."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy

from chatrooms.core.accounts.ownership import Handover, Kind
from chatrooms.tables.changes.transaction import schema_change
from commands.models import Command


def _private(room_id: UUID) -> QuerySet[Command]:
    return Command.objects.filter(chatroom=room_id, visibility=Command.Visibility.PRIVATE, deleted_at=None)


def _authored(room_id: UUID) -> list[tuple[UUID, UUID, str]]:
    return [(author_id, command_id, "") for author_id, command_id in _private(room_id).values_list("author", "id")]


def _hand_on(handover: Handover) -> None:
    # Commands are cached under the room's schema version.
    with schema_change(handover.manager):
        _private(handover.heir.room_id).filter(author=handover.leaver_id).update(author=handover.heir.user_id)


PRIVATE_COMMAND = Kind("command", gettext_lazy("A private command"), _authored, _hand_on)
