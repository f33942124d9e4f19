"""The triggers and schedules that keep a command or an API tool from being deleted."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import QuerySet

from commands.automation.models import InRoom, Schedule, Trigger


def as_dependents(kind: str, rows: Iterable[InRoom]) -> list[dict[str, str]]:
    return [{"kind": kind, "id": str(row.id), "name": str(row)} for row in rows]


def triggers_of(command_id: UUID) -> QuerySet[Trigger]:
    return Trigger.objects.filter(actions__contains=[{"command_id": str(command_id)}])


def schedules_of(command_id: UUID) -> QuerySet[Schedule]:
    return Schedule.objects.filter(command=command_id).select_related("command")


def users_of_command(command_id: UUID) -> list[dict[str, str]]:
    return [*as_dependents("trigger", triggers_of(command_id)), *as_dependents("schedule", schedules_of(command_id))]
