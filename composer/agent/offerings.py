"""The saved commands, views and other things that the assistant's person can use, as its prompt lists them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import can_read
from chatrooms.tables.queries.compiler import check_query
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.permissions import visible_views
from chatrooms.tables.schema.snapshot import Snapshot
from commands.automation.models import Schedule, Trigger
from commands.dashboards.models import Dashboard
from commands.execution.loading import load_command
from commands.language.input_fields import InputField
from commands.permissions import require_runner
from composer.agent.relevance import name_terms, scores
from composer.agent.results import quoted
from composer.workflows.models import SavedWorkflow

DESCRIPTION_CHARACTERS = 200
OPTIONS_SHOWN = 30
LISTED = 20
VIEWS_RANKED = 200
VIEWS_SHOWN = 12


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
        + about(" ".join(filter(None, [None if field.label == field.name else field.label, field.description])))
        for field in fields
    )


def _kind(access: RoomAccess, snapshot: Snapshot, field: InputField) -> str:
    if field.children:
        item = _kind(access, snapshot, field.of) if field.of else f"{{{_inputs(access, snapshot, field.fields)}}}"
        return f"list of {item}"
    if field.table_id and can_read(access, table := snapshot.table(field.table_id)):
        return f"{field.type} to {quoted(table.name)}"
    return f"{field.type} {quoted(field.options[:OPTIONS_SHOWN])}" if field.options else field.type


def view_lines(access: RoomAccess, snapshot: Snapshot, wanted: frozenset[str]) -> Iterator[str]:
    """The likeliest first. Only a view's columns are told, since its filter can quote records."""
    views, reader = list(visible_views(access).order_by("name")[:VIEWS_RANKED]), Reader(access, snapshot)
    found = scores(wanted, [(name_terms(view.name), frozenset()) for view in views])
    for _score, view in sorted(zip(found, views, strict=True), key=lambda pair: -pair[0])[:VIEWS_SHOWN]:
        compiled = check_query(view.query, reader)
        if not compiled.report.found:
            columns = quoted([column.name for column in compiled.columns])
            yield f"- {quoted(view.name)}{about(view.description)}: {columns}"


def other_things(access: RoomAccess, snapshot: Snapshot) -> dict[str, list[str]]:
    """By heading. A plan needs their names to change them; their conditions and inputs can quote records."""
    room = access.room_id
    moderated = {table.id: table.name for table in snapshot.tables if access.user_id in table.moderator_ids}
    triggers = Trigger.objects.filter(table__in=moderated).order_by("created_at").values_list("table", "name", "on")
    schedules = Schedule.objects.filter(chatroom=room, creator=access.user_id).order_by("created_at")
    timed = schedules.values_list("command__name", "cron")
    dashboards = Dashboard.objects.filter(chatroom=room, shared=True).order_by("name").values_list("name", flat=True)
    workflows = SavedWorkflow.objects.filter(chatroom=room).order_by("name").values_list("name", "description")
    return {
        "Groups": [quoted(group.name) for group in snapshot.groups],
        "Triggers": [
            f"{quoted(name)} on {quoted(moderated[str(table)])} {on}" for table, name, on in triggers[:LISTED]
        ],
        "The user's schedules": [f"{quoted(name)} at {quoted(cron)}" for name, cron in timed[:LISTED]],
        "Dashboards": [*map(quoted, dashboards[:LISTED])],
        "Saved workflows": [quoted(name) + about(text) for name, text in workflows[:LISTED]],
    }
