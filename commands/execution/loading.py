"""Saved commands, compiled and ready to run. Each is kept with the room's snapshot, and goes when that does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import F
from django.utils.translation import gettext as _

from chatrooms.core.errors.commands import COMMAND_BROKEN
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.locks import busy
from chatrooms.tables.schema.loading import load_snapshot, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.program_sql import Program, envelope
from chatrooms.tables.writes.requests import Hook
from commands.authoring.callbacks import hooks_of
from commands.authoring.dependencies import kept_compilation
from commands.language.compiler import Compilation
from commands.language.input_fields import InputField
from commands.language.inputs import schemas
from commands.language.inputs.values import InputReader
from commands.models import Command, CommandRevision, current_revisions
from commands.permissions import as_id, barred_among, can_see, key_reaches, not_found
from commands.schemas import Json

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
        compilation = kept_compilation(self.snapshot, self.revision)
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

    @cached_property
    def inputs_schema(self) -> Json:
        """With those of the command's examples that are still valid."""
        fields = self.compilation.inputs
        written = (example["inputs"] for example in self.revision.definition.get("examples") or ())
        examples = [inputs for inputs in written if _are_valid(fields, inputs)]
        return schemas.object_schema(fields, self.snapshot) | ({"examples": examples} if examples else {})

    @cached_property
    def output_schema(self) -> Json:
        return schemas.output_schema(self.compilation.output)


def _are_valid(fields: Sequence[InputField], inputs: Any) -> bool:
    reader = InputReader()
    reader.read_object(fields, inputs)
    return not reader.faults


def load_command(access: RoomAccess, command_id: UUID | str) -> Runnable:
    return _one(_load(access, "command_id", as_id(command_id)))


def load_agent_tool(access: RoomAccess, agent_tool_name: str) -> Runnable:
    return _one(_load(access, "command__agent_tool_name", agent_tool_name))


def load_agent_tools(access: RoomAccess) -> list[Runnable]:
    """By name."""
    return _load(access, "agent_enabled", True)


def load_commands(access: RoomAccess) -> list[Runnable]:
    """All that the person may run, by name."""
    return _load(access, "command__deleted_at", None)


def _one(found: list[Runnable]) -> Runnable:
    if not found:
        raise not_found()
    return found[0]


def _load(access: RoomAccess, field: str, value: Any) -> list[Runnable]:
    snapshot = room_snapshot(access)
    found = snapshot.memo.get((Runnable, field, value)) or _read(snapshot, field, value)
    found = [
        runnable for runnable in found if can_see(access, runnable.command) and key_reaches(access, runnable.command)
    ]
    barred = barred_among(access, found[0].snapshot if found else snapshot, [runnable.command for runnable in found])
    return [runnable for runnable in found if runnable.command.id not in barred]


def _read(snapshot: Snapshot, field: str, value: Any) -> list[Runnable]:
    """The commands must be of the same moment as the snapshot that they are kept with."""
    matching = current_revisions().filter(command__chatroom_id=snapshot.room_id, **{field: value}).order_by("name")
    for _attempt in range(_ATTEMPTS):
        revisions = list(matching.annotate(schema_version=F("command__chatroom__schema_version")))
        if not revisions:
            return []
        if revisions[0].schema_version == snapshot.version:
            found = [snapshot.memo.setdefault((Runnable, each.id), Runnable(snapshot, each)) for each in revisions]
            snapshot.memo[Runnable, field, value] = found
            return found
        snapshot = load_snapshot(snapshot.room_id)
    raise busy()
