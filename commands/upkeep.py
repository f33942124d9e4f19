"""Keeps what follows from a definition up to date: its tables, dependencies and indexes."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from chatrooms.tables.dependencies import set_dependencies
from chatrooms.tables.indexes import ensure_index
from chatrooms.tables.snapshot import Snapshot
from commands.language.compiler import Compilation, compile_definition
from commands.library import RoomLibrary
from commands.models import Command, CommandRevision, current_revisions

KIND = "command"


def compile_revision(snapshot: Snapshot, revision: CommandRevision, library: RoomLibrary | None = None) -> Compilation:
    library = library or RoomLibrary(snapshot.room_id)
    return compile_definition(revision.definition, snapshot, library, command_id=str(revision.command_id))


def callers_of(command: Command) -> QuerySet[CommandRevision]:
    """Those that call it through others too."""
    in_room = current_revisions().filter(command__chatroom_id=command.chatroom_id)
    return in_room.filter(command__callee_ids__contains=[command.id]).order_by("name")


def record(snapshot: Snapshot, command: Command, compilation: Compilation) -> None:
    """Saves the command. Call it in a schema change."""
    usage = compilation.usage
    command.table_ids = [UUID(table_id) for table_id in compilation.table_ids]
    command.callee_ids = [UUID(callee_id) for callee_id in sorted(compilation.callee_ids)]
    command.api_tool_ids = sorted(compilation.api_tools)
    command.read_only = not compilation.body.writes
    command.save()
    column_ids = [column_id for _, column_id in usage.columns]
    set_dependencies(snapshot.room_id, KIND, command.id, command.name, table_ids=usage.tables, column_ids=column_ids)
    for table_id, column_id in sorted(compilation.columns_to_index):
        ensure_index(snapshot, table_id, column_id)


def recompile(snapshot: Snapshot, command_ids: Iterable[UUID | str]) -> list[str]:
    """Gives the ids of those that no longer compile. Each function is made anew on its next run."""
    library, broken = RoomLibrary(snapshot.room_id), []
    for revision in current_revisions().filter(command_id__in=list(command_ids)):
        compilation = compile_revision(snapshot, revision, library)
        if compilation.report.errors:
            broken.append(str(revision.command_id))
        else:
            record(snapshot, revision.command, compilation)
    return broken
