"""Takes an access rule apart, so that what depends only on the person is worked out once and not for each row."""

from collections.abc import Iterator, Mapping

from chatrooms.expressions import Compiled, Schema, parse, print_expression
from chatrooms.expressions.syntax.names import walk
from chatrooms.expressions.syntax.nodes import Binary, Call, Literal, Node, Unary, Variable

Truths = Mapping[str, bool | None]
"""The value of each condition that names no row. None means that it failed."""

_ARITHMETIC = ("+", "-", "*", "/", "%", "&")
_SAFE_FUNCTIONS = ("in_group", "is_empty", "if", "coalesce")


def personal_conditions(rule: str) -> list[str]:
    """The conditions in a rule that name no row, such as `in_group('Accounts')`."""
    return [print_expression(node) for node in _personal(parse(rule))]


def fold(rule: str, truths: Truths) -> str | bool:
    """What is left of a rule once those are known: a condition on `$row`, or its answer for every row."""
    if any(truths[condition] is None for condition in personal_conditions(rule)):
        return False
    left = _fold(parse(rule), truths)
    return left if isinstance(left, bool) else print_expression(left)


def can_fail(schema: Schema, compiled: Compiled) -> bool:
    """Whether some row's values could make a rule raise an error, as a product that overflows does."""
    reads_formula = any(schema.columns_by_id[column_id][1].is_computed for _table, column_id in compiled.usage.columns)
    return reads_formula or any(map(_calculates, walk(parse(compiled.stored))))


def _personal(node: Node) -> Iterator[Node]:
    if Variable("row") not in walk(node):
        yield node
    elif _is_logic(node):
        for child in node.children:
            yield from _personal(child)


def _fold(node: Node, truths: Truths) -> Node | bool:
    if Variable("row") not in walk(node):
        return bool(truths[print_expression(node)])
    if not _is_logic(node):
        return node
    parts = [_fold(child, truths) for child in node.children]
    nodes = [Literal(part) if isinstance(part, bool) else part for part in parts]
    if isinstance(node, Unary):
        return not parts[0] if isinstance(parts[0], bool) else Unary("not", nodes[0])
    if isinstance(node, Call):
        return parts[1 if parts[0] else 2] if isinstance(parts[0], bool) else Call("if", tuple(nodes))
    assert isinstance(node, Binary)
    for known, other in (parts, parts[::-1]):
        if isinstance(known, bool):
            return known if known == (node.operator == "or") else other
    return Binary(node.operator, *nodes)


def _is_logic(node: Node) -> bool:
    match node:
        case Binary("and" | "or") | Unary("not") | Call("if"):
            return True
    return False


def _calculates(node: Node) -> bool:
    if isinstance(node, Call):
        return node.name not in _SAFE_FUNCTIONS
    return isinstance(node, Binary | Unary) and node.operator in _ARITHMETIC
