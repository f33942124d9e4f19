"""Writing a command as JSON, checked as it is typed."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.access import RoomAccess
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.pages.kit import go_to, room_page
from chatrooms.core.pages.kit.sidebar import room_url
from commands.authoring import create_command, delete_command, replace_command, validate_command
from commands.catalog import get_editable_command
from commands.pages.inputs import WHOLE_NUMBER
from commands.pages.revisions import revisions_from
from commands.words import describe_command


def _starter() -> dict[str, Any]:
    definition = {"version": 2, "inputs": [], "steps": [], "output": {"today": "$today"}}
    return {
        "name": _("New command"),
        "description": "",
        "visibility": "chatroom",
        "agent_enabled": False,
        "definition": definition,
    }


def _typed(request: HttpRequest) -> dict[str, Any]:
    typed = json.loads(request.POST.get("source", ""))
    if not isinstance(typed, dict):
        raise INVALID_REQUEST(_("A command is one JSON object, between { and }."))
    return typed


@room_page("GET", "POST", writes_room=True)
def new_command(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    if request.method == "GET":
        return render(request, "commands/editor.html", {"source": _starter()})
    saved = create_command(access, _typed(request))
    return go_to(request, room_url("commands:command", access, command_id=saved.id), _("Saved."))


@room_page("GET", "POST", writes_room=True)
def edit_command(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    if request.method == "GET":
        command = get_editable_command(access, command_id)
        shown = revisions_from(access, command_id, request.GET["revision"])[0] if "revision" in request.GET else command
        return render(request, "commands/editor.html", {"command": command, "source": shown.as_request()})
    opened = request.POST.get("revision", "")
    revision = int(opened) if WHOLE_NUMBER.fullmatch(opened) else 0
    replace_command(access, command_id, _typed(request), expected_revision=revision)
    return go_to(request, room_url("commands:command", access, command_id=command_id), _("Saved."))


@room_page("POST")
def check(request: HttpRequest, access: RoomAccess, command_id: UUID | None = None) -> HttpResponse:
    try:
        typed = _typed(request)
        report = validate_command(access, typed, command_id=command_id)
    except Refusal as refusal:
        return render(request, "commands/report.html", {"report": {"errors": [{"message": refusal.message}]}})
    words = describe_command(access, typed, get_language(), command_id=command_id) if report.valid else None
    return render(request, "commands/report.html", {"report": report, "words": words})


@room_page("POST", writes_room=True)
def delete(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    delete_command(access, command_id)
    return go_to(request, room_url("commands:list", access), _("The command was deleted."))
