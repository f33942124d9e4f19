"""Which variables an expression takes from outside itself."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from chatrooms.expressions.syntax.nodes import Binary, Call, Field, ListOf, Node, Unary, Variable

PER_ITEM_FUNCTIONS = ("filter", "map", "sort", "any", "all")
"""Their second argument is worked out for each `$item` of the first."""
ACROSS_ROWS = ("rank", "dense_rank", "row_number", "share", "running_total", "previous")
OTHER_ROWS = "other rows"
"""Stands among the names of an expression that looks across a result's rows."""
ROW_NAMES = frozenset({"row", "rows", "item", "outer", OTHER_ROWS})
"""The names whose values change within one statement."""


def walk(node: Node) -> Iterator[Node]:
    waiting = [node]
    while waiting:
        yield (each := waiting.pop())
        waiting += reversed(each.children)


def free_names(node: Node) -> frozenset[str]:
    if isinstance(node, Variable):
        return frozenset([node.name])
    names = [free_names(child) for child in node.children]
    if isinstance(node, Call) and node.name in PER_ITEM_FUNCTIONS and len(names) > 1:
        names[1] = frozenset("item" if name == "outer" else name for name in names[1] - {"item"})
    if isinstance(node, Call) and node.name in ACROSS_ROWS:
        names.append(frozenset([OTHER_ROWS]))
    return frozenset[str]().union(*names)


def with_children(node: Node, children: Sequence[Node]) -> Node:
    match node:
        case Field():
            return replace(node, subject=children[0])
        case ListOf():
            return replace(node, items=tuple(children))
        case Call():
            return replace(node, arguments=tuple(children))
        case Unary():
            return replace(node, operand=children[0])
        case Binary():
            return replace(node, left=children[0], right=children[1])
    return node


def item_as_row(node: Node, name: str = "item") -> Node:
    """An expression of `$item` as the same expression of `$row`. One list further in, the item is `$outer`."""
    if node == Variable(name):
        return Variable("row")
    children = [item_as_row(child, name) for child in node.children]
    if isinstance(node, Call) and node.name in PER_ITEM_FUNCTIONS and len(children) > 1:
        children[1] = item_as_row(node.arguments[1], "outer") if name == "item" else node.arguments[1]
    return with_children(node, children)
