"""Choosing between values, and testing for empty ones."""

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking import rows
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import alike
from chatrooms.expressions.functions.registry import ANY, CONDITION, function
from chatrooms.expressions.values import Term, Value


@function(
    "if(condition, a, b)",
    CONDITION,
    ANY,
    ANY,
    summary="`a` when the condition is true, otherwise `b`. Only that one is worked out.",
    example=("if(2 > 1, 'yes', 'no')", "'yes'"),
)
def _if(context: Context, condition: Term, *branches: Term) -> Term:
    common, (a, b) = alike(context, branches)
    chosen = f"(CASE WHEN {condition.sql} THEN {a.sql} ELSE {b.sql} END)"
    return Term(chosen, common, a.required and b.required, choices=a.choices + b.choices, branches=(condition, a, b))


@function(
    "coalesce(a, b, …)",
    ANY,
    ANY,
    summary="The first value that is not empty. Later ones are not worked out.",
    example=("coalesce(null, 0)", "0"),
)
def _coalesce(context: Context, *values: Term) -> Term:
    common, converted = alike(context, values)
    listed = ", ".join(_null_when_empty(context, value) for value in converted)
    choices = tuple(choice for value in converted for choice in value.choices)
    return Term(f"coalesce({listed})", common, any(v.required for v in converted), choices=choices)


@function(
    "is_empty(value)",
    ANY,
    summary="Whether there is no value, no record, or no item in a list.",
    example=("is_empty(trim(' '))", "true"),
)
def _is_empty(context: Context, value: Term) -> Term:
    if value.rows:
        has_items = rows.has_items(value.rows)
        return Term(f"(NOT {has_items})", types.BOOLEAN, True, opposite=has_items)
    if value.hop is None:
        context.note_lookups(value)
    return Term(_emptiness(value), types.BOOLEAN, True)


def _emptiness(value: Value) -> str:
    match value.type:
        case types.ListType():
            return f"(coalesce(cardinality({value.sql}), 0) = 0)"
        case types.AttachmentType():
            return f"(nullif({value.sql}, '[]') IS NULL)"
    return f"({sql.identity(value)} IS NULL)"


def _null_when_empty(context: Context, value: Term) -> str:
    if not isinstance(value.type, types.ListType | types.RowType | types.AttachmentType):
        return value.sql
    return context.once(value, lambda it: f"(CASE WHEN NOT {_emptiness(Value(it, value.type))} THEN {it} END)")
