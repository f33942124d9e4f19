"""A query's result, read into `Figures`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from chatrooms.expressions import parse, types
from chatrooms.expressions.syntax.nodes import Binary, Call, Node
from chatrooms.expressions.syntax.patterns import is_call, period_of
from chatrooms.tables.charts.addresses import Asked
from chatrooms.tables.charts.figures import Cell, Figures, Heading
from chatrooms.tables.charts.texts import exact_places, number_text, places_for, value_text
from chatrooms.tables.pages.fields import table_url
from chatrooms.tables.queries.compiler import CompiledQuery, check_query
from chatrooms.tables.reads.descriptions import format_of
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.running import Result
from chatrooms.tables.schema.column_types import kind_of_result
from chatrooms.tables.schema.formats import Format
from chatrooms.tables.schema.snapshot import Snapshot

_LISTS = ("group_by", "select")
_ADDING = ("sum", "count")
_COUNTING = (*_ADDING, "count_distinct")
_KEEPING_UNITS = ("sum", "avg", "median", "min", "max", "round", "coalesce")


@dataclass(frozen=True)
class _Grouping:
    """The grouped query that a result's rows come from, and its expressions by their names in the result."""

    query: Mapping[str, Any]
    groups: dict[str, Node]
    totals: dict[str, Node]
    leaves_groups_out: bool


def figures_of(reader: Reader, asked: Asked, compiled: CompiledQuery, result: Result) -> Figures:
    grouping = _grouping(compiled.stored, len(result.rows))
    headings = [Heading(each.name, place, kind_of_result(each.type)) for place, each in enumerate(compiled.columns)]
    if grouping:
        headings = list(_described(headings, grouping, _groups_overlap(reader, asked, grouping)))
    for place, column in enumerate(compiled.columns):
        total = grouping.totals.get(column.name) if grouping else None
        found = _format(reader.snapshot, total) if total else _column_format(reader.snapshot, column.source)
        if found and found.suits(headings[place].kind):
            headings[place] = replace(headings[place], format=found)
    labels = result.labels or [[None] * len(headings)] * len(result.rows)
    columns = [
        _cells(each, [row[each.place] for row in result.rows], [row[each.place] for row in labels], compiled.is_listing)
        for each in headings
    ]
    url = table_url(reader.access, compiled.table.id)
    return Figures(
        headings,
        rows=list(zip(*columns, strict=True)),
        is_grouped=grouping is not None,
        is_cut=result.next_cursor is not None,
        leaves_groups_out=bool(grouping and grouping.leaves_groups_out),
        record_urls=[f"{url}?record={each['id']}" for each in result.records or ()],
    )


def _column_format(snapshot: Snapshot, path: Sequence[str] | None) -> Format | None:
    """The format of the column whose id ends the path."""
    table, column = snapshot.columns_by_id.get(path[-1] if path else "", (None, None))
    return format_of(snapshot, snapshot.table(table.id).column(column.id)) if table and column else None


def _format(snapshot: Snapshot, total: Node) -> Format | None:
    """A total is shown as the column that it totals. A price times a quantity is still money."""
    if is_call(total, *_KEEPING_UNITS, "map"):
        return _format(snapshot, total.children[-1 if is_call(total, "map") else 0])
    if not isinstance(total, Binary):
        return _column_format(snapshot, total.path)
    left, right = (
        each if (each := _format(snapshot, side)) and each.style == "money" else None for side in total.children
    )
    if total.operator == "*":
        return None if left and right else left or right
    if total.operator == "/":
        return None if right else left
    return left if left == right and total.operator in ("+", "-") else None


def _grouping(query: Mapping[str, Any], count: int) -> _Grouping | None:
    """An outer query that passes on all the groups of an inner one, such as to rank them, has those groups too."""
    groups, selected = ({each["name"]: parse(each["value"]) for each in query.get(key) or ()} for key in _LISTS)
    keeps_some = "having" in query or query.get("limit", count + 1) <= count
    if "group_by" in query:
        return _Grouping(query, groups, selected, keeps_some)
    inner = None if isinstance(query["from"], str) else _grouping(query["from"], count)
    if inner is None:
        return None
    inner = replace(inner, leaves_groups_out=inner.leaves_groups_out or keeps_some or "where" in query)
    if not selected:
        return inner
    passed = {node.path[1]: name for name, node in selected.items() if len(node.path) == 2 and node.path[0] == "row"}
    if not passed.keys() >= inner.groups.keys():
        return None
    groups, totals = ({passed[k]: v for k, v in each.items() if k in passed} for each in (inner.groups, inner.totals))
    return replace(inner, groups=groups, totals=totals)


def _groups_overlap(reader: Reader, asked: Asked, grouping: _Grouping) -> bool:
    """Grouped by a list, such as a multi-select, a record is in the group of each item."""
    select = [{"name": each["name"], "value": each["value"]} for each in grouping.query["group_by"]]
    if not select:
        return False
    columns = check_query({"from": grouping.query["from"], "select": select}, reader, asked.inputs).columns
    return any(isinstance(column.type, types.ListType) for column in columns)


def _described(headings: list[Heading], grouping: _Grouping, groups_overlap: bool) -> Iterator[Heading]:
    for heading in headings:
        if node := grouping.groups.get(heading.name):
            is_day = heading.kind.has_date and not heading.kind.has_time
            unit = period_of(node) or ("day" if is_day else "year" if is_call(node, "year") else "")
            yield replace(heading, is_group=True, unit=unit)
        elif node := grouping.totals.get(heading.name):
            exact = node.children[0] if is_call(node, "round") else node
            adds_up = is_call(node, *_ADDING) and _is_of_each_record(node.children[0]) and not groups_overlap
            yield replace(heading, starts_at_zero=is_call(exact, *_COUNTING), adds_up=adds_up)
        else:
            yield heading


def _is_of_each_record(items: Node) -> bool:
    """Whether a list takes its items from the group's records one by one, with no regard to the rest of the group."""
    if is_call(items, "map", "filter"):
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
    return [
        Cell(value, number_text(number, places, heading.format)) for value, number in zip(values, numbers, strict=True)
    ]
