"""Rounding, totals and extremes."""

from django.utils.translation import gettext as _

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking.comparisons import is_ordered
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.conversion import MOMENTS, alike, convert
from chatrooms.expressions.checking.operators import TOO_LARGE, is_number
from chatrooms.expressions.checking.rows import aggregated
from chatrooms.expressions.functions.registry import ANY, INTEGER, LIST, NUMBER, function
from chatrooms.expressions.limits import MAX_DIGITS
from chatrooms.expressions.syntax.nodes import Literal
from chatrooms.expressions.values import FAILED, Term

_EXTREME_HINT = "Give it one list, or several single values."


@function("abs(number)", NUMBER, summary="The number without its sign.", example=("abs(-3)", "3"))
def _abs(context: Context, number: Term) -> Term:
    if number.type == types.INTEGER:
        return _whole(context, "abs", number)
    number = context.operand(number)
    return Term(f"abs({number.sql})", number.type, number.required)


@function(
    "round(number, places?)",
    NUMBER,
    INTEGER,
    summary="Rounds half away from zero: to an integer, or with `places` to a decimal.",
    example=("round(2.345, 2)", "2.35"),
)
def _round(context: Context, number: Term, places: Term | None = None) -> Term:
    if places is None:
        return _whole(context, "round", number)
    written = places.node.value if isinstance(places.node, Literal) else None
    scale = min(written, MAX_DIGITS) if isinstance(written, int) else 0
    number, places = context.operand(number), context.operand(places)
    bounded = f"int8larger(int8smaller({places.sql}, {MAX_DIGITS}), -{MAX_DIGITS})::integer"
    rounded = f"round({number.sql}::numeric, {bounded})"
    return Term(rounded, types.DecimalType(scale), number.required and places.required)


@function("floor(number)", NUMBER, summary="Rounds down to an integer.", example=("floor(-1.5)", "-2"))
def _floor(context: Context, number: Term) -> Term:
    return _whole(context, "floor", number)


@function("ceil(number)", NUMBER, summary="Rounds up to an integer.", example=("ceil(1.2)", "2"))
def _ceil(context: Context, number: Term) -> Term:
    return _whole(context, "ceil", number)


@function(
    "min(list or values, …)",
    ANY,
    summary="The least number, text or date. Empty values are skipped.",
    example=("min(3, 1, 2)", "1"),
)
def _min(context: Context, *values: Term) -> Term:
    return _extreme(context, values, "min", "least")


@function(
    "max(list or values, …)",
    ANY,
    summary="The greatest number, text or date. Empty values are skipped.",
    example=("max([3, 1, 2])", "3"),
)
def _max(context: Context, *values: Term) -> Term:
    return _extreme(context, values, "max", "greatest")


@function(
    "sum(list)",
    LIST,
    summary="The total. Empty values are skipped, and the sum of no values is 0.",
    example=("sum([1, null, 2])", "3"),
)
def _sum(context: Context, items: Term) -> Term:
    numbers = _numbers(context, items)
    if numbers.type == types.UNKNOWN:
        return FAILED
    total = aggregated(numbers, lambda of: f"coalesce({of('sum(@)')}, 0)")
    if sql.item_type(numbers) == types.INTEGER:
        return context.answer(f"expr.fit_integer({total})", types.INTEGER, TOO_LARGE)
    return Term(total, sql.item_type(numbers), True)


@function(
    "avg(list)",
    LIST,
    summary="The mean of the values that are not empty, or empty when there are none.",
    example=("avg([1, null, 4])", "2.5"),
)
def _avg(context: Context, items: Term) -> Term:
    numbers = _numbers(context, items)
    if numbers.type == types.UNKNOWN:
        return FAILED
    mean = aggregated(numbers, lambda of: f"expr.divide({of('sum(@)')}, {of('count(@)')})")
    return Term(mean, types.unify(sql.item_type(numbers), types.DECIMAL) or types.DECIMAL)


@function(
    "median(list)",
    LIST,
    summary="The middle one of the values that are not empty, or the mean of the middle two.",
    example=("median([7, 1, null, 2, 30])", "4.5"),
)
def _median(context: Context, items: Term) -> Term:
    numbers = _numbers(context, items)
    if numbers.type == types.UNKNOWN:
        return FAILED
    # percentile_cont would round through a float. These two share one sort, and differ only for an even count.
    lower, upper = (f"percentile_disc({at}) WITHIN GROUP (ORDER BY @)" for at in ("0.5", "0.500000000001"))
    middle = aggregated(numbers, lambda of: f"expr.divide({of(lower)}::numeric + {of(upper)}, 2)")
    return Term(middle, types.unify(sql.item_type(numbers), types.DECIMAL) or types.DECIMAL)


@function(
    "number(value)",
    ANY,
    summary="Reads text as a decimal. True is 1 and false is 0.",
    example=("number('1.5') * 2", "3"),
)
def _number(context: Context, value: Term) -> Term:
    if is_number(value.type):
        return value
    if value.type == types.BOOLEAN:
        return Term(f"({value.sql} IS TRUE)::integer::bigint", types.INTEGER, True)
    if not isinstance(value.type, types.TextType | types.NullType):
        return context.mismatch(value, "text, a number or a boolean")
    return context.reading(value, lambda text: f"expr.parse_number({text})", types.DECIMAL)


def _whole(context: Context, name: str, number: Term) -> Term:
    whole = f"expr.fit_integer({name}({context.operand(number).sql}::numeric))"
    return context.answer(whole, types.INTEGER, TOO_LARGE)


def _numbers(context: Context, items: Term) -> Term:
    item = sql.item_type(items)
    if item == types.NULL:
        return convert(context, items, types.ListType(types.INTEGER))
    if is_number(item):
        return items
    hint = _("Name a field, such as $lines.Amount.")
    if item == types.BOOLEAN:
        hint = _("To count the true ones, write count(filter(list, $item)).")
    elif item in MOMENTS:
        hint = _("Dates have a min and a max. For a length of time, map each item to date_diff(end, start, 'day').")
    return context.mismatch(items, _("a list of numbers"), hint)


def _extreme(context: Context, values: tuple[Term, ...], of_list: str, of_values: str) -> Term:
    if len(values) == 1 and isinstance(values[0].type, types.ListType):
        common = sql.item_type(values[0])
        extreme = Term(aggregated(values[0], lambda of: of(f"{of_list}(@)")), common)
    else:
        common, converted = alike(context, values)
        listed = ", ".join(value.sql for value in converted)
        extreme = Term(f"{of_values}({listed})", common, any(v.required for v in converted))
    if common == types.UNKNOWN or is_ordered(common):
        return extreme
    return context.mismatch(values[0], "numbers, text or dates", _EXTREME_HINT)
