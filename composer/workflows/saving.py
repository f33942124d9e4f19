"""Keeping workflows in a room. A workflow grants nothing: its commands run as whoever starts it."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN, NAME_CONFLICT
from chatrooms.core.errors.workflows import WORKFLOW_NOT_FOUND
from chatrooms.core.models import Chatroom
from chatrooms.core.permissions import RoomAccess
from composer.workflows.catalog import BUILT_IN_NAMES, operator_files, refusal_of
from composer.workflows.engine.room import commands_for
from composer.workflows.language.definition import Workflow
from composer.workflows.language.fences import yaml_in
from composer.workflows.language.loading import load_workflow
from composer.workflows.language.mistakes import find_mistakes
from composer.workflows.language.problems import InvalidWorkflow, quoted
from composer.workflows.language.validation import step_types_in
from composer.workflows.models import SavedWorkflow


def saved_workflows(access: RoomAccess) -> QuerySet[SavedWorkflow]:
    return SavedWorkflow.objects.filter(chatroom=access.room_id).order_by("name")


def get_saved(access: RoomAccess, workflow_id: UUID) -> SavedWorkflow:
    if saved := saved_workflows(access).filter(id=workflow_id).first():
        return saved
    raise WORKFLOW_NOT_FOUND(_("The workflow was not found."))


def can_change(access: RoomAccess, saved: SavedWorkflow) -> bool:
    return access.is_manager or saved.author_id == access.user_id


def require_change(access: RoomAccess, saved: SavedWorkflow) -> None:
    access.require_writable()
    if not can_change(access, saved):
        raise FORBIDDEN(_("Only its author or a manager of this room can change a saved workflow."))


def checked(text: str) -> Workflow:
    try:
        return load_workflow(yaml_in(text))
    except InvalidWorkflow as invalid:
        raise refusal_of(invalid) from None


def proofread(text: str, access: RoomAccess | None) -> Workflow:
    """Run the stricter checks on a workflow that a person has just written. Stored workflows only need to load."""
    workflow = checked(text)
    try:
        find_mistakes(workflow, commands_for(access, workflow) if access else {}).raise_any()
    except InvalidWorkflow as invalid:
        raise refusal_of(invalid) from None
    return workflow


def save_workflow(
    access: RoomAccess, text: str, *, replace: bool = False, editing: UUID | None = None, as_stored: bool = False
) -> SavedWorkflow:
    """Save YAML under its own name. With `editing`, it takes that workflow's place, under a new name if need be."""
    access.require_writable()
    workflow = checked(text) if as_stored else proofread(text, access)
    taken = NAME_CONFLICT(_("There is already a workflow named %s.") % quoted(workflow.name))
    if workflow.name.casefold() in (*BUILT_IN_NAMES, *operator_files()):
        raise taken
    with transaction.atomic():
        Chatroom.objects.select_for_update(no_key=True).get(id=access.room_id)
        namesake = saved_workflows(access).filter(name__iexact=workflow.name).first()
        saved = get_saved(access, editing) if editing else namesake if replace else None
        if namesake and namesake != saved:
            raise taken
        saved = saved or SavedWorkflow(chatroom_id=access.room_id, author_id=access.user_id)
        require_change(access, saved)
        saved.name, saved.description, saved.yaml = workflow.name, workflow.description, workflow.source
        saved.step_types = step_types_in(workflow)
        saved.save()
    return saved


def delete_workflow(access: RoomAccess, workflow_id: UUID) -> None:
    saved = get_saved(access, workflow_id)
    require_change(access, saved)
    saved.delete()
