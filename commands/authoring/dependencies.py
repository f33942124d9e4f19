"""Keeps what follows from a definition up to date: its tables, dependencies and indexes."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from django.db.models import QuerySet

from chatrooms.tables.changes.dependencies import set_dependencies
from chatrooms.tables.models import Dependency
from chatrooms.tables.reads.indexes import ensure_index
from chatrooms.tables.schema.snapshot import Snapshot
from commands.authoring.checking import compile_run_if
from commands.authoring.library import RoomLibrary
from commands.language.compiler import Compilation, compile_definition
from commands.models import Command, CommandRevision, current_revisions

KIND = "command"


def compile_revision(snapshot: Snapshot, revision: CommandRevision, library: RoomLibrary | None = None) -> Compilation:
    library = library or RoomLibrary(snapshot.room_id)
    return compile_definition(revision.definition, snapshot, library, command_id=str(revision.command_id))


def kept_compilation(snapshot: Snapshot, revision: CommandRevision, library: RoomLibrary | None = None) -> Compilation:
    """Made once for each snapshot, so the room's commands must be as they were when it was loaded."""
    key = (Compilation, revision.id)
    if key not in snapshot.memo:
        snapshot.memo[key] = compile_revision(snapshot, revision, library)
    compilation: Compilation = snapshot.memo[key]
    return compilation


def callers_of(command: Command) -> QuerySet[CommandRevision]:
    """Those that call it through others too."""
    in_room = current_revisions().filter(command__chatroom_id=command.chatroom_id)
    return in_room.filter(command__callee_ids__contains=[command.id]).order_by("name")


def record(snapshot: Snapshot, command: Command, compilation: Compilation) -> None:
    """Saves the command. Call it in a schema change."""
    _save(snapshot, command, compilation)
    _index(snapshot, compilation.columns_to_index)


def recompile(snapshot: Snapshot, command_ids: Sequence[str]) -> list[str]:
    """Gives the ids of those that no longer compile. Each function is made anew on its next run.

    The tables' writers are waiting, so only what has changed is saved.
    """
    library, broken, looked_up = RoomLibrary(snapshot.room_id), [], set[tuple[str, str]]()
    needs = _recorded_needs(command_ids)
    for revision in current_revisions().filter(command_id__in=command_ids):
        command, compilation = revision.command, kept_compilation(snapshot, revision, library)
        if compilation.report.errors:
            broken.append(str(command.id))
            continue
        looked_up |= compilation.columns_to_index
        has_same_facts = all(getattr(command, name) == value for name, value in _facts(compilation).items())
        if not has_same_facts or needs[str(command.id)] != {*compilation.usage.tables, *_column_ids(compilation)}:
            _save(snapshot, command, compilation)
    _index(snapshot, looked_up)
    return broken


def _facts(compilation: Compilation) -> dict[str, object]:
    return {
        "table_ids": [UUID(table_id) for table_id in compilation.table_ids],
        "callee_ids": [UUID(callee_id) for callee_id in sorted(compilation.callee_ids)],
        "api_tool_ids": sorted(compilation.api_tools),
        "read_only": not (compilation.body.writes or compilation.body.sends),
    }


def _column_ids(compilation: Compilation) -> list[str]:
    return [column_id for _table_id, column_id in compilation.usage.columns]


def _recorded_needs(command_ids: Sequence[str]) -> dict[str, set[str]]:
    """The ids of the tables and columns that each command is known to depend on."""
    needs = defaultdict(set)
    recorded = Dependency.objects.filter(kind=KIND, owner_id__in=command_ids, group=None)
    for command_id, table_id, column_id in recorded.values_list("owner_id", "table_id", "column_id"):
        needs[command_id].add(str(table_id or column_id))
    return needs


def _save(snapshot: Snapshot, command: Command, compilation: Compilation) -> None:
    vars(command).update(_facts(compilation))
    command.save()
    tables, columns = compilation.usage.tables, _column_ids(compilation)
    groups = compilation.usage.groups | compile_run_if(snapshot, command.run_if or True).usage.groups
    set_dependencies(
        command.chatroom_id, KIND, command.id, command.name, table_ids=tables, column_ids=columns, group_ids=groups
    )


def _index(snapshot: Snapshot, columns: Iterable[tuple[str, str]]) -> None:
    for table_id, column_id in sorted(columns):
        ensure_index(snapshot, table_id, column_id)
