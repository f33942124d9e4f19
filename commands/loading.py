"""Saved commands, compiled and ready to run. Each is kept with the room's snapshot, and goes when that does."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import F
from django.utils.translation import gettext as _

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.commands import COMMAND_BROKEN
from chatrooms.tables.snapshot import Snapshot, load_snapshot, room_snapshot
from chatrooms.tables.writes.envelope import Program, envelope
from chatrooms.tables.writes.locks import busy
from chatrooms.tables.writes.requests import Hook
from commands.authority import as_id, can_see, not_found
from commands.callbacks import hooks_of
from commands.language.compiler import Compilation
from commands.models import Command, CommandRevision, current_revisions
from commands.upkeep import compile_revision

_ATTEMPTS = 20


@dataclass(frozen=True)
class Runnable:
    snapshot: Snapshot
    revision: CommandRevision

    @property
    def command(self) -> Command:
        return self.revision.command

    @cached_property
    def compilation(self) -> Compilation:
        compilation = compile_revision(self.snapshot, self.revision)
        for problem in compilation.report.errors:
            message = _("This revision of the command no longer fits the tables or commands that it uses.")
            raise COMMAND_BROKEN(message, path=problem.path)
        return compilation

    @cached_property
    def program(self) -> Program:
        """Only the current revision's function is kept in the database."""
        is_current = self.revision.number == self.command.revision
        return envelope(self.snapshot, self.compilation.body, self.command.id if is_current else None)

    @cached_property
    def hooks(self) -> tuple[Hook, ...]:
        return hooks_of(self.revision)


def load_command(access: RoomAccess, command_id: UUID | str) -> Runnable:
    return _load(access, "command_id", as_id(command_id))


def load_agent_tool(access: RoomAccess, agent_tool_name: str) -> Runnable:
    return _load(access, "command__agent_tool_name", agent_tool_name)


def _load(access: RoomAccess, field: str, value: Any) -> Runnable:
    snapshot = room_snapshot(access)
    runnable: Runnable = snapshot.memo.get((Runnable, field, value)) or _read(snapshot, field, value)
    if not can_see(access.user_id, runnable.command):
        raise not_found()
    return runnable


def _read(snapshot: Snapshot, field: str, value: Any) -> Runnable:
    """The command must be of the same moment as the snapshot that it is kept with."""
    found = current_revisions().filter(command__chatroom_id=snapshot.room_id, **{field: value})
    for _attempt in range(_ATTEMPTS):
        revision = found.annotate(schema_version=F("command__chatroom__schema_version")).first()
        if revision is None:
            raise not_found()
        if revision.schema_version == snapshot.version:
            snapshot.memo[Runnable, field, value] = runnable = Runnable(snapshot, revision)
            return runnable
        snapshot = load_snapshot(snapshot.room_id)
    raise busy()
