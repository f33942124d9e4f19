"""A query's result, read into `Figures`."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from chatrooms.expressions import parse
from chatrooms.expressions.syntax.nodes import Call, Node
from chatrooms.tables.charts.figures import Cell, Figures, Heading
from chatrooms.tables.charts.texts import exact_places, number_text, places_for, value_text
from chatrooms.tables.queries.compiler import CompiledQuery
from chatrooms.tables.results.running import Result
from chatrooms.tables.schema.column_types import kind_of_result

_ADDING = ("sum", "count")
_COUNTING = (*_ADDING, "count_distinct")


def figures_of(compiled: CompiledQuery, result: Result) -> Figures:
    stored = compiled.stored
    headings = list(_headings(compiled))
    labels = result.labels or [[None] * len(headings)] * len(result.rows)
    columns = [
        _cells(
            each, [row[each.place] for row in result.rows], [row[each.place] for row in labels], compiled.has_records
        )
        for each in headings
    ]
    return Figures(
        headings,
        rows=list(zip(*columns, strict=True)),
        is_grouped=compiled.is_grouped,
        is_cut=result.next_cursor is not None,
        leaves_groups_out=bool(stored.get("having")) or stored.get("limit") == len(result.rows),
    )


def _headings(compiled: CompiledQuery) -> Iterator[Heading]:
    expressions = _expressions(compiled.stored)
    for place, column in enumerate(compiled.columns):
        heading = Heading(column.name, place, kind_of_result(column.type), column.is_group)
        node = expressions.get(column.name)
        if column.is_group:
            is_day = heading.kind.has_date and not heading.kind.has_time
            yield replace(heading, unit=column.unit or ("day" if is_day else "year" if _is_call(node, "year") else ""))
        elif node and compiled.is_grouped:
            exact = node.children[0] if _is_call(node, "round") else node
            adds_up = _is_call(node, *_ADDING) and _is_of_each_record(node.children[0])
            yield replace(heading, starts_at_zero=_is_call(exact, *_COUNTING), adds_up=adds_up)
        else:
            yield heading


def _expressions(stored: Mapping[str, Any]) -> dict[str, Node]:
    columns = [*(stored.get("group_by") or ()), *(stored.get("select") or ())]
    return {each["name"]: parse(each["value"]) for each in columns}


def _is_call(node: Node | None, *names: str) -> bool:
    return isinstance(node, Call) and node.name.lower() in names


def _is_of_each_record(items: Node) -> bool:
    """Whether a list takes its items from the group's records one by one, with no regard to the rest of the group."""
    if _is_call(items, "map", "filter"):
        return _is_of_each_record(items.children[0]) and not _reads_the_group(items.children[1])
    if items.path or not items.children:
        return items.path[:1] == ("rows",)
    return not isinstance(items, Call) and len(items.children) == 1 and _is_of_each_record(items.children[0])


def _reads_the_group(node: Node) -> bool:
    return node.path[:1] in (("rows",), ("row",)) or any(map(_reads_the_group, node.children))


def _cells(heading: Heading, values: list[Any], labels: list[str | None], are_records: bool) -> list[Cell]:
    """A record's numbers are shown as in its table, since they may be codes or years. Totals are rounded."""
    if not heading.is_figure or (are_records and heading.kind.is_whole_number):
        return [Cell(value, value_text(heading, value, label)) for value, label in zip(values, labels, strict=True)]
    numbers = [Cell(value, "").number for value in values]
    places = exact_places(numbers) if are_records else places_for(numbers)
    return [Cell(value, number_text(number, places)) for value, number in zip(values, numbers, strict=True)]
