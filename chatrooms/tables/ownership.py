"""The tables that someone moderates, for when they leave."""

from uuid import UUID

from django.utils.translation import gettext_lazy

from chatrooms.core.accounts.ownership import Handover, Kind
from chatrooms.tables.changes.tables import set_moderators
from chatrooms.tables.changes.transaction import schema_change
from chatrooms.tables.schema.loading import load_snapshot


def _moderated(room_id: UUID) -> list[tuple[UUID, UUID, str]]:
    tables = load_snapshot(room_id).tables
    return [(user_id, UUID(table.id), table.name) for table in tables for user_id in table.moderator_ids]


def _hand_on(handover: Handover) -> None:
    for user_id, table_id, _name in _moderated(handover.heir.room_id):
        if user_id == handover.leaver_id:
            with schema_change(handover.manager, [table_id]) as change:
                table = change.snapshot.get_table(table_id)
                change.edit(table.id)
                set_moderators(change.snapshot, table, table.moderator_ids - {user_id} | {handover.heir.user_id})


MODERATED_TABLE = Kind("table", gettext_lazy("Moderator of the table"), _moderated, _hand_on)
