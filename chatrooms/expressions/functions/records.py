"""Records of other tables. Tables and columns are named in quotes, and stored by id."""

from dataclasses import replace

from django.utils.translation import gettext as _

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking import rows, searching
from chatrooms.expressions.checking.comparisons import comparable
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.functions.registry import ANY, TEXT, function
from chatrooms.expressions.problems import ProblemError, did_you_mean
from chatrooms.expressions.schema import Column, Table
from chatrooms.expressions.syntax.nodes import Literal
from chatrooms.expressions.syntax.printer import field_text, text_literal
from chatrooms.expressions.values import FAILED, Match, Term


@function(
    "related(record, table)",
    ANY,
    TEXT,
    summary="The records of that table which link to the record, or to any in a list. Where it has several such "
    "links, write 'Table.Link'.",
    example=("count(related($row, 'Lines'))", "2"),
)
def _related(context: Context, records: Term, name: Term) -> Term:
    record = records.type.item if isinstance(records.type, types.ListType) else records.type
    if not isinstance(record, types.RowType | types.LinkType):
        return context.mismatch(records, _("a record"), _("Write related($row, 'Orders')."))
    table, link = _link_to(context, context.schema.table(record.table_id), _written(name))
    _store(context, name, link.id)
    return rows.as_list(searching.linking_to(context, table, link, records))


@function(
    "matching(table, column, value)",
    TEXT,
    TEXT,
    ANY,
    summary="The records of that table whose column equals the value, for tables that have no link.",
    example=("count(matching('Lines', 'Qty', 3))", "1"),
)
def _matching(context: Context, table_name: Term, column_name: Term, wanted: Term) -> Term:
    table = _table(context, table_name)
    column = context.nameable(table).column(_written(column_name))
    _store(context, column_name, column.id)
    found, home = searching.searched(context, table, column, wanted)
    with context.at_item(found.item, found.frame):
        row = Term(found.frame.alias, table.row_type, True, home=found.frame)
        own = replace(context.read_column(table, column, row), node=column_name.node)
    sides = comparable(context, own, wanted)
    return rows.as_list(replace(found, match=Match(sides[0], sql.index_key(sides[1]), home))) if sides else FAILED


@function(
    "lookup(table, column, value)",
    TEXT,
    TEXT,
    ANY,
    summary="The oldest of those records, or empty. Its columns are read as a link's are.",
    example=("lookup('Products', 'SKU', 'A-1').[Unit price]", "9.90"),
)
def _lookup(context: Context, table_name: Term, column_name: Term, wanted: Term) -> Term:
    found = _matching(context, table_name, column_name, wanted)
    if found.rows is None or found.rows.match is None:
        return FAILED
    oldest = rows.aggregated(found, lambda of: of("min(@)"))
    return Term(oldest, sql.item_type(found), home=found.rows.match.totalled_in)


@function(
    "records(table)",
    TEXT,
    summary="All the records of that table, oldest first.",
    example=("sum(records('Lines').Qty)", "5"),
)
def _records(context: Context, name: Term) -> Term:
    return rows.as_list(searching.all_records(context, _table(context, name)))


def _written(name: Term) -> str:
    if not isinstance(name.node, Literal) or not isinstance(name.node.value, str):
        raise ProblemError("wrong_arguments", _("A table or column is named in quotes here, such as 'Orders'."))
    return name.node.value


def _store(context: Context, name: Term, stored: str) -> None:
    context.edits.append((name.node.start, name.node.end, text_literal(stored)))


def _table(context: Context, name: Term) -> Table:
    table = context.scope.table(_written(name))
    _store(context, name, table.id)
    return table


def _link_to(context: Context, target: Table, written: str) -> tuple[Table, Column]:
    if written in context.schema.columns_by_id:
        context.scope.table(context.schema.columns_by_id[written][0].id)
    links = context.links_to(target)
    named = [
        (table, link)
        for table, link in links
        if written in (link.id, table.id, table.name, f"{table.name}.{link.name}")
    ]
    if len(named) == 1:
        return named[0]
    choices = [text_literal(context.schema.link_label(link)) for _table, link in named or links]
    if named:
        message = _("Several links lead from {source} to {table}.").format(source=written, table=target.name)
        raise ProblemError("ambiguous_column", message, did_you_mean("", choices))
    message = _("No link leads from {source} to {table}.").format(source=written, table=target.name)
    if route := _route(context, target, written):
        raise ProblemError("unknown_table", message, _("Did you mean {name}?").format(name=route))
    by_value = _("For tables that have no link, write matching('Table', 'Column', value).")
    raise ProblemError(
        "unknown_table", message, f"{did_you_mean(text_literal(written), choices) or ''} {by_value}".strip()
    )


def _route(context: Context, target: Table, name: str) -> str | None:
    """How to reach a table that the record links to, or that links to it through another."""
    for link in context.nameable(target).columns if context.scope.may_read(target) else ():
        linked = context.schema.table(link.link_table_id) if link.link_table_id else None
        if linked and linked.name == name and context.scope.may_read(linked):
            return f"$row{field_text(link.name)}"
    for between, first in context.links_to(target):
        for source, second in context.links_to(between):
            if source.name == name:
                near, far = (text_literal(context.schema.link_label(each)) for each in (first, second))
                return f"related(related($row, {near}), {far})"
    return None
