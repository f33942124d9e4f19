"""Lists that are still rows of a table, so that filtering and totalling them builds no array."""

from collections.abc import Callable
from dataclasses import replace

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import condition_of
from chatrooms.expressions.frames import filtered
from chatrooms.expressions.sight import ALWAYS
from chatrooms.expressions.syntax.names import ROW_NAMES, free_names, walk
from chatrooms.expressions.syntax.nodes import Node, Variable
from chatrooms.expressions.values import Rows, Term

ITEM = "@"
"""Stands for the item in an aggregate call, such as ``sum(@)``."""

Aggregate = Callable[[str], str]

# SQL that is copied into each use stays below this length, or nesting would multiply it out.
_COPIED_CHARACTERS = 4_000


def as_list(rows: Rows) -> Term:
    item = rows.item
    if rows.group is None:
        query = f"{_items(rows)} ORDER BY {rows.order_sql}"
        return replace(sql.bounded(sql.list_from_query(query, item.type)), items=query, rows=rows)
    size = filtered(f"expr.total_size({sql.size_of(item)})", rows.condition)
    array = filtered(f"array_agg({item.sql} ORDER BY {rows.order_sql})", rows.condition)
    return Term(rows.group(f"(CASE WHEN {size} >= 0 THEN {array} END)"), types.ListType(item.type), rows=rows)


def aggregated(items: Term, result: Callable[[Aggregate], str]) -> str:
    """``result`` makes a value of aggregates over the items. With no items even a count may be NULL."""
    rows = items.rows
    if rows is None:
        return sql.aggregate(items, result(_over("_i.item")))
    call = _over(sql.identity(rows.item))
    if group := rows.group:
        return result(lambda each: group(filtered(call(each), rows.condition)))
    if (match := rows.match) and (home := match.totalled_in) and rows.is_closed:
        return result(lambda each: home.total(rows.frame, match.own, match.wanted, call(each), rows.condition))
    return f"(SELECT {result(_over('_i.item'))} FROM ({_items(rows, sql.identity(rows.item))}) _i)"


def has_items(rows: Rows) -> str:
    if rows.group:
        return f"(coalesce({rows.group(filtered('count(*)', rows.condition))}, 0) > 0)"
    return f"EXISTS (SELECT FROM {rows.frame.sql} WHERE {_where(rows)})"


def among(value_sql: str, rows: Rows, item_sql: str) -> str:
    """For rows that are not a group. PostgreSQL hashes or joins them, where it would search an array item by item."""
    return f"({value_sql} IN ({_items(rows, item_sql)}))"


def open_to(context: Context, items: Term, node: Node) -> Rows | None:
    """The list's rows, if this expression of ``$item`` can be worked out in their own query."""
    rows = items.rows
    if rows is None:
        return None
    is_closed = free_names(node).isdisjoint(ROW_NAMES - {"item"})
    if rows.group and not is_closed:
        return None
    if not (sql.is_cheap(rows.item.sql) or rows.item.members):
        mentions = sum(each in (Variable("item"), Variable("outer")) for each in walk(node))
        if context.scope.strict or mentions * len(rows.item.sql) > _COPIED_CHARACTERS:
            return None
    if context.scope.strict and len(_where(rows)) > _COPIED_CHARACTERS:
        return None
    return replace(rows, is_closed=rows.is_closed and is_closed)


def kept(context: Context, rows: Rows, node: Node, *, unless: bool = False) -> Rows:
    with context.at_item(rows.item, rows.frame):
        condition = condition_of(context, node).sql
    if unless:
        condition = f"({condition} IS NOT TRUE)"
    if context.scope.strict and (rows.match or rows.conditions or rows.frame.alias != rows.frame.sql.split()[-1]):
        # It may fail, so it must not be tried on a row that is not in the list.
        condition = f"(CASE WHEN {rows.frame.alias}.id IS NOT NULL AND {_where(rows)} THEN {condition} END)"
    return replace(rows, conditions=(*rows.conditions, condition))


def mapped(context: Context, rows: Rows, change: Callable[[], Term]) -> Term | None:
    """None where the items become lists, which only an array can flatten."""
    with context.at_item(rows.item, rows.frame):
        item = change()
    if isinstance(item.type, types.ListType):
        return None
    if isinstance(item.type, types.RowType):
        item = Term(sql.identity(item), item.type.link, item.required)
    # What a later expression joins to the item must be joined to these rows, and not to an outer row.
    return as_list(replace(rows, item=item if item.home is rows.frame else replace(item, home=None)))


def _over(item_sql: str) -> Aggregate:
    return lambda call: call.replace(ITEM, item_sql)


def _where(rows: Rows) -> str:
    tests = [rows.match.sql] if rows.match else []
    return " AND ".join([*tests, *rows.conditions]) or ALWAYS


def _items(rows: Rows, item_sql: str | None = None) -> str:
    return f"SELECT {item_sql or rows.item.sql} AS item FROM {rows.frame.sql} WHERE {_where(rows)}"
