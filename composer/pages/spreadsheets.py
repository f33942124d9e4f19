"""A spreadsheet dropped into the chat. It goes to the import, and the thread keeps only which table it filled."""

from contextlib import suppress
from pathlib import PurePath

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.composer import TURN_IN_PROGRESS
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import done, room_page
from chatrooms.tables.pages.importing import outcome_of, posted_parts, preview_posted
from chatrooms.tables.permissions import can_write
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.transfer.importing import import_from_page
from composer.pages.navigation import CHANGED
from composer.transcript import Transcript, add_import


@room_page("POST", writes_room=True, viewed="private")
def preview(request: HttpRequest, access: RoomAccess, client_id: str) -> HttpResponse:
    """Until the person chooses, a file that is named like a table goes into that table."""
    tables = [table for table in room_snapshot(access).tables if can_write(access, table)]
    name = PurePath(str(request.FILES.get("file", ""))).stem.casefold()
    table_id = request.POST.get("table", next((table.id for table in tables if table.name.casefold() == name), ""))
    context = preview_posted(request, access, table_id or None)
    return render(request, "composer/import_preview.html", {**context, "tables": tables})


@room_page("POST", writes_room=True, viewed="private")
def import_file(request: HttpRequest, access: RoomAccess, client_id: str) -> HttpResponse:
    if Transcript(access, client_id).running:
        raise TURN_IN_PROGRESS(_("It is still working on your last message."))
    table_id = request.POST.get("table") or None
    reports = import_from_page(access, table_id, posted_parts(request, access, table_id))
    # The records are in. A turn that began meanwhile must not make the import look refused.
    with suppress(Refusal):
        add_import(access, client_id, str(reports[0].table_id), reports[0].run_id)
    return done(outcome_of(reports[0].status, list(map(dict, reports))), event=CHANGED)
