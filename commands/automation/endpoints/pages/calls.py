"""A webhook's recent calls, and replaying them."""

import time
from contextlib import suppress
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.sidebar import room_url
from commands.authoring.catalog import get_command
from commands.automation.endpoints.addresses import open_by_id
from commands.automation.endpoints.pages.listing import saved_endpoint
from commands.automation.endpoints.schemas import CallQuery
from commands.automation.endpoints.webhooks import calls, receiving

PAGE_LENGTH = 50
REPLAYING_SECONDS = 10


@room_page()
def call_list(request: HttpRequest, access: RoomAccess, command_id: UUID, endpoint_id: UUID) -> HttpResponse:
    asked = {name: request.GET.get(name) or None for name in ("status", "cursor")}
    query = parse(CallQuery, asked | {"limit": PAGE_LENGTH})
    context = {
        "calls": calls.list_calls(access, command_id, endpoint_id, query),
        "endpoint": saved_endpoint(request, access, command_id, endpoint_id, "webhook"),
        "command": get_command(access, command_id),
        "failed": calls.failed_counts([endpoint_id]).get(endpoint_id),
        "status": query.status,
    }
    return render(request, "endpoints/calls.html", context)


@room_page()
def call(request: HttpRequest, access: RoomAccess, command_id: UUID, endpoint_id: UUID, call_id: UUID) -> HttpResponse:
    found = calls.get_call(access, command_id, endpoint_id, call_id)
    context: dict[str, object] = {
        "call": found,
        "body": found.body,
        "command_id": command_id,
        "endpoint_id": endpoint_id,
    }
    with suppress(Refusal):
        context |= {"body": json.dumps_unbounded(json.loads(found.body or ""), indented=True), "is_json": True}
    return render(request, "endpoints/call.html", context)


@room_page("POST", writes_room=True)
def replay(
    request: HttpRequest, access: RoomAccess, command_id: UUID, endpoint_id: UUID, call_id: UUID
) -> HttpResponse:
    replayed = receiving.replay(access, command_id, endpoint_id, call_id)
    if replayed.status == "pending_approval":
        message = _("Replayed. It waits for approval.")
    else:
        message = _("It had run already, so it did not run again.") if replayed.repeated else _("Replayed.")
    return _back(request, access, command_id, endpoint_id, message)


@room_page("POST", writes_room=True)
def replay_failed(request: HttpRequest, access: RoomAccess, command_id: UUID, endpoint_id: UUID) -> HttpResponse:
    """Oldest first, for as long as a page can wait."""
    call_ids, ran = calls.oldest_failed(access, command_id, endpoint_id), 0
    open_by_id(endpoint_id).ready()
    deadline = time.monotonic() + REPLAYING_SECONDS
    for call_id in call_ids:
        with suppress(Refusal):
            receiving.replay(access, command_id, endpoint_id, call_id)
            ran += 1
        if time.monotonic() > deadline:
            break
    message = _("{count} of {total} went through.").format(count=ran, total=len(call_ids))
    return _back(request, access, command_id, endpoint_id, message)


def _back(request: HttpRequest, access: RoomAccess, command_id: UUID, endpoint_id: UUID, message: str) -> HttpResponse:
    return go_to(request, room_url("endpoints:calls", access, command_id=command_id, endpoint_id=endpoint_id), message)
