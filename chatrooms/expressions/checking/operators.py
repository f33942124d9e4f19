"""Arithmetic, joining and logic."""

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording
from chatrooms.expressions import sql, types
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import (
    MOMENTS,
    as_text,
    condition_of,
    conversion_hint,
    convert,
    given_number,
)
from chatrooms.expressions.syntax.nodes import Binary, Literal, Unary
from chatrooms.expressions.types import BOOLEAN, INTEGER, NULL, UNKNOWN, DecimalType
from chatrooms.expressions.values import FAILED, Term

_TOO_LARGE = Wording(gettext_noop("The result is too large for an integer."))
_BY_ZERO = Wording(gettext_noop("Division by zero: {divisor} is 0."))

TOO_LARGE = _TOO_LARGE()
_SMALL = 2**31 - 1


def is_number(type: types.Type) -> bool:
    return isinstance(type, types.IntegerType | DecimalType)


def arithmetic(context: Context, node: Binary) -> Term:
    left = _number(context, context.value_of(node.left))
    right = _number(context, context.value_of(node.right))
    result = types.unify(left.type, right.type)
    if result is None or result == UNKNOWN:
        return FAILED
    if node.operator in "/%":
        return _divided(context, node, left, right, result)
    if result == INTEGER and not context.scope.strict:
        return Term(_unless_overflowing(left, node.operator, right), INTEGER)
    return Term(f"({left.sql} {node.operator} {right.sql})", result, left.required and right.required)


def minus(context: Context, node: Unary) -> Term:
    operand = _number(context, context.value_of(node.operand))
    if operand.type == INTEGER and not isinstance(node.operand, Literal):
        return context.answer(f"expr.fit_integer(-{operand.sql}::numeric)", INTEGER, TOO_LARGE)
    return Term(f"(-{operand.sql})", operand.type, operand.required)


def join(context: Context, node: Binary) -> Term:
    left = as_text(context, context.value_of(node.left))
    right = as_text(context, context.value_of(node.right))
    return Term(f"expr.join({left.sql}, {right.sql})", types.TEXT)


def logic(context: Context, node: Binary) -> Term:
    left, right = condition_of(context, node.left), condition_of(context, node.right)
    if not context.scope.strict:
        result = f"({left.sql} {node.operator.upper()} {right.sql})"
    # SQL may evaluate both sides of AND and OR, in either order. Only CASE is lazy.
    elif node.operator == "and":
        result = f"(CASE WHEN {left.sql} THEN {right.sql} END)"
    else:
        result = f"(CASE WHEN {left.sql} THEN true ELSE {right.sql} END)"
    return Term(result, BOOLEAN, loose=True)


def negation(context: Context, node: Unary) -> Term:
    return negated(condition_of(context, node.operand))


def negated(condition: Term) -> Term:
    """The negated condition. It uses NOT, which the planner can optimise, unless the condition may be NULL."""
    if condition.opposite:
        return Term(condition.opposite, BOOLEAN, True)
    return Term(f"(NOT {condition.sql})" if condition.required else f"({condition.sql} IS NOT TRUE)", BOOLEAN, True)


def _unless_overflowing(left: Term, operator: str, right: Term) -> str:
    """Small integers cannot overflow, and machine arithmetic is several times as fast as the exact kind."""
    exact = f"expr.fit_integer({left.sql}::numeric {operator} {right.sql})"
    if not all(sql.is_cheap(side.sql.removesuffix("::bigint")) for side in (left, right)):
        return exact
    are_small = " AND ".join(f"{side.sql} BETWEEN -{_SMALL} AND {_SMALL}" for side in (left, right))
    return f"(CASE WHEN {are_small} THEN {left.sql} {operator} {right.sql} ELSE {exact} END)"


def _number(context: Context, term: Term) -> Term:
    term = given_number(term)
    if term.type == UNKNOWN:
        return term
    if term.type == NULL:
        term = convert(context, term, INTEGER)
    if is_number(term.type):
        return context.operand(term)
    hint = conversion_hint(term.type, types.DECIMAL)
    if term.type in MOMENTS:
        hint = _("Use date_add(d, n, 'day') or date_diff(end, start, 'day').")
    elif isinstance(term.type, types.TextType):
        hint = _("Join text with &, or read it as a number with number(…).")
    return context.mismatch(term, "a number", hint)


def _divided(context: Context, node: Binary, left: Term, right: Term, result: types.Type) -> Term:
    if node.operator == "%":
        divided = f"mod({left.sql}, nullif({right.sql}, 0))"
    else:
        divided = f"expr.divide({left.sql}, {right.sql})"
        result = types.DECIMAL if result == INTEGER else result
    return context.answer(divided, result, _BY_ZERO(divisor=context.quoted(node.right)))
