"""What a card fetches when it is opened, and its Undo."""

from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import done, room_page
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.charts.showing import show_result
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import reading
from chatrooms.tables.writes.log.effects import logged_effects
from chatrooms.tables.writes.pages.undoing import shows_conflicts
from chatrooms.tables.writes.permissions import Viewer, find_run
from chatrooms.tables.writes.undo.undoing import undo_run
from chatrooms.timeline.descriptions import seen_answer
from chatrooms.timeline.listing import read_page
from chatrooms.timeline.pages.rows import rows_of
from chatrooms.timeline.pages.writing import CHANGED
from chatrooms.timeline.permissions import find_message
from chatrooms.timeline.schemas import MessagesQuery

_SHOWN_EFFECTS = 10
_CARDS_AT_ONCE = 20


@room_page()
def burst(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    query = MessagesQuery(cursor=request.GET.get("cursor"), limit=_CARDS_AT_ONCE)
    cards, cursor = reading(access, lambda reader: read_page(reader, query))
    context = {"rows": rows_of(Reader(access), cards), "cursor": cursor, "is_folded": True}
    return render(request, "timeline/cards/unfolded.html", context | {"url": room_url("timeline:conversation", access)})


@room_page(runs_queries=True)
def run_changes(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponse:
    """Any reader of the records, as in their history. To others, the run does not exist."""
    viewer, run = Viewer.of(access), find_run(access, run_id)
    effects = logged_effects(viewer.reader, run.table_ids, run.number)
    page = effects.page(0, _SHOWN_EFFECTS)
    if not page.effects:
        viewer.find(run_id)
    total = len(page.effects) if page.next_position is None else effects.count()
    return render(request, "timeline/cards/changes.html", {"effects": page.effects, "total": total})


@room_page("POST", writes_room=True)
@shows_conflicts
def undo(request: HttpRequest, access: RoomAccess, run_id: UUID) -> HttpResponse:
    is_done = undo_run(access, run_id, source="page").status == "succeeded"
    return done(_("Undone") if is_done else _("The undo is waiting for approval"), event=CHANGED)


@room_page(runs_queries=True)
def answer(request: HttpRequest, access: RoomAccess, message_id: UUID) -> HttpResponse:
    reader = Reader(access)
    if not (shared := seen_answer(reader, find_message(reader, message_id))):
        raise NOT_FOUND(_("This message holds no answer."))
    return render(request, "timeline/answer.html", {"result": show_result(access, **shared)})
