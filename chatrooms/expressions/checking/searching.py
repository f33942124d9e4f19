"""The records of a table as a list: all of them, those that link to a record, or those with a value."""

from dataclasses import replace

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking import rows
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.frames import Frame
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
