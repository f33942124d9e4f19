"""One record: its form, its history, its files, and the edits made in the grid."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.accounts.people import colleagues
from chatrooms.core.folding import fold
from chatrooms.core.models import User
from chatrooms.core.pages.people import people_choices
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import done, room_page, user_of
from chatrooms.core.web.pages.pickers import ASKED_CHOICES, offer
from chatrooms.tables import permissions
from chatrooms.tables.attachments import download_file
from chatrooms.tables.pages.answers import CHANGED, answer_run
from chatrooms.tables.pages.cells import shown_text
from chatrooms.tables.pages.controls import controls_for, posted_texts, read_texts
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.starting import starting_values
from chatrooms.tables.pages.read_only import RECORD, locked_cells
from chatrooms.tables.pages.record_edits import save_edit
from chatrooms.tables.pages.redrawing import redrawn
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.records import get_record, require_current
from chatrooms.tables.results.finding import link_choices
from chatrooms.tables.writes.comparison import compare
from chatrooms.tables.writes.edits import records
from chatrooms.tables.writes.runs.history import record_history
from chatrooms.tables.writes.schemas import Effect
from chatrooms.tables.writes.undo.undoing import undo_run


@room_page("GET", "POST", writes_room=True)
def new_record(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    sheet = Sheet.open(access, table_id)
    permissions.require_write(access, sheet.table)
    if request.method == "POST":
        values = read_texts(sheet, posted_texts(request, sheet))
        return answer_run(records.create_record(access, table_id, values, source="page"), _("Record added"))
    defaults = _defaults(sheet)
    start = {key: defaults[key] | given for key, given in starting_values(sheet, request.GET).items()}
    controls = [control for control in controls_for(sheet, start) if control.field.editable]
    return render(request, "tables/new_record.html", {"sheet": sheet, "controls": controls})


@room_page("GET", "POST", writes_room=True)
def record(request: HttpRequest, access: RoomAccess, table_id: UUID, record_id: int) -> HttpResponse:
    if request.method != "POST":
        return _record_form(request, access, table_id, record_id=record_id)
    sheet = Sheet.open(access, table_id)
    permissions.require_write(access, sheet.table)
    if not (written := save_edit(request, sheet, record_id)):
        return done(event=CHANGED)
    return answer_run(written, _("Saved") if "whole" in request.POST else "")


@redrawn
def _record_form(request: HttpRequest, access: RoomAccess, table_id: UUID, record_id: int) -> HttpResponse:
    sheet = Sheet.open(access, table_id)
    found = json.loads(get_record(access, table_id, record_id, labels=True))
    require_current(sheet.snapshot)
    label = label_column(sheet.table)
    title = shown_text(sheet.fields[label.id], found) if label else ""
    locked = locked_cells(sheet, [record_id])[record_id]
    context = {
        "sheet": sheet,
        "record": found,
        "title": title,
        "controls": controls_for(sheet, found, locked),
        "is_locked": RECORD in locked,
        "can_write": sheet.can_write and RECORD not in locked,
    }
    return render(request, "tables/record.html", context)


@room_page("POST", writes_room=True)
def delete_record(request: HttpRequest, access: RoomAccess, table_id: UUID, record_id: int) -> HttpResponse:
    return answer_run(records.delete_record(access, table_id, record_id, source="page"), _("Record deleted"))


@room_page("POST", writes_room=True)
def undo(request: HttpRequest, access: RoomAccess, table_id: UUID, run_id: UUID) -> HttpResponse:
    return answer_run(undo_run(access, run_id, source="page"), _("Undone"))


@room_page()
def history(request: HttpRequest, access: RoomAccess, table_id: UUID, record_id: int) -> HttpResponse:
    page = record_history(access, table_id, record_id, limit=20, cursor=request.GET.get("cursor"))
    effects = [
        Effect(table_id=str(table_id), table="", record_id=record_id, op=each.op, before=each.before, after=each.after)
        for each in page.items
    ]
    entries = [
        (entry, [(name, cell) for (name, _numeric), cell in zip(table.columns, row.cells, strict=True)])
        for table in compare(access, effects)
        for entry, row in zip(page.items, table.rows, strict=True)
    ]
    return render(request, "tables/history.html", {"entries": entries, "cursor": page.next_cursor})


@room_page()
def download(
    request: HttpRequest, access: RoomAccess, table_id: UUID, record_id: int, file_id: UUID
) -> HttpResponseBase:
    return download_file(access, table_id, record_id, file_id)


@room_page()
def choices(request: HttpRequest, access: RoomAccess, table_id: UUID, column_id: str) -> HttpResponse:
    """The options that a picker offers for a link, user or select column."""
    field, search = Sheet.open(access, table_id).field(column_id), request.GET.get("q", "")[:200]
    if field.kind.holds_user:
        return people_choices(request, colleagues(user_of(request)))
    if field.column.link_table_id:
        return offer(link_choices(access, field.column.link_table_id, search, ASKED_CHOICES))
    return offer([{"id": option, "label": option} for option in field.column.options if fold(search) in fold(option)])


def _defaults(sheet: Sheet) -> dict[str, Any]:
    fields = sheet.fields.values()
    people = {field.key: field.column.default for field in fields if field.kind.holds_user and field.column.default}
    names = {str(user.id): user.name for user in User.objects.filter(id__in=people.values())}
    return {
        "values": {field.key: field.column.default for field in fields} | people,
        "labels": {key: names.get(str(user_id)) for key, user_id in people.items()},
    }
