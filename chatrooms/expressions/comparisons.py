"""``=``, ``<`` and the like, and ``in``. They are false when a side is empty."""

from dataclasses import replace

from django.utils.translation import gettext as _

from chatrooms.expressions import sql, types
from chatrooms.expressions.context import Context
from chatrooms.expressions.conversion import (
    MOMENTS,
    check_options,
    check_user_literal,
    common_type,
    conversion_hint,
    convert,
    moment_literal,
)
from chatrooms.expressions.nodes import Binary, Field, Literal, Node, Variable
from chatrooms.expressions.operators import is_number, negated
from chatrooms.expressions.types import BOOLEAN, DATE, DATETIME, INTEGER, NULL, UNKNOWN, USER
from chatrooms.expressions.values import FAILED, Term

_WHOLE_VALUES = (types.ListType, types.ObjectType, types.AttachmentType)
_RECORDS = (types.RowType, types.LinkType)


def is_ordered(type: types.Type) -> bool:
    return is_number(type) or type in (*MOMENTS, NULL) or isinstance(type, types.TextType)


def comparison(context: Context, node: Binary) -> Term:
    left, right = context.value_of(node.left), context.value_of(node.right)
    operator = "=" if node.operator == "!=" else node.operator
    sides = comparable(context, left, right)
    if operator != "=" and sides and left.type in (BOOLEAN, USER):
        context.mismatch(left, _("a number, text or a date"), _("Compare it with = or !=."))
    if node.operator != "!=":
        _note_lookups(context, left, right)
    result = _condition(f"({sides[0]} {operator} {sides[1]})" if sides else "NULL")
    return negated(result) if node.operator == "!=" else result


def membership(context: Context, node: Binary) -> Term:
    wanted, items = context.value_of(node.left), context.value_of(node.right)
    if node.operator == "in":
        _note_lookups(context, wanted)
    result = is_among(context, wanted, items)
    return negated(result) if node.operator == "not in" else result


def is_among(context: Context, wanted: Term, items: Term) -> Term:
    if items.type == NULL:
        items = convert(context, items, types.ListType(NULL))
    if items.type == UNKNOWN:
        return _condition("NULL")
    if not isinstance(items.type, types.ListType):
        hint = _("Write a list as ['a', 'b']. To search text, write contains(text, part).")
        context.mismatch(items, "a list", hint)
        return _condition("NULL")
    for element in items.elements or ():
        _refuse_empty_literal(context, element)
    if wanted.type in MOMENTS and items.elements and isinstance(items.type.item, types.TextType):
        spelled = common_type(context, [moment_literal(context, each) for each in items.elements])
        items = convert(context, items, types.ListType(spelled))
        if items.type == UNKNOWN:
            return _condition("NULL")
    item = Term("_i.item", sql.item_type(items), node=items.node, choices=items.choices)
    sides = comparable(context, wanted, item)
    if sides is None:
        return _condition("NULL")
    if sides[1] != item.sql:
        array = f"ARRAY(SELECT {sides[1]} FROM ({sql.items_query(items)}) _i)"
    else:
        # Without the cast, a list that is a subquery would be read as ANY's own subquery.
        array = f"{items.sql}::{items.type.sql}"
    return _condition(f"({sides[0]} = ANY({array}))")


def comparable(context: Context, left: Term, right: Term) -> tuple[str, str] | None:
    """SQL for two values that PostgreSQL can compare, or None after a problem."""
    left, right = _refuse_empty_literal(context, left), _refuse_empty_literal(context, right)
    if UNKNOWN in (left.type, right.type):
        return None
    for side in (left, right):
        if isinstance(side.type, _WHOLE_VALUES):
            is_list = isinstance(side.type, types.ListType)
            hint = _("Write `x in list` to look for an item, or use count(…).") if is_list else None
            context.mismatch(side, _("a single value to compare"), hint)
            return None
    check_options(context, left, right.type)
    check_options(context, right, left.type)
    first = _facing(context, left, right.type)
    second = _facing(context, right, first.type)
    if {first.type, second.type} == {DATE, DATETIME}:
        first, second = (sql.local_date(side, context.time_zone) for side in (first, second))
    if UNKNOWN in (first.type, second.type):
        return None
    if types.unify(first.type, second.type) is None:
        context.mismatch(right, left.type, conversion_hint(right.type, left.type))
        return None
    return sql.identity(first), sql.identity(second)


def _facing(context: Context, term: Term, other: types.Type) -> Term:
    """The term in the form that compares with the other side."""
    if term.type == NULL:
        term = convert(context, term, other)
    if term.type == BOOLEAN and not term.required:
        return replace(term, sql=f"({term.sql} IS TRUE)")
    if other in MOMENTS:
        return moment_literal(context, term)
    if other == USER and isinstance(term.type, types.TextType):
        check_user_literal(context, term)
        return Term(f"expr.parse_user({term.sql})", USER)
    if other == INTEGER and isinstance(term.type, _RECORDS):
        return Term(sql.identity(term), INTEGER)
    return term


def _refuse_empty_literal(context: Context, term: Term) -> Term:
    if isinstance(term.node, Literal) and term.node.value in (None, ""):
        message = _("Nothing is equal to, above or below an empty value.")
        hint = _("Write is_empty(x) or not is_empty(x).")
        context.report(term.node, "empty_comparison", message, hint)
        return FAILED
    return term


def _note_lookups(context: Context, *terms: Term) -> None:
    for term in terms:
        if term.column and _is_read_from_row(term.node):
            _table, column = context.schema.columns_by_id[term.column[1]]
            if not column.is_computed and term.type != BOOLEAN:
                context.usage.lookups.add(term.column)


def _is_read_from_row(node: Node) -> bool:
    return isinstance(node, Field) and node.subject == Variable("row")


def _condition(condition: str) -> Term:
    return Term(condition, BOOLEAN, loose=True)
