"""The shared views that read someone's department. A personal one is left out, since nobody else could mend it."""

from collections.abc import Iterator
from uuid import UUID

from chatrooms.core.accounts.departments import Formula
from chatrooms.tables.department_formulas import FIELD, formula_in
from chatrooms.tables.saved_views.models import SavedView


def of_views(company_id: UUID) -> Iterator[Formula]:
    views = SavedView.objects.filter(shared=True, query__icontains=FIELD, chatroom__company=company_id)
    for view in views.select_related("chatroom"):
        yield from formula_in(view.chatroom, view.name, view.query)
