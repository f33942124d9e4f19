"""A command's schedules."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors.automation import INVALID_AUTOMATION
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.pages import cleaned, go_to, room_page
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.expressions.syntax.printer import literal_text, text_literal
from commands.authoring.catalog import get_command
from commands.automation.ownership import owners_of
from commands.automation.pages.timing import TimingForm, cron_in_words
from commands.automation.schedules import schedules
from commands.automation.schemas import ScheduleSpec
from commands.execution.inputs import input_fields
from commands.language.inputs.values import InputReader
from commands.pages.inputs import read_inputs, saved_command_form
from commands.schemas import InputField
from commands.templatetags.command_pages import label_of


def _expressions(inputs: Sequence[InputField], values: dict[str, Any]) -> dict[str, Any]:
    """A schedule's inputs are expressions. A needed date that was left empty follows the day of each run."""
    needed = (each for each in inputs if each.must_be_given and each.kind.has_date)
    moving = {each.name: "$now" if each.kind.has_time else "$today" for each in needed}
    return moving | {each.name: _expression(each, values[each.name]) for each in inputs if each.name in values}


def _expression(input: InputField, value: Any) -> Any:
    if isinstance(value, list):
        return [_expression(input.of or input, item) for item in value]
    if isinstance(value, dict):
        return _expressions(input.fields or [], value)
    if not isinstance(value, str):
        return value
    if input.kind.has_scale:
        return literal_text(Decimal(value))
    if input.kind.has_date:
        return f"{'datetime' if input.kind.has_time else 'date'}({text_literal(value)})"
    return text_literal(value)


def _checked(inputs: Sequence[InputField], typed: dict[str, Any]) -> dict[str, Any]:
    """Refuse now any fixed value that every run would refuse. Missing inputs are checked when the schedule is saved."""
    reader = InputReader()
    values = reader.read_object(inputs, typed)
    reader.faults = [fault for fault in reader.faults if fault.error != "missing_input"]
    if reader.faults:
        raise reader.refusal()
    return values


def _without_files(inputs: Sequence[InputField]) -> tuple[InputField, ...]:
    """A schedule's inputs are expressions, and no expression gives a file."""
    return tuple(replace(each, fields=_without_files(each.fields)) for each in inputs if not _takes_files(each))


def _takes_files(input: InputField) -> bool:
    return (input.of or input).kind.holds_files


def _file_inputs(inputs: Sequence[InputField], is_needed: bool = True) -> Iterator[tuple[str, bool]]:
    """The label of each, and whether every run needs it."""
    for each in inputs:
        if _takes_files(each):
            yield each.label or label_of(each.name), is_needed and each.must_be_given
        yield from _file_inputs(each.fields, is_needed and each.must_be_given)


def _back(request: HttpRequest, access: RoomAccess, command_id: UUID, message: str) -> HttpResponse:
    return go_to(request, room_url("automation:schedules", access, command_id=command_id), message)


@room_page()
def schedule_list(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    command = get_command(access, command_id)
    saved = schedules.list_schedules(access, command_id)
    owners = owners_of(access, (schedule.creator_id for schedule in saved))
    found = [(schedule, cron_in_words(schedule.cron), owners[schedule.creator_id]) for schedule in saved]
    return render(request, "commands/schedules.html", {"command": command, "schedules": found})


@room_page("GET", "POST")
def new_schedule(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    declared = input_fields(access, command_id)
    inputs, files = _without_files(declared), dict(_file_inputs(declared))
    if refused := [label for label, is_needed in files.items() if is_needed or request.FILES]:
        message = _("A schedule cannot give a file, so it cannot fill in {inputs}. Nothing was scheduled.")
        raise INVALID_AUTOMATION(message.format(inputs=", ".join(refused)))
    if request.method == "GET":
        context = {
            "form": TimingForm(),
            "controls": saved_command_form(access, command_id).controls(inputs),
            "files": list(files),
            "has_dates": bool(_expressions(inputs, {})),
        }
        return render(request, "commands/new_schedule.html", context)
    cron = cleaned(TimingForm(request.POST))["cron"]
    values = _checked(inputs, read_inputs(request, access, inputs))
    spec = ScheduleSpec(command_id=command_id, inputs=_expressions(inputs, values), cron=cron)
    schedules.create_schedule(access, spec)
    return _back(request, access, command_id, _("Scheduled."))


@room_page("POST")
def switch_schedule(request: HttpRequest, access: RoomAccess, schedule_id: UUID) -> HttpResponse:
    now, enabled = schedules.get_schedule(access, schedule_id), "resume" in request.POST
    spec = ScheduleSpec(command_id=now.command_id, inputs=now.inputs, cron=now.cron, enabled=enabled)
    owner_id = schedules.replace_schedule(access, schedule_id, spec).creator_id
    resumed = _("Resumed. It runs as %(name)s.") % {"name": owners_of(access, [owner_id])[owner_id].name}
    return _back(request, access, now.command_id, resumed if enabled else _("Paused."))


@room_page("POST")
def delete_schedule(request: HttpRequest, access: RoomAccess, schedule_id: UUID) -> HttpResponse:
    command_id = schedules.get_schedule(access, schedule_id).command_id
    schedules.delete_schedule(access, schedule_id)
    return _back(request, access, command_id, _("The schedule was deleted."))
