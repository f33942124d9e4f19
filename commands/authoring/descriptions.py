"""A command in plain words, made from its definition alone, and what changed between two of them."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from uuid import UUID

from django.utils import translation

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.drafts import proposed_snapshot
from chatrooms.tables.permissions import can_manage
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from commands import hooks
from commands.authoring.callbacks import Secrets
from commands.authoring.catalog import current_revision, find_command, namer_for
from commands.authoring.checking import Checked, ProposedTables, compile_run_if
from commands.authoring.library import RoomLibrary
from commands.language.compiler import Compilation, compile_definition
from commands.language.description import Narrator
from commands.language.exposure import exposed
from commands.models import Command
from commands.permissions import as_id, can_edit
from commands.saved_requests import REDACTED, SavedRequest
from commands.schemas import Change, Description, Json, Line


@dataclass(frozen=True)
class _Subject:
    narrator: Narrator
    secrets: Secrets
    compilation: Compilation

    @classmethod
    def of(cls, access: RoomAccess, snapshot: Snapshot, definition: object) -> "_Subject":
        """No rights are checked, since the description only repeats what the definition says."""
        compilation = compile_definition(definition, snapshot, RoomLibrary(access.room_id))
        return cls.compiled(snapshot, definition, compilation)

    @classmethod
    def compiled(cls, snapshot: Snapshot, definition: object, compilation: Compilation) -> "_Subject":
        namer = namer_for(snapshot, compilation.direct_callee_ids)
        narrator = Narrator.of(definition, compilation, namer)
        return cls(narrator, Secrets.written_in(compilation.stored), compilation)


def describe_command(
    access: RoomAccess, command: UUID | str | Json, language: str = "en", *, command_id: UUID | str | None = None
) -> Description:
    """Describe a saved command or a request. `command_id` is the command whose secrets the request has redacted."""
    snapshot = room_snapshot(access)
    if isinstance(command, dict):
        definition, saved_as = command.get("definition"), command_id or command.get("name")
        run_if = _run_if_after(access, snapshot, command, command_id)
    else:
        revision = current_revision(access, command)
        definition, saved_as, run_if = revision.definition, command, revision.command.run_if
    return _describe(access, snapshot, _Subject.of(access, snapshot, definition), saved_as, language, run_if)


def describe_checked(access: RoomAccess, checked: Checked, language: str, command_id: UUID | str | None) -> Description:
    """Of a request that has just been checked, without compiling it again."""
    subject = _Subject.compiled(checked.snapshot, checked.request.definition, checked.compilation)
    given = checked.request.model_dump(include={"run_if"}, exclude_unset=True)
    run_if = _run_if_after(access, checked.snapshot, given, command_id)
    return _describe(access, checked.snapshot, subject, command_id, language, run_if)


def _run_if_after(access: RoomAccess, snapshot: Snapshot, request: Json, command_id: UUID | str | None) -> str:
    """As it would be stored. A request that leaves it out keeps the command's."""
    if "run_if" not in request:
        saved = Command.objects.filter(chatroom=access.room_id, id=as_id(command_id or ""))
        return saved.values_list("run_if", flat=True).first() or ""
    compiled = compile_run_if(snapshot, request["run_if"]) if isinstance(request["run_if"], str) else None
    return compiled.stored if compiled and not compiled.problems else ""


def _describe(
    access: RoomAccess, snapshot: Snapshot, subject: _Subject, saved_as: UUID | str | None, language: str, run_if: str
) -> Description:
    hosts = _hosts(access, snapshot, subject.secrets, saved_as)
    narrator, compilation = subject.narrator, subject.compilation
    hidden = set() if compilation.report.errors else exposed(snapshot, compilation, run_if)
    with translation.override(language):
        return Description(
            inputs=narrator.inputs(),
            steps=[Line(**vars(line)) for line in narrator.steps()],
            output=narrator.output(),
            callbacks=narrator.callbacks(hosts),
            hosts=sorted(set(hosts.values())),
            reveals=bool(hidden),
            revealed=sorted(_managed_names(access, snapshot, hidden)),
        )


def _managed_names(access: RoomAccess, snapshot: Snapshot, parts: Iterable[tuple[str, str | None]]) -> Iterator[str]:
    for table_id, column_id in parts:
        if can_manage(access, table := snapshot.table(table_id)):
            yield f"{table.name}.{table.column(column_id).name}" if column_id else table.name


def _hosts(access: RoomAccess, snapshot: Snapshot, secrets: Secrets, saved_as: UUID | str | None) -> dict[str, str]:
    """By callback name. A host that is redacted is told only to someone who could rewrite the callback."""
    callbacks, live = secrets.callbacks, Secrets({})
    if saved_as and any(callback.url == REDACTED for callback in callbacks.values()):
        with suppress(Refusal):
            revision = current_revision(access, find_command(access, saved_as).id)
            live = Secrets.of(revision) if can_edit(access, snapshot, revision.command) else live
    tool_ids = {callback.api_tool_id for callback in callbacks.values() if callback.api_tool_id}
    tools = hooks.api_tool_hosts(access.room_id, tool_ids) if tool_ids and access.is_manager else {}
    hosts = {}
    for name, callback in callbacks.items():
        url = live.callbacks.get(name, callback).url if callback.url == REDACTED else callback.url
        hosts[name] = tools.get(callback.api_tool_id or "") or SavedRequest(url).host
    return {name: host for name, host in hosts.items() if host}


def describe_changes(
    access: RoomAccess, old: Json, new: Json, language: str = "en", *, proposed_tables: ProposedTables = ()
) -> list[Change]:
    """Between two requests, in the order of the new one. `old` is as it was read, with its secrets redacted."""
    snapshot = proposed_snapshot(access, proposed_tables)
    before, after = (_Subject.of(access, snapshot, each.get("definition")) for each in (old, new))
    changes: list[Change] = []
    with translation.override(language):
        for was, now in zip(before.narrator.sections(old), after.narrator.sections(new), strict=True):
            changes += changed_lines(was, now)
        say = after.narrator.say
        for name, callback in after.secrets.callbacks.items():
            if before.secrets.callbacks.get(name, callback) != callback:
                text = say("The request of the callback {0} is rewritten.", say.name(name))
                changes.append(Change(op="changed", text=text))
    return changes


def changed_lines(before: Sequence[tuple[int, str]], after: Sequence[tuple[int, str]]) -> Iterator[Change]:
    """Each line has its depth, so that moving a step into or out of a block counts as a change."""
    for tag, old_start, old_end, new_start, new_end in SequenceMatcher(None, before, after, False).get_opcodes():
        pairs = zip_longest(before[old_start:old_end], after[new_start:new_end]) if tag != "equal" else ()
        for was, now in pairs:
            if was and now and was[1] != now[1]:
                yield Change(op="changed", text=now[1], before=was[1])
                continue
            if was:
                yield Change(op="removed", text=was[1])
            if now:
                yield Change(op="added", text=now[1])
