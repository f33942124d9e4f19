"""Writing a command as JSON, checked as it is typed."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import locked_room
from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.editing import SECRET, merged, opened_state, secret_digest, without_digest
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.core.wording import for_reader
from chatrooms.tables.schema.loading import refreshed
from commands.authoring.callbacks import Secrets
from commands.authoring.catalog import get_editable_command
from commands.authoring.descriptions import describe_command
from commands.authoring.saving import create_command, delete_command, replace_command, validate_command
from commands.models import CommandRevision
from commands.pages.json_lines import line_of_syntax_error, lines_by_path
from commands.pages.revisions import revisions_from
from commands.schemas import CommandOut, Json, RevisionOut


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
    source = request.POST.get("source", "")
    if line := line_of_syntax_error(source):
        message = _("This is not valid JSON. Look for a missing or extra comma, quote or bracket near line {number}.")
        raise INVALID_REQUEST(message.format(number=line), line=line)
    typed = json.loads(source)
    if not isinstance(typed, dict):
        raise INVALID_REQUEST(_("A command is one JSON object, between { and }."))
    return typed


def _callbacks(command: State) -> list[Any]:
    definition = command.get("definition")
    callbacks = definition.get("callbacks") if isinstance(definition, dict) else None
    return callbacks if isinstance(callbacks, list) else []


def _named_callbacks(command: State) -> dict[str, Json]:
    return {str(each.get("name")): each for each in _callbacks(command) if isinstance(each, dict)}


def _secrets(command_id: UUID, number: int) -> Secrets:
    return Secrets.of(CommandRevision.objects.get(command_id=command_id, number=number))


def _state(saved: CommandOut | RevisionOut, command_id: UUID) -> Json:
    """A callback goes with a digest of its secrets, which the editor does not show."""
    state, secrets = saved.as_request(), _secrets(command_id, saved.revision)
    for name, callback in _named_callbacks(state).items():
        callback[SECRET] = secret_digest(vars(secrets.callbacks[name].request))
    return state


def _without_digests(command: Json) -> Json:
    if not (callbacks := _callbacks(command)):
        return command
    return command | {"definition": command["definition"] | {"callbacks": [*map(without_digest, callbacks)]}}


def _restored(access: RoomAccess, command: CommandOut, number: str) -> Json:
    """Going back changes what a command does, and not who may run it."""
    old = _state(revisions_from(access, command.id, number)[0], command.id)
    return old | {"visibility": command.visibility, "agent_enabled": command.agent_enabled}


def _save_edit(request: HttpRequest, access: RoomAccess, command_id: UUID) -> None:
    command, typed = get_editable_command(access, command_id), _typed(request)
    current, restoring = _state(command, command_id), request.POST.get("restoring")
    started = _named_callbacks(_restored(access, command, restoring) if restoring else opened_state(request) or current)
    for name, callback in _named_callbacks(typed).items():
        callback[SECRET] = started.get(name, {}).get(SECRET)
    parts = {
        "name": Part(_("Name")),
        "description": Part(_("Description")),
        "visibility": Part("visibility"),
        "agent_enabled": Part("agent_enabled"),
        "definition": Part("definition", "nested"),
    }
    result = typed | merged(request, typed, current, parts)
    # A restored callback needs its own secrets where the live one has gone, or calls somewhere else.
    live = _secrets(command_id, command.revision)
    old = _secrets(command_id, int(restoring)).renewed_by(live).callbacks if restoring else {}
    kept = _named_callbacks(result)
    own = {name: each for name, each in old.items() if name in kept and kept[name][SECRET] == started[name][SECRET]}
    replace_command(access, command_id, _without_digests(result), earlier_secrets=Secrets(own))


@room_page("GET", "POST", writes_room=True)
def new_command(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    if request.method == "GET":
        return render(request, "commands/editor.html", {"source": _starter()})
    saved = create_command(access, _typed(request))
    return go_to(request, room_url("commands:command", access, command_id=saved.id), _("Saved."))


@room_page("GET", "POST", writes_room=True)
def edit_command(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    command = get_editable_command(access, command_id)
    if request.method == "GET":
        state, restoring = _state(command, command.id), request.GET.get("revision")
        source = _restored(access, command, restoring) if restoring else state
        context = {"command": command, "state": state, "source": _without_digests(source), "restoring": restoring}
        return render(request, "commands/editor.html", context)
    with locked_room(access.room_id):
        _save_edit(request, refreshed(access), command_id)
    return go_to(request, room_url("commands:command", access, command_id=command_id), _("Saved."))


@room_page("POST")
def check(request: HttpRequest, access: RoomAccess, command_id: UUID | None = None) -> HttpResponse:
    try:
        typed = _typed(request)
        report = validate_command(access, typed, command_id=command_id)
    except Refusal as refusal:
        problem = {"message": for_reader(refusal.message)}
        return render(request, "commands/report.html", {"errors": [(problem, refusal.extra.get("line"))]})
    lines = lines_by_path(request.POST.get("source", ""), {each.path for each in (*report.errors, *report.advisories)})
    context = {
        "errors": [(each, lines[each.path]) for each in report.errors],
        "advisories": [(each, lines[each.path]) for each in report.advisories],
        "words": describe_command(access, typed, get_language(), command_id=command_id) if report.valid else None,
    }
    return render(request, "commands/report.html", context)


@room_page("POST", writes_room=True)
def delete(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    delete_command(access, command_id)
    return go_to(request, room_url("commands:list", access), _("The command was deleted."))
