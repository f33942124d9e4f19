"""The records of a table as a list: all of them, those that link to a record, or those with a value."""

from dataclasses import replace
from functools import partial

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking import rows
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.frames import Frame, filtered, of_subtotals
from chatrooms.expressions.schema import Column, Table
from chatrooms.expressions.sight import ALWAYS, NEVER
from chatrooms.expressions.values import ASCENDING, Match, Rows, Term


def all_records(context: Context, table: Table) -> Rows:
    context.usage.links.add((table.id, "id"))
    return _records(context, table, _frame(context, table, context.alias()))


def searched(context: Context, table: Table, column: Column, wanted: Term) -> tuple[Rows, Frame | None]:
    """The records to search by this column, and the frame in which to total them in one pass, if that is quicker."""
    context.usage.read(table.id, column.id)
    context.usage.links.add((table.id, column.id))
    home, is_indexed = wanted.home or context.home_of(wanted.node), column.unique or column.link_table_id
    if not is_indexed:
        context.usage.matched.add((table.id, column.id))
    if home and home.takes_joins and home.is_outermost and (home.is_whole or not is_indexed):
        key = (context.sight.source(table), column.id, wanted.sql)
        frame = home.related(key, lambda alias: _frame(context, table, alias))
        if not frame.in_use:
            return _records(context, table, frame), home
    return _records(context, table, _frame(context, table, context.alias())), None


def linking_to(context: Context, table: Table, link: Column, records: Term) -> Rows:
    """The records of ``table`` that link to a record, or to any in a list."""
    is_list = isinstance(records.type, types.ListType)
    if is_list and (joined := _linking_to_rows(context, table, link, records)):
        return _where_shown(context, link, joined)
    found, home = searched(context, table, link, records)
    own = f"{found.frame.alias}.{link.id}"
    if not is_list:
        found = replace(found, match=Match(own, sql.index_key(sql.identity(records)), home))
        if context.sight.is_careful and sql.is_cheap(sql.identity(records)):
            # Comparing two ids cannot fail, so it may come before the fence, where the link's index serves it.
            narrowed = f"SELECT * FROM {context.sight.source(table)} {found.frame.alias} WHERE {own} = "
            found.frame.source = f"({narrowed}{sql.identity(records)} OFFSET 0)"
    elif records.rows and not records.rows.group:
        found = replace(found, conditions=(rows.among(own, records.rows, sql.identity(records.rows.item)),))
    else:
        each = sql.identity(Term("_i.item", sql.item_type(records)))
        found = replace(found, conditions=(f"({own} IN (SELECT {each} FROM ({sql.items_query(records)}) _i))",))
    return _where_shown(context, link, found)


def _linking_to_rows(context: Context, table: Table, link: Column, records: Term) -> Rows | None:
    """For a list in which each record is a row of its own, so that a join cannot repeat what links to it."""
    listed, source = records.rows, context.sight.source(table)
    if not (listed and listed.frame.takes_joins and listed.item.sql == f"{listed.frame.alias}.id"):
        return None
    home = listed.frame if listed.group else listed.match and listed.match.totalled_in
    if not (home and home.is_outermost and home.is_whole):
        return None
    between = "" if listed.group else listed.frame.sql
    frame = home.related((source, link.id, listed.item.sql, between), lambda alias: _frame(context, table, alias))
    if frame.in_use:
        return None
    context.usage.read(table.id, link.id)
    context.usage.links.add((table.id, link.id))
    found, own = _records(context, table, frame), f"{frame.alias}.{link.id}"
    if listed.group:
        return replace(found, group=partial(_over_group, listed, records.sql, frame, own))
    frame.join(between, lambda _alias: f"JOIN {between} ON {listed.item.sql} = {own}")
    return replace(found, conditions=listed.conditions, match=listed.match, is_closed=listed.is_closed)


def _over_group(group: Rows, ids_sql: str, linking: Frame, link_sql: str, call: str) -> str:
    """An aggregate over what links to a group's records: from a subtotal for each record, where that gives the same."""
    assert group.group
    if (again := of_subtotals(call)) is None:
        return f"(SELECT {call} FROM {linking.sql} WHERE {link_sql} = ANY({ids_sql}))"
    subtotal = group.frame.total(linking, link_sql, group.item.sql, call, ALWAYS)
    total = group.group(filtered(f"{again}({subtotal})", group.condition))
    return f"{total}::bigint" if call.startswith("count") else total


def _where_shown(context: Context, link: Column, found: Rows) -> Rows:
    shown = context.sight.shown_if(link, found.frame.alias)
    if shown == NEVER:
        context.hidden_when.append(ALWAYS)
    return found if shown == ALWAYS else replace(found, conditions=(*found.conditions, f"({shown})"))


def _frame(context: Context, table: Table, alias: str) -> Frame:
    sight = context.sight
    return Frame(sight.rows(table), alias, takes_joins=not sight.is_careful).holding(sight.source(table))


def _records(context: Context, table: Table, frame: Frame) -> Rows:
    context.usage.read(table.id)
    record_id = f"{frame.alias}.id"
    return Rows(frame, Term(record_id, table.link_type, True, home=frame), ((record_id, ASCENDING),))
