"""A run's inputs as its form asked for them: labels for names, and records and people for ids."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from django import template

from chatrooms.core.errors import Refusal
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.reads.records import link_labels
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.schemas import RunSummary
from commands.execution.loading import load_command
from commands.schemas import InputField
from commands.templatetags.command_pages import label_of, labelled

register = template.Library()

Names = Mapping[tuple[str | None, str], str]
"""By table id (None for a person) and the id as text."""


@register.simple_tag(takes_context=True)
def inputs_of(context: template.RequestContext, run: RunSummary) -> dict[str, Any]:
    access, inputs = context["request"].access, run.inputs or {}
    fields = _fields(access, run)
    return _named(fields, inputs, _names(access, fields, inputs)) if fields else labelled(inputs)


def _fields(access: RoomAccess, run: RunSummary) -> Sequence[InputField]:
    """None if the command is hidden or gone, or has been edited since: an input may then link elsewhere."""
    with suppress(Refusal):
        runnable = load_command(access, str(run.command_id))
        if runnable.revision.number == run.revision:
            return runnable.compilation.inputs
    return ()


def _leaves(field: InputField, value: Any) -> Iterator[tuple[InputField, Any]]:
    if isinstance(value, list) and field.type == "list":
        for item in value:
            yield from _leaves(field.of or field, item)
    elif isinstance(value, dict):
        for child in field.fields:
            yield from _leaves(child, value.get(child.name))
    else:
        yield field, value


def _names(access: RoomAccess, fields: Sequence[InputField], inputs: Mapping[str, Any]) -> Names:
    linked, user_ids = defaultdict(set), set()
    for field, value in (leaf for each in fields for leaf in _leaves(each, inputs.get(each.name))):
        if field.kind.holds_link and isinstance(value, int):
            linked[str(field.table_id)].add(value)
        elif field.kind.holds_user:
            with suppress(ValueError):
                user_ids.add(UUID(str(value)))
    people = User.objects.filter(company=access.company_id, id__in=user_ids)
    names: dict[tuple[str | None, str], str] = {(None, str(person.id)): person.name for person in people}
    for table_id in linked.keys() & readable_ids(access, room_snapshot(access)):
        labels = link_labels(access, table_id, linked[table_id])
        names |= {(table_id, str(record_id)): label for record_id, label in labels.items()}
    return names


def _named(fields: Sequence[InputField], values: Mapping[str, Any], names: Names) -> dict[str, Any]:
    """A failed run may hold values of any shape, and names that are not inputs."""
    labels = {field.name: field.label or label_of(field.name) for field in fields}
    shown = {field.name: _shown(field, values[field.name], names) for field in fields if field.name in values}
    shown |= {name: value for name, value in values.items() if name not in shown}
    renamed = {labels.get(name, name): value for name, value in shown.items()}
    return renamed if len(renamed) == len(shown) else shown


def _shown(field: InputField, value: Any, names: Names) -> Any:
    if isinstance(value, list) and field.type == "list":
        return [_shown(field.of or field, item, names) for item in value]
    if isinstance(value, dict) and field.fields:
        return _named(field.fields, value, names)
    if field.kind.holds_link and isinstance(value, int):
        return names.get((field.table_id, str(value))) or f"#{value}"
    return names.get((None, str(value)), value) if field.kind.holds_user else value
