"""The views that read someone's department."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from uuid import UUID

from chatrooms.core.accounts.departments import Formula
from chatrooms.tables.department_formulas import FIELD, formula_in
from chatrooms.tables.saved_views.models import SavedView, Shareable


def formula_in_query(saved: Shareable, query: Any) -> Iterator[Formula]:
    for formula in formula_in(saved.chatroom, saved.name, query):
        yield replace(formula, is_personal=not saved.shared, author_id=saved.author_id)


def of_views(company_id: UUID) -> Iterator[Formula]:
    views = SavedView.objects.filter(query__icontains=FIELD, chatroom__company=company_id)
    for view in views.select_related("chatroom"):
        yield from formula_in_query(view, view.query)
