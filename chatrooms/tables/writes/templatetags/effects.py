"""Template tags for showing runs and what they change."""

from collections.abc import Mapping, Sequence
from typing import Any

from django import template
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.models import Notification
from chatrooms.core.wording import for_reader
from chatrooms.tables.writes.comparison import compare, plain_text
from chatrooms.tables.writes.runs.files import files_to_approve
from chatrooms.tables.writes.schemas import Effect, Person, RunOut

_RUN_TITLES = {
    "create": gettext_lazy("Add a record to %(name)s"),
    "update": gettext_lazy("Edit a record in %(name)s"),
    "delete": gettext_lazy("Delete a record from %(name)s"),
    "bulk": gettext_lazy("Add records to %(name)s"),
    "cells": gettext_lazy("Edit cells in %(name)s"),
    "upsert": gettext_lazy("Add or update records in %(name)s"),
    "bulk_delete": gettext_lazy("Delete records from %(name)s"),
    "import": gettext_lazy("Import: %(name)s"),
    "undo": gettext_lazy("Undo: %(name)s"),
}

register = template.Library()

SHOWN_EFFECTS = 100
_SHOWN_ITEMS = 50


@register.inclusion_tag("writes/effects.html", takes_context=True)
def effects_table(
    context: template.RequestContext,
    effects: Sequence[Effect | dict[str, Any]],
    total: int | None = None,
    status: str = "",
    run: RunOut | None = None,
) -> dict[str, Any]:
    """The first 100 effects as before-and-after tables. For a page inside a room.

    Give the `status` of a real run, and its records are links if it was written. Give a `run` that may be waiting,
    and the computed values that its approval rule read are shown.
    """
    shown = [Effect.model_validate(effect) for effect in effects[:SHOWN_EFFECTS]]
    total = max(total or 0, len(effects))
    access = context["request"].access
    written_in = access.room_id if status == "succeeded" else None
    tables = compare(access, shown, run.id if run and run.status == "pending_approval" else None)
    return {"tables": tables, "shown": len(shown), "total": total, "written_in": written_in}


@register.simple_tag(takes_context=True)
def waiting_files(context: template.RequestContext, run: RunOut) -> dict[str, str]:
    return files_to_approve(context["request"].access, run)


@register.inclusion_tag("writes/named_values.html")
def named_values(values: Mapping[str, Any]) -> dict[str, Any]:
    """A run's inputs or output. A list of objects is a small table."""
    return {"facts": [{"name": name, **_fact(value)} for name, value in values.items()]}


def _fact(value: Any) -> dict[str, Any]:
    if not (isinstance(value, list) and value):
        return {"text": plain_text(value)}
    items, more = value[:_SHOWN_ITEMS], len(value[_SHOWN_ITEMS:])
    if not all(isinstance(item, dict) and "content_type" not in item for item in items):
        return {"text": plain_text(items), "more": more}
    fields = list(dict.fromkeys(field for item in items for field in item))
    return {
        "fields": fields,
        "rows": [[plain_text(item.get(field)) for field in fields] for item in items],
        "more": more,
    }


@register.filter
def names(people: Sequence[Person]) -> str:
    return ", ".join(person.name for person in people)


@register.simple_tag
def run_title(kind: str, title: str) -> str:
    """What a run does, in words. `title` names its command or table, unless the reader may not know it."""
    if not title:
        return _("Undo a change") if kind == "undo" else _("Change records")
    return _RUN_TITLES.get(kind, "%(name)s") % {"name": title}


@register.simple_tag
def notification_text(notification: Notification) -> str:
    """In the active language, for the inbox and for mail."""
    wording = {
        "approval_requested": _("%(name)s asks you to approve “%(title)s”"),
        "approved": _("%(name)s approved “%(title)s”"),
        "rejected": _("%(name)s rejected “%(title)s”"),
        "approved_but_failed": _("%(name)s approved “%(title)s”, but it failed"),
    }
    if notification.kind not in wording:
        return for_reader(notification.message)
    data = notification.data
    title = run_title(data.get("kind", ""), data.get("title", ""))
    return wording[notification.kind] % {"name": data.get("user_name") or _("Someone from outside"), "title": title}
