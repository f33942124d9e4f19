"""The list of commands, and the tabs of one command that only read."""

from collections.abc import Iterable
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import get_language, gettext_lazy

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import room_page
from chatrooms.core.web.pages.sidebar import Item, Section, room_url
from chatrooms.tables.permissions import can_read
from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.catalog import barred_editable_commands, get_command, list_commands, visible_commands
from commands.authoring.descriptions import describe_command
from commands.models import CommandRevision
from commands.pages.running import form_context

PAGE_LENGTH = 50


def _sidebar_items(access: RoomAccess, search: str, limit: int) -> list[Item]:
    found = visible_commands(access).filter(name__folded__contains=search).order_by("name").values_list("id", "name")
    return [Item(name, room_url("commands:command", access, command_id=id)) for id, name in found[:limit]]


SECTION = Section(
    title=gettext_lazy("Commands"),
    icon="command",
    order=20,
    items=_sidebar_items,
    index="commands:list",
)


def table_names(access: RoomAccess, table_ids: Iterable[object]) -> list[str]:
    """Of those that the reader may read."""
    ids = set(map(str, table_ids))
    return sorted(table.name for table in room_snapshot(access).tables if table.id in ids and can_read(access, table))


@room_page()
def command_list(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    search, cursor = request.GET.get("q", ""), request.GET.get("cursor")
    listing = list_commands(access, name_contains=search, limit=PAGE_LENGTH, cursor=cursor)
    barred = () if cursor else barred_editable_commands(access).filter(name__folded__contains=search)
    return render(request, "commands/list.html", {"listing": listing, "barred": barred})


@room_page()
def overview(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    command = get_command(access, command_id)
    words = describe_command(access, command_id, get_language())
    context = {"command": command, "words": words, "tables": table_names(access, command.table_ids)}
    context["revision"] = CommandRevision.objects.select_related("author").get(
        command=command_id, number=command.revision
    )
    return render(
        request, "commands/overview.html", context | (form_context(access, command) if command.can_run else {})
    )


@room_page()
def run_log(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    return render(request, "commands/runs.html", {"command": get_command(access, command_id)})
