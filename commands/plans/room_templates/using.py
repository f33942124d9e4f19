"""Previewing and applying a template."""

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NAME_CONFLICT
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import locked_room
from chatrooms.tables.schema.loading import refreshed
from commands.plans.applying import apply_plan, preview_plan
from commands.plans.parts.base import PARTS
from commands.plans.room_templates.catalog import Template
from commands.plans.room_templates.samples import mark_samples
from commands.plans.schemas import Applied, Object, Preview


def template_plan(access: RoomAccess, template: Template) -> Object:
    """A plan updates what has its names, but a template must only add."""
    access.require_manager()
    plan = template.plan(access)
    taken = []
    for part in (part for part in PARTS.values() if not part.in_table and part.section in plan):
        present = {name.lower() for name in part.rows(access).values_list("name", flat=True)}
        taken += [each["name"] for each in plan[part.section] if each["name"].lower() in present]
    if taken:
        message = _("This room already has things with the template’s names: {names}. Rename them, or use a new room.")
        raise NAME_CONFLICT(message.format(names=", ".join(dict.fromkeys(taken))))
    return plan


def preview_template(access: RoomAccess, template: Template) -> Preview:
    return preview_plan(access, template_plan(access, template))


def apply_template(access: RoomAccess, template: Template, *, fingerprint: str | None = None) -> Applied:
    access.require_manager()
    with locked_room(access.room_id):
        access = refreshed(access)
        plan = template_plan(access, template)
        applied = apply_plan(access, plan, fingerprint=fingerprint, source="template")
        mark_samples(refreshed(access), [table["name"] for table in plan["tables"]])
    return applied
