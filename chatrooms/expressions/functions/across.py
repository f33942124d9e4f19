"""Functions that look across the rows of a query's result, or a table's records. Each is a window function."""

from collections.abc import Sequence

from django.utils.translation import gettext as _

from chatrooms.expressions import sql, types
from chatrooms.expressions.checking.comparisons import ordering
from chatrooms.expressions.checking.context import Context
from chatrooms.expressions.checking.operators import TOO_LARGE
from chatrooms.expressions.functions.registry import ANY, NUMBER, ORDER, function
from chatrooms.expressions.problems import ProblemError
from chatrooms.expressions.syntax.names import free_names
from chatrooms.expressions.syntax.nodes import Literal, Node, Unary
from chatrooms.expressions.values import FAILED, Order, ResultRows, Term, order_sql


def _register_rank(name: str, summary: str, result: str) -> None:
    @function(f"{name}(value, within?, …)", ORDER, ANY, summary=summary, example=(f"{name}($row.Sales)", result))
    def rank(context: Context, value: Node, *within: Term) -> Term:
        order = _order(context, value, highest_first=True)
        if order is None:
            return FAILED
        ties = _result(context).order if name == "row_number" else ()
        return Term(_window(context, f"{name}()", within, (order, *ties)), types.INTEGER, True)


_register_rank("rank", "1 for the highest value, or with `-value` the lowest. Ties share a rank.", "[4, 1, 1, 3]")
_register_rank("dense_rank", "As `rank`, with no gap after a tie.", "[3, 1, 1, 2]")
_register_rank("row_number", "As `rank`, but no two rows share a number.", "[4, 1, 2, 3]")


@function(
    "share(value, within?, …)",
    NUMBER,
    ANY,
    summary="The value divided by its total over all rows: 0.25 is a quarter.",
    example=("share($row.Sales)", "[0.1, 0.35, 0.35, 0.2]"),
)
def _share(context: Context, value: Term, *within: Term) -> Term:
    total = _window(context, f"sum({_own(value).sql})", within)
    return Term(f"expr.divide({value.sql}, {total})", types.DECIMAL)


@function(
    "running_total(value, order, within?, …)",
    NUMBER,
    ORDER,
    ANY,
    summary="The total of the value up to this row, in ascending `order`, or descending with `-order`.",
    example=("running_total($row.Sales, $row.Month)", "[10, 45, 80, 100]"),
)
def _running_total(context: Context, value: Term, order: Node, *within: Term) -> Term:
    total = _in_order(context, f"sum({_own(value).sql})", order, within)
    if total is None:
        return FAILED
    if value.type == types.INTEGER:
        return context.answer(f"expr.fit_integer(coalesce({total}, 0))", types.INTEGER, TOO_LARGE)
    return Term(f"coalesce({total}, 0)", value.type, True)


@function(
    "previous(value, order, within?, …)",
    ANY,
    ORDER,
    ANY,
    summary="The value in the row before this one in that `order`. Empty in the first row.",
    example=("previous($row.Sales, $row.Month)", "[null, 10, 35, 35]"),
)
def _previous(context: Context, value: Term, order: Node, *within: Term) -> Term:
    earlier = _in_order(context, f"lag({_own(value).sql})", order, within)
    return Term(earlier, value.type) if earlier else FAILED


def _in_order(context: Context, call: str, node: Node, within: Sequence[Term]) -> str | None:
    order = _order(context, node)
    return order and _window(context, call, within, (order, *_result(context).order), " ROWS UNBOUNDED PRECEDING")


def _order(context: Context, node: Node, *, highest_first: bool = False) -> Order | None:
    _result(context)
    _own(Term("", types.NULL, node=node))
    _require_varying(node)
    return ordering(context, node, context.value_of, descending=highest_first)


def _window(context: Context, call: str, within: Sequence[Term], order: Sequence[Order] = (), frame: str = "") -> str:
    for each in within:
        _require_varying(each.node)
    keys = [f"({each.sql} IS TRUE)" if each.type == types.BOOLEAN else sql.identity(each) for each in map(_own, within)]
    clauses = [f"PARTITION BY {', '.join(keys)}" if keys else "", f"ORDER BY {order_sql(order)}" if order else ""]
    return _result(context).window(f"{call} OVER ({' '.join(filter(None, clauses))}{frame})")


def _require_varying(node: Node) -> None:
    """A column's name in quotes, a direction or an offset would be taken for a constant, and give a wrong answer."""
    if isinstance(node.operand if isinstance(node, Unary) else node, Literal):
        message = _("Rows cannot be ordered or split by a constant.")
        hint = _("Name a column as $row.Month, and turn the order round with a minus sign. There is no offset.")
        raise ProblemError("wrong_arguments", message, hint)


def _own(argument: Term) -> Term:
    if not free_names(argument.node).isdisjoint({"item", "outer"}):
        raise ProblemError("wrong_arguments", _("A function that looks across rows cannot read $item."))
    return argument


def _result(context: Context) -> ResultRows:
    if context.scope.result is None:
        hint = _("Use it in a query's select, and test that column in having.")
        raise ProblemError("misplaced_function", _("This function needs the rows of a query's result."), hint)
    return context.scope.result
