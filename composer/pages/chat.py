"""A room's front page: one person's conversation with the composer."""

import hashlib
from typing import Any
from urllib.parse import urlencode

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.composer import NO_PENDING_APPROVAL
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.core.pages.kit import go_to, room_page
from chatrooms.core.pages.kit.sidebar import room_url
from chatrooms.tables.snapshot import room_snapshot
from commands.catalog import get_command, visible_commands
from commands.forms import input_fields
from commands.pages.browsing import table_names
from commands.pages.inputs import FormBuilder, read_inputs
from commands.pages.running import record_choices
from composer import limits
from composer.addresses import ThreadAddress
from composer.cards import approval_card
from composer.checkpoints import Checkpoint, load_checkpoint
from composer.pages.model_setup import connected_model

# Every browser of one person shares a conversation, so it is still there tomorrow, or on their phone.
CLIENT_ID = "web"
SOCKET = "/ws/custom-tables/composer"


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


def _state(checkpoint: Checkpoint) -> str:
    """Changes whenever the conversation on screen should."""
    shown = [checkpoint.transcript, checkpoint.pending and checkpoint.pending.approval.approval_id]
    return hashlib.sha256(json.dumps(shown)).hexdigest()[:16]


def _conversation(access: RoomAccess, checkpoint: Checkpoint) -> dict[str, Any]:
    card = approval_card(access, CLIENT_ID) if checkpoint.pending else None
    context: dict[str, Any] = {"transcript": checkpoint.transcript, "state": _state(checkpoint), "card": card}
    if card:
        context["tables"] = table_names(access, card.approval.table_ids)
    if card and not card.approval.proposed_tables:
        form = FormBuilder(access, room_url("composer:choices", access))
        context["controls"] = form.controls(input_fields(access, card.draft), card.inputs)
    return context


def _opening(request: HttpRequest, access: RoomAccess) -> str:
    if "edit" in request.GET:
        return _("Change the command “%(name)s” so that ") % {"name": get_command(access, request.GET["edit"]).name}
    return request.GET.get("say", "")


@room_page()
def chat(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    if not settings.COMPOSER_CHECKPOINTS:
        return go_to(request, room_url("commands:list", access))
    checkpoint = _checkpoint(access)
    context = {
        "plan": checkpoint.model_dump(include={"todos"}),
        "socket": f"{SOCKET}?{urlencode({'chatroom_id': access.room_id, 'client_id': CLIENT_ID})}",
        "opening": _opening(request, access),
        "longest_message": limits.MESSAGE_CHARACTERS,
        "tool_labels": _tool_labels(),
        "has_model": bool(connected_model()),
        "has_tables": bool(room_snapshot(access).tables),
        "has_commands": visible_commands(access).exists(),
    }
    return render(request, "composer/chat.html", context | _conversation(access, checkpoint))


@room_page()
def transcript(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    checkpoint = _checkpoint(access)
    if request.GET.get("seen") == _state(checkpoint):
        return HttpResponse(status=204)
    return render(request, "composer/transcript.html", _conversation(access, checkpoint))


def _waiting_draft(access: RoomAccess) -> dict[str, Any]:
    pending = _checkpoint(access).pending
    if pending is None:
        raise NO_PENDING_APPROVAL(_("That card had already been answered."))
    return pending.request


@room_page("POST", writes_room=True)
def try_inputs(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    inputs = read_inputs(request, access, input_fields(access, _waiting_draft(access)))
    card = approval_card(access, CLIENT_ID, inputs)
    result = card.dry_run if card else None
    if result and result.error and result.error["error"] == INVALID_INPUTS.code:
        raise INVALID_INPUTS(result.error["message"], errors=result.error.get("errors"))
    return render(request, "commands/preview.html", {"result": result})


@room_page()
def choices(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return record_choices(request, access, _waiting_draft(access))


@room_page()
def saved(request: HttpRequest, access: RoomAccess) -> HttpResponse:
    return render(request, "composer/saved.html", {"command": get_command(access, request.GET.get("command", ""))})
