"""Trying a command of a plan, on the room as the plan would leave it."""

import secrets
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.core.permissions import RoomAccess
from commands.authoring.catalog import find_command
from commands.execution.inputs import input_fields
from commands.execution.loading import load_command
from commands.pages.inputs import FormBuilder, read_inputs
from commands.pages.running import record_choices
from commands.plans import examples
from commands.plans.applying import rehearsed
from commands.schemas import CommandOut


def try_command(request: HttpRequest, access: RoomAccess, plan: Any) -> HttpResponse:
    """Answers all that a card asks of its `try_url`: the form, a picker's records and, for a POST, the result."""
    with rehearsed(access, plan) as planned:
        command = find_command(planned, request.GET.get("command", ""))
        if "input" in request.GET:
            return record_choices(request, planned, command.id)
        fields = input_fields(planned, command.id)
        if request.method == "POST":
            return _result(request, planned, command, read_inputs(request, planned, fields))
        address = f"{request.path}?{request.GET.urlencode()}"
        example: dict[str, Any] = next(iter(command.definition.get("examples") or ()), {})
        controls = FormBuilder(planned, address).controls(fields, example.get("inputs"))
    context = {"name": command.name, "address": address, "controls": controls, "scope": f"try-{secrets.token_hex(4)}"}
    return render(request, "plans/trial.html", context)


def _result(request: HttpRequest, planned: RoomAccess, command: CommandOut, inputs: dict[str, Any]) -> HttpResponse:
    result: Any
    try:
        result = examples.try_command(planned, command.name, inputs)
    except Refusal as refusal:
        if refusal.kind == INVALID_INPUTS or refusal.status >= 500:
            raise
        result = {"status": "failed", "error": {"message": refusal.message}}
    output = load_command(planned, command.id).compilation.output
    return render(request, "commands/preview.html", {"result": result, "output_source": output})
