"""Follows a renamed option in saved queries and layouts, which hold options as text."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from chatrooms.expressions import parse, print_expression
from chatrooms.expressions.syntax.names import with_children
from chatrooms.expressions.syntax.nodes import Binary, Field, ListOf, Literal, Node
from chatrooms.expressions.syntax.patterns import EQUALITY_OPERATORS, is_call
from chatrooms.tables.saved_views import sharing
from chatrooms.tables.saved_views.models import SavedView

_EXPRESSION_KEYS = ("where", "value", "having")


def follow_in_views(room_id: UUID, column_id: str, renamed: Mapping[str, str]) -> None:
    """Personal views too, whoever renamed it."""
    for view in SavedView.objects.filter(chatroom_id=room_id).order_by("id").select_for_update():
        query, layout = with_options_renamed(view.query, column_id, renamed), view.layout
        if layout and layout.get("by") == column_id and (moves := layout.get("moves")):
            # A lane that another is merged into keeps its own move.
            layout = layout | {"moves": {renamed.get(lane, lane): move for lane, move in moves.items()}}
            layout["moves"] |= {lane: move for lane, move in moves.items() if lane not in renamed}
        if (query, layout) != (view.query, view.layout):
            view.query, view.layout = query, layout
            sharing.save(view)


def with_options_renamed(stored: Any, column_id: str, renamed: Mapping[str, str], key: str = "") -> Any:
    """A copy of JSON that holds queries by ids."""
    if isinstance(stored, dict):
        return {name: with_options_renamed(each, column_id, renamed, name) for name, each in stored.items()}
    if isinstance(stored, list):
        return [with_options_renamed(each, column_id, renamed) for each in stored]
    if key in _EXPRESSION_KEYS and isinstance(stored, str) and column_id in stored:
        tree = parse(stored)
        return stored if (changed := _in_tests(tree, column_id, renamed)) == tree else print_expression(changed)
    return stored


def _in_tests(node: Node, column_id: str, renamed: Mapping[str, str]) -> Node:
    """Only text that is compared with the column is one of its options."""
    children = [_in_tests(child, column_id, renamed) for child in node.children]
    compares = node.operator in EQUALITY_OPERATORS if isinstance(node, Binary) else is_call(node, "contains")
    if compares and any(_is_column(child, column_id) for child in children):
        children = [_renamed(child, renamed) for child in children]
    return with_children(node, children)


def _is_column(node: Node, column_id: str) -> bool:
    if is_call(node, "coalesce"):
        return any(_is_column(child, column_id) for child in node.children)
    return isinstance(node, Field) and node.name == column_id


def _renamed(node: Node, renamed: Mapping[str, str]) -> Node:
    if isinstance(node, ListOf) or is_call(node, "coalesce"):
        return with_children(node, [_renamed(child, renamed) for child in node.children])
    if isinstance(node, Literal) and isinstance(node.value, str):
        return Literal(renamed.get(node.value, node.value))
    return node
