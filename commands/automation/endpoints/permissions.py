"""Who may publish a command, and reach what is published of it."""

from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN, NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.catalog import current_revision
from commands.automation.endpoints.models import Endpoint
from commands.execution.loading import Runnable, load_command
from commands.permissions import barred_among, require_editor


def editable(access: RoomAccess, command_id: UUID) -> Runnable:
    """Even for an editor who fails the command's `run_if`, who must still be able to revoke."""
    revision, snapshot = current_revision(access, command_id), room_snapshot(access)
    require_editor(access, snapshot, revision.command)
    if barred_among(access, snapshot, [revision.command]):
        return Runnable(snapshot, revision)
    return load_command(access, command_id)


def publishable(access: RoomAccess, command_id: UUID) -> Runnable:
    runnable = editable(access, command_id)
    if barred_among(access, runnable.snapshot, [runnable.command]):
        raise FORBIDDEN(_("It would run as you, and you may not run this command."))
    return runnable


def find_endpoint(command_id: UUID, endpoint_id: UUID) -> Endpoint:
    """The caller has checked the right to edit the command."""
    endpoint = endpoints_of(command_id).filter(id=endpoint_id).first()
    if endpoint is None:
        raise NOT_FOUND(_("This command has no such form or webhook."))
    return endpoint


def endpoints_of(command_id: UUID) -> QuerySet[Endpoint]:
    return Endpoint.objects.filter(command=command_id).select_related("publisher")
