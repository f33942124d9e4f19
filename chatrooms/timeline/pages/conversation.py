"""Reading the room's conversation, or a record's comments."""

from typing import Any
from uuid import UUID

from django.http import FileResponse, HttpRequest, HttpResponse, QueryDict
from django.shortcuts import render
from django.utils.translation import gettext_lazy as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape, parse
from chatrooms.core.web.pages import room_page
from chatrooms.core.web.pages.sidebar import Link, room_url
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import reading
from chatrooms.timeline import unread
from chatrooms.timeline.files import download_file
from chatrooms.timeline.listing import read_page, read_stretch, start_near
from chatrooms.timeline.models import Message
from chatrooms.timeline.pages.rows import rows_of
from chatrooms.timeline.permissions import find_message
from chatrooms.timeline.schemas import MessageRecord, MessagesQuery, MessagesSeen

LINK = Link(_("Team chat"), "chat", 12, "timeline:conversation", room_count=unread.unread_count)
_FOUND_AT_ONCE = 20


class _Place(Shape):
    start: UUID | None = None


def record_in(fields: QueryDict) -> MessageRecord | None:
    given = {name: fields[name] for name in MessageRecord.model_fields if fields.get(name)}
    return parse(MessageRecord, given) if given else None


def conversation_url(access: RoomAccess) -> str:
    return room_url("timeline:conversation", access)


def lines_context(reader: Reader, start: UUID | None = None, record: MessageRecord | None = None) -> dict[str, Any]:
    """For `timeline/lines.html`."""
    stretch = read_stretch(reader, start, record)
    messages = [line for line in stretch.lines if isinstance(line, Message)]
    return {
        "url": conversation_url(reader.access),
        "stretch": stretch,
        "commented": record,
        "rows": rows_of(reader, stretch.lines, names_records=record is None),
        "unseen": unread.unseen_among(reader.access, messages, by_mark=record is None),
    }


@room_page()
def conversation(request: HttpRequest, access: RoomAccess, message_id: UUID | None = None) -> HttpResponse:
    """It opens at the message, or else at the first unread one unless there are very many."""

    def context(reader: Reader) -> dict[str, Any]:
        new = unread.unread_ids(reader)
        first_new = new[-1] if 0 < len(new) < unread.MOST_COUNTED else None
        opened = message_id or first_new
        shown = lines_context(reader, start_near(reader, find_message(reader, opened)) if opened else None)
        return shown | {"first_new": first_new, "opened": opened, "is_linked": bool(message_id)}

    return render(request, "timeline/conversation.html", reading(access, context))


@room_page()
def lines(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    start, record = parse(_Place, {"start": request.GET.get("start") or None}).start, record_in(request.GET)
    return render(request, "timeline/lines.html", reading(access, lambda reader: lines_context(reader, start, record)))


@room_page(runs_queries=True)
def search(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    words = request.GET.get("q", "").strip()
    query = parse(MessagesQuery, {"search": words, "cursor": request.GET.get("cursor"), "limit": _FOUND_AT_ONCE})

    def context(reader: Reader) -> dict[str, Any]:
        found, cursor = read_page(reader, query) if words else ([], None)
        return {"words": words, "rows": rows_of(reader, found), "cursor": cursor}

    return render(request, "timeline/search.html", reading(access, context))


@room_page("POST")
def seen(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    """Reading a record's comments says nothing of the messages around them."""
    ids = parse(MessagesSeen, {"ids": request.POST.getlist("id")}).ids
    unread.mark_seen(access, ids, moves_mark=record_in(request.POST) is None)
    return HttpResponse(status=204)


@room_page()
def download(request: HttpRequest, access: RoomAccess, message_id: UUID, attachment_id: UUID) -> FileResponse:
    return download_file(access, message_id, attachment_id)
