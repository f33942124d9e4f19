"""Running a command from its form, and undoing the run."""

import secrets
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from chatrooms.core.access import RoomAccess
from chatrooms.core.pages.kit import room_page, user_of
from chatrooms.core.pages.people import people_choices
from chatrooms.core.people import colleagues
from chatrooms.tables.snapshot import room_snapshot
from chatrooms.tables.writes.undo import can_undo, undo_run
from chatrooms.tables.writes.visibility import find_run
from commands.catalog import get_command, list_commands
from commands.execution import dry_run_command, execute_command
from commands.forms import CommandOrDraft, input_fields, link_choices
from commands.pages.inputs import read_inputs, saved_command_form
from commands.shapes import CommandOut

MENU_LENGTH = 8


def form_context(access: RoomAccess, command: CommandOut) -> dict[str, Any]:
    controls = saved_command_form(access, command.id).controls(input_fields(access, command.id))
    return {"command": command, "controls": controls, "key": secrets.token_hex(16)}


@room_page()
def menu(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    found = list_commands(access, name_contains=request.GET.get("q", ""), limit=MENU_LENGTH)
    return render(request, "commands/menu.html", {"commands": found.items})


@room_page("GET", "POST", writes_room=True)
def run(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    command = get_command(access, command_id)
    if request.method == "GET":
        template = (
            "commands/run_dialog.html" if request.headers.get("HX-Target") == "dialog" else "commands/run_form.html"
        )
        return render(request, template, form_context(access, command))
    inputs = read_inputs(request, access, input_fields(access, command_id))
    if "preview" in request.POST:
        return render(request, "commands/preview.html", {"result": dry_run_command(access, command_id, inputs)})
    key = f"page:{request.POST['key']}:{request.POST.get('attempt')}" if "key" in request.POST else None
    result = execute_command(access, command_id, inputs, idempotency_key=key, source="page")
    undoable = (
        result.effects and result.run_id and can_undo(access, room_snapshot(access), find_run(access, result.run_id))
    )
    return render(request, "commands/run_result.html", {"command": command, "result": result, "can_undo": undoable})


@room_page("POST", writes_room=True)
def undo(request: HttpRequest, access: RoomAccess, command_id: UUID, run_id: UUID) -> HttpResponse:
    command = get_command(access, command_id)
    context = {"command": command, "result": undo_run(access, run_id, source="page"), "undone": True}
    return render(request, "commands/run_result.html", context)


@room_page()
def choices(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    return record_choices(request, access, command_id)


def record_choices(request: HttpRequest, access: RoomAccess, command: CommandOrDraft) -> HttpResponse:
    """A picker's answer for a link input, which may depend on the form's other inputs."""
    others = read_inputs(request, access, input_fields(access, command))
    records = link_choices(access, command, request.GET.get("input", ""), request.GET.get("q", ""), inputs=others)
    return JsonResponse({"items": [{"value": str(record["id"]), "label": record["label"]} for record in records]})


@room_page()
def people(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return people_choices(request, colleagues(user_of(request)))
