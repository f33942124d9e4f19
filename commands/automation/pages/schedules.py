"""A command's schedules."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors.automation import INVALID_AUTOMATION
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import locked
from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages import cleaned, go_to, room_page
from chatrooms.core.web.pages.editing import merged, opened_state
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.tables.writes.comparison import plain_text
from commands.authoring.catalog import get_command
from commands.automation.formulas import map_leaves
from commands.automation.models import Schedule
from commands.automation.ownership import owners_of
from commands.automation.pages.fixed_inputs import (
    DUE_DAY,
    DUE_TIME,
    NotFixed,
    as_expressions,
    fixed_value,
    form_values,
    moving_dates,
)
from commands.automation.pages.timing import TimingForm, cron_in_words, timing_of
from commands.automation.schedules import schedules
from commands.automation.schemas import ScheduleOut, ScheduleSpec
from commands.execution.inputs import input_fields
from commands.execution.naming import Values, all_named, named, run_inputs
from commands.language.inputs.values import InputReader
from commands.language.words.expressions import Speaker
from commands.pages.inputs import read_inputs, saved_command_form
from commands.schemas import InputField, Json

_FRACTION = re.compile(r"^(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d)\.\d+")


def _checked(inputs: Sequence[InputField], typed: dict[str, Any]) -> dict[str, Any]:
    """Refuse now any fixed value that every run would refuse. Missing inputs are checked when the schedule is saved."""
    reader = InputReader()
    values = reader.read_object(inputs, typed)
    reader.faults = [fault for fault in reader.faults if fault.error != "missing_input"]
    if reader.faults:
        raise reader.refusal(inputs)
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
            yield each.shown_label, is_needed and each.must_be_given
        yield from _file_inputs(each.fields, is_needed and each.must_be_given)


def _formula_in_words(expression: str) -> str:
    moving = {DUE_DAY: _("the day that the run is due"), DUE_TIME: _("the time that the run is due")}
    return moving.get(expression) or Speaker().value(expression)


def _readable(access: RoomAccess, command_id: UUID, expressions: dict[str, Any]) -> Values:
    return run_inputs(access, map_leaves(expressions, partial(fixed_value, otherwise=_formula_in_words)), command_id)


def _in_words(access: RoomAccess, command_id: UUID, name: str, expression: Any) -> str:
    return plain_text(named(access, _readable(access, command_id, {name: expression}))) if expression != "" else ""


def _fixed(inputs: Sequence[InputField], expressions: dict[str, Any]) -> tuple[list[InputField], dict[str, Any]]:
    """The inputs that a form can show, and their values. The others have formulas, which only the API sets."""
    shown = []
    values: dict[str, Any] = {}
    for each in inputs:
        with suppress(NotFixed):
            values |= form_values([each], {each.name: expressions[each.name]} if each.name in expressions else {})
            shown.append(each)
    return shown, values


def _typed(request: HttpRequest, access: RoomAccess, inputs: Sequence[InputField]) -> dict[str, Any]:
    return as_expressions(inputs, _checked(inputs, read_inputs(request, access, inputs)))


def _edited(request: HttpRequest, access: RoomAccess, inputs: Sequence[InputField], before: Json) -> Json:
    """An input that was left alone keeps its expression, since changing one takes the schedule over."""
    shown, values = _fixed(inputs, before)
    old = as_expressions(shown, InputReader().read_object(shown, map_leaves(values, _to_the_second)))
    new = _typed(request, access, shown)
    changed = {each.name for each in shown if old.get(each.name) != new.get(each.name)}
    kept = {name: each for name, each in before.items() if name not in changed}
    return kept | {name: each for name, each in new.items() if name in changed}


def _to_the_second(value: Any) -> Any:
    """As a form's control for a time sends it back."""
    return _FRACTION.sub(r"\1", value) if isinstance(value, str) else value


def _state(schedule: ScheduleOut) -> State:
    return {"cron": schedule.cron, "inputs": schedule.inputs}


def _by_part(inputs: Sequence[InputField], state: State) -> State:
    """Each input is a part of its own, and is empty text where it is not given."""
    given = state.get("inputs", {})
    return {"cron": state.get("cron"), **{f"inputs.{each.name}": given.get(each.name, "") for each in inputs}}


def _form_inputs(request: HttpRequest, access: RoomAccess, command_id: UUID) -> tuple[Sequence[InputField], list[str]]:
    """With the labels of those that take files, which are left out."""
    declared = input_fields(access, command_id)
    files = dict(_file_inputs(declared))
    if refused := [label for label, is_needed in files.items() if is_needed or request.FILES]:
        message = _("A schedule cannot give a file, so it cannot fill in {inputs}. Nothing was scheduled.")
        raise INVALID_AUTOMATION(message.format(inputs=", ".join(refused)))
    return _without_files(declared), list(files)


def _dialog(request: HttpRequest, access: RoomAccess, command_id: UUID, saved: ScheduleOut | None) -> HttpResponse:
    (inputs, files), expressions = _form_inputs(request, access, command_id), saved.inputs if saved else {}
    shown, values = _fixed(inputs, expressions)
    names = {each.name for each in shown}
    formulas = {name: each for name, each in expressions.items() if name not in names}
    context = {
        "state": saved and _state(saved),
        "is_anothers": saved and saved.creator_id != access.user_id,
        "form": TimingForm(initial=timing_of(saved.cron) if saved else {}),
        "controls": saved_command_form(access, command_id).controls(shown, values),
        "formulas": named(access, _readable(access, command_id, formulas)),
        "files": files,
        "has_dates": bool(moving_dates(shown)),
    }
    return render(request, "commands/schedule.html", context)


def _back(request: HttpRequest, access: RoomAccess, command_id: UUID, message: str) -> HttpResponse:
    return go_to(request, room_url("automation:schedules", access, command_id=command_id), message)


@room_page()
def schedule_list(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    command = get_command(access, command_id)
    saved = schedules.list_schedules(access, command_id)
    owners = owners_of(access, (schedule.creator_id for schedule in saved))
    inputs = all_named(access, [_readable(access, command_id, schedule.inputs) for schedule in saved])
    found = [
        (schedule, cron_in_words(schedule.cron), owners[schedule.creator_id], given)
        for schedule, given in zip(saved, inputs, strict=True)
    ]
    return render(request, "commands/schedules.html", {"command": command, "schedules": found})


@room_page("GET", "POST")
def new_schedule(request: HttpRequest, access: RoomAccess, command_id: UUID) -> HttpResponse:
    if request.method != "POST":
        return _dialog(request, access, command_id, None)
    inputs, _files = _form_inputs(request, access, command_id)
    cron = cleaned(TimingForm(request.POST))["cron"]
    spec = ScheduleSpec(command_id=command_id, inputs=_typed(request, access, inputs), cron=cron)
    schedules.create_schedule(access, spec)
    return _back(request, access, command_id, _("Scheduled."))


@room_page("GET", "POST")
def edit_schedule(request: HttpRequest, access: RoomAccess, schedule_id: UUID) -> HttpResponse:
    saved = schedules.get_schedule(access, schedule_id)
    command_id = saved.command_id
    if request.method != "POST":
        return _dialog(request, access, command_id, saved)
    inputs, _files = _form_inputs(request, access, command_id)
    opened, cron = opened_state(request) or _state(saved), cleaned(TimingForm(request.POST))["cron"]
    mine = _by_part(inputs, {"cron": cron, "inputs": _edited(request, access, inputs, opened.get("inputs", {}))})
    parts = {"cron": Part(_("When"), show=cron_in_words)}
    for each in inputs:
        show = partial(_in_words, access, command_id, each.name)
        parts[f"inputs.{each.name}"] = Part(each.shown_label, show=show)
    with locked(Schedule, schedule_id):
        saved = schedules.get_schedule(access, schedule_id)
        fields = merged(request, mine, _by_part(inputs, _state(saved)), parts, opened=_by_part(inputs, opened))
        given = {each.name: value for each in inputs if (value := fields[f"inputs.{each.name}"]) != ""}
        spec = ScheduleSpec(command_id=command_id, inputs=given, cron=fields["cron"], enabled=saved.enabled)
        schedules.replace_schedule(access, schedule_id, spec)
    return _back(request, access, command_id, _("Saved."))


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
