"""A record's own page, and finding one from anywhere in the room."""

from urllib.parse import urlencode
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import room_page
from chatrooms.tables.pages.fields import Sheet, table_url
from chatrooms.tables.pages.read_only import RECORD, locked_cells
from chatrooms.tables.pages.record_page.related import FIRST_ROWS, MOST_ROWS, read_related, relations_to
from chatrooms.tables.pages.record_page.values import Shown, label_field, record_url, title_of
from chatrooms.tables.pages.redrawing import redrawn
from chatrooms.tables.reads.choices import LONGEST_SEARCH
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import get_record, link_labels, reading, record_gone, require_current
from chatrooms.tables.results.finding import find_records
from chatrooms.tables.results.running import explained


@room_page()
@redrawn
def record_page(request: HttpRequest, access: RoomAccess, table_id: UUID, record_id: int) -> HttpResponse:
    sheet = Sheet.open(access, table_id)
    record, label = json.loads(get_record(access, table_id, record_id, labels=True)), label_field(sheet)
    require_current(sheet.snapshot)
    context = {
        "sheet": sheet,
        "record": record,
        "address": f"{sheet.url}/records/{record_id}",
        "title": title_of(sheet, record),
        "facts": [Shown(sheet, field, record) for field in sheet.fields.values() if field is not label],
        "relations": relations_to(sheet.reader, sheet.table),
        "first_rows": FIRST_ROWS,
        "most_rows": MOST_ROWS,
        "can_write": sheet.can_write and RECORD not in locked_cells(sheet, [record_id])[record_id],
    }
    return render(request, "tables/record_page/page.html", context)


@room_page(runs_queries=True)
def related(request: HttpRequest, access: RoomAccess, table_id: UUID, record_id: int, column_id: str) -> HttpResponse:
    """The records of this table that link to a record by this column."""

    def draw(reader: Reader) -> HttpResponse:
        sheet, limit = Sheet.seen_by(reader, table_id), MOST_ROWS if "all" in request.GET else FIRST_ROWS
        link = sheet.field(column_id)
        if not link.column.link_table_id:
            raise INVALID_REQUEST(_("{column} is not a link.").format(column=link.name))
        if record_id >= 2**63 or not link_labels(access, link.column.link_table_id, [record_id]):
            raise record_gone()
        with explained(reader):
            records = read_related(sheet, link, record_id, limit)
        context = {
            "sheet": sheet,
            "related": records,
            "filter": urlencode({"column": column_id, "op": "is", "value": record_id}),
            "can_add": link.editable,
            "can_list_more": limit < MOST_ROWS,
        }
        return render(request, "tables/record_page/related.html", context)

    return reading(access, draw)


@room_page(runs_queries=True)
def find(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    """The records for the "Jump to" box."""
    if not (text := request.GET.get("q", "").strip()[:LONGEST_SEARCH]):
        return HttpResponse()
    found, search = find_records(access, text), urlencode({"q": text})
    others = [*((table, True) for table in found.with_more), *((table, False) for table in found.unsearched)]
    context = {
        "records": [(table, each, record_url(access, table.id, each["id"])) for table, each in found.records],
        "tables": [(table, was_searched, f"{table_url(access, table.id)}?{search}") for table, was_searched in others],
    }
    return render(request, "tables/record_page/found.html", context)
