"""A room's saved workflows."""

from uuid import UUID

from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.workflows import INVALID_WORKFLOW_YAML
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import locked_room
from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages import go_to, room_page
from chatrooms.core.web.pages.editing import merged
from chatrooms.core.web.pages.sidebar import Item, room_url
from chatrooms.core.web.pages.source_errors import SourceErrors
from composer.workflows import saving
from composer.workflows.catalog import ORDER_EXAMPLE
from composer.workflows.models import SavedWorkflow
from composer.workflows.pages.content import Content
from composer.workflows.pages.runs import typed


def sidebar_items(access: RoomAccess, search: str, limit: int) -> list[Item]:
    found = saving.saved_workflows(access).filter(name__folded__contains=search).values_list("id", "name")[:limit]
    return [Item(name, room_url("workflows:saved", access, workflow_id=workflow_id)) for workflow_id, name in found]


@room_page()
def show(request: HttpRequest, access: RoomAccess, workflow_id: UUID) -> HttpResponseBase:
    saved = saving.get_saved(access, workflow_id)
    context = {
        "saved": saved,
        "content": Content(saved.yaml, workflow=saving.checked(saved.yaml)),
        "can_change": saving.can_change(access, saved),
    }
    return render(request, "workflows/saved.html", context)


@room_page("GET", "POST")
def edit(request: HttpRequest, access: RoomAccess, workflow_id: UUID | None = None) -> HttpResponseBase:
    if request.method != "POST":
        text = saving.get_saved(access, workflow_id).yaml if workflow_id else ORDER_EXAMPLE.read_text("utf-8")
        context = {"yaml": text, "is_new": workflow_id is None, "state": workflow_id and _state(text)}
        return render(request, "workflows/editor.html", context)
    try:
        saved = _save(request, access, workflow_id)
    except Refusal as refusal:
        if refusal.kind is INVALID_WORKFLOW_YAML:
            raise SourceErrors("yaml", refusal) from None
        raise
    return go_to(request, room_url("workflows:saved", access, workflow_id=saved.id), _("Workflow saved"))


def _state(text: str) -> State:
    return {"yaml": text.replace("\r\n", "\n")}


def _save(request: HttpRequest, access: RoomAccess, workflow_id: UUID | None) -> SavedWorkflow:
    text = typed(request, "yaml")
    if workflow_id is None:
        return saving.save_workflow(access, text)
    with locked_room(access.room_id):
        saved = saving.get_saved(access, workflow_id)
        saving.require_change(access, saved)
        text = merged(request, _state(text), _state(saved.yaml), {"yaml": Part("YAML", "lines")})["yaml"]
        return saving.save_workflow(access, text, editing=workflow_id)


@room_page("POST")
def delete(request: HttpRequest, access: RoomAccess, workflow_id: UUID) -> HttpResponseBase:
    saving.delete_workflow(access, workflow_id)
    return go_to(request, room_url("workflows:index", access), _("Workflow deleted"))
