"""Recognising the common shapes of a parsed expression."""

from chatrooms.expressions.syntax.nodes import Binary, Call, Literal, Node

EQUALITY_OPERATORS = ("=", "!=", "in", "not in")
TEXT_TESTS = ("contains", "icontains", "starts_with", "istarts_with", "ends_with", "iends_with", "iequals")


def is_call(node: Node, *names: str) -> bool:
    return isinstance(node, Call) and node.name in names


def conditions_in(node: Node) -> list[Node]:
    """The parts that `and` joins."""
    is_and = isinstance(node, Binary) and node.operator == "and"
    return [each for child in node.children for each in conditions_in(child)] if is_and else [node]


def period_of(node: Node) -> str | None:
    """The unit of a `start_of`."""
    match node:
        case Call("start_of", (_, Literal(str(unit)))):
            return unit
    return None
