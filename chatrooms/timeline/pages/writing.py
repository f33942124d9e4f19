"""Writing in the conversation."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import FieldErrors, done, room_page, toast
from chatrooms.tables.attachments import upload_file
from chatrooms.tables.charts.addresses import Asked
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.queries.words import in_words
from chatrooms.tables.reads.reader import Reader
from chatrooms.timeline import writing
from chatrooms.timeline.mentions import can_see, suggest_people
from chatrooms.timeline.pages.conversation import record_in
from chatrooms.timeline.permissions import own_message, record_of, require_record
from chatrooms.timeline.schemas import LONGEST_TEXT, MessageSent, MessageSpec

CHANGED = "conversation-changed"
_LONGEST_NAME = 150


@room_page("POST")
def send(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    """The page keeps a message's `key` with it, even across a reload, until it has this answer."""
    fields = {
        "text": _text(request),
        "reply_to": request.POST.get("reply_to") or None,
        "record": record_in(request.POST),
        "file_ids": request.POST.getlist("file_id"),
    }
    sent = writing.post_message(access, parse(MessageSpec, fields), request.POST.get("key", ""))
    return JsonResponse({"id": sent.id, "warning": _warning(sent)})


@room_page("POST")
def upload(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return JsonResponse(upload_file(access, request.FILES.get("file")).model_dump())


@room_page()
def people(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    """Offers the people whom `@` could mean, and says whether each could read the comment."""
    if record := record_in(request.GET):
        require_record(Reader(access), record)
    found = suggest_people(access, request.GET.get("q", "")[:_LONGEST_NAME])
    context = {"people": [(person, can_see(access, person.id, record)) for person in found]}
    return render(request, "timeline/people.html", context)


@room_page("GET", "POST")
def edit(request: HttpRequest, access: RoomAccess, message_id: UUID) -> HttpResponse:
    if request.method != "POST":
        message = own_message(Reader(access), message_id)
        return render(request, "timeline/edit.html", {"message": message, "commented": record_of(message)})
    return _saved(writing.edit_message(access, message_id, _text(request)))


@room_page("POST")
def delete(request: HttpRequest, access: RoomAccess, message_id: UUID) -> HttpResponse:
    writing.delete_message(access, message_id)
    return done(event=CHANGED)


@room_page("GET", "POST")
def share(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    asked = Asked.read(request.GET)
    if request.method != "POST":
        reader = Reader(access)
        words = in_words(compile_query(asked.query, reader, asked.inputs).stored, reader.snapshot)
        return render(request, "timeline/share.html", {"title": asked.title, "words": " ".join(words)})
    answer = {**vars(asked), "chart": request.GET.get("chart", "auto")}
    sent = writing.post_message(access, parse(MessageSpec, {"text": _text(request), "answer": answer}))
    return _saved(sent, _("Shared in the team chat"))


def _text(request: HttpRequest) -> str:
    text = request.POST.get("text", "").replace("\r\n", "\n").strip()
    if len(text) > LONGEST_TEXT:
        message = _("A message can have {most} characters, and this one has {count}. Shorten it, or attach a file.")
        raise FieldErrors({"text": message.format(most=f"{LONGEST_TEXT:,}", count=f"{len(text):,}")})
    return text


def _warning(sent: MessageSent) -> str:
    names = ", ".join(f"@{name}" for name in sent.not_notified)
    return names and _("{names} cannot see this, and was not told.").format(names=names)


def _saved(sent: MessageSent, message: str = "") -> HttpResponse:
    response = done(message, event=CHANGED)
    return toast(response, _warning(sent), "error") if sent.not_notified else response
