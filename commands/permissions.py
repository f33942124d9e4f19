"""Who may see, change and run a command."""

from collections.abc import Iterable
from contextlib import suppress
from uuid import UUID

from django.db.models import Q
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN, NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import ProblemError
from chatrooms.tables.permissions import can_manage
from chatrooms.tables.schema.snapshot import Snapshot
from commands.models import Command


def not_found() -> Refusal:
    return NOT_FOUND(_("Command not found."))


def as_id(reference: UUID | str | None) -> UUID:
    """What is not an id becomes one that nothing has."""
    with suppress(ValueError):
        return reference if isinstance(reference, UUID) else UUID(str(reference))
    return UUID(int=0)


def seen_by(user_id: UUID, through: str = "") -> Q:
    """`can_see` as a filter. `through` leads to the command, such as `command__`."""
    return Q(**{f"{through}visibility": Command.Visibility.CHATROOM}) | Q(**{f"{through}author_id": user_id})


def can_see(user_id: UUID, command: Command) -> bool:
    return command.visibility == Command.Visibility.CHATROOM or command.author_id == user_id


def manages_all(access: RoomAccess, snapshot: Snapshot, table_ids: Iterable[UUID | str]) -> bool:
    try:
        return all(can_manage(access, snapshot.table(str(table_id))) for table_id in table_ids)
    except ProblemError:
        return False


def can_edit(access: RoomAccess, snapshot: Snapshot, command: Command) -> bool:
    """A command that uses no table would otherwise be anyone's to change."""
    if not command.table_ids:
        return access.is_manager or command.author_id == access.user_id
    return manages_all(access, snapshot, command.table_ids)


def require_editor(access: RoomAccess, snapshot: Snapshot, command: Command) -> None:
    if not can_edit(access, snapshot, command):
        raise FORBIDDEN(_("That takes managing every table that this command uses."))


def require_runner(access: RoomAccess, snapshot: Snapshot, command: Command) -> None:
    if command.visibility == Command.Visibility.PRIVATE and not manages_all(access, snapshot, command.table_ids):
        raise FORBIDDEN(_("A private command runs only while its author manages its tables."))
