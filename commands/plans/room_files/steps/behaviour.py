"""The steps that add or update API tools, commands, approval rules, triggers, schedules and workflows."""

from contextlib import suppress
from functools import partial
from graphlib import CycleError, TopologicalSorter
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess, can_enter, room_access
from chatrooms.core.schemas import parse
from chatrooms.tables.writes.approvals.rules import set_approval_rule
from chatrooms.tables.writes.schemas import ApprovalRuleSpec
from commands.authoring import saving
from commands.authoring.catalog import visible_commands
from commands.automation.schedules import schedules
from commands.automation.schemas import ApiToolSpec, ScheduleOut, ScheduleSpec, TriggerSpec, Webhook
from commands.automation.triggers import triggers
from commands.automation.webhooks import api_tools
from composer.room_files.describing import describe_schedule, shared_schedules
from composer.room_files.placeholders import webhooks_in
from composer.room_files.references import Directory, reference
from composer.room_files.schemas import (
    FileCommand,
    FileSchedule,
    FileTable,
    FileTrigger,
    FileWorkflow,
    Object,
    RoomFile,
    by_place,
)
from composer.room_files.steps.base import Plan, Step, resolved
from composer.room_files.steps.tables import Place, table_named
from composer.workflows.saving import save_workflow


def plan_behaviour(plan: Plan, access: RoomAccess, room: RoomFile, live: RoomFile) -> None:
    tools = {tool.name: tool for tool in live.api_tools}
    for tool in room.api_tools:
        if plan.differs("api_tool", tool.name, tool, tools.get(tool.name)):
            plan.behaviour.append(Step(tool.name, partial(_save_tool, tool)))
    commands = {command.name.lower(): command for command in live.commands}
    for command in _callees_first(room.commands):
        _plan_command(plan, command, commands.get(command.name.lower()))
    tables = {table.name: table for table in live.tables}
    for table in room.tables:
        _plan_rules(plan, table, tables.get(table.name))
    _plan_schedules(plan, access, room.schedules)
    workflows = {workflow.name.lower(): workflow for workflow in live.workflows}
    for workflow in room.workflows:
        if plan.differs("workflow", workflow.name, workflow, workflows.get(workflow.name.lower())):
            plan.behaviour.append(Step(workflow.name, partial(_save_workflow, workflow)))


def _save_tool(tool: ApiToolSpec, access: RoomAccess) -> None:
    spec = parse(ApiToolSpec, dict(tool) | {"description": Directory(access).with_ids(tool.description)})
    if old := api_tools.api_tools_of(access).filter(name=tool.name).first():
        api_tools.replace_api_tool(access, old.id, spec)
    else:
        api_tools.create_api_tool(access, spec)


def _callees_first(commands: list[FileCommand]) -> list[FileCommand]:
    by_name = {command.name: command for command in commands}
    try:
        order = TopologicalSorter({name: _called_in(each.definition) for name, each in by_name.items()}).static_order()
        return [by_name[name] for name in order if name in by_name]
    except CycleError:
        return commands


def _called_in(part: Any) -> list[str]:
    if isinstance(part, dict):
        return [str(part.get("command"))] if part.get("kind") == "call" else _called_in(list(part.values()))
    return [name for each in part for name in _called_in(each)] if isinstance(part, list) else []


def _plan_command(plan: Plan, command: FileCommand, live: FileCommand | None) -> None:
    """A file that gives no `run_if` leaves the room's as it is."""
    ignored = ["agent_tool_name", *(["run_if"] if command.run_if is None else [])]
    if plan.differs("command", command.name, command, live, ignored):
        plan.behaviour.append(Step(command.name, partial(_save_command, command)))
        if command.run_if is not None:
            plan.restrictions.append(Step(command.name, partial(_save_run_if, command)))


def _save_run_if(command: FileCommand, access: RoomAccess) -> None:
    saved = visible_commands(access, or_editable=True).get(name=Directory(access).with_ids(command.name))
    saving.set_run_if(access, saved.id, Directory(access).with_ids(command.run_if))


def _save_command(command: FileCommand, access: RoomAccess) -> None:
    request = Directory(access).with_ids(command.model_dump(exclude={"agent_tool_name", "run_if"}))
    if old := visible_commands(access, or_editable=True).filter(name__iexact=command.name).first():
        saving.replace_command(access, old.id, request)
    else:
        saving.create_command(access, request, tool_name=command.agent_tool_name)


def _plan_rules(plan: Plan, table: FileTable, live: FileTable | None) -> None:
    if table.approval is not None and plan.differs("approval", table.name, table.approval, live and live.approval):
        plan.behaviour.append(Step(table.name, partial(_save_approval, table.name, table.approval)))
    old = by_place(live.triggers if live else ())
    for place, trigger in by_place(table.triggers).items():
        name = f"{table.name}: {trigger.name}"
        if plan.differs("trigger", name, trigger, old.get(place)):
            plan.behaviour.append(Step(name, partial(_save_trigger, table.name, place, trigger)))


def _save_approval(table_name: str, rule: Object, access: RoomAccess) -> None:
    spec = resolved(access, ApprovalRuleSpec, rule)
    if spec.approver_ids and not any(can_enter(user_id, access.room_id) for user_id in spec.approver_ids):
        raise INVALID_REQUEST(_("None of its approvers is in this room. Add one as a member first."))
    set_approval_rule(access, table_named(access, table_name).id, spec)


def _save_trigger(table_name: str, place: Place, trigger: FileTrigger, access: RoomAccess) -> None:
    table, fields = table_named(access, table_name), trigger.model_dump()
    live, (name, number) = by_place(triggers.list_triggers(access, table.id)), place
    if number > 1 and (name, number - 1) not in live:
        raise INVALID_REQUEST(_("An earlier trigger of this name could not be saved."))
    old = live.get(place)
    if old is None:
        triggers.create_trigger(access, table.id, resolved(access, TriggerSpec, fields))
        return
    # A webhook that is sent with its id keeps its secrets.
    saved = (action for action in old.actions if isinstance(action, Webhook))
    for webhook, before in zip(webhooks_in(fields["actions"]), saved, strict=False):
        webhook["id"] = before.id
    triggers.replace_trigger(access, table.id, old.id, resolved(access, TriggerSpec, fields))


def _plan_schedules(plan: Plan, access: RoomAccess, wanted: list[FileSchedule]) -> None:
    """Match schedules, which have no names: first to an identical one, then to a manager's for the same command."""
    directory = Directory(access)
    live = [
        (each, FileSchedule(**directory.with_references(describe_schedule(each)))) for each in shared_schedules(access)
    ]
    for schedule in sorted(wanted, key=lambda each: all(each != described for _saved, described in live)):
        equal = (pair for pair in live if pair[1] == schedule)
        alike = (pair for pair in live if pair[1].command == schedule.command and _is_a_managers(access, pair[0]))
        old = next(equal, None) or next(alike, None)
        live = [pair for pair in live if pair is not old]
        name = f"{schedule.command} ({schedule.cron})"
        if plan.differs("schedule", name, schedule, old and old[1]):
            plan.behaviour.append(Step(name, partial(_save_schedule, schedule, old[0].id if old else None)))


def _is_a_managers(access: RoomAccess, schedule: ScheduleOut) -> bool:
    with suppress(Refusal):
        return room_access(schedule.creator_id, access.room_id).is_manager
    return False


def _save_schedule(schedule: FileSchedule, old_id: UUID | None, access: RoomAccess) -> None:
    fields = schedule.model_dump(exclude={"command"}) | {"command_id": reference("command", schedule.command)}
    spec = resolved(access, ScheduleSpec, fields)
    if old_id:
        schedules.replace_schedule(access, old_id, spec)
    else:
        schedules.create_schedule(access, spec)


def _save_workflow(workflow: FileWorkflow, access: RoomAccess) -> None:
    saved = save_workflow(access, Directory(access).with_ids("\n".join(workflow.yaml)), replace=True, as_stored=True)
    if saved.name != workflow.name:
        raise INVALID_REQUEST(_("Its YAML gives it another name: {name}").format(name=saved.name))
