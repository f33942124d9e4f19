"""The approval rules that name someone, for when they leave."""

from uuid import UUID

from django.utils.translation import gettext_lazy

from chatrooms.core.accounts.ownership import Handover, Kind
from chatrooms.tables.changes.transaction import schema_change
from chatrooms.tables.schema.loading import load_snapshot
from chatrooms.tables.writes.models import ApprovalRule


def _named_approvers(room_id: UUID) -> list[tuple[UUID, UUID, str]]:
    names = {UUID(table.id): table.name for table in load_snapshot(room_id).tables}
    rules = ApprovalRule.objects.filter(table_id__in=names).values_list("table_id", "approver_ids")
    return [(user_id, table_id, names[table_id]) for table_id, user_ids in rules for user_id in user_ids]


def _hand_on(handover: Handover) -> None:
    with schema_change(handover.manager):
        rules = ApprovalRule.objects.filter(room_id=handover.heir.room_id, approver_ids__contains=[handover.leaver_id])
        for rule in rules:
            user_ids = (handover.heir.user_id if each == handover.leaver_id else each for each in rule.approver_ids)
            rule.approver_ids = list(dict.fromkeys(user_ids))
            rule.save(update_fields=["approver_ids"])


APPROVAL_RULE = Kind("approval_rule", gettext_lazy("Approver for the table"), _named_approvers, _hand_on)
