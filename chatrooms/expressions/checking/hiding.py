"""Makes hidden cells, links to hidden records and the formulas that read hidden cells empty."""

from dataclasses import replace

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.schema import Column, Table
from chatrooms.expressions.sight import ALWAYS, NEVER
from chatrooms.expressions.values import Hop, Term


def as_shown(context: Context, column: Column, row_sql: str, value: Term) -> Term:
    """A cell's value as the reader sees it."""
    shown = context.sight.shown_if(column, row_sql)
    if shown != ALWAYS:
        context.hidden_when.append(ALWAYS if shown == NEVER else f"({shown}) IS NOT TRUE")
        value = _only_if(shown, value)
    if isinstance(value.type, types.LinkType):
        target = context.schema.table(value.type.table_id)
        if context.sight.hides_rows(target):
            if there := joined(context, value, target):
                return Term(f"{there.sql}.id", value.type, column=value.column, home=there.home)
            alias = context.alias()
            return linked(context, value, target, alias, Term(f"{alias}.id", value.type, True, column=value.column))
    return value


def unless_hidden(context: Context, result: Term) -> Term:
    """A formula's result, unless the formula read a hidden cell."""
    if not context.hidden_when or result.type == types.UNKNOWN:
        return result
    conditions = dict.fromkeys(context.hidden_when)
    return _only_if(NEVER if ALWAYS in conditions else f"NOT ({' OR '.join(conditions)})", result)


def linked(context: Context, link: Term, table: Table, alias: str, value: Term) -> Term:
    """`value`, worked out on the visible record `alias` that the link leads to."""

    def there(it: Term) -> Term:
        key = sql.index_key(it.sql)
        return Hop(key, context.sight.source_for(table, key), alias, value, context.sight.is_careful).term

    return context.on_linked(_unchecked(link), there)


def joined(context: Context, link: Term, table: Table) -> Term | None:
    """The visible record that the link leads to, as a row of the link's own FROM clause, where that can be done."""
    home, source = link.home, context.sight.source(table)
    if home is None:
        return None
    alias = home.record_at(link.sql, source)
    if alias is None and home.takes_joins and (link.column or sql.is_cheap(link.sql)):
        alias = home.join_record(source, "id", link.sql)
    return Term(alias, table.row_type, alias == home.alias, home=home) if alias else None


def as_whole(context: Context, value: Term) -> Term:
    """A row with hidden cells is passed around as a link to it, since a limit on a list's size would measure them."""
    if not isinstance(value.type, types.RowType) or context.expansion.open_columns:
        return value
    is_masked = context.sight.hides_cells(context.schema.table(value.type.table_id))
    return Term(sql.identity(value), value.type.link, value.required) if is_masked else value


def _unchecked(link: Term) -> Term:
    """The link without its own check that the record is visible, since following it checks that again."""
    if link.hop is None:
        return link
    if link.hop.value.sql == f"{link.hop.alias}.id":
        return Term(link.hop.link_sql, link.type, column=link.column)
    return replace(link.hop, value=_unchecked(link.hop.value)).term


def _only_if(condition: str, value: Term) -> Term:
    empty = f"NULL::{value.type.sql}"
    shown = empty if condition == NEVER else f"(CASE WHEN {condition} THEN {value.sql} END)"
    return Term(shown, value.type, column=value.column, home=value.home)
