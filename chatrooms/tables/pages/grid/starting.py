"""The values that a new record starts with, so that it belongs in the view where it was added."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from django.http import QueryDict

from chatrooms.core.errors import Refusal
from chatrooms.expressions import ProblemError, parse
from chatrooms.expressions.syntax.nodes import Binary, Field, Node, Variable
from chatrooms.tables.pages.controls import read_control
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.conditions import Condition
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.schema.column_types import BadValue
from chatrooms.tables.values import Row, read_rows

_TICKS = {"checked": "true", "unchecked": "false"}


def starting_values(sheet: Sheet, given: QueryDict) -> dict[str, Any]:
    """The `values` and `labels` of a record. `start=COLUMN:VALUE` adds a card's lane or day to the view's filters."""
    view = View.read(sheet, given)
    conditions = [] if view.match_any and len(view.filters) > 1 else view.filters
    conditions = [*_of_rules(sheet), *conditions, *_about_the_user(sheet, view.formula)]
    values: dict[str, Any] = {}
    labels: dict[str, str] = {}
    for condition in [*conditions, *_of_lanes(sheet, given)]:
        field = condition.field
        with suppress(BadValue, Refusal):
            if field.editable and (texts := _texts(condition)) is not None:
                earlier = values.get(field.key) or [] if condition.operator == "has" else []
                values[field.key] = read_control(field, [*earlier, *texts])
                labels[field.key] = condition.value_label
    return {"values": values, "labels": labels}


def checked_starting_values(sheet: Sheet, given: QueryDict) -> Row:
    """By column id. A filter's value that no record could have is left out."""
    checked: Row = {}
    for key, value in starting_values(sheet, given)["values"].items():
        with suppress(Refusal):
            checked |= read_rows(sheet.reader, sheet.table, [{key: value}])[0]
    return checked


def _texts(condition: Condition) -> list[str] | None:
    """What a control would hold to meet the condition, if that tells one value."""
    if condition.operator in _TICKS:
        return [_TICKS[condition.operator]]
    if condition.operator == "empty":
        return []
    if condition.operator not in ("is", "exactly", "has"):
        return None
    return [f"{condition.value}T00:00" if condition.field.kind.has_time else condition.value]


def _of_lanes(sheet: Sheet, given: QueryDict) -> Iterator[Condition]:
    for column_id, _colon, value in (each.partition(":") for each in given.getlist("start")):
        if field := sheet.fields.get(column_id):
            tick = "checked" if value == "true" else "unchecked"
            yield Condition.of(sheet, field, tick if field.kind.is_boolean else "is" if value else "empty", value)


def _of_rules(sheet: Sheet) -> list[Condition]:
    """The columns that must name the person, for the rules to let them add a record."""
    if sheet.table.id not in sheet.reader.ruled_ids:
        return []
    rules = {sheet.reader.conditions.remainder(rule) for rule in (sheet.table.read_rule, sheet.table.write_rule)}
    fields = (field for field in sheet.fields.values() if f"$row.{field.id} = $user" in rules)
    return [Condition.of(sheet, field, "is", str(sheet.access.user_id)) for field in fields]


def _about_the_user(sheet: Sheet, formula: str) -> list[Condition]:
    """No list of conditions offers `$row.Owner = $user`, so a view of one's own records has it as a formula."""
    with suppress(ProblemError):
        fields = (sheet.fields[sheet.table.column(name).id] for name in _equal_to_user(parse(formula or "true")))
        return [
            Condition.of(sheet, field, "is", str(sheet.access.user_id)) for field in fields if field.kind.holds_user
        ]
    return []


def _equal_to_user(node: Node) -> Iterator[str]:
    match node:
        case Binary("and", left, right):
            yield from (*_equal_to_user(left), *_equal_to_user(right))
        case Binary("=", Field(Variable("row"), name), Variable("user")) | Binary(
            "=", Variable("user"), Field(Variable("row"), name)
        ):
            yield name
