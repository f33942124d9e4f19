"""A command's callbacks. Each change saves a new revision."""

from functools import partial
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import locked_room
from chatrooms.core.web.merging import Part
from chatrooms.core.web.pages import FieldErrors, go_to, room_page
from chatrooms.core.web.pages.editing import SECRET, merged, opened_state, secret_digest, without_digest
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.schema.loading import refreshed
from commands.authoring.callbacks import Secrets
from commands.authoring.catalog import get_editable_command
from commands.authoring.saving import replace_command
from commands.automation.pages.destinations import destination_in_words, tool_names, with_destination
from commands.models import CommandRevision
from commands.saved_requests import SavedRequest
from commands.schemas import CommandOut, Json

EVENTS = {
    "succeeded": gettext_lazy("A run succeeds"),
    "failed": gettext_lazy("A run fails"),
    "approval_requested": gettext_lazy("A run asks for approval"),
    "approved": gettext_lazy("A run is approved"),
    "rejected": gettext_lazy("A run is rejected"),
}


def _secrets(command: CommandOut) -> Secrets:
    return Secrets.of(CommandRevision.objects.get(command=command.id, number=command.revision))


def _states(command: CommandOut) -> dict[str, Json]:
    """Each callback by name: its events, and its request with a digest of the secrets that the form does not show."""
    secrets, triggers = _secrets(command).callbacks, command.definition.get("triggers") or ()
    return {
        name: {
            "events": [each["on"] for each in triggers if each["callback"] == name],
            "sender": callback | {SECRET: secret_digest(vars(secrets[name].request))},
        }
        for callback in command.definition.get("callbacks") or ()
        for name in [callback["name"]]
    }


def _saved(command: CommandOut, name: str) -> Json:
    if state := _states(command).get(name):
        return state
    raise NOT_FOUND(_("This command no longer has that callback."))


def _save(access: RoomAccess, command: CommandOut, name: str, state: Json | None) -> None:
    """Without a state, the callback is removed."""
    callbacks = {each["name"]: each for each in command.definition.get("callbacks") or ()}
    triggers = [each for each in command.definition.get("triggers") or () if each["callback"] != name]
    if state:
        callbacks[name] = without_digest(state["sender"])
        triggers += [{"on": event, "callback": name} for event in state["events"]]
    else:
        del callbacks[name]
    definition = command.definition | {"callbacks": list(callbacks.values()), "triggers": triggers}
    replace_command(access, command.id, command.as_request() | {"definition": definition})


def _typed(request: HttpRequest, sender: Json) -> Json:
    sender = with_destination(sender, request.POST)
    events = [event for event in EVENTS if event in request.POST.getlist("events")]
    faults = dict(SavedRequest(sender.get("url")).problems())
    if not sender["name"]:
        faults["name"] = _("Fill this in.")
    if not (sender.get("url") or sender.get("api_tool_id")):
        faults["url"] = _("Fill this in.")
    if not events:
        faults["events"] = _("Choose at least one.")
    if faults:
        raise FieldErrors(faults)
    return {"events": events, "sender": sender}


def _back(request: HttpRequest, access: RoomAccess, command_id: UUID, message: str) -> HttpResponse:
    return go_to(request, room_url("automation:callbacks", access, command_id=command_id), message)


@room_page()
def callback_list(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    command, tools = get_editable_command(access, command_id), tool_names(access)
    secrets = _secrets(command).callbacks
    callbacks = [
        {
            "name": name,
            "events": [EVENTS[event] for event in state["events"]],
            "destination": secrets[name].request.host or destination_in_words(state["sender"], tools),
        }
        for name, state in _states(command).items()
    ]
    return render(request, "commands/callbacks.html", {"command": command, "callbacks": callbacks})


@room_page("GET", "POST", writes_room=True)
def edit_callback(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    """`?name=` is the callback to edit. Without it, one is added."""
    command, name = get_editable_command(access, command_id), request.GET.get("name")
    if request.method != "POST":
        context = {"state": name and _saved(command, name), "events": EVENTS, "tools": tool_names(access)}
        return render(request, "commands/callback.html", context)
    with locked_room(access.room_id):
        access = refreshed(access)
        command = get_editable_command(access, command_id)
        if name:
            current = _saved(command, name)
            parts = {
                "events": Part(_("Send it when"), "members"),
                "sender": Part(_("Send to"), show=partial(destination_in_words, tools=tool_names(access))),
            }
            opened = opened_state(request).get("sender", current["sender"])
            state = merged(request, _typed(request, opened | {"name": name}), current, parts)
        elif (name := request.POST.get("name", "").strip()) in _states(command):
            raise FieldErrors({"name": _("This command already has a callback of that name.")})
        else:
            state = _typed(request, {"name": name})
        _save(access, command, name, state)
    return _back(request, access, command_id, _("Saved."))


@room_page("POST", writes_room=True)
def delete_callback(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    get_editable_command(access, command_id)
    with locked_room(access.room_id):
        access, name = refreshed(access), request.POST.get("name", "")
        command = get_editable_command(access, command_id)
        _saved(command, name)
        _save(access, command, name, None)
    return _back(request, access, command_id, _("The callback was deleted."))
