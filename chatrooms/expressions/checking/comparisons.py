"""``=``, ``<`` and the like, and ``in``. They are false when a side is empty."""

from collections.abc import Callable, Iterator

from django.utils.translation import gettext as _

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking import rows
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import (
    MOMENTS,
    check_options,
    check_user_literal,
    common_type,
    conversion_hint,
    convert,
    given_number,
    moment_literal,
)
from chatrooms.expressions.checking.operators import is_number, negated
from chatrooms.expressions.syntax.names import free_names
from chatrooms.expressions.syntax.nodes import Binary, Literal, Node, Unary
from chatrooms.expressions.types import BOOLEAN, DATE, DATETIME, INTEGER, NULL, UNKNOWN, USER
from chatrooms.expressions.values import ASCENDING, DESCENDING, FAILED, Order, Term

_WHOLE_VALUES = (types.ListType, types.ObjectType, types.AttachmentType)
_RECORDS = (types.RowType, types.LinkType)
_MIRRORED = str.maketrans("<>", "><")
_WIDENED = "::timestamp AT TIME ZONE 'UTC'"


def is_ordered(type: types.Type) -> bool:
    return is_number(type) or type in (*MOMENTS, NULL) or isinstance(type, types.TextType)


def ordering(
    context: Context, node: Node, value_of: Callable[[Node], Term], *, descending: bool = False
) -> Order | None:
    """A key to sort by, or None after a problem. A minus sign turns the order round, for text and dates too."""
    if isinstance(node, Unary) and node.operator == "-":
        node, descending = node.operand, not descending
    key = value_of(node)
    if key.type == UNKNOWN:
        return None
    if not (is_ordered(key.type) or isinstance(key.type, (*_RECORDS, types.BooleanType))):
        context.mismatch(key, _("numbers, text or dates to sort by"), _("Give a key, such as sort($lines, $item.qty)."))
        return None
    # ORDER BY takes a bare constant for a position, or refuses it.
    return f"coalesce({sql.identity(key)})", DESCENDING if descending else ASCENDING


def comparison(context: Context, node: Binary) -> Term:
    left, right = context.value_of(node.left, compared=True), context.value_of(node.right, compared=True)
    operator = "=" if node.operator == "!=" else node.operator
    if node.operator != "!=":
        context.note_lookups(left, right)
    result = _tested(context, left, lambda a: _tested(context, right, lambda b: _compared(context, a, operator, b)))
    return negated(result) if node.operator == "!=" else result


def membership(context: Context, node: Binary) -> Term:
    wanted, items = context.value_of(node.left, compared=True), context.value_of(node.right)
    if node.operator == "in":
        context.note_lookups(wanted)
    result = _tested(context, wanted, lambda each: is_among(context, each, items))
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
    if items.rows and not items.rows.group and sides[1] == item.sql:
        return _condition(rows.among(sides[0], items.rows, items.rows.item.sql))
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
    if isinstance(left.type, _RECORDS) or isinstance(right.type, _RECORDS):
        left, right = given_number(left), given_number(right)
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


def _tested(context: Context, term: Term, test: Callable[[Term], Term]) -> Term:
    """Apply a test to a term, on the linked record where possible, so that an index can serve it.

    Booleans are not moved there: an empty boolean equals false, so the test can be true for an empty link.
    """
    return test(term) if term.type in (BOOLEAN, NULL) else context.on_linked(term, test)


def _compared(context: Context, left: Term, operator: str, right: Term) -> Term:
    sides = comparable(context, left, right)
    if sides is None:
        return _condition("NULL")
    if operator != "=" and left.type in (BOOLEAN, USER):
        context.mismatch(left, _("a number, text or a date"), _("Compare it with = or !=."))
    if by_year := _by_year(context, left, operator, right):
        return _condition(by_year)
    tests = [
        f"{sides[0]} {operator} {sides[1]}",
        *_around_day(context, left, operator, right),
        *_around_day(context, right, operator.translate(_MIRRORED), left),
    ]
    return _condition(f"({' AND '.join(tests)})")


def _by_year(context: Context, year: Term, operator: str, number: Term) -> str | None:
    """`year(x) >= 2026` as a range of x, which an index can serve and whose size the planner can judge."""
    moment, digits = year.year_of, number.sql.removesuffix("::bigint")
    if not (moment and sql.is_cheap(moment.sql) and number.type == INTEGER):
        return None
    is_fixed = not context.scope.strict and free_names(number.node) <= {"today", "now", "input"}
    if digits.isdecimal() and 1 < int(digits) < 9999:
        first, after = (f"'{each:04}-01-01'::date" for each in (int(digits), int(digits) + 1))
    elif operator == "=" and is_fixed and "SELECT" not in number.sql and "expr.make_date" not in number.sql:
        first = f"expr.make_date({number.sql}, 1, 1)"
        after = f"({first} + interval '1 year')::date"
    else:
        return None
    lower = {"=": first, ">=": first, ">": after}.get(operator)
    upper = {"=": after, "<=": after, "<": first}.get(operator)
    if moment.type == DATE:
        tests = [lower and f"{moment.sql} >= {lower}", upper and f"{moment.sql} < {upper}"]
    else:
        tests = [
            lower and f"{moment.sql} > (({lower} - 1){_WIDENED})",
            upper and f"{moment.sql} < (({upper} + 1){_WIDENED})",
            # Compared as a number, so that the planner does not count the same condition twice in its estimate.
            f"({year.sql} {operator} {number.sql})::integer <> 0",
        ]
    return f"({' AND '.join(filter(None, tests))})"


def _around_day(context: Context, moment: Term, operator: str, day: Term) -> Iterator[str]:
    """Bounds on a datetime column that contain this local day in any time zone.

    The column's index cannot serve a test of its local date, but it can serve these bounds.
    """
    if context.scope.strict or moment.type != DATETIME or not sql.is_cheap(moment.sql):
        return
    day = moment_literal(context, day)
    # If the day's own SQL already has such bounds, repeating it would multiply the SQL at each level of nesting.
    if day.type != DATE or _WIDENED in day.sql:
        return
    for direction, days in ((">", -1), ("<", 2)):
        if operator == "=" or operator.startswith(direction):
            yield f"{moment.sql} {direction} (({day.sql} + {days}){_WIDENED})"


def _facing(context: Context, term: Term, other: types.Type) -> Term:
    """Convert a term so that it can be compared with a value of the other type."""
    if term.type == NULL:
        term = convert(context, term, other)
    if term.type == BOOLEAN and not term.required:
        return Term(f"({term.sql} IS TRUE)", BOOLEAN, True)
    if other in MOMENTS:
        return moment_literal(context, term)
    if is_number(other):
        term = given_number(term)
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


def _condition(condition: str) -> Term:
    return Term(condition, BOOLEAN, loose=True)
