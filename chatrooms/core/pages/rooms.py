"""The list of rooms, and one room's settings."""

from django.db.models import Count
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils.translation import gettext as _

from chatrooms.core.models import Chatroom
from chatrooms.core.pages.forms import NameForm, RoomForm
from chatrooms.core.pages.hooks import template_page
from chatrooms.core.permissions import RoomAccess, accessible_rooms
from chatrooms.core.rooms import chatrooms
from chatrooms.core.storage.database import locked
from chatrooms.core.web.pages import cleaned, go_to, page, room_page, user_of
from chatrooms.core.web.pages.editing import form_parts, merged
from chatrooms.core.web.pages.paging import numbered_page
from chatrooms.core.web.pages.sidebar import room_home, room_url


@page()
def home(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if user.company_id is None and user.is_superuser:
        return go_to(request, reverse("pages:setup"))
    found = list(accessible_rooms(user).values_list("id", flat=True)[:2])
    return go_to(request, room_home(found[0]) if len(found) == 1 else reverse("pages:rooms"))


@page()
def room_list(request: HttpRequest) -> HttpResponse:
    found = accessible_rooms(user_of(request)).filter(name__folded__contains=request.GET.get("q", ""))
    listed = found.select_related("department").annotate(member_count=Count("memberships")).order_by("name", "id")
    return render(request, "core/rooms.html", {"rooms": numbered_page(request, listed)})


@page("GET", "POST")
def new_room(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    if request.method == "POST":
        room = chatrooms.create_room(user, **cleaned(RoomForm(user, request.POST)))
        return go_to(request, template_page(room.id, request.POST.get("template", "")) or room_home(room.id))
    form = RoomForm(user, initial={"department_id": user.department_id})
    return render(request, "core/new_room.html", {"form": form})


@room_page("POST")
def rename_room(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    form = NameForm(request.POST)
    with locked(Chatroom, access.room_id):
        current = Chatroom.objects.values("name").get(id=access.room_id)
        chatrooms.rename_room(access, **merged(request, cleaned(form), current, form_parts(form, current)))
    return go_to(request, room_url("pages:members", access), _("Saved."))


@room_page("POST")
def delete_room(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    chatrooms.delete_room(access)
    return go_to(request, reverse("pages:rooms"), _("The room was deleted."))
