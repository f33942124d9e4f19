"""A command's forms and webhooks, and what the pages that set them up share."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.errors.endpoints import ENDPOINT_GONE
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import locked_room
from chatrooms.core.schemas import parse
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.sidebar import room_url
from commands.authoring.catalog import get_command
from commands.automation.endpoints import publishing
from commands.automation.endpoints.addresses import origin_of
from commands.automation.endpoints.forms.fields import withdrawn_count
from commands.automation.endpoints.pages.merging import merged_spec, shown_state
from commands.automation.endpoints.permissions import editable
from commands.automation.endpoints.schemas import EndpointOut, EndpointSpec
from commands.automation.endpoints.terms import terms_of
from commands.automation.endpoints.webhooks.calls import failed_counts
from commands.execution.loading import Runnable
from commands.language.input_fields import label_of


@room_page()
def endpoint_list(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    endpoints = publishing.list_endpoints(access, command_id, origin_of(request))
    runnable = editable(access, command_id)
    failed = failed_counts([each.id for each in endpoints if each.publisher_id == access.user_id])
    rows = [
        {"endpoint": each, "failed": failed.get(each.id), "withdrawn": withdrawn_count(access, runnable, each)}
        for each in endpoints
    ]
    return render(request, "endpoints/list.html", {"command": get_command(access, command_id), "rows": rows})


@room_page("POST", writes_room=True)
def revoke(request: HttpRequest, access: RoomAccess, command_id: UUID, endpoint_id: UUID) -> HttpResponse:
    publishing.revoke(access, command_id, endpoint_id)
    return back_to_list(request, access, command_id, _("Revoked. The address no longer works."))


def back_to_list(request: HttpRequest, access: RoomAccess, command_id: UUID, message: str) -> HttpResponse:
    return go_to(request, room_url("endpoints:list", access, command_id=command_id), message)


def saved_endpoint(
    request: HttpRequest, access: RoomAccess, command_id: UUID, endpoint_id: UUID | None, kind: str
) -> EndpointOut | None:
    if endpoint_id is None:
        return None
    saved = publishing.get_endpoint(access, command_id, endpoint_id, origin_of(request))
    if saved.kind != kind:
        raise NOT_FOUND(_("This command has no such form or webhook."))
    if saved.state == "revoked":
        raise ENDPOINT_GONE(_("This address has been revoked."))
    return saved


def setup_context(access: RoomAccess, runnable: Runnable, saved: EndpointOut | None) -> dict[str, Any]:
    return {
        "command": get_command(access, runnable.command.id),
        "saved": saved,
        "state": saved and shown_state(saved),
        "terms": terms_of(runnable),
        "outputs": [label_of(name) for name, _type in runnable.compilation.output.fields],
    }


def save(
    request: HttpRequest, access: RoomAccess, command_id: UUID, saved: EndpointOut | None, **settings: Any
) -> EndpointOut:
    shared = {
        "name": request.POST.get("name", "").strip() or None,
        "show_output": "show_output" in request.POST,
        "fingerprint": request.POST.get("fingerprint", ""),
    }
    spec, origin = parse(EndpointSpec, shared | settings), origin_of(request)
    if not saved:
        return publishing.publish(access, command_id, spec, origin)
    with locked_room(access.room_id):
        current = publishing.get_endpoint(access, command_id, saved.id, origin)
        return publishing.replace_endpoint(access, command_id, saved.id, merged_spec(request, spec, current), origin)
