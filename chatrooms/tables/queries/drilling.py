"""From a row of a result to the query for the records behind it."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from functools import reduce
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.expressions import parse, print_expression, types
from chatrooms.expressions.syntax.names import ROW_NAMES, free_names, item_as_row, walk
from chatrooms.expressions.syntax.nodes import Binary, Call, Literal, Node, Unary, Variable
from chatrooms.expressions.syntax.patterns import period_of
from chatrooms.tables.queries.compiled import Json
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.reads.reader import Reader

_NUMBER = re.compile(r"-?\d{1,60}(\.\d{1,60})?", re.ASCII)
# From the first day of a period, so many days lead into the next.
_INTO_NEXT = {"month": 31, "quarter": 92, "year": 366}


def drill_down(
    query: Json, reader: Reader, values: Json, inputs: Json | None = None, *, column: str | None = None
) -> dict[str, Any]:
    """The stored query for what went into the groups that have these values, given as a result gives them.

    With the name of a `column` that totals only some of a group's records, it is the query for those.
    """
    stored = compile_query(query, reader, inputs).stored
    while stored.get("group_by") is None:
        if isinstance(stored["from"], str):
            return stored
        values, column = _passed_on(stored, values), next(iter(_passed_on(stored, {column or "": None})), None)
        stored = stored["from"]
        groups = {group["name"] for group in stored.get("group_by") or ()}
        values = {name: value for name, value in values.items() if name in groups or stored.get("group_by") is None}
    records: dict[str, Any] = {key: stored[key] for key in ("from", "where", "search") if key in stored}
    expressions = {group["name"]: group["value"] for group in stored["group_by"]}
    if unknown := values.keys() - expressions.keys():
        raise INVALID_REQUEST(_("The query has no group '{name}'.").format(name=min(unknown)[:200]))
    select = [{"name": name, "value": expressions[name]} for name in values]
    held = compile_query({"from": stored["from"], "select": select}, reader, inputs).columns if select else ()
    tests = [parse(stored["where"])] if stored.get("where", "").strip() else []
    tests += [_test(parse(expressions[each.name]), each.type, values[each.name]) for each in held]
    tests += _narrowing(stored, column)
    if tests:
        records["where"] = print_expression(reduce(lambda a, b: Binary("and", a, b), tests))
    return compile_query(records, reader, inputs).stored


def _passed_on(query: Json, values: Json) -> Json:
    """An ungrouped query's values, by the names of the inner query's columns that it shows unchanged."""
    if not query.get("select"):
        return values
    paths = {entry["name"]: parse(entry["value"]).path for entry in query["select"] if entry["name"] in values}
    return {path[1]: values[name] for name, path in paths.items() if len(path) == 2 and path[0] == "row"}


def _test(key: Node, held: types.Type, value: object) -> Node:
    if value is None:
        return Call("is_empty", (key,))
    if isinstance(held, types.ListType):
        return Binary("in", _literal(held.item, value), key)
    if held == types.BOOLEAN:
        return key if value is True else Unary("not", key)
    if (unit := period_of(key)) and (after := _next_period(str(value), unit)):
        moment = key.children[0]
        return Binary("and", Binary(">=", moment, Literal(str(value))), Binary("<", moment, Literal(after)))
    return Binary("=", key, _literal(held, value))


def _literal(held: types.Type, value: object) -> Literal:
    if isinstance(value, bool):
        return Literal(value)
    is_number = isinstance(held, types.IntegerType | types.DecimalType | types.LinkType)
    return Literal(Decimal(str(value)) if is_number and _NUMBER.fullmatch(str(value)) else str(value))


def _next_period(start: str, unit: str) -> str | None:
    try:
        first = date.fromisoformat(start)
        if unit in _INTO_NEXT:
            return (first + timedelta(_INTO_NEXT[unit])).replace(day=1).isoformat()
        return (first + timedelta(7 if unit == "week" else 1)).isoformat()
    except (ValueError, OverflowError):
        return None


def _narrowing(query: Json, column: str | None) -> Iterator[Node]:
    """The condition by which the column filters `$rows`, if it does so wherever it reads them."""
    for entry in query.get("select") or ():
        if entry["name"] == column:
            nodes = list(walk(parse(entry["value"])))
            calls = [each for each in nodes if isinstance(each, Call) and each.name == "filter"]
            conditions = [call.arguments[1] for call in calls if call.arguments[0] == Variable("rows")]
            is_alike = len(conditions) == nodes.count(Variable("rows")) and len(set(conditions)) == 1
            if is_alike and free_names(conditions[0]) & ROW_NAMES <= {"item"}:
                yield item_as_row(conditions[0])
