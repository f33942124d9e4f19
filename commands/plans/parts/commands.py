"""Commands."""

from collections.abc import Collection, Iterator
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils.translation import gettext as _
from pydantic import Field

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape, parse
from chatrooms.tables.changes.transaction import schema_change
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from commands import hooks
from commands.authoring import saving
from commands.authoring.callbacks import Secrets
from commands.authoring.catalog import show_command, visible_commands
from commands.authoring.descriptions import describe_command
from commands.automation.models import Trigger
from commands.language.definition import Definition
from commands.models import Command, CommandRevision, current_revisions
from commands.plans.parts.base import Part, Stage, Thing, digest_of
from commands.plans.parts.mail import note_mail
from commands.plans.schemas import Change, Object

_DEFINITION_KEYS = tuple(Definition.written_keys())


class Commands(Part):
    kind, section, ignores_case = "command", "commands", True
    stage = Stage.COMMANDS
    required = ("definition",)
    defaults = {
        "description": "",
        "visibility": "private",
        "run_if": None,
        "agent_enabled": False,
        "agent_tool_name": None,
    }
    options = _DEFINITION_KEYS
    """A definition's keys may stand beside the command's own. Each then replaces that key alone."""

    def rows(self, access: RoomAccess) -> QuerySet[Command]:
        return Command.objects.filter(chatroom=access.room_id, deleted_at=None)

    def names(self, access: RoomAccess, table_id: str) -> dict[str, str]:
        return {str(id_): name for id_, name in visible_commands(access, or_editable=True).values_list("id", "name")}

    def read(self, access: RoomAccess, ids: Collection[str]) -> Iterator[Thing]:
        snapshot, visible = room_snapshot(access), visible_commands(access, or_editable=True).filter(id__in=ids)
        for revision in current_revisions().filter(command__in=visible):
            command, callbacks = revision.command, Secrets.of(revision).callbacks.values()
            shown = show_command(access, snapshot, revision)
            value = {"name": command.name} | {key: getattr(shown, key) for key in (*self.defaults, "definition")}
            tool_ids = [each.api_tool_id for each in callbacks if each.api_tool_id and access.is_manager]
            hosts = [*(hooks.api_tool_hosts(access.room_id, tool_ids).values() if tool_ids else ())]
            yield Thing(
                str(command.id),
                value,
                value | {"run_if": command.run_if or None, "definition": revision.definition},
                kept={"revision": revision.number, "author_id": command.author_id},
                secrets=digest_of([vars(each.request) for each in callbacks]),
                hosts=sorted({*hosts, *(each.request.host for each in callbacks)} - {""}),
            )

    def completed(self, given: Object) -> Object:
        return self.merged({}, given)

    def merged(self, old: Object, given: Object) -> Object:
        value = old | {key: each for key, each in given.items() if key not in _DEFINITION_KEYS}
        beside = {key: each for key, each in given.items() if key in _DEFINITION_KEYS}
        if isinstance(definition := value.get("definition", {} if beside else None), dict):
            if "steps" in beside:
                definition = {key: each for key, each in definition.items() if key not in ("version", "actions")}
            value["definition"] = {"version": 1 if "actions" in definition | beside else 2} | definition | beside
        return value

    def differences(self, old: Object, new: Object) -> list[str]:
        """A saved command keeps its tool name."""
        return [key for key in super().differences(old, new) if key != "agent_tool_name"]

    def held_back(self, old: Object | None, value: Object) -> Object:
        """The author may fail the `run_if` of a command that one of the plan's triggers or schedules runs."""
        is_new = isinstance(value["run_if"], str | bool) and not (old and old["run_if"] == value["run_if"])
        return {"run_if": None} if is_new else {}

    def finish(self, access: RoomAccess, thing_id: str, value: Object, table_id: str) -> None:
        with schema_change(access) as change:
            saving.amend_run_if(access, change, thing_id, value["run_if"])

    def save(self, access: RoomAccess, thing_id: str | None, value: Object, table_id: str) -> object:
        if thing_id:
            return saving.replace_command(access, thing_id, _request(value)).id
        return saving.create_command(access, _request(value), tool_name=_tool_name(value["agent_tool_name"])).id

    def remove(self, access: RoomAccess, thing: Thing) -> None:
        saving.delete_command(access, thing.id)

    def require_unused(self, access: RoomAccess, before: Snapshot, thing: Thing) -> None:
        saving.require_command_unused(Command.objects.get(id=thing.id))

    def put_back(self, access: RoomAccess, thing: Thing, now: Thing | None) -> None:
        row = Command.objects.filter(id=thing.id)
        row.update(deleted_at=None, name=thing.state["name"])
        secrets = Secrets.of(CommandRevision.objects.get(command=UUID(thing.id), number=thing.kept["revision"]))
        saving.replace_command(refreshed(access), thing.id, _request(thing.state), earlier_secrets=secrets)
        row.update(author=thing.kept["author_id"])

    def written_path(self, written: Object, path: str, error: str) -> str:
        key = path.removeprefix("definition.").partition(".")[0].partition("[")[0]
        is_beside = key in written or "definition" not in written
        return path.removeprefix("definition").removeprefix(".") if is_beside else path

    def assess(self, access: RoomAccess, change: Change) -> None:
        note_mail(change, "definition")
        snapshot = room_snapshot(access)
        hides = snapshot.tables_with_rules or any(table.member_access == "none" for table in snapshot.tables)
        if hides and change.new and change.new["visibility"] == Command.Visibility.CHATROOM:
            change.facts.revealed = describe_command(access, change.thing_id).revealed
            change.risks += ["reveals"] if change.facts.revealed else []

    def require_whole_view(self, access: RoomAccess) -> None:
        commands = visible_commands(access, or_editable=True)
        triggers = Trigger.objects.filter(chatroom=access.room_id, table__deleted_at=None)
        needs = [(command.name, str(callee)) for command in commands for callee in command.callee_ids]
        needs += [(each.name, act["command_id"]) for each in triggers for act in each.actions if "command_id" in act]
        visible = {str(command.id) for command in commands}
        if names := sorted({name for name, command_id in needs if command_id not in visible}):
            message = _("These run a command that is private to someone else, who must share it first: {names}")
            raise FORBIDDEN(message.format(names=", ".join(names)))


def called_in(part: Any) -> list[str]:
    """The names of the commands that a definition calls."""
    if isinstance(part, dict):
        return [str(part.get("command"))] if part.get("kind") == "call" else called_in(list(part.values()))
    return [name for each in part for name in called_in(each)] if isinstance(part, list) else []


def _request(value: Object) -> Object:
    return {key: each for key, each in value.items() if key != "agent_tool_name"}


def _tool_name(written: Any) -> str | None:
    return parse(_ToolName, {"agent_tool_name": written}).agent_tool_name


class _ToolName(Shape):
    agent_tool_name: str | None = Field(pattern="^[a-z][a-z0-9_]{0,63}$")
