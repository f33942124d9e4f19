"""Describes a room as a room file. It reads what the REST routes show, which is never a secret."""

from collections.abc import Collection

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.changes.access_rules import get_access_rules
from chatrooms.tables.changes.tags import list_tags
from chatrooms.tables.reads.descriptions import describe_table
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.schemas import AccessRules
from chatrooms.tables.writes.approvals.rules import find_approval_rule
from commands.authoring.catalog import show_command, visible_commands
from commands.automation.models import Trigger
from commands.automation.schedules.schedules import list_schedules
from commands.automation.schemas import ScheduleOut, TriggerOut
from commands.automation.triggers.triggers import list_triggers
from commands.automation.webhooks.api_tools import list_api_tools
from commands.models import current_revisions
from composer.room_files.references import Directory
from composer.room_files.schemas import FORMAT, FileCommand, Object, RoomFile
from composer.workflows.saving import saved_workflows


def describe_room(access: RoomAccess, like: RoomFile | None = None) -> RoomFile:
    """With `like`, only the tables, commands and workflows that have a namesake in that file."""
    names = like and {each.name.lower() for part in (like.tables, like.commands, like.workflows) for each in part}

    def wanted(name: str) -> bool:
        return names is None or name.lower() in names

    snapshot = room_snapshot(access)
    revisions = current_revisions().filter(command__in=visible_commands(access, or_editable=True))
    commands = [show_command(access, snapshot, each) for each in revisions if wanted(each.name)]
    parts: dict[str, list[Object]] = {
        "groups": [{"name": group.name} for group in snapshot.groups],
        "tables": [_table(access, snapshot, table) for table in snapshot.tables if wanted(table.name)],
        "tags": [
            {"name": tag.name, "tables": sorted(snapshot.table(table_id).name for table_id in tag.table_ids)}
            for tag in list_tags(access)
        ],
        "api_tools": [tool.model_dump(exclude={"id", "host"}) for tool in list_api_tools(access)],
        "commands": [command.model_dump(include=set(FileCommand.model_fields)) for command in commands],
        "workflows": [
            {"name": each.name, "yaml": each.yaml.split("\n")} for each in saved_workflows(access) if wanted(each.name)
        ],
    }
    parts = {key: sorted(things, key=lambda each: each["name"]) for key, things in parts.items()}
    schedules = map(describe_schedule, shared_schedules(access))
    parts["schedules"] = sorted(schedules, key=lambda each: (each["command"], each["cron"]))
    # A release without rules refuses version 2, and so cannot open the room with nothing hidden.
    has_rules = snapshot.groups or snapshot.tables_with_rules or any(command.run_if for command in commands)
    plain = json.loads(json.dumps({"format": FORMAT, "version": 2 if has_rules else 1, **parts}))
    return parse(RoomFile, Directory(access).with_references(plain))


def shared_schedules(access: RoomAccess) -> list[ScheduleOut]:
    """Those of someone else's private command stay private too."""
    visible = set(visible_commands(access, or_editable=True).values_list("id", flat=True))
    return [schedule for schedule in list_schedules(access) if schedule.command_id in visible]


def describe_schedule(schedule: ScheduleOut) -> Object:
    return {"command": schedule.command_name} | schedule.model_dump(include={"cron", "inputs", "enabled"})


def require_moderator(access: RoomAccess, tables: Collection[SnapshotTable]) -> None:
    if names := [table.name for table in tables if access.user_id not in table.moderator_ids]:
        message = _("Only a table's moderators can see or change its triggers. Add yourself as a moderator of: {names}")
        raise FORBIDDEN(message.format(names=", ".join(names)))


def require_whole_view(access: RoomAccess) -> None:
    """Refuses to make a file that would lack a trigger, or a command that something in it needs."""
    snapshot = room_snapshot(access)
    triggers = Trigger.objects.filter(table__in=[table.id for table in snapshot.tables])
    require_moderator(access, [snapshot.get_table(id_) for id_ in {trigger.table_id for trigger in triggers}])
    commands = visible_commands(access, or_editable=True)
    needs = [(command.name, str(callee)) for command in commands for callee in command.callee_ids]
    needs += [(each.name, act["command_id"]) for each in triggers for act in each.actions if "command_id" in act]
    visible = {str(command.id) for command in commands}
    if names := sorted({name for name, command_id in needs if command_id not in visible}):
        message = _("These run a command that is private to someone else, who must share it first: {names}")
        raise FORBIDDEN(message.format(names=", ".join(names)))


def _table(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable) -> Object:
    shown = describe_table(access, snapshot, table)
    columns = [column.model_dump(exclude={"id", "value_type"}) for column in shown.columns]
    for column in columns:
        column["prefix"] = column["prefix"] or None
        column["table"] = column["table"] and snapshot.table(column["table"]).name
        if rollup := column["rollup"]:
            source = snapshot.table(rollup["table"])
            rollup["table"] = source.name
            rollup |= {key: source.value_keys.get(rollup[key]) for key in ("link", "column")}
    rule = find_approval_rule(access, table.id)
    rules = get_access_rules(access, table.id)
    triggers = list_triggers(access, table.id) if access.user_id in table.moderator_ids else []
    return {
        "name": table.name,
        "description": table.description or None,
        "member_access": table.member_access,
        "columns": columns,
        "unique_together": shown.unique_together,
        "access": None if rules == AccessRules() else rules.model_dump(),
        "approval": rule and rule.model_dump(exclude_none=True),
        "triggers": list(map(_trigger, triggers)),
    }


def _trigger(trigger: TriggerOut) -> Object:
    actions = [action.model_dump(exclude={"id"}, exclude_defaults=True) for action in trigger.actions]
    return trigger.model_dump(include={"name", "on", "when", "enabled"}) | {"actions": actions}
