"""A schedule's inputs are expressions, and its form takes fixed values. This turns each into the other."""

from collections.abc import Callable, Sequence
from decimal import Decimal
from typing import Any

from chatrooms.expressions import parse
from chatrooms.expressions.syntax.nodes import Call, ListOf, Literal, Node, Unary
from chatrooms.expressions.syntax.printer import literal_text, text_literal
from commands.schemas import InputField

DUE_TIME, DUE_DAY = "$due", "date($due)"


class NotFixed(Exception):
    """The expression is worked out anew for each run."""


def moving_dates(inputs: Sequence[InputField]) -> dict[str, str]:
    """A needed date that was left empty is when each run is due, so a late run at a month's end keeps its month."""
    needed = (each for each in inputs if each.must_be_given and each.kind.has_date)
    return {each.name: DUE_TIME if each.kind.has_time else DUE_DAY for each in needed}


def as_expressions(inputs: Sequence[InputField], values: dict[str, Any]) -> dict[str, Any]:
    given = {each.name: _expression(each, values[each.name]) for each in inputs if each.name in values}
    return moving_dates(inputs) | given


def _expression(input: InputField, value: Any) -> Any:
    if isinstance(value, list):
        return [_expression(input.of or input, item) for item in value]
    if isinstance(value, dict):
        return as_expressions(input.fields or [], value)
    if not isinstance(value, str):
        return value
    if input.kind.has_scale:
        return literal_text(Decimal(value))
    if input.kind.has_date:
        return f"{'datetime' if input.kind.has_time else 'date'}({text_literal(value)})"
    return text_literal(value)


def form_values(inputs: Sequence[InputField], expressions: dict[str, Any]) -> dict[str, Any]:
    """The inverse of `as_expressions`. Raises `NotFixed` for what it could not have made."""
    moving, fields = moving_dates(inputs).items(), {each.name: each.fields for each in inputs}
    fixed = (each for each in expressions.items() if each not in moving)
    return {name: _form_value(fields.get(name, ()), expression) for name, expression in fixed}


def _form_value(fields: Sequence[InputField], expression: Any) -> Any:
    if isinstance(expression, list):
        return [_form_value(fields, item) for item in expression]
    return form_values(fields, expression) if isinstance(expression, dict) else fixed_value(expression)


def fixed_value(expression: Any, otherwise: Callable[[str], str] | None = None) -> Any:
    """`otherwise` stands in for an expression that is not fixed."""
    try:
        return _constant(parse(expression)) if isinstance(expression, str) else expression
    except NotFixed:
        if otherwise is None:
            raise
        return otherwise(expression)


def _constant(node: Node) -> Any:
    match node:
        case Literal(value) | Call("date" | "datetime", (Literal(str(value)),)):
            return value
        case Unary("-", Literal(int() | Decimal() as number)):
            return number.copy_negate() if isinstance(number, Decimal) else -number
        case ListOf(items):
            return [_constant(item) for item in items]
    raise NotFixed
