"""Starting and stopping a manager's look at a room as one of its members."""

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext as _

from chatrooms.core.accounts.ownership import tell_followers
from chatrooms.core.pages.members import chosen_person
from chatrooms.core.pages.people import people_choices
from chatrooms.core.permissions import RoomAccess, people_with_access
from chatrooms.core.web.pages import go_to, room_page, viewing
from chatrooms.core.web.pages.sidebar import room_home


@room_page("POST", viewed="as oneself")
def start(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    access.require_manager()
    viewing.start_viewing(access, request.session, chosen_person(request, "user_id"))
    return _go_on(request, access)


@room_page("POST", viewed="as oneself")
def stop(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    viewing.stop_viewing(access, request.session)
    return _go_on(request, access, _("You see the room as yourself again."))


@room_page()
def people_in_room(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return people_choices(request, people_with_access(access.room_id))


def _go_on(request: HttpRequest, access: RoomAccess, message: str = "") -> HttpResponse:
    if request.session.modified:
        # Saved now, because the grids in the manager's other tabs read it as soon as they are told.
        request.session.save()
        tell_followers(access.room_id)
    home, wanted = room_home(access.room_id), request.POST.get("next", "")
    return go_to(request, wanted if wanted.startswith(f"{home}/") and wanted.isprintable() else home, message)
