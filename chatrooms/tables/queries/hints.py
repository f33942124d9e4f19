"""Better hints for the mistakes that come of writing a query as one would write SQL."""

from collections.abc import Collection
from dataclasses import replace

from django.utils.translation import gettext as _

from chatrooms.expressions import Problem, ProblemError, Scope, field_text, parse
from chatrooms.expressions.syntax.names import PER_ITEM_FUNCTIONS, walk
from chatrooms.expressions.syntax.nodes import Binary, Call, Field, Literal, Node, Variable

_TOTALS = ("sum", "avg", "median", "min", "max", "count", "count_distinct")


def for_queries(problem: Problem, text: str, scope: Scope, key: str, selected: Collection[str]) -> Problem:
    """`key` is the one that holds the expression, and `selected` has the names in that query's `select`."""
    try:
        around = [each for each in walk(parse(text)) if each.start <= problem.start and problem.end <= each.end]
    except ProblemError:
        return problem
    if not around:
        return problem
    *outside, node = around
    hint = _of_name(problem, node, scope, key, selected, outside) or _of_total(problem, node, scope, outside)
    return replace(problem, hint=hint) if hint else problem


def _of_name(
    problem: Problem, node: Node, scope: Scope, key: str, selected: Collection[str], outside: list[Node]
) -> str | None:
    has_item = any(_is_per_item(call, node) for call in outside)
    match problem.error, node:
        case "unknown_variable", Variable("rows") if key == "where":
            return _("where tests one record. Test a group's total in having, or total records('Table') here.")
        case "unknown_variable", Variable("rows"):
            return _('$rows is for the select of a grouped query. For one total over all records, add "group_by": [].')
        case "unknown_variable", Variable("item"):
            return _("$item is for filter, map, sort, any and all, as in max(map($rows, $item.Price * $item.Qty)).")
        case "unknown_field", Field(Variable("input"), name) if not problem.hint:
            return _("Send {name} in inputs, as null if it is left blank.").format(name=name)
        case "unknown_field" | "unknown_column", Field(Variable("row"), name) if "$item" in (problem.hint or ""):
            return None
        case "unknown_field" | "unknown_column", Field(Variable("row"), name) if name in selected and key == "where":
            return _("where comes before select. Test {name} in having.").format(name=name)
        case "unknown_field", Field(Variable("row"), name) if "rows" in scope.variables and not has_item:
            hint = _(
                "Here $row has only the groups and earlier columns. Total the group's records, as in sum($rows{field})"
                " or first($rows{field}), or add it to group_by."
            )
            return f"{hint.format(field=field_text(name))} {problem.hint or ''}".strip()
        case "unknown_field", Field(Variable("item")) if not problem.hint:
            return _("Filter the records first, as in sum(filter($rows, $item.Late).Amount).")
    return None


def _of_total(problem: Problem, node: Node, scope: Scope, outside: list[Node]) -> str | None:
    parent = outside[-1] if outside else Node()
    if problem.error not in ("type_mismatch", "wrong_arguments"):
        return None
    match parent, node:
        case (Node(), Call("count", ())) | (Call("count"), Literal() | Variable("row")):
            return _("Write count($rows) for the number of records in a group.")
        case Call(total, (Node(),)), Field(Variable("row"), name) if total in _TOTALS and "[x]" in (problem.hint or ""):
            if "rows" in scope.variables:
                return _("For a part of the whole, write share(value). To total the rows, put this query in from.")
            hint = _("A total takes a list, such as {list}, in a query that has group_by.")
            return hint.format(list=f"$rows{field_text(name)}")
        case Binary("+" | "-" | "*" | "/"), Field() if node.path[:1] == ("rows",):
            return _("Work it out for each record, as in sum(map($rows, $item.Price * $item.Qty)), or total it first.")
        case Binary("=" | "!=" | "<" | "<=" | ">" | ">="), Field() if node.path[:1] == ("rows",):
            return _("Test each record, as in count(filter($rows, $item.Status = 'open')), or total it first.")
        case Call("rank" | "dense_rank" | "row_number"), Field() if node.path[:1] == ("rows",):
            return _("Rank one value for each group, as in rank(sum($rows.Amount)).")
    return None


def _is_per_item(call: Node, node: Node) -> bool:
    return isinstance(call, Call) and call.name in PER_ITEM_FUNCTIONS and node.start >= call.arguments[0].end
