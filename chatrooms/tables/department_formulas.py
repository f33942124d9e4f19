"""The saved formulas that read someone's department, which renaming or deleting one must not upset."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from uuid import UUID

from django.db.models import Q

from chatrooms.core.accounts.departments import Formula
from chatrooms.core.models import Chatroom
from chatrooms.expressions import ProblemError
from chatrooms.expressions.syntax.nodes import Field, Literal, Node
from chatrooms.expressions.syntax.parser import parse
from chatrooms.tables.models import Column, Table

FIELD = "department"


def formula_in(room: Chatroom, owner: str, source: Any, *, is_deleted: bool = False) -> Iterator[Formula]:
    """`source` as a `Formula`, if it reads a department. It is an expression, or JSON that holds some."""
    nodes = list(_nodes(source))
    # Stored expressions name columns by id, so this is never a column of that name.
    if any(isinstance(node, Field) and node.name == FIELD for node in nodes):
        texts = (node.value for node in nodes if isinstance(node, Literal) and isinstance(node.value, str))
        yield Formula(room, owner, frozenset(texts), is_deleted)


def _nodes(source: Any) -> Iterator[Node]:
    match source:
        case str():
            # Names and messages are not expressions.
            with suppress(ProblemError):
                yield from _nodes(parse(source))
        case Node():
            yield source
            yield from _nodes(source.children)
        case dict():
            yield from _nodes(list(source.values()))
        case list() | tuple():
            for part in source:
                yield from _nodes(part)


def of_tables(company_id: UUID) -> Iterator[Formula]:
    """Access rules and computed columns. Deleted ones count, since they can be restored."""
    in_rules = Q(read_rule__contains=FIELD) | Q(write_rule__contains=FIELD)
    for table in Table.objects.filter(in_rules, chatroom__company=company_id).select_related("chatroom"):
        for rule in (table.read_rule, table.write_rule):
            yield from formula_in(table.chatroom, table.name, rule, is_deleted=bool(table.deleted_at))
    columns = Column.objects.filter(in_rules | Q(expression__contains=FIELD), table__chatroom__company=company_id)
    for column in columns.select_related("table__chatroom"):
        table = column.table
        is_deleted = bool(table.deleted_at or column.deleted_at)
        for source in (column.read_rule, column.write_rule, column.expression):
            yield from formula_in(table.chatroom, f"{table.name}.{column.name}", source, is_deleted=is_deleted)
