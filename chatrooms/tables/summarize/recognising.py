"""A saved query as Summarize's choices again, so that it can be changed by clicking, whoever wrote it.

A part is taken for a choice only if that choice gives the very same expression. Any other is kept as a formula.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

from chatrooms.core.errors import Refusal
from chatrooms.expressions import display, parse, print_expression
from chatrooms.expressions.syntax.names import walk
from chatrooms.expressions.syntax.nodes import Binary, Call, Literal, Node, Unary
from chatrooms.expressions.syntax.patterns import conditions_in
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.conditions import Condition, operators_of
from chatrooms.tables.pages.grid.periods import PERIODS
from chatrooms.tables.queries.compiler import check_query
from chatrooms.tables.summarize.parts import FUNCTIONS, STEPS, UNITS, Formula, Group, Total
from chatrooms.tables.summarize.paths import Path, Paths, can_group_by
from chatrooms.tables.summarize.state import MAX_CONDITIONS, MOST_GROUPS, MOST_STEPS, MOST_TOTALS, Summary

_Part = TypeVar("_Part", Group, Total)
_KEYS = {"from", "where", "search", "group_by", "select", "order_by", "limit"}


def can_recognise(query: Mapping[str, Any]) -> bool:
    """Whether Summarize could hold all of it."""
    if not isinstance(query["from"], str) or query.get("group_by") is None or not _KEYS.issuperset(query):
        return False
    if any(each.get("fill") for each in query["group_by"]):
        return False
    groups, order_by = [each["name"] for each in query["group_by"]], query.get("order_by") or []
    is_sorted_simply = len(order_by) <= 1 or order_by == groups
    return len(groups) <= MOST_GROUPS and 0 < len(query.get("select") or ()) <= MOST_TOTALS and is_sorted_simply


def recognise(sheet: Sheet, query: Mapping[str, Any], chart: str) -> Summary:
    """`query` is stored by ids, and the sheet's reader may run it."""
    paths = Paths(sheet)
    summary = Summary(
        sheet,
        paths,
        groups=[_part(sheet, each, _groups(paths, parse(each["value"]))) for each in query["group_by"]],
        totals=[_part(sheet, each, _totals(paths, parse(each["value"]))) for each in query["select"]],
        search=query.get("search") or "",
        limit=str(query.get("limit") or ""),
        chart=chart,
    )
    order_by = query.get("order_by") or []
    ways = (replace(summary, order=order) for order in summary.orders)
    summary = next((each for each in ways if each.order_by == order_by), summary)
    if not query.get("where"):
        return summary
    conditions, match_any, formula = recognise_filter(sheet, paths, parse(query["where"]))
    return replace(summary, conditions=conditions, match_any=match_any, formula=formula)


def runnable_part(sheet: Sheet, query: Mapping[str, Any]) -> dict[str, Any]:
    """The query without the groups, totals and conditions that no longer pass the checker."""

    def passes(**part: object) -> bool:
        return not check_query({"from": query["from"], **part}, sheet.reader).problems

    conditions = map(print_expression, conditions_in(parse(query["where"]))) if query.get("where") else ()
    groups = [each for each in query["group_by"] if passes(group_by=[each])]
    totals = [each for each in query["select"] if passes(group_by=groups, select=[each])]
    count = Total("count")
    return {
        **query,
        "where": " and ".join(f"({each})" for each in conditions if passes(where=each)),
        "group_by": groups,
        "select": totals or [{"name": count.usual_name, "value": count.expression}],
    }


def _part(sheet: Sheet, column: Mapping[str, str], guesses: Iterator[_Part]) -> _Part | Formula:
    node, name = parse(column["value"]), column["name"]
    if found := next((guess for guess in guesses if parse(guess.expression) == node), None):
        return found if name == found.usual_name else replace(found, name=name)
    return Formula(display(column["value"], sheet.snapshot), name)


def _groups(paths: Paths, node: Node) -> Iterator[Group]:
    for path in _paths_in(paths, node)[:1]:
        if can_group_by(path.field):
            yield from (Group.of(path, unit) for unit in UNITS)


def _totals(paths: Paths, node: Node) -> Iterator[Total]:
    yield Total("count")
    mapped = next((each for each in walk(node) if isinstance(each, Call) and each.name == "map"), None)
    steps = tuple(reversed(list(_steps(paths, mapped.arguments[-1])))) if mapped else ()
    for path in _paths_in(paths, node)[:1]:
        totals = (Total(name, path, steps) for name, each in FUNCTIONS.items() if each.takes and each.takes(path.field))
        yield from (total for total in totals if not steps or (total.can_calculate and len(steps) <= MOST_STEPS))


def _steps(paths: Paths, node: Node) -> Iterator[tuple[str, Path]]:
    """Yields the steps from the last to the first."""
    if not isinstance(node, Binary) or not (found := _paths_in(paths, node.right)) or not found[0].field.kind.is_number:
        return
    for before in (node.left, *node.left.children[:1]):
        for step, (_label, _name, expression) in STEPS.items():
            if parse(expression.format(a=print_expression(before), b=f"$item.{found[0].id}")) == node:
                yield step, found[0]
                yield from _steps(paths, before)
                return


def recognise_filter(sheet: Sheet, paths: Paths, where: Node) -> tuple[list[Condition], bool, str]:
    """The conditions, whether any one of them is enough, and a formula for the rest."""
    any_of = list(_split(paths, where, "or"))
    match_any = len(any_of) > 1 and all(isinstance(each, Condition) for each in any_of)
    parts = any_of if match_any else list(_split(paths, where, "and"))
    conditions = [each for each in parts if isinstance(each, Condition)]
    rest = [each for each in parts if isinstance(each, Node)]
    if len(conditions) > MAX_CONDITIONS:
        conditions, rest, match_any = [], [where], False
    formula = " and ".join(("({})" if len(rest) > 1 else "{}").format(print_expression(each)) for each in rest)
    return conditions, match_any, display(formula, sheet.snapshot)


def _split(paths: Paths, node: Node, operator: str) -> Iterator[Condition | Node]:
    if condition := _condition(paths, node):
        yield condition
    elif isinstance(node, Binary) and node.operator == operator:
        yield from _split(paths, node.left, operator)
        yield from _split(paths, node.right, operator)
    else:
        yield node


def _condition(paths: Paths, node: Node) -> Condition | None:
    values = (
        each for each in walk(node) if isinstance(each, Literal) or (isinstance(each, Unary) and each.operator == "-")
    )
    value = next((str(each.value) if isinstance(each, Literal) else print_expression(each) for each in values), "")
    for path in _paths_in(paths, node)[:1]:
        for operator in operators_of(path.field):
            for guess in (path.condition(operator, each) for each in (PERIODS if operator == "within" else [value])):
                is_offered = not (guess.takes_value and guess.options) or guess.value in dict(guess.options)
                with suppress(Refusal):
                    if guess.is_complete and is_offered and parse(guess.expression) == node:
                        return guess
    return None


def _paths_in(paths: Paths, node: Node) -> list[Path]:
    if not node.path:
        return [path for child in node.children for path in _paths_in(paths, child)]
    found = paths.get(".".join(node.path[1:]).removesuffix(".id"))
    return [found] if found else []
