"""Lists. A multi-select is one, and so is a field of a list of rows or objects."""

from dataclasses import replace
from functools import reduce

from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording
from chatrooms.expressions import formats, sql, types
from chatrooms.expressions.checking import rows
from chatrooms.expressions.checking.comparisons import comparable, ordering
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import alike, as_text, check_options, convert, list_of, moment_literal
from chatrooms.expressions.functions.registry import ANY, INTEGER, LIST, PER_ITEM, TEXT, Kind, fit, function
from chatrooms.expressions.limits import MAX_RANGE
from chatrooms.expressions.syntax.nodes import Node, Variable
from chatrooms.expressions.values import FAILED, Term, order_sql

_TOO_LONG = Wording(gettext_noop("A range has at most {most} items."))

_DATE_END = Kind("an integer or a date", lambda type: type == types.DATE, types.DATE)
_OPPOSITE = {"ASC": "DESC", "DESC": "ASC", "NULLS": "NULLS", "FIRST": "LAST", "LAST": "FIRST"}


@function("count(list)", LIST, summary="How many items it has.", example=("count([1, null])", "2"))
def count(context: Context, items: Term) -> Term:
    if (repeating := items.distinct_of) and repeating.rows:
        # An empty item is one of the distinct ones, and SQL would not count it.
        calls = ["count(DISTINCT @)", *([] if repeating.rows.item.required else ["max((@ IS NULL)::integer)"])]
        return _counted(repeating, *calls)
    if items.rows:
        return _counted(items, "count(*)")
    return Term(f"coalesce(cardinality({items.sql}), 0)::bigint", types.INTEGER, True)


@function(
    "count_distinct(list)",
    LIST,
    summary="How many different values it has. Empty ones are not counted.",
    example=("count_distinct([2, null, 2, 1])", "2"),
)
def _count_distinct(context: Context, items: Term) -> Term:
    if isinstance(sql.item_type(items), types.RowType) and not items.rows:
        items = sql.map_items(items, lambda row: Term(sql.identity(row), types.INTEGER))
    return _counted(items, "count(DISTINCT @)")


@function(
    "any(list, condition)",
    LIST,
    PER_ITEM,
    summary="Whether the condition is true for some `$item`.",
    example=("any([1, 2], $item > 1)", "true"),
)
def _any(context: Context, items: Term, condition: Node) -> Term:
    return Term(_has_item(context, items, condition), types.BOOLEAN, True)


@function(
    "all(list, condition)",
    LIST,
    PER_ITEM,
    summary="Whether the condition is true for every `$item`, as it is when there are none.",
    example=("all([1, 2], $item > 1)", "false"),
)
def _all(context: Context, items: Term, condition: Node) -> Term:
    return Term(f"(NOT {_has_item(context, items, condition, unless=True)})", types.BOOLEAN, True)


@function("first(list)", LIST, summary="Its first item, or empty.", example=("first([4, 5])", "4"))
def _first(context: Context, items: Term) -> Term:
    is_query = items.rows and not items.rows.group
    return Term(f"({sql.items_query(items)} LIMIT 1)" if is_query else f"({items.sql})[1]", sql.item_type(items))


@function("last(list)", LIST, summary="Its last item, or empty.", example=("last([4, 5])", "5"))
def _last(context: Context, items: Term) -> Term:
    if items.rows:
        return _first(context, _reverse(context, items))
    return Term(context.once(items, lambda it: f"({it})[cardinality({it})]"), sql.item_type(items))


@function(
    "at(list, position)",
    LIST,
    INTEGER,
    summary="The item at a position from 1, or empty when there is none.",
    example=("at([4, 5], 2)", "5"),
)
def _at(context: Context, items: Term, position: Term) -> Term:
    return Term(f"({items.sql})[expr.clamp({position.sql})]", sql.item_type(items))


@function(
    "sort(list, key?)",
    LIST,
    PER_ITEM,
    summary="In ascending order of the items, or of `key` for each `$item`; `-key` descends. Empty values go last.",
    example=("sort([2, 3, 1], -$item)", "[3, 2, 1]"),
)
def _sort(context: Context, items: Term, key: Node | None = None) -> Term:
    found = rows.open_to(context, items, key or Variable("item"))
    alias, item = ("", found.item) if found else _item(context, items)
    with context.at_item(item, found.frame if found else None):
        order = ordering(context, key or Node(), context.value_of if key else lambda _: replace(item, node=items.node))
    if order is None:
        return FAILED
    if found:
        return rows.as_list(replace(found, order=(order, *found.order)))
    return _reordered(items, alias, f"ORDER BY {order_sql([order])}, {alias}.position")


@function("reverse(list)", LIST, summary="In the opposite order.", example=("reverse([1, 2])", "[2, 1]"))
def _reverse(context: Context, items: Term) -> Term:
    if found := items.rows:
        order = tuple((key, " ".join(map(_OPPOSITE.__getitem__, way.split()))) for key, way in found.order)
        return rows.as_list(replace(found, order=order))
    return _reordered(items, "_i", "ORDER BY _i.position DESC")


@function(
    "distinct(list)",
    LIST,
    summary="Each value once, in order of first appearance.",
    example=("distinct([2, 1, 2])", "[2, 1]"),
)
def _distinct(context: Context, items: Term) -> Term:
    key = sql.identity(Term("_i.item", sql.item_type(items)))
    firsts = f"SELECT DISTINCT ON ({key}) _i.* FROM {_numbered(items)} _i ORDER BY {key}, _i.position"
    query = f"SELECT _i.item FROM ({firsts}) _i ORDER BY _i.position"
    return replace(sql.list_from_query(query, sql.item_type(items)), distinct_of=items)


@function(
    "append(list, item)",
    LIST,
    ANY,
    summary="The list with one more item at its end.",
    example=("append([1], 2)", "[1, 2]"),
)
def _append(context: Context, items: Term, item: Term) -> Term:
    if isinstance(item.type, types.ListType):
        return context.mismatch(item, "one item", "Join two lists with concat(a, b).")
    check_options(context, item, items.type)
    common, (_, item) = alike(context, [Term("NULL", sql.item_type(items), node=items.node), item])
    items = FAILED if common == types.UNKNOWN else convert(context, items, types.ListType(common))
    appended = f"expr.bounded(array_append({items.sql}, {item.sql}))"
    return Term(appended, items.type, choices=items.choices + item.choices, appended=(items, item))


@function(
    "remove(list, item)",
    LIST,
    ANY,
    summary="The list without any item that equals this one.",
    example=("remove([1, 2, 1], 1)", "[2]"),
)
def _remove(context: Context, items: Term, unwanted: Term) -> Term:
    alias, item = _item(context, items)
    sides = comparable(context, replace(item, node=items.node), unwanted)
    return _kept(items, alias, f"({sides[0]} = {sides[1]}) IS NOT TRUE") if sides else FAILED


@function(
    "concat(a, b, …)",
    ANY,
    ANY,
    summary="Lists, one after another. Text is joined with `&` instead.",
    example=("concat([1], [2, 3])", "[1, 2, 3]"),
)
def _concat(context: Context, *lists: Term) -> Term:
    for each in lists:
        if not isinstance(each.type, types.ListType | types.NullType):
            return context.mismatch(each, "a list", "Join text with &, such as a & ' ' & b.")
    common, converted = alike(context, [list_of(types.NULL, []), *lists])
    joined = reduce(lambda a, b: f"expr.bounded({a} || {b})", (each.sql for each in converted[1:]))
    return Term(joined, common, choices=sum((each.choices for each in converted), ()))


@function(
    "join(list, separator)",
    LIST,
    TEXT,
    summary="The items as one text. Empty ones are skipped.",
    example=("join(['a', 'b'], ' / ')", "'a / b'"),
)
def _join(context: Context, items: Term, separator: Term) -> Term:
    if as_text(context, items).type == types.UNKNOWN:
        return FAILED
    return Term(formats.joined(items, separator.sql, context.time_zone), types.TEXT)


@function(
    "filter(list, condition)",
    LIST,
    PER_ITEM,
    summary="The items for which the condition is true. `$item` is the item.",
    example=("filter([1, 2, 3], $item > 1)", "[2, 3]"),
)
def _filter(context: Context, items: Term, condition: Node) -> Term:
    if found := rows.open_to(context, items, condition):
        return rows.as_list(rows.kept(context, found, condition))
    alias, item = _item(context, items)
    return _kept(items, alias, convert(context, context.per_item(condition, item), types.BOOLEAN).sql)


@function(
    "map(list, value)",
    LIST,
    PER_ITEM,
    summary="The value for each `$item`. Values that are lists are joined into one.",
    example=("map([1, 2], $item * 10)", "[10, 20]"),
)
def _map(context: Context, items: Term, value: Node) -> Term:
    found = rows.open_to(context, items, value)
    if found and (listed := rows.mapped(context, found, lambda: context.value_of(value))):
        return FAILED if sql.item_type(listed) == types.UNKNOWN else listed
    mapped = sql.map_items(items, lambda item: context.per_item(value, item), context.alias())
    return FAILED if sql.item_type(mapped) == types.UNKNOWN else sql.bounded(mapped)


@function(
    "range(first, last)",
    ANY,
    ANY,
    summary=f"Every integer, or every date, from `first` to `last`; at most {MAX_RANGE:,}.",
    example=("range(2, 4)", "[2, 3, 4]"),
)
def _range(context: Context, *ends: Term) -> Term:
    is_whole = types.INTEGER in (end.type for end in ends)
    kind = INTEGER if is_whole else _DATE_END
    fitted = [fit(context, moment_literal(context, end), kind) for end in ends]
    if any(end.type == types.UNKNOWN for end in fitted):
        return FAILED
    first, last = map(context.operand, fitted)
    alias = context.alias()
    distance = f"{alias}.last::numeric - {alias}.first" if is_whole else f"{alias}.last - {alias}.first"
    span = f"(CASE WHEN {distance} < {MAX_RANGE} THEN greatest({distance}, -1)::integer END)"
    span = context.answer(span, types.INTEGER, _TOO_LONG(most=f"{MAX_RANGE:,}"), "limit_exceeded").sql
    bounds = f"(SELECT {first.sql} AS first, {last.sql} AS last OFFSET 0) {alias}"
    query = f"SELECT {alias}.first + _i.step AS item FROM {bounds}, generate_series(0, {span}::integer) _i(step)"
    return sql.list_from_query(query, first.type)


def _counted(items: Term, *calls: str) -> Term:
    return Term(rows.aggregated(items, lambda of: f"coalesce({' + '.join(map(of, calls))}, 0)"), types.INTEGER, True)


def _has_item(context: Context, items: Term, condition: Node, *, unless: bool = False) -> str:
    if found := rows.open_to(context, items, condition):
        return rows.has_items(rows.kept(context, found, condition, unless=unless))
    alias, item = _item(context, items)
    test = convert(context, context.per_item(condition, item), types.BOOLEAN).sql
    return f"EXISTS ({_kept(items, alias, f'{test} IS NOT TRUE' if unless else test).items})"


def _item(context: Context, items: Term) -> tuple[str, Term]:
    alias = context.alias()
    return alias, Term(f"{alias}.item", sql.item_type(items))


def _kept(items: Term, alias: str, condition_sql: str) -> Term:
    query = f"SELECT {alias}.item FROM {sql.fenced_items(items)} {alias} WHERE {condition_sql}"
    return sql.list_from_query(query, sql.item_type(items))


def _numbered(items: Term) -> str:
    return f"(SELECT _i.item, row_number() OVER () AS position FROM ({sql.items_query(items)}) _i)"


def _reordered(items: Term, alias: str, order_sql: str) -> Term:
    query = f"SELECT {alias}.item FROM {_numbered(items)} {alias} {order_sql}"
    return sql.list_from_query(query, sql.item_type(items))
