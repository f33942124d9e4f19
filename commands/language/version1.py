"""Version 1: a flat plan of actions, which is lowered to version 2 steps."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal
from typing import Any, Literal

from django.utils.translation import gettext as _
from pydantic import Field

from chatrooms.expressions import ProblemError, Schema, text_literal
from chatrooms.expressions.syntax.printer import literal_text
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from commands.language import limits
from commands.language.parts import Part, read_part
from commands.language.problems import Location, Report

REFERENCE = re.compile(r"\$(?:(?P<holder>input|item)\.(?P<name>\w+)|item|user|now|today)")
_NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
_STEP_KINDS = {"create_record": "insert", "update_record": "update", "delete_record": "delete"}
_WRITTEN_KEYS: dict[str | int, str] = {"row": "record", "in": "for_each"}


class Action(Part):
    """A value is a JSON literal or exactly one reference: `$input.x`, `$item.x`, `$user`, `$now` or `$today`."""

    type: Literal["create_record", "update_record", "delete_record"]
    table: str
    record: Any = None
    values: dict[str, Any] | None = Field(None, max_length=limits.COLUMNS)
    for_each: str | None = None


def as_written(location: Location) -> Location:
    """The place in `actions` that a place in the lowered steps came from."""
    match location:
        case ("definition", "steps", index, "steps", 0, *rest) | ("definition", "steps", index, *rest):
            return ("definition", "actions", index, *(_WRITTEN_KEYS.get(key, key) for key in rest[:1]), *rest[1:])
    return location


def lower(actions: Sequence[object], schema: Schema, report: Report) -> list[dict[str, Any]]:
    return [_lower(raw, schema, ("definition", "actions", index), report) for index, raw in enumerate(actions)]


def _lower(raw: object, schema: Schema, location: Location, report: Report) -> dict[str, Any]:
    action = read_part(Action, raw, location, report)
    if action is None or (*location, "type") in report.muted:
        return {"kind": "if", "condition": False, "then": []}
    step: dict[str, Any] = {"kind": _STEP_KINDS[action.type], "table": action.table}
    takes = {"record": action.type != "create_record", "values": action.type != "delete_record"}
    for key, is_taken in takes.items():
        if is_taken == (getattr(action, key) is None):
            error, verb = ("missing_key", "needs") if is_taken else ("unknown_key", "takes no")
            report.error((*location, key), error, f"{action.type} {verb} '{key}'.")
            report.muted.add((*location, key))
    if takes["record"]:
        step["row"] = _expression(action.record, (*location, "record"), report, is_number=True)
    if takes["values"]:
        step["values"] = {
            key: _expression(value, (*location, "values", key), report, _holds_numbers(schema, action.table, key))
            for key, value in (action.values or {}).items()
        }
    if action.for_each is None:
        return step
    return {"kind": "for_each", "in": _expression(action.for_each, (*location, "for_each"), report), "steps": [step]}


def _holds_numbers(schema: Schema, table: str, column: str) -> bool:
    """Whether a string, such as "9.90", is a number's JSON form there."""
    with suppress(ProblemError):
        kind = COLUMN_TYPES[schema.table(table).column(column).type]
        return kind.has_scale or kind.holds_link
    return False


def _expression(value: Any, location: Location, report: Report, is_number: bool = False) -> str:
    if isinstance(value, list) and not any(isinstance(item, list) for item in value):
        return f"[{', '.join(_expression(item, location, report) for item in value)}]"
    if isinstance(value, float | Decimal):
        return literal_text(Decimal(str(value)))
    if value is None or isinstance(value, int):
        return literal_text(value)
    if isinstance(value, str):
        if REFERENCE.fullmatch(value) or (is_number and _NUMBER.fullmatch(value)):
            return value
        if value.startswith("$$") or not value.startswith("$"):
            return text_literal(value.removeprefix("$"))
    report.error(
        location,
        "invalid_reference",
        _("In version 1 a value is a JSON literal or exactly one of $input.x, $item.x, $user, $now and $today."),
        _("Expressions need version 2. Write $$ for text that starts with a dollar sign."),
    )
    report.muted.add(location)
    return "null"


def with_names_of(actions: Sequence[dict[str, Any]], steps: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """The actions, naming tables and columns as the steps that they were lowered to now do."""
    renamed = []
    for action, lowered in zip(actions, steps, strict=True):
        step = lowered["steps"][0] if lowered["kind"] == "for_each" else lowered
        values = (
            {"values": dict(zip(step["values"], action["values"].values(), strict=True))} if "values" in step else {}
        )
        renamed.append(action | {"table": step["table"]} | values)
    return renamed
