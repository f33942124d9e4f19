"""A room's history of structure, and undoing a plan from it."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.responses import shown_path
from chatrooms.core.web.pages.sidebar import room_home, room_url
from commands.plans.history.listing import get_entry, list_history
from commands.plans.history.schemas import PlansQuery
from commands.plans.undoing import undo_plan

_CONFLICT = 409


@room_page()
def history(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    cursor = request.GET.get("cursor") or None
    listing = list_history(access, PlansQuery(cursor=cursor))
    is_more = request.headers.get("HX-Target") == "older"
    return render(request, "plans/entries.html" if is_more else "plans/history.html", {"listing": listing})


@room_page()
def changes(request: HttpRequest, access: RoomAccess, plan_id: UUID) -> HttpResponse:
    return render(request, "plans/entry_changes.html", {"entry": get_entry(access, plan_id)})


@room_page("GET", "POST", writes_room=True)
def undo(request: HttpRequest, access: RoomAccess, plan_id: UUID) -> HttpResponse:
    """A dialog that says what an undo would do, or what stands in its way."""
    try:
        undone = undo_plan(access, plan_id, dry_run=request.method != "POST")
    except Refusal as refusal:
        if refusal.status != _CONFLICT:
            raise
        return render(request, "plans/undo_refused.html", {"message": refusal.message, **refusal.extra})
    if request.method != "POST":
        return render(request, "plans/undo.html", {"changes": undone.changes})
    page = shown_path(request)
    is_in_room = page.startswith(room_home(access.room_id))
    return go_to(request, page if is_in_room else room_url("plans:history", access), _("The plan was undone."))
