"""A run belongs to its starter and, when it has a room, to that room's managers."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.workflows import AGENT_NOT_FOUND
from chatrooms.core.permissions import RoomAccess, accessible_rooms, room_access
from composer.workflows.models import WorkflowRun


def find_run(caller: Caller, actor_id: str | UUID, *, lock: bool = False) -> WorkflowRun:
    runs = WorkflowRun.objects.select_for_update() if lock else WorkflowRun.objects.all()
    try:
        run = runs.filter(id=UUID(str(actor_id))).first()
    except ValueError:
        run = None
    if run is None or not may_see(caller, run):
        raise AGENT_NOT_FOUND(_("The run was not found."))
    return run


def may_see(caller: Caller, run: WorkflowRun) -> bool:
    is_starter = run.starter_id == caller.user_id
    if run.chatroom_id is None:
        return is_starter and not (caller.via_api_key and caller.only_room_id)
    try:
        return room_access(caller, run.chatroom_id).is_manager or is_starter
    except Refusal:
        return False


def require_visible(caller: Caller, run: WorkflowRun) -> None:
    if run.chatroom_id is None:
        caller.load_user()
    elif not may_see(caller, run):
        raise AGENT_NOT_FOUND(_("The run was not found."))


def runs_in_room(access: RoomAccess) -> QuerySet[WorkflowRun]:
    runs = WorkflowRun.objects.filter(chatroom=access.room_id).order_by("-created_at")
    return runs if access.is_manager else runs.filter(starter=access.user_id)


def room_of(caller: Caller, room_id: UUID | None) -> RoomAccess | None:
    """An API key that is limited to a room always acts within it."""
    room_id = room_id or (caller.only_room_id if caller.via_api_key else None)
    return room_access(caller, room_id) if room_id else None


def require_writable(caller: Caller) -> None:
    """A run goes on in the background with all of its starter's commands, which a key's limits could not narrow."""
    if caller.read_only:
        raise FORBIDDEN("This API key is read-only.")
    caller.require_scope("write")
    caller.require_scope("run")
    if caller.command_ids is not None:
        raise FORBIDDEN("An API key that is limited to some commands cannot start or steer a workflow.")


def own_runs(caller: Caller) -> QuerySet[WorkflowRun]:
    still_open = Q(chatroom=None) | Q(chatroom__in=accessible_rooms(caller.load_user()))
    runs = WorkflowRun.objects.filter(still_open, starter=caller.user_id).order_by("-created_at")
    return runs.filter(chatroom=caller.only_room_id) if caller.only_room_id else runs
