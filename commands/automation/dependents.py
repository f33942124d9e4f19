"""The triggers and schedules that keep a command or an API tool from being deleted."""

from collections.abc import Iterable
from uuid import UUID

from commands.automation.models import InRoom, Schedule, Trigger


def as_dependents(kind: str, rows: Iterable[InRoom]) -> list[dict[str, str]]:
    return [{"kind": kind, "id": str(row.id), "name": str(row)} for row in rows]


def users_of_command(command_id: UUID) -> list[dict[str, str]]:
    triggers = Trigger.objects.filter(actions__contains=[{"command_id": str(command_id)}])
    schedules = Schedule.objects.filter(command=command_id).select_related("command")
    return [*as_dependents("trigger", triggers), *as_dependents("schedule", schedules)]
