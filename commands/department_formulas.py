"""The commands that read someone's department."""

from collections.abc import Iterator
from uuid import UUID

from django.db.models import Q

from chatrooms.core.accounts.departments import Formula
from chatrooms.tables.department_formulas import FIELD, formula_in
from commands.models import current_revisions


def of_commands(company_id: UUID) -> Iterator[Formula]:
    reading = Q(source__contains=FIELD) | Q(command__run_if__contains=FIELD)
    revisions = current_revisions().filter(reading, command__chatroom__company=company_id)
    for revision in revisions.select_related("command__chatroom"):
        for source in (revision.command.run_if, revision.definition):
            yield from formula_in(revision.command.chatroom, revision.name, source)
