"""The approval rules that read someone's department."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q

from chatrooms.core.accounts.departments import Formula
from chatrooms.tables.department_formulas import FIELD, formula_in
from chatrooms.tables.models import Table
from chatrooms.tables.writes.models import ApprovalRule


def of_approval_rules(company_id: UUID) -> Iterator[Formula]:
    tables = Table.objects.filter(chatroom__company=company_id).select_related("chatroom")
    reading = Q(condition__contains=FIELD) | Q(approvers__contains=FIELD)
    rules = ApprovalRule.objects.filter(reading, table_id__in=tables.values("id")).in_bulk()
    for table in tables.filter(id__in=rules):
        rule = rules[table.id]
        for source in (rule.condition, rule.approvers):
            yield from formula_in(table.chatroom, table.name, source, is_deleted=bool(table.deleted_at))
