"""The saved commands, views and workflows that the assistant's person can use, as its prompt lists them."""

from collections.abc import Iterable, Sequence
from contextlib import suppress

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import can_read
from chatrooms.tables.schema.snapshot import Snapshot
from commands.execution.loading import load_command
from commands.language.input_fields import InputField
from commands.permissions import require_runner
from composer.agent.results import quoted
from composer.workflows.models import SavedWorkflow

DESCRIPTION_CHARACTERS = 200
OPTIONS_SHOWN = 30
WORKFLOWS_SHOWN = 15


def about(description: str | None) -> str:
    return f" (about {quoted(description[:DESCRIPTION_CHARACTERS])})" if description else ""


def command_line(access: RoomAccess, command_id: object) -> str | None:
    """None for one that the person cannot run just now."""
    with suppress(Refusal):
        runnable = load_command(access, str(command_id))
        require_runner(access, runnable.snapshot, runnable.command)
        inputs = _inputs(access, runnable.snapshot, runnable.compilation.inputs) or "no inputs"
        reads = " (only reads)" if runnable.command.read_only else ""
        return f"{quoted(runnable.command.name)}{about(runnable.command.description)}{reads}: {inputs}"
    return None


def _inputs(access: RoomAccess, snapshot: Snapshot, fields: Sequence[InputField]) -> str:
    return ", ".join(
        f"{quoted(field.name)}{'' if field.must_be_given else '?'} {_kind(access, snapshot, field)}"
        + about(" ".join(filter(None, [field.label != field.name and field.label, field.description])))
        for field in fields
    )


def _kind(access: RoomAccess, snapshot: Snapshot, field: InputField) -> str:
    if field.children:
        item = _kind(access, snapshot, field.of) if field.of else f"{{{_inputs(access, snapshot, field.fields)}}}"
        return f"list of {item}"
    if field.table_id and can_read(access, table := snapshot.table(field.table_id)):
        return f"{field.type} to {quoted(table.name)}"
    return f"{field.type} {quoted(field.options[:OPTIONS_SHOWN])}" if field.options else field.type


def workflow_lines(access: RoomAccess) -> Iterable[str]:
    saved = SavedWorkflow.objects.filter(chatroom=access.room_id).order_by("name")
    found = saved.values_list("name", "description")[:WORKFLOWS_SHOWN]
    return [f"Saved workflows: {', '.join(quoted(name) + about(text) for name, text in found)}"] if found else []
