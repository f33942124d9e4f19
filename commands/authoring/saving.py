"""Validating, saving and deleting commands."""

import re
from dataclasses import dataclass
from functools import partial
from hashlib import sha256
from itertools import count
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import slugify
from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.commands import INVALID_COMMAND
from chatrooms.core.errors.common import NAME_CONFLICT, STALE_VERSION
from chatrooms.core.errors.tables import IN_USE
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one
from chatrooms.tables.changes.dependencies import clear_dependencies
from chatrooms.tables.changes.drafts import proposed_snapshot
from chatrooms.tables.changes.transaction import SchemaChange, enclosing_change, is_combined, schema_change
from chatrooms.tables.permissions import within_one_tag
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.program_sql import envelope, install, uninstall
from commands import hooks
from commands.authoring import dependencies
from commands.authoring.callbacks import Secrets, as_dependent
from commands.authoring.catalog import current_revision, show_command
from commands.authoring.checking import Checked, ProposedTables, check_request, check_run_if, compile_run_if
from commands.authoring.library import RoomLibrary
from commands.language.compiler import Compilation
from commands.language.compiling.function import Callee
from commands.language.problems import Report
from commands.models import Command, CommandRevision
from commands.permissions import as_id, require_editor
from commands.schemas import CommandOut, CommandValidationReport, Json

_TOOL_NAME_LENGTH = 48
_SETTINGS = ("name", "description", "visibility", "agent_enabled")
_NAMESAKE = """
    SELECT FROM commands_command
    WHERE chatroom_id = %s AND lower(name) = lower(%s) AND id <> %s AND deleted_at IS NULL
"""
_TOOL_NAMES = """
    SELECT min(agent_tool_name) FILTER (WHERE id = %(id)s), coalesce(array_agg(agent_tool_name), '{}')
    FROM commands_command
    WHERE chatroom_id = %(room)s AND deleted_at IS NULL AND (id = %(id)s OR agent_tool_name ^@ %(stem)s)
"""


@dataclass(frozen=True)
class _Save:
    """A save that has passed every check."""

    checked: Checked
    command: Command
    secrets: Secrets
    callers: list[tuple[Command, Compilation]]


def validate_command(
    access: RoomAccess, request: object, *, command_id: UUID | str | None = None, proposed_tables: ProposedTables = ()
) -> CommandValidationReport:
    checked = check_request(access, proposed_snapshot(access, proposed_tables), request, command_id)
    if _name_is_taken(access, checked.request.name, command_id):
        hint = _("Choose another name, unless this replaces that command.")
        checked.compilation.report.advise(("name",), "name_conflict", _("A command of this name exists."), hint)
    return checked.report


def check_save(
    access: RoomAccess,
    request: object,
    *,
    command_id: UUID | str | None = None,
    expected_revision: int | None = None,
    proposed_tables: ProposedTables = (),
) -> Checked:
    """Raises what saving would, and writes nothing."""
    access.require_writable()
    snapshot = proposed_snapshot(access, proposed_tables)
    return _prepare(access, snapshot, request, command_id, expected_revision).checked


def create_command(access: RoomAccess, request: object, *, tool_name: str | None = None) -> CommandOut:
    """`tool_name` is the `agent_tool_name` that it had in another room, which it keeps if that is free."""
    return _save(access, request, None, None, tool_name)


def replace_command(
    access: RoomAccess,
    command_id: UUID | str,
    request: object,
    *,
    expected_revision: int | None = None,
    earlier_secrets: Secrets | None = None,
) -> CommandOut:
    """Placeholders stand for the live revision's secrets, except in the callbacks that `earlier_secrets` has."""
    return _save(access, request, command_id, expected_revision, earlier_secrets=earlier_secrets)


def set_run_if(access: RoomAccess, command_id: UUID | str, run_if: str | bool | None) -> None:
    """Changes nothing else. It adds a revision, so that a save of what was read before it is stale."""
    with schema_change(access) as change:
        if revision := amend_run_if(access, change, command_id, run_if):
            command = revision.command
            command.revision += 1
            command.save(update_fields=["revision"])
            kept = {key: getattr(revision, key) for key in (*_SETTINGS, "source", "sealed_callbacks")}
            command.revisions.create(**kept, number=command.revision, author_id=access.user_id)


def amend_run_if(
    access: RoomAccess, change: SchemaChange, command_id: UUID | str, run_if: str | bool | None
) -> CommandRevision | None:
    """For a transaction that adds a revision of its own. Gives the live revision, unless nothing changed."""
    revision = _editable(access, change.snapshot, command_id, None)
    command, report = revision.command, Report()
    if run_if is not None:
        check_run_if(change.snapshot, run_if, report)
    if report.errors:
        summary = " ".join(filter(None, (report.errors[0].message, report.errors[0].hint)))
        raise INVALID_COMMAND(summary, valid=False, errors=[each.model_dump() for each in report.errors])
    if (stored := _stored_run_if(change.snapshot, run_if)) == command.run_if:
        return None
    change.watch(access, "command", command.id)
    command.run_if, command.updated_at = stored, timezone.now()
    dependencies.record(change.snapshot, command, dependencies.compile_revision(change.snapshot, revision))
    return revision


def delete_command(access: RoomAccess, command_id: UUID | str, *, expected_revision: int | None = None) -> None:
    with schema_change(access) as change:
        command = _editable(access, change.snapshot, command_id, expected_revision).command
        # A combined change may yet replace what uses it.
        if not is_combined():
            require_command_unused(command)
        change.watch(access, "command", command.id)
        command.deleted_at = timezone.now()
        command.save(update_fields=["deleted_at"])
        clear_dependencies(dependencies.KIND, command.id)
        uninstall(command.id)


def require_command_unused(command: Command) -> None:
    users = [as_dependent(revision.command) for revision in dependencies.callers_of(command)]
    _refuse_if_used(users + [user for find in hooks.command_users for user in find(command)])


def proposed_tool_name(access: RoomAccess, name: str, command_id: UUID | str | None = None) -> str:
    """The `agent_tool_name` that saving would give. A saved command keeps the one that it has."""
    stem = re.sub(r"[-_]+", "_", slugify(name))[:_TOOL_NAME_LENGTH].strip("_")
    if not re.match("[a-z]", stem):
        # Tool names are ASCII. A digest keeps those of Chinese names apart, and the same wherever they are saved.
        stem = f"command_{stem or sha256(name.encode()).hexdigest()[:8]}"
    own, taken = fetch_one(_TOOL_NAMES, {"room": access.room_id, "id": as_id(command_id), "stem": stem}) or (None, [])
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return own or next(each for each in names if each not in taken)


def _stored_run_if(snapshot: Snapshot, run_if: str | bool | None) -> str:
    return "" if run_if is None else compile_run_if(snapshot, run_if).stored


def _live(access: RoomAccess) -> QuerySet[Command]:
    return Command.objects.filter(chatroom_id=access.room_id, deleted_at=None)


def _name_is_taken(access: RoomAccess, name: str, command_id: UUID | str | None) -> bool:
    return fetch_one(_NAMESAKE, [access.room_id, name, as_id(command_id)]) is not None


def _editable(
    access: RoomAccess, snapshot: Snapshot, command_id: UUID | str, expected_revision: int | None
) -> CommandRevision:
    live = current_revision(access, command_id)
    require_editor(access, snapshot, live.command)
    if expected_revision not in (None, live.number):
        message = _("The command has changed since you read it. It is now at revision {number}.")
        raise STALE_VERSION(message.format(number=live.number), revision=live.number)
    return live


def _prepare(
    access: RoomAccess,
    snapshot: Snapshot,
    raw: object,
    command_id: UUID | str | None,
    expected_revision: int | None,
    earlier_secrets: Secrets | None = None,
) -> _Save:
    live = _editable(access, snapshot, command_id, expected_revision) if command_id else None
    command = live.command if live else Command(chatroom_id=access.room_id, author_id=access.user_id)
    checked = check_request(access, snapshot, raw, command.id).require_valid()
    request, stored = checked.request, checked.compilation.stored
    written = Secrets.written_in(stored)
    secrets = written.restored(Secrets.of(live).under(earlier_secrets))
    if secrets != written:
        # A restored body may name an input or an output that has gone.
        restored: Json = vars(request) | {"definition": secrets.written_into(stored)}
        check_request(access, snapshot, restored, command.id).require_valid()
    if _name_is_taken(access, request.name, command.id):
        raise NAME_CONFLICT(_("This room already has a command named {name}.").format(name=request.name))
    if request.visibility == Command.Visibility.PRIVATE:
        command.author_id = access.user_id
    if live is None or is_combined():
        return _Save(checked, command, secrets, [])
    library = RoomLibrary(snapshot.room_id, unsaved=Callee(str(command.id), command.name, stored))
    callers = _fit_callers(snapshot, command, request.visibility, library)
    _fit_automation(snapshot, command, checked.compilation)
    return _Save(checked, command, secrets, callers)


def _fit_users_at_last(revision: CommandRevision, snapshot: Snapshot) -> None:
    command, library = revision.command, RoomLibrary(snapshot.room_id)
    for caller, recompiled in _fit_callers(snapshot, command, command.visibility, library):
        dependencies.record(snapshot, caller, recompiled)
    compilation = dependencies.compile_revision(snapshot, revision, library)
    if not compilation.report.errors:
        _fit_automation(snapshot, command, compilation)


def _fit_automation(snapshot: Snapshot, command: Command, compilation: Compilation) -> None:
    inputs = compilation.inputs_type
    _refuse_if_used([user for find in hooks.input_users for user in find(snapshot, command, inputs)])


def _fit_callers(
    snapshot: Snapshot, command: Command, visibility: str, library: RoomLibrary
) -> list[tuple[Command, Compilation]]:
    """Compile the command's callers against its new definition, and refuse it if one of them would be invalid."""
    is_private = visibility == Command.Visibility.PRIVATE
    callers = [
        (each.command, dependencies.compile_revision(snapshot, each, library))
        for each in dependencies.callers_of(command)
    ]
    _refuse_if_used(
        [
            as_dependent(caller)
            for caller, compilation in callers
            if compilation.report.errors
            or not within_one_tag(snapshot, compilation.table_ids)
            or (
                is_private
                and caller.author_id != command.author_id
                and str(command.id) in compilation.direct_callee_ids
            )
        ]
    )
    return callers


def _refuse_if_used(users: list[dict[str, str]]) -> None:
    if users:
        names = ", ".join(user["name"] for user in users[:10])
        raise IN_USE(_("These rely on the command as it is: {names}").format(names=names), dependents=users)


def _save(
    access: RoomAccess,
    raw: object,
    command_id: UUID | str | None,
    expected_revision: int | None,
    tool_name: str | None = None,
    earlier_secrets: Secrets | None = None,
) -> CommandOut:
    with transaction.atomic():
        with schema_change(access) as change:
            save = _prepare(access, change.snapshot, raw, command_id, expected_revision, earlier_secrets)
            compilation = save.checked.compilation
            # Indexing two tables could otherwise deadlock with a run that writes them in the other order.
            change.lock(table_id for table_id, _column_id in compilation.columns_to_index)
            change.watch(access, "command", save.command.id)
            if tool_name and not _live(access).filter(agent_tool_name=tool_name).exists():
                save.command.agent_tool_name = tool_name
            revision = _add_revision(access, save)
            if command_id and (enclosing := enclosing_change.get()):
                enclosing.last_checks[str(command_id)] = partial(_fit_users_at_last, revision)
            for caller, recompiled in save.callers:
                dependencies.record(change.snapshot, caller, recompiled)
        # Its tables may change again in a combined change. The function is then made by its first run.
        if not is_combined():
            install(envelope(change.snapshot, compilation.body, save.command.id))
        return show_command(access, change.snapshot, revision)


def _add_revision(access: RoomAccess, save: _Save) -> CommandRevision:
    request, command, compilation = save.checked.request, save.command, save.checked.compilation
    settings = {key: getattr(request, key) for key in _SETTINGS} | {"description": request.description or ""}
    for key, value in settings.items():
        setattr(command, key, value)
    if "run_if" in request.model_fields_set:
        command.run_if = _stored_run_if(save.checked.snapshot, request.run_if)
    command.agent_tool_name = command.agent_tool_name or proposed_tool_name(access, request.name)
    command.revision += 1
    command.updated_at = timezone.now()
    dependencies.record(save.checked.snapshot, command, compilation)
    return CommandRevision.objects.create(
        **settings,
        command=command,
        number=command.revision,
        author_id=access.user_id,
        source=json.dumps(save.secrets.redacted().written_into(compilation.stored)).decode(),
        sealed_callbacks=save.secrets.sealed(),
    )
