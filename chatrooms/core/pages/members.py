"""Who has access to a room, and what becomes of a leaver's work."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.accounts import ownership, people
from chatrooms.core.pages.forms import NameForm
from chatrooms.core.pages.people import by_name, people_choices
from chatrooms.core.permissions import RoomAccess, can_enter, people_with_access, reasons_for_access
from chatrooms.core.rooms import members
from chatrooms.core.web.pages import FieldErrors, go_to, page, room_page, user_of
from chatrooms.core.web.pages.paging import numbered_page
from chatrooms.core.web.pages.responses import shown_path
from chatrooms.core.web.pages.sidebar import room_url


def chosen_person(request: HttpRequest, field: str) -> UUID:
    try:
        return UUID(request.POST.get(field, ""))
    except ValueError:
        raise FieldErrors({field: _("Choose a person from the list.")}) from None


def _back(request: HttpRequest, access: RoomAccess, message: str) -> HttpResponse:
    stays = can_enter(access.user_id, access.room_id)
    return go_to(request, room_url("pages:members", access) if stays else reverse("pages:rooms"), message)


@room_page("GET", "POST")
def member_list(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    if request.method == "POST":
        added = members.add_member(access, chosen_person(request, "user_id"))
        message = _("%(name)s joined the room.")
        if owned := members.owned_by(access, added.id):
            message = _("%(name)s joined the room, and still has what they looked after: %(things)s")
        return _back(request, access, message % {"name": added.name, "things": ownership.names_of(owned)})
    shown = numbered_page(request, by_name(people_with_access(access.room_id)).select_related("department"))
    context = {
        "page": shown,
        "people": [(person, reasons_for_access(person)) for person in shown],
        "left_behind": members.left_behind(access) if access.is_manager else [],
        "form": NameForm(initial={"name": access.room_name}),
    }
    return render(request, "core/members.html", context)


@room_page()
def possible_members(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    others = people.colleagues(user_of(request)).exclude(memberships__chatroom=access.room_id)
    return people_choices(request, others)


@room_page()
def possible_heirs(request: HttpRequest, access: RoomAccess, user_id: UUID) -> HttpResponse:
    access.require_manager()
    return people_choices(request, people_with_access(access.room_id).exclude(id=user_id))


@room_page("POST")
def set_owner(request: HttpRequest, access: RoomAccess, user_id: UUID) -> HttpResponse:
    owns = "owns" in request.POST
    person = members.set_owner(access, user_id, owns=owns)
    message = _("%(name)s is now an owner of the room.") if owns else _("%(name)s is no longer an owner of the room.")
    return _back(request, access, message % {"name": person.name})


@room_page("GET", "POST")
def remove_member(request: HttpRequest, access: RoomAccess, user_id: UUID) -> HttpResponse:
    if request.method != "POST":
        owned = members.owned_by(access, user_id)
        person = people_with_access(access.room_id).filter(id=user_id).first()
        stays = person and person.is_active and not {"owner", "member"}.issuperset(reasons_for_access(person))
        context = {"person": members.colleague(access, user_id), "stays": stays, "owned": [] if stays else owned}
        return render(request, "core/remove_member.html", context)
    heir_id = chosen_person(request, "heir_id") if request.POST.get("heir_id") else None
    person = members.remove_member(access, user_id, heir_id)
    names = {"name": person.name, "heir": members.colleague(access, heir_id).name if heir_id else ""}
    if can_enter(user_id, access.room_id):
        message = _("%(name)s is no longer a member, but still manages the room through their role.")
    elif heir_id:
        message = _("%(name)s was removed, and %(heir)s now has what they looked after.")
    else:
        message = _("You left the room.") if user_id == access.user_id else _("%(name)s was removed from the room.")
    return _back(request, access, message % names)


@room_page("GET", "POST")
def hand_on(request: HttpRequest, access: RoomAccess, user_id: UUID) -> HttpResponse:
    owned, person = members.owned_by(access, user_id), members.colleague(access, user_id)
    if request.method != "POST":
        return render(request, "core/hand_on.html", {"person": person, "owned": owned})
    if not owned:
        return _back(request, access, _("%(name)s has nothing left to hand on here.") % {"name": person.name})
    heir = members.hand_on(access, user_id, chosen_person(request, "heir_id"))
    message = _("%(heir)s now has what %(name)s looked after.") % {"heir": heir.name, "name": person.name}
    came_from = reverse("pages:left-behind", args=[user_id])
    return go_to(request, came_from, message) if shown_path(request) == came_from else _back(request, access, message)


@page()
def left_behind(request: HttpRequest, user_id: UUID) -> HttpResponse:
    """What someone owns in the rooms that they can no longer enter."""
    user = user_of(request)
    person = people.managed_user(user, user_id)
    return render(request, "core/left_behind.html", {"person": person, "rooms": ownership.left_by(person, user)})
