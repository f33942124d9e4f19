"""The sidebar's contents. Each app adds its own part, so the shell knows none of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from uuid import UUID

from django.urls import reverse

from chatrooms.core.permissions import RoomAccess

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

SHOWN_PER_SECTION = 30


@dataclass(frozen=True)
class Item:
    label: str
    url: str
    icon: str = ""
    """In place of its section's."""


@dataclass(frozen=True)
class Section:
    """A room's list of things. `items(access, search, limit)` also feeds the "Jump to" box."""

    title: "StrOrPromise"
    icon: str
    order: int
    items: Callable[[RoomAccess, str, int], Sequence[Item]]
    index: str
    add: str = ""
    add_label: "StrOrPromise" = ""


@dataclass(frozen=True)
class Link:
    """One fixed entry. With `in_room` its URL takes the room's id. Its badge is `count(user_id)` or `room_count`."""

    title: "StrOrPromise"
    icon: str
    order: int
    url_name: str
    in_room: bool = True
    count: Callable[[UUID], int] | None = None
    room_count: Callable[[RoomAccess], int] | None = None

    def badge(self, user_id: UUID, access: RoomAccess | None) -> int:
        if self.room_count and access:
            return self.room_count(access)
        return self.count(user_id) if self.count else 0


_sections: dict[str, Section] = {}
_links: dict[str, Link] = {}


def add_section(section: Section) -> None:
    _sections[section.index] = section


def add_link(link: Link) -> None:
    _links[link.url_name] = link


def room_url(url_name: str, access: RoomAccess, **arguments: object) -> str:
    return reverse(url_name, kwargs={"chatroom_id": access.room_id, **arguments})


def room_home(room_id: UUID) -> str:
    return f"/rooms/{room_id}"


def links_for(user_id: UUID, access: RoomAccess | None) -> list[dict[str, Any]]:
    return [
        {
            "title": link.title,
            "icon": link.icon,
            "url": room_url(link.url_name, access) if link.in_room and access else reverse(link.url_name),
            "count": link.badge(user_id, access),
        }
        for link in sorted(_links.values(), key=lambda link: link.order)
        if access or not link.in_room
    ]


def sections_for(access: RoomAccess, search: str = "", limit: int = SHOWN_PER_SECTION) -> list[dict[str, Any]]:
    shown = []
    for section in sorted(_sections.values(), key=lambda section: section.order):
        items = section.items(access, search, limit + 1)
        shown.append(
            {
                "section": section,
                "entries": items[:limit],
                "has_more": len(items) > limit,
                "url": room_url(section.index, access),
                "add_url": room_url(section.add, access) if section.add else "",
            }
        )
    return shown


def sidebar_for(user_id: UUID, access: RoomAccess | None, path: str) -> dict[str, Any]:
    """The links and sections, and the address among them that is nearest to the page at `path`."""
    links = links_for(user_id, access)
    sections = sections_for(access) if access else []
    urls = [each["url"] for each in links + sections]
    urls += [item.url for section in sections for item in section["entries"]]
    home = room_home(access.room_id) if access else None
    above = [url for url in urls if path == url or (url != home and path.startswith(f"{url}/"))]
    return {"links": links, "sections": sections, "current": max(above, key=len, default="")}
