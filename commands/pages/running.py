"""Running a command from its form, and undoing the run."""

import secrets
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from chatrooms.core.accounts.people import colleagues
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import KEY_REUSED
from chatrooms.core.pages.people import people_choices
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import room_page, user_of
from chatrooms.core.web.pages.pickers import ASKED_CHOICES, offer
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.engine.results import result_of
from chatrooms.tables.writes.models import Run, RunStatus
from chatrooms.tables.writes.pages.undoing import shows_conflicts
from chatrooms.tables.writes.permissions import find_run
from chatrooms.tables.writes.schemas import RunResult
from chatrooms.tables.writes.undo.undoing import can_undo, undo_run
from commands.authoring.catalog import get_command, list_commands
from commands.execution.inputs import CommandOrDraft, input_fields, link_choices
from commands.execution.running import dry_run_command, execute_command
from commands.pages.inputs import read_inputs, saved_command_form
from commands.schemas import CommandOut, Json

MENU_LENGTH = 8


def form_context(
    access: RoomAccess, command: CommandOut, given: Json | None = None, labels: Mapping[str, str] | None = None
) -> dict[str, Any]:
    form = replace(saved_command_form(access, command.id), labels=labels or {})
    controls = form.controls(input_fields(access, command.id), given)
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
    if "preview" in request.POST:
        inputs = read_inputs(request, access, input_fields(access, command_id))
        preview = {"result": dry_run_command(access, command_id, inputs), "output_source": command_id}
        return render(request, "commands/preview.html", preview)
    result, is_earlier = run_once(
        access, command_id, form_key(request), lambda: read_inputs(request, access, input_fields(access, command_id))
    )
    undoable = (
        result.effects and result.run_id and can_undo(access, room_snapshot(access), find_run(access, result.run_id))
    )
    context = {"command": command, "result": result, "can_undo": undoable, "is_earlier": is_earlier}
    return render(request, "commands/run_result.html", context)


def form_key(request: HttpRequest) -> str:
    return request.POST.get("key") or secrets.token_hex(16)


def run_once(access: RoomAccess, command_id: UUID, of_form: str, read: Callable[[], Json]) -> tuple[RunResult, bool]:
    """A form runs once, whatever is typed into it afterwards. Also says whether the result is an earlier sending's.

    A run that failed keeps its key, so each attempt has a number.
    """
    attempt = 1
    runs = Run.objects.filter(room_id=access.room_id, user_id=access.user_id)
    while True:
        key = f"page:{of_form}:{attempt}"
        earlier = runs.filter(idempotency_key=key).first()
        if earlier is None:
            inputs = read()
            try:
                return execute_command(access, command_id, inputs, idempotency_key=key, source="page"), False
            except Refusal as refusal:
                # The earlier sending may have been still on its way.
                if refusal.kind != KEY_REUSED or not runs.filter(idempotency_key=key).exists():
                    raise
        elif earlier.status in (RunStatus.FAILED, RunStatus.REJECTED):
            attempt += 1
        elif earlier.status == RunStatus.PENDING_APPROVAL:
            return RunResult(run_id=earlier.id, status="pending_approval"), True
        else:
            return result_of(access, room_snapshot(access), earlier, earlier.output), True


@room_page("POST", writes_room=True)
@shows_conflicts
def undo(request: HttpRequest, access: RoomAccess, command_id: UUID, run_id: UUID) -> HttpResponse:
    command = get_command(access, command_id)
    context = {"command": command, "result": undo_run(access, run_id, source="page"), "undone": True}
    return render(request, "commands/run_result.html", context)


@room_page()
def choices(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    return record_choices(request, access, command_id)


def record_choices(request: HttpRequest, access: RoomAccess, command: CommandOrDraft) -> HttpResponse:
    """The records to offer for a link input, which may depend on the form's other inputs."""
    others = read_inputs(request, access, input_fields(access, command))
    path, search = request.GET.get("input", ""), request.GET.get("q", "")
    return offer(link_choices(access, command, path, search, ASKED_CHOICES, inputs=others))


@room_page()
def people(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return people_choices(request, colleagues(user_of(request)))
