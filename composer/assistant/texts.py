"""Looks for the texts that a query or a step compares with a column, since the model cannot know how they are spelt."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from django.db import OperationalError, transaction
from django.utils.translation import gettext as _

from chatrooms.expressions import (
    ProblemError,
    compile_condition,
    compile_expression,
    parse,
    print_expression,
    quote,
    text_literal,
    types,
)
from chatrooms.expressions.syntax.nodes import Binary, Call, Field, ListOf, Literal, Node, Variable
from chatrooms.expressions.syntax.patterns import EQUALITY_OPERATORS, TEXT_TESTS
from chatrooms.expressions.syntax.printer import Edit, apply_edits
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.search import contains_sql
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_in_time
from commands.execution.matching import likeness
from composer.schemas import TextNote
from composer.threads.choices import LONGEST_VALUE, Pick

MOST_TEXTS = 30
NEAR_VALUES = 12
_COMPARED = 1000
_SAME_TEXT = ("lower", "upper", "trim")


@dataclass(frozen=True)
class _Comparison:
    subject: Node
    """A field, perhaps inside `lower` or the like."""
    literal: Literal
    test: str
    """`=`, or a function's name."""
    is_alone: bool = False
    """Whether it plainly tests that the field is the text."""

    @property
    def field(self) -> Node:
        node = self.subject
        while isinstance(node, Call) and node.name in _SAME_TEXT and len(node.arguments) == 1:
            node = node.arguments[0]
        return node

    def on(self, value: Node) -> str:
        """The same test of another value."""

        def swapped(node: Node) -> Node:
            if isinstance(node, Call) and node is not self.field:
                return replace(node, arguments=(swapped(node.arguments[0]),))
            return value

        subject = swapped(self.subject)
        test = Binary("=", subject, self.literal) if self.test == "=" else Call(self.test, (subject, self.literal))
        return print_expression(test)


def _is_text(node: Node) -> bool:
    return isinstance(node, Literal) and isinstance(node.value, str) and bool(node.value.strip())


def _comparisons(node: Node) -> Iterator[_Comparison]:
    match node:
        case Binary(operator, left, right) if operator in EQUALITY_OPERATORS:
            for subject, other in (left, right), (right, left):
                for item in other.items if isinstance(other, ListOf) else [other]:
                    if isinstance(item, Literal) and _is_text(item):
                        yield _Comparison(subject, item, "=", operator == "=" and isinstance(subject, Field))
        case Call(name, (subject, Literal() as part)) if name in TEXT_TESTS and _is_text(part):
            yield _Comparison(subject, part, name, name == "iequals" and isinstance(subject, Field))
        case Call("matching" | "lookup", (_table, Literal(str() as column_id), Literal() as text)) if _is_text(text):
            yield _Comparison(Field(Variable("row"), column_id), text, "=")
    for child in node.children:
        yield from _comparisons(child)


def _named_values(stored: Any) -> Iterator[tuple[str, str]]:
    """The result columns of a query and of those inside it, by which an outer part may read a table's column."""
    if isinstance(stored, dict) and isinstance(stored.get("name"), str) and isinstance(stored.get("value"), str):
        yield stored["name"], stored["value"]
    for each in stored.values() if isinstance(stored, dict) else stored if isinstance(stored, list) else ():
        yield from _named_values(each)


def match_texts(reader: Reader, stored: Any, picks: Sequence[Pick]) -> tuple[Any, list[TextNote]]:
    """`stored` is JSON whose expressions name columns by id. Gives it with the values that were meant, where known."""
    matcher = _Matcher(reader.careful, dict(_named_values(stored)), picks)
    return matcher.within(stored), [note for note, _column in matcher.found.values() if note]


class _Matcher:
    def __init__(self, reader: Reader, aliases: dict[str, str], picks: Sequence[Pick]) -> None:
        self.reader = reader
        self.aliases = aliases
        self.picks = {(pick.column_id, pick.text): pick.value for pick in picks}
        self.found: dict[str, tuple[TextNote | None, str | None]] = {}
        """By test: its note, and the id of another column to compare with."""

    def within(self, stored: Any) -> Any:
        if isinstance(stored, dict):
            return {key: self.within(each) for key, each in stored.items()}
        if isinstance(stored, list):
            return [self.within(each) for each in stored]
        if isinstance(stored, str) and "'" in stored:
            with suppress(ProblemError):
                return apply_edits(stored, [edit for each in _comparisons(parse(stored)) for edit in self._edits(each)])
        return stored

    def _edits(self, comparison: _Comparison) -> Iterator[Edit]:
        field, literal = comparison.field, comparison.literal
        located = self._locate(field)
        if located is None:
            return
        test = comparison.on(located[2])
        if test not in self.found and len(self.found) < MOST_TEXTS:
            self.found[test] = self._look_up(comparison, *located)
        note, other_column = self.found.get(test, (None, None))
        if note is None or note.used is None:
            return
        yield literal.start, literal.end, text_literal(note.used)
        if comparison.subject is not field:
            yield comparison.subject.start, field.start, ""
            yield field.end, comparison.subject.end, ""
        if other_column and isinstance(field, Field):
            yield field.dot, field.end, f".{other_column}"

    def _locate(self, field: Node, depth: int = 0) -> tuple[SnapshotTable, SnapshotColumn, Node] | None:
        """The column that a field reads, and the same value as read from that column's own row."""
        if not isinstance(field, Field) or depth > len(self.aliases):
            return None
        known, owner = self.reader.snapshot.columns_by_id, field.subject
        if field.name in known:
            column_id, value = field.name, Field(Variable("row"), field.name)
        elif isinstance(owner, Field) and owner.name in known:
            # A person's name or department.
            column_id, value = owner.name, Field(Field(Variable("row"), owner.name), field.name)
        else:
            return self._locate(parse(self.aliases[field.name]), depth + 1) if field.name in self.aliases else None
        table = self.reader.snapshot.table(known[column_id][0].id)
        return (table, table.column(column_id), value) if self.reader.can_read(table) else None

    def _look_up(
        self, comparison: _Comparison, table: SnapshotTable, column: SnapshotColumn, value: Node
    ) -> tuple[TextNote | None, str | None]:
        scope, text = self.reader.scope(table), str(comparison.literal.value)
        cell = compile_expression(print_expression(value), scope)
        test = compile_condition(comparison.on(value), scope)
        if cell.problems or test.problems or not isinstance(cell.type, types.TextType):
            return None, None
        words = {"text": text, "column": f"{table.name} › {column.name}"}

        def note(message: str, used: str | None, near: Sequence[str] = (), **more: str) -> TextNote:
            said = message.format(**words, used=used, **more)
            return TextNote(column_id=column.id, **words, used=used, near=list(near), message=said)

        if self._values(table, "''::text", test.sql, 1) != []:
            return None, None
        stands_in = _("No record that you can see has “{text}” in {column}, so this uses “{used}”.")
        picked = self.picks.get((column.id, text))
        if picked and self._values(table, cell.sql, f"{cell.sql} = {quote(picked)}", 1):
            return note(stands_in, picked, self._near(table, cell.sql, text)), None
        alike = self._values(table, cell.sql, _is_like(cell.sql, text), 2) or []
        if len(alike) == 1 and comparison.test in ("=", "iequals"):
            return note(stands_in, alike[0]), None
        is_own = comparison.is_alone and isinstance(comparison.field, Field) and comparison.field.name == column.id
        for other in self._other_names(table, column) if is_own and not alike else ():
            other_sql = self.reader.column(other.id).sql
            if len(found := self._values(table, other_sql, _is_like(other_sql, text), 2) or []) == 1:
                message = _("No record that you can see has “{text}” in {column}, so this uses “{used}” in {other}.")
                return note(message, found[0], other=other.name), other.id
        near = self._near(table, cell.sql, text)
        return note(_("No record that you can see has “{text}” in {column}."), None, near), None

    def _near(self, table: SnapshotTable, cell_sql: str, text: str) -> list[str]:
        values = self._values(table, cell_sql, contains_sql(cell_sql, text), NEAR_VALUES) or []
        values += self._values(table, cell_sql, "true", _COMPARED) or []
        return sorted(dict.fromkeys(values), key=lambda each: (-likeness(text, each), each))[:NEAR_VALUES]

    def _other_names(self, table: SnapshotTable, column: SnapshotColumn) -> list[SnapshotColumn]:
        """A record's code and its name stand for each other."""
        visible = self.reader.visible(table)
        texts = [each for each in visible.stored_columns if each.kind.is_text]
        keys = [each for each in texts if each.unique or each.kind.numbered]
        names = [*keys, *[each for each in texts if each not in keys][:1]] if label_column(visible) else []
        return [each for each in names if each != column] if column in names else []

    def _values(self, table: SnapshotTable, value_sql: str, condition: str, limit: int) -> list[str] | None:
        """None if it took too long to find out."""
        rows = f"FROM {self.reader.rows(table)} t WHERE ({condition}) AND length({value_sql}) <= {LONGEST_VALUE}"
        distinct = "DISTINCT " if limit > 1 else ""
        try:
            with transaction.atomic():
                return [row[0] for row in fetch_in_time(f"SELECT {distinct}{value_sql} {rows} LIMIT {limit}")]
        except OperationalError:
            return None


def _is_like(cell_sql: str, text: str) -> str:
    return f"fold_text(btrim({cell_sql})) = fold_text({quote(text.strip())})"
