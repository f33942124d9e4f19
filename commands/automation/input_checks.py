"""The triggers and schedules whose inputs a command's new definition would not take."""

from uuid import UUID

from chatrooms.expressions.types import ObjectType
from chatrooms.tables.schema.snapshot import Snapshot
from commands.automation.dependents import as_dependents, schedules_of, triggers_of
from commands.automation.models import Schedule, Trigger
from commands.automation.schedules.schedules import schedule_formulas
from commands.automation.triggers.actions import compile_action, load_action
from commands.models import Command


def misfits_of(snapshot: Snapshot, command: Command, inputs: ObjectType) -> list[dict[str, str]]:
    watching = triggers_of(command).filter(table__deleted_at=None)
    triggers = [each for each in watching if _trigger_misfits(snapshot, each, command.id, inputs)]
    schedules = [each for each in schedules_of(command) if _schedule_misfits(snapshot, each, inputs)]
    return [*as_dependents("trigger", triggers), *as_dependents("schedule", schedules)]


def _trigger_misfits(snapshot: Snapshot, trigger: Trigger, command_id: UUID, inputs: ObjectType) -> bool:
    table = snapshot.get_table(trigger.table_id)
    actions = (load_action(action) for action in trigger.actions if action.get("command_id") == str(command_id))
    return any(compile_action(snapshot, table, "", action, inputs).formulas.errors for action in actions)


def _schedule_misfits(snapshot: Snapshot, schedule: Schedule, inputs: ObjectType) -> bool:
    formulas = schedule_formulas(snapshot)
    formulas.add_object("inputs", schedule.inputs, inputs)
    return bool(formulas.errors)
