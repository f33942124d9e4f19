"""Choosing a template, looking it over, and removing its sample records."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NAME_CONFLICT
from chatrooms.core.errors.plans import STALE_PLAN
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.sidebar import room_url
from commands.plans.pages.trying import try_command
from commands.plans.room_templates.catalog import TEMPLATES, find_template
from commands.plans.room_templates.samples import remove_samples
from commands.plans.room_templates.using import apply_template, preview_template, template_plan


def template_page(room_id: UUID, key: str) -> str | None:
    return reverse("plans:template", args=(room_id, key)) if any(each.key == key for each in TEMPLATES) else None


@room_page()
def index(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    access.require_manager()
    return render(request, "plans/templates.html")


@room_page("GET", "POST", writes_room=True)
def template(request: HttpRequest, access: RoomAccess, template_key: str) -> HttpResponse:
    access.require_manager()
    chosen = find_template(template_key)
    if request.method == "POST":
        try:
            apply_template(access, chosen, fingerprint=request.POST.get("fingerprint"))
        except Refusal as refusal:
            if refusal.kind != STALE_PLAN:
                raise
            return go_to(request, f"{request.path}?again")
        return go_to(request, f"{room_url('tables:index', access)}?template={chosen.key}", _("The template was added."))
    outcome: dict[str, object]
    try:
        outcome = {"preview": preview_template(access, chosen)}
    except Refusal as refusal:
        if refusal.kind != NAME_CONFLICT:
            raise
        outcome = {"refusal": refusal.message}
    return render(request, "plans/template.html", {"template": chosen, **outcome})


@room_page("GET", "POST", writes_room=True)
def trial(request: HttpRequest, access: RoomAccess, template_key: str) -> HttpResponse:
    return try_command(request, access, template_plan(access, find_template(template_key)))


@room_page("POST", writes_room=True)
def samples(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    done = remove_samples(access)
    message = ngettext("Removed {count} sample record.", "Removed {count} sample records.", done.removed)
    said = [message.format(count=done.removed)]
    if done.kept:
        message = ngettext(
            "{count} stays, because it was edited or a real record links to it.",
            "{count} stay, because they were edited or real records link to them.",
            done.kept,
        )
        said.append(message.format(count=done.kept))
    return go_to(request, room_url("tables:index", access), " ".join(said))
