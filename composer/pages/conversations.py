"""Starting, listing and deleting a person's conversations."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import go_to, room_page, toast
from chatrooms.core.web.pages.paging import numbered_page
from composer.history import delete_thread
from composer.pages.navigation import conversation_url
from composer.threads.conversations import Conversation, new_client_id, own_threads

RECENT = 3


def recent_conversations(access: RoomAccess) -> list[Conversation]:
    return [Conversation.of(thread) for thread in own_threads(access)[:RECENT]]


@room_page(viewed="private")
def new(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    """Nothing is stored until something is said."""
    return go_to(request, conversation_url(access, new_client_id()))


@room_page(viewed="private")
def listing(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return _listed(request, access)


def _listed(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    rows = numbered_page(request, own_threads(access))
    context = {"rows": rows, "conversations": list(map(Conversation.of, rows)), "open": request.GET.get("open", "")}
    return render(request, "composer/conversations.html", context)


@room_page("POST", viewed="private")
def delete(request: HttpRequest, access: RoomAccess, client_id: str) -> HttpResponse:
    delete_thread(access, client_id)
    if request.GET.get("open") == client_id:
        return go_to(request, conversation_url(access, new_client_id()), _("Conversation deleted"))
    return toast(_listed(request, access), _("Conversation deleted"))
