"""`rank`, `running_total` and the like in a computed column, where the rows are all the records of its table."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from chatrooms.expressions import formats, sql, types
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.sight import ALWAYS
from chatrooms.expressions.syntax.nodes import Node
from chatrooms.expressions.values import ASCENDING, FAILED, Order, Scope, Term, Value


@dataclass(frozen=True)
class _Records:
    """The `ResultRows` of a table."""

    order: tuple[Order, ...]

    def window(self, call_sql: str) -> str:
        return call_sql

    def of_record(self, node: Node, compile_in: Callable[[Scope], Term]) -> Term | None:
        return None


def across_records(context: Context, build: Callable[[], Term]) -> Term:
    """The values of all records are worked out once for a statement, and each record looks up its own."""
    outside, noted, alias = context.scope, len(context.hidden_when), context.alias()
    row = outside.variables["row"]
    assert isinstance(row, Value)
    assert isinstance(row.type, types.RowType)
    table = context.schema.table(row.type.table_id)
    context.usage.read(table.id)
    context.usage.links.add((table.id, "id"))
    records = _Records(((f"{alias}.id", ASCENDING),))
    context.scope = replace(outside.bind("row", Value(alias, row.type, True)), result=records)
    try:
        value = build()
    finally:
        context.scope = outside
        # It is made from every record, so a cell that may be hidden on one of them hides it.
        hidden = context.take_hidden(noted)
        context.hidden_when += [ALWAYS] if hidden else []
    if value.type == types.UNKNOWN:
        return FAILED
    if isinstance(value.type, types.RowType):
        value = Term(sql.identity(value), value.type.link)
    each = f"SELECT {alias}.id, {value.sql} AS item FROM {context.sight.rows(table)} {alias}"
    as_json = formats.to_json(Value("_w.item", value.type), context.time_zone)
    by_id = f"(SELECT jsonb_object_agg(_w.id, {as_json}) FROM ({each}) _w)"
    return Term(formats.from_json(f"({by_id} -> {sql.identity(row)}::text)", value.type), value.type)
