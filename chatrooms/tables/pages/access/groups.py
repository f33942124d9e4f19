"""A room's groups."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import locked_room
from chatrooms.core.schemas import parse
from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.editing import merged
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.changes import groups
from chatrooms.tables.pages.settings import people
from chatrooms.tables.schemas import GroupOut, GroupPatch, GroupSpec


@room_page()
def group_list(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    found = groups.list_groups(access)
    names = {person.id: person.name for person in people(access, {id_ for group in found for id_ in group.user_ids})}
    listed = [(group, sorted(names[id_] for id_ in group.user_ids if id_ in names)) for group in found]
    return render(request, "tables/access/groups.html", {"groups": listed})


@room_page("GET", "POST", writes_room=True)
def new_group(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    access.require_manager()
    if request.method != "POST":
        return render(request, "tables/access/group.html")
    return _back(request, access, _("The group “{group}” was made."), groups.create_group(access, _posted(request)))


@room_page("GET", "POST", writes_room=True)
def edit_group(request: HttpRequest, access: RoomAccess, group_id: UUID) -> HttpResponse:
    group = groups.get_group(access, group_id)
    if request.method != "POST":
        context = {"group": group, "state": _state(group), "members": people(access, group.user_ids)}
        return render(request, "tables/access/group.html", context)
    parts = {"name": Part(_("Group name")), "user_ids": Part(_("People in the group"), "members")}
    with locked_room(access.room_id):
        wanted = merged(request, _state(_posted(request)), _state(groups.get_group(access, group_id)), parts)
        group = groups.update_group(access, group_id, parse(GroupPatch, wanted))
    return _back(request, access, _("The group “{group}” was saved."), group)


@room_page("POST", writes_room=True)
def delete_group(request: HttpRequest, access: RoomAccess, group_id: UUID) -> HttpResponse:
    group = groups.get_group(access, group_id)
    groups.delete_group(access, group_id)
    return _back(request, access, _("The group “{group}” was deleted."), group)


def _posted(request: HttpRequest) -> GroupSpec:
    return parse(GroupSpec, {"name": request.POST.get("name", ""), "user_ids": request.POST.getlist("user_ids")})


def _state(group: GroupSpec | GroupOut) -> State:
    return {"name": group.name, "user_ids": sorted(map(str, group.user_ids))}


def _back(request: HttpRequest, access: RoomAccess, message: str, group: GroupOut) -> HttpResponse:
    return go_to(request, room_url("tables:groups", access), message.format(group=group.name))
