"""Syntax tree to text, and stored ids back to current names."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from decimal import Decimal

from chatrooms.expressions.problems import ProblemError
from chatrooms.expressions.schema import Schema
from chatrooms.expressions.syntax.names import walk
from chatrooms.expressions.syntax.nodes import Binary, Call, Field, ListOf, Literal, Node, Unary, Variable, Word
from chatrooms.expressions.syntax.parser import FIELD_PATTERN, TEXT_PATTERN, parse

Edit = tuple[int, int, str]

_NOT, _COMPARISON, _MINUS, _ATOM = 3, 4, 8, 9
_PRECEDENCE = {"or": 1, "and": 2, "&": 5, "+": 6, "-": 6, "*": 7, "/": 7, "%": 7}
_NAMES = re.compile(rf"(?P<call>(?i:in_group)[\s(]+)'(?P<group>[\w-]+)'|{TEXT_PATTERN}|{FIELD_PATTERN}")
_NAMES_TABLE = re.compile(r"(?i)\b(related|records|matching|lookup)\s*\(")


def text_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literal_text(value: str | int | Decimal | bool | None) -> str:
    if isinstance(value, str):
        return text_literal(value)
    if isinstance(value, Decimal):
        return format(value, "f")
    return "null" if value is None else str(value).lower()


def field_text(name: str) -> str:
    """How to write the column of this name. A bare ``.id`` would be the record's own id."""
    return f".{name}" if re.fullmatch(r"\w+", name) and name != "id" else _bracketed(name)


def print_expression(node: Node) -> str:
    match node:
        case Literal(value):
            return literal_text(value)
        case Variable(name):
            return f"${name}"
        case Word(text):
            return text
        case Field(subject, name, bracketed):
            return _operand(subject, _ATOM) + (_bracketed(name) if bracketed else f".{name}")
        case ListOf(items):
            return f"[{', '.join(map(print_expression, items))}]"
        case Call(name, arguments):
            return f"{name}({', '.join(map(print_expression, arguments))})"
        case Unary(operator, operand):
            return ("not " if operator == "not" else "-") + _operand(operand, _precedence(node))
    assert isinstance(node, Binary)
    level = _precedence(node)
    left = _operand(node.left, level + 1 if level == _COMPARISON else level)
    return f"{left} {node.operator} {_operand(node.right, level + 1)}"


def display(stored: str, schema: Schema) -> str:
    """The stored text with the current name of each table, column and group. The author's spacing is kept."""

    def rename(found: re.Match[str]) -> str:
        if found["group"]:
            names = {group.id: group.name for group in schema.groups}
            return found["call"] + text_literal(names.get(found["group"], found["group"]))
        if not found[0].startswith(".") or found[0][1:] not in schema.columns_by_id:
            return found[0]
        table, column = schema.columns_by_id[found[0][1:]]
        return field_text(table.label(column))

    if _NAMES_TABLE.search(stored):
        with suppress(ProblemError):
            stored = apply_edits(stored, _quoted_names(parse(stored), schema))
    return _NAMES.sub(rename, stored)


def _quoted_names(tree: Node, schema: Schema) -> Iterator[Edit]:
    tables, columns = {table.id: table for table in schema.tables}, schema.columns_by_id
    for node in walk(tree):
        names: list[tuple[Node, str]] = []
        match node:
            case Call("related", (_, Literal(str(link_id)) as written)) if link_id in columns:
                names.append((written, schema.link_label(columns[link_id][1])))
            case Call("records" | "matching" | "lookup", (Literal(str(table_id)) as written, *rest)):
                if table_id in tables:
                    names.append((written, schema.label(tables[table_id])))
                if rest and isinstance(rest[0], Literal) and (found := columns.get(str(rest[0].value))):
                    names.append((rest[0], found[0].label(found[1])))
        yield from ((place.start, place.end, text_literal(name)) for place, name in names)


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    pieces, position = [], 0
    for start, end, replacement in sorted(set(edits)):
        # `$row.[A]and x` needs a space once the brackets are gone.
        gap = " " if re.fullmatch(r"\w\w", replacement[-1:] + text[end : end + 1]) else ""
        pieces += [text[position:start], replacement, gap]
        position = end
    return "".join(pieces) + text[position:]


def _bracketed(name: str) -> str:
    return ".[" + re.sub(r"[\\\]]", r"\\\g<0>", name) + "]"


def _precedence(node: Node) -> int:
    if isinstance(node, Binary):
        return _PRECEDENCE.get(node.operator, _COMPARISON)
    if isinstance(node, Unary):
        return _NOT if node.operator == "not" else _MINUS
    return _ATOM


def _operand(node: Node, least_precedence: int) -> str:
    text = print_expression(node)
    return text if _precedence(node) >= least_precedence else f"({text})"
