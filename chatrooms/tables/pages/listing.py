"""A room's tables: the list, a new one, and those that were deleted."""

from collections import defaultdict
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.folding import fold
from chatrooms.core.lifetimes import days_kept
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.sidebar import Item
from chatrooms.tables.changes import restoring, tags
from chatrooms.tables.changes.tables import create_table
from chatrooms.tables.pages.fields import TYPES, table_url
from chatrooms.tables.reads import descriptions
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.schemas import TableSpec

# The other types need settings, which the column dialog asks for.
_STARTER_TYPES = tuple(
    name for name, kind in COLUMN_TYPES.items() if not kind.keys & {"options", "table", "expression"}
)
_COLUMNS_NAMED = 8


def sidebar_items(access: RoomAccess, search: str, limit: int) -> list[Item]:
    return [Item(table.name, table_url(access, table.id)) for table in _readable(Reader(access), search)[:limit]]


@room_page()
def index(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    tag_names = defaultdict(list)
    for tag in tags.list_tags(access):
        for table_id in tag.table_ids:
            tag_names[table_id].append(tag.name)
    reader = Reader(access)
    tables = [
        (table, table_url(access, table.id), _summary(reader.visible(table)), tag_names[table.id])
        for table in _readable(reader, request.GET.get("q", ""))
    ]
    return render(request, "tables/index.html", {"tables": tables})


@room_page("GET", "POST", writes_room=True)
def new_table(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    if request.method == "GET":
        return render(request, "tables/new.html", {"types": [(name, TYPES[name][0]) for name in _STARTER_TYPES]})
    rows = zip(request.POST.getlist("column"), request.POST.getlist("type"), strict=False)
    spec = {
        "name": request.POST.get("name", ""),
        "member_access": request.POST.get("member_access", "read"),
        "columns": [{"name": name, "type": type_name} for name, type_name in rows if name.strip()],
    }
    return go_to(request, table_url(access, create_table(access, parse(TableSpec, spec)).id))


@room_page()
def deleted(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    context = {"deleted": descriptions.list_deleted(access), "days": days_kept("deleted_tables")}
    return render(request, "tables/deleted.html", context)


@room_page("POST", writes_room=True)
def restore(request: HttpRequest, access: RoomAccess, table_id: UUID) -> HttpResponse:
    column_id, empty_links = request.POST.get("column", ""), "empty_links" in request.GET
    try:
        if column_id:
            restoring.restore_column(access, table_id, column_id, empty_links=empty_links)
        else:
            restoring.restore_table(access, table_id, empty_links=empty_links)
    except Refusal as refusal:
        if not refusal.extra.get("empties_links"):
            raise
        return render(request, "tables/restore_links.html", {"message": refusal.message, "column_id": column_id})
    return go_to(request, table_url(access, table_id), _("Restored"))


def _summary(table: SnapshotTable) -> str:
    return table.description or " · ".join(column.name for column in table.columns[:_COLUMNS_NAMED])


def _readable(reader: Reader, search: str) -> list[SnapshotTable]:
    wanted = fold(search.strip())
    found = [table for table in reader.snapshot.tables if wanted in fold(table.name) and reader.can_read(table)]
    return sorted(found, key=lambda table: fold(table.name))
