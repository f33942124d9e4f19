"""Who may see, change and run a command."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from uuid import UUID

from django.db.models import Q

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN, NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import lasting as _
from chatrooms.expressions import ProblemError
from chatrooms.tables.permissions import can_manage
from chatrooms.tables.reads.rule_conditions import truths_for
from chatrooms.tables.schema.snapshot import Snapshot
from commands.models import Command


def not_found() -> Refusal:
    return NOT_FOUND(_("Command not found."))


def as_id(reference: UUID | str | None) -> UUID:
    """What is not an id becomes one that nothing has."""
    with suppress(ValueError):
        return reference if isinstance(reference, UUID) else UUID(str(reference))
    return UUID(int=0)


def seen_by(access: RoomAccess, through: str = "") -> Q:
    """`can_see` as a filter. `through` leads to the command, such as `command__`."""
    shared = Q(**{f"{through}visibility": Command.Visibility.CHATROOM})
    return shared if access.viewer_id else shared | Q(**{f"{through}author_id": access.user_id})


def can_see(access: RoomAccess, command: Command) -> bool:
    """By its `visibility`. A manager who views the room as its author does not see a private one."""
    is_own = command.author_id == access.user_id and not access.viewer_id
    return is_own or command.visibility == Command.Visibility.CHATROOM


def key_reaches(access: RoomAccess, command: Command) -> bool:
    return access.command_ids is None or command.id in access.command_ids


def barred_among(access: RoomAccess, snapshot: Snapshot, commands: Sequence[Command]) -> set[UUID]:
    """The ids of those whose `run_if` is not true of this person. It asks the database only if one has any."""
    return barred_for_each([access.user_id], snapshot, commands)[access.user_id]


def barred_for_each(user_ids: Sequence[UUID], snapshot: Snapshot, commands: Sequence[Command]) -> dict[UUID, set[UUID]]:
    guarded = [command for command in commands if command.run_if]
    found = truths_for(snapshot, user_ids, {command.run_if for command in guarded})
    return {id_: {command.id for command in guarded if not truths[command.run_if]} for id_, truths in found.items()}


def barred_ids(access: RoomAccess, snapshot: Snapshot, *, unless_editable: bool = False) -> set[UUID]:
    """`barred_among` all of the room's commands. Whoever may edit one must still reach it, to mend its `run_if`."""
    if barred_ids not in snapshot.memo:
        in_room = Command.objects.filter(chatroom_id=snapshot.room_id, deleted_at=None)
        snapshot.memo[barred_ids] = list(in_room.exclude(run_if=""))
    commands = snapshot.memo[barred_ids]
    if unless_editable:
        commands = [command for command in commands if not can_edit(access, snapshot, command)]
    return barred_among(access, snapshot, commands)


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
