"""The triggers and schedules that keep a command or an API tool from being deleted."""

from collections.abc import Iterable

from django.db.models import QuerySet

from commands.automation.models import InRoom, Schedule, Trigger
from commands.models import Command


def as_dependents(kind: str, rows: Iterable[InRoom]) -> list[dict[str, str]]:
    return [{"kind": kind, "id": str(row.id), "name": str(row)} for row in rows]


def triggers_of(command: Command) -> QuerySet[Trigger]:
    return Trigger.objects.filter(chatroom=command.chatroom_id, actions__contains=[{"command_id": str(command.id)}])


def schedules_of(command: Command) -> QuerySet[Schedule]:
    return Schedule.objects.filter(command=command).select_related("command")


def users_of_command(command: Command) -> list[dict[str, str]]:
    return [*as_dependents("trigger", triggers_of(command)), *as_dependents("schedule", schedules_of(command))]
