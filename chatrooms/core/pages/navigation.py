"""The parts of a page's frame that load by themselves."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import page, room_page, user_of
from chatrooms.core.web.pages.responses import shown_path
from chatrooms.core.web.pages.sidebar import links_for, sections_for, sidebar_for

_FOUND_PER_SECTION = 10


@room_page()
def sidebar_sections(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    path = shown_path(request)
    sidebar = sidebar_for(user_of(request).id, access, path)
    return render(request, "ui/sidebar_sections.html", {"sidebar": sidebar})


@room_page()
def sidebar_links(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return _links(request, access)


@page()
def home_links(request: HttpRequest) -> HttpResponse:
    return _links(request, None)


def _links(request: HttpRequest, access: RoomAccess | None) -> HttpResponse:
    return render(request, "ui/sidebar_links.html", {"sidebar": {"links": links_for(user_of(request).id, access)}})


@room_page()
def jump(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    parts = sections_for(access, request.GET.get("q", "").strip(), _FOUND_PER_SECTION)
    found = [(item.icon or part["section"].icon, item) for part in parts for item in part["entries"]]
    return render(request, "ui/jump_results.html", {"found": found})
