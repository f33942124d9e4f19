"""A room's front page: one person's conversation with the composer."""

import hashlib
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.composer import NO_PENDING_APPROVAL
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.catalog import get_command, visible_commands
from commands.execution.inputs import input_fields
from commands.pages.browsing import table_names
from commands.pages.inputs import FormBuilder, read_inputs
from commands.pages.running import record_choices
from composer import limits
from composer.consumers.docs import SOCKET_PATH
from composer.history import recent_dry_run
from composer.pages.model_setup import connected_model
from composer.schemas import Message
from composer.threads.addresses import ThreadAddress
from composer.threads.checkpoints import Checkpoint, PendingSave, load_checkpoint
from composer.threads.dry_runs import try_draft, try_example

# Every browser of one person shares a conversation, so it is still there tomorrow, or on their phone.
CLIENT_ID = "web"


def _tool_labels() -> dict[str, str]:
    return {
        "list_tables": _("Looking through the tables"),
        "get_table_schema": _("Reading the columns"),
        "list_tags": _("Looking through the tags"),
        "list_commands": _("Looking through the commands"),
        "load_command": _("Opening the command"),
        "list_api_tools": _("Looking through the API tools"),
        "wire_api_tool": _("Connecting an API tool"),
        "propose_tables": _("Planning new tables"),
        "write_draft": _("Drafting the command"),
        "edit_draft": _("Revising the draft"),
        "validate_draft": _("Checking the draft"),
        "preview_example": _("Trying an example"),
        "task": _("Working out the details"),
        "save_command": _("Getting it ready to save"),
    }


def _checkpoint(access: RoomAccess) -> Checkpoint:
    return load_checkpoint(ThreadAddress.of(access, CLIENT_ID).id)


def _state(transcript: list[Message], card: PendingSave | None) -> str:
    """Changes whenever the conversation on screen should."""
    shown = [[(message.role, message.content) for message in transcript], card and card.approval.approval_id]
    return hashlib.sha256(json.dumps(shown)).hexdigest()[:16]


def _conversation(checkpoint: Checkpoint) -> dict[str, Any]:
    transcript = checkpoint.transcript
    return {"transcript": transcript, "state": _state(transcript, checkpoint.pending)}


def _card(access: RoomAccess, checkpoint: Checkpoint, *, is_new: bool) -> dict[str, Any]:
    card = checkpoint.pending
    if card is None:
        return {}
    context: dict[str, Any] = {"card": card, "tables": table_names(access, card.approval.table_ids)}
    if not card.approval.proposed_tables:
        fields = input_fields(access, checkpoint.request)
        form = FormBuilder(access, room_url("composer:choices", access))
        context["controls"] = form.controls(fields, checkpoint.example_for(fields))
        # The records may have changed since an older card's turn tried it.
        dry_run = recent_dry_run(access, CLIENT_ID, checkpoint) if is_new else try_example(access, checkpoint)
        context["dry_run"] = dry_run
    return context


def _opening(request: HttpRequest, access: RoomAccess) -> str:
    if "edit" in request.GET:
        return _("Change the command “%(name)s” so that ") % {"name": get_command(access, request.GET["edit"]).name}
    return request.GET.get("say", "")


@room_page(viewed="private")
def chat(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    if not settings.COMPOSER_CHECKPOINTS:
        return go_to(request, room_url("commands:list", access))
    checkpoint = _checkpoint(access)
    context = {
        "plan": checkpoint.model_dump(include={"todos"}),
        "socket": f"/{SOCKET_PATH}?{urlencode({'chatroom_id': access.room_id, 'client_id': CLIENT_ID})}",
        "opening": _opening(request, access),
        "longest_message": limits.MESSAGE_CHARACTERS,
        "tool_labels": _tool_labels(),
        "has_model": bool(connected_model()),
        "has_tables": bool(room_snapshot(access).tables),
        "has_commands": visible_commands(access).exists(),
    }
    context |= _conversation(checkpoint) | _card(access, checkpoint, is_new=False)
    return render(request, "composer/chat.html", context)


@room_page(viewed="private")
def transcript(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    checkpoint = _checkpoint(access)
    conversation = _conversation(checkpoint)
    if request.GET.get("seen") == conversation["state"]:
        return HttpResponse(status=204)
    return render(request, "composer/transcript.html", conversation | _card(access, checkpoint, is_new=True))


def _waiting_draft(checkpoint: Checkpoint) -> dict[str, Any]:
    if checkpoint.pending is None:
        raise NO_PENDING_APPROVAL(_("That card had already been answered."))
    return checkpoint.pending.request


@room_page("POST", writes_room=True, viewed="private")
def try_inputs(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    checkpoint = _checkpoint(access)
    inputs = read_inputs(request, access, input_fields(access, _waiting_draft(checkpoint)))
    result = try_draft(access, checkpoint, inputs)
    if result and result.error and result.error["error"] == INVALID_INPUTS.code:
        raise INVALID_INPUTS(result.error["message"], errors=result.error.get("errors"))
    return render(request, "commands/preview.html", {"result": result})


@room_page(viewed="private")
def choices(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return record_choices(request, access, _waiting_draft(_checkpoint(access)))


@room_page(viewed="private")
def saved(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return render(request, "composer/saved.html", {"command": get_command(access, request.GET.get("command", ""))})
