"""The triggers that read someone's department."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q

from chatrooms.core.accounts.departments import Formula
from chatrooms.tables.department_formulas import FIELD, formula_in
from commands.automation.models import Trigger


def of_triggers(company_id: UUID) -> Iterator[Formula]:
    reading = Q(when__contains=FIELD) | Q(actions__icontains=FIELD)
    for trigger in Trigger.objects.filter(reading, chatroom__company=company_id).select_related("chatroom", "table"):
        source = [trigger.when, trigger.actions]
        yield from formula_in(trigger.chatroom, trigger.name, source, is_deleted=bool(trigger.table.deleted_at))
