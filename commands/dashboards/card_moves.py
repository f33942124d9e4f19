"""Runs the command that a board or a calendar names for moving a card."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.pages.fields import Field
from chatrooms.tables.reads.records import link_labels
from chatrooms.tables.saved_views.layouts.hooks import CommandMove
from chatrooms.tables.writes.schemas import RunResult
from commands.authoring.catalog import get_command, visible_commands
from commands.execution.inputs import input_fields
from commands.execution.running import execute_command
from commands.language.input_fields import InputField
from commands.pages.on_records import taker_of
from commands.pages.running import form_context


def command_names(access: RoomAccess) -> dict[str, str]:
    found = visible_commands(access, or_editable=True).order_by("name").values_list("id", "name")
    return {str(id_): name for id_, name in found}


def record_commands(access: RoomAccess, table_id: str) -> dict[str, str]:
    users = visible_commands(access, or_editable=True).filter(table_ids__contains=[table_id]).order_by("name")
    return {str(each.id): each.name for each in users if taker_of(input_fields(access, each.id), UUID(table_id))}


def run_move(request: HttpRequest, access: RoomAccess, move: CommandMove) -> RunResult | HttpResponse:
    """The record goes to the first input that takes one, and each new value to the next input of its type."""
    command, fields = get_command(access, move.command_id), input_fields(access, move.command_id)
    if (taker := taker_of(fields, UUID(move.table_id))) is None:
        raise INVALID_REQUEST(_("The command {name} no longer takes such a record.").format(name=command.name))
    inputs: dict[str, Any] = dict(taker.given([move.record_id]))
    for column, value in move.values:
        if found := next((each for each in fields if each.name not in inputs and _takes(each, column)), None):
            inputs[found.name] = value
    if all(each.name in inputs for each in fields):
        return execute_command(access, move.command_id, inputs, idempotency_key=move.key, source="page")
    label = link_labels(access, move.table_id, [move.record_id]).get(move.record_id, f"#{move.record_id}")
    form = form_context(access, command, inputs, {taker.paths(1)[0]: label})
    return render(request, "commands/run_dialog.html", form | {"key": move.key})


def _takes(input: InputField, field: Field) -> bool:
    column = field.column
    shares_options = not input.options or not set(input.options).isdisjoint(column.options)
    return input.kind is field.kind and input.table_id == column.link_table_id and shares_options
