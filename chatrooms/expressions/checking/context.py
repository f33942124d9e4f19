"""The state of one compilation, and the rules that depend on its mode."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording
from chatrooms.expressions import sql
from chatrooms.expressions.frames import Frame
from chatrooms.expressions.limits import MAX_EXPANDED_DEPTH, MAX_EXPANDED_PARTS
from chatrooms.expressions.problems import Problem, ProblemError
from chatrooms.expressions.schema import Column, Schema, Table
from chatrooms.expressions.sight import ALWAYS, Sight
from chatrooms.expressions.syntax.names import ROW_NAMES, free_names
from chatrooms.expressions.syntax.nodes import Literal, Node, Variable
from chatrooms.expressions.syntax.printer import Edit, display, print_expression
from chatrooms.expressions.types import BOOLEAN, DATETIME, TEXT, Type
from chatrooms.expressions.values import FAILED, ColumnKey, Scope, Term, Usage, Value

_EMPTY_OPERAND = Wording(gettext_noop("{subject} is empty, so it cannot be used in a calculation."))
_UNREADABLE = Wording(gettext_noop("{text} cannot be read as {type}."))

_QUOTED_LENGTH = 120


@dataclass
class Expansion:
    """Shared by an expression and the computed columns that it reads."""

    share: int | None = None
    """How many bytes each text or list may take, when there are too many for each to have the usual most."""
    values: int = 0
    """How many texts and lists there are."""
    aliases: int = 0
    parts: int = 0
    depth: int = 0
    open_columns: list[str] = field(default_factory=list)

    def enter(self) -> None:
        """Counts one more part, one level down. Raises ProblemError past a limit."""
        self.parts += 1
        self.depth += 1
        if self.parts > MAX_EXPANDED_PARTS or self.depth > MAX_EXPANDED_DEPTH:
            raise ProblemError(
                "limit_exceeded",
                _(
                    "With the computed columns that it reads, an expression may have at most "
                    "{parts} parts, nested {depth} deep."
                ).format(parts=f"{MAX_EXPANDED_PARTS:,}", depth=MAX_EXPANDED_DEPTH),
                _("Store an intermediate result in an ordinary column."),
            )

    def leave(self) -> None:
        self.depth -= 1


class Context(ABC):
    def __init__(self, scope: Scope, expansion: Expansion | None = None) -> None:
        self.scope = scope
        self.expansion = expansion or Expansion()
        self.problems: list[Problem] = []
        self.usage = Usage()
        self.edits: list[Edit] = []
        self.hidden_when: list[str] = []
        """Conditions, each of which holds when a cell that was read is hidden."""
        self._names_outer = "outer" not in scope.variables
        """A command may have a step of that name."""

    @abstractmethod
    def read_column(self, table: Table, column: Column, row: Value) -> Term:
        """Raises ProblemError when the column's own definition is broken."""

    @abstractmethod
    def visit(self, node: Node) -> Term:
        """Checks a node and gives its SQL. After a problem, its type is unknown."""

    @property
    def schema(self) -> Schema:
        return self.scope.schema

    @property
    def sight(self) -> Sight:
        return self.scope.sight

    def nameable(self, table: Table) -> Table:
        """The table with the columns that may be named here. A saved formula may name what its reader cannot see."""
        return table if self.expansion.open_columns else self.sight.visible(table)

    def links_to(self, target: Table) -> list[tuple[Table, Column]]:
        """The links to a table that may be named here, each with its own table."""
        return [
            (table, column)
            for table in self.schema.tables
            if self.scope.may_read(table)
            for column in self.nameable(table).columns
            if column.link_table_id == target.id
        ]

    def home_of(self, node: Node) -> Frame | None:
        """The FROM clause on whose row alone the node's value depends."""
        homes = {getattr(self.scope.variables.get(name), "home", None) for name in free_names(node) & ROW_NAMES}
        return homes.pop() if len(homes) == 1 else None

    @property
    def time_zone(self) -> str:
        return self.schema.time_zone

    @property
    def now(self) -> Value:
        given = self.scope.variables.get("now")
        return given if isinstance(given, Value) else Value("statement_timestamp()", DATETIME, True)

    def value_of(self, node: Node, *, compared: bool = False) -> Term:
        """As ``visit``, but a condition is true or false, never NULL, and a text or list keeps to its share of memory.

        A stored value that is only ``compared`` takes none, and is left as its index knows it.
        """
        term = self.visit(node)
        if term.loose:
            return Term(f"({term.sql} IS TRUE)", BOOLEAN, True, node)
        takes_memory = _may_be_large(term) and not (compared and self._stored_column(term))
        return self.held(term) if takes_memory else term

    def held(self, term: Term) -> Term:
        self.expansion.values += 1
        if (share := self.expansion.share) is None:
            return term
        held = self.on_linked(term, lambda it: replace(it, sql=sql.within(it.sql, share), hop=None))
        return replace(held, node=term.node)

    def on_linked(self, term: Term, use: Callable[[Term], Term]) -> Term:
        """Apply ``use`` inside the linked record that the term comes from, so that an index there can serve it.

        ``use`` must give empty or false for an empty value. In strict mode it is not moved, so that it still fails when
        the link is empty.
        """
        if term.hop is None or self.scope.strict:
            return use(term)
        there = replace(term.hop.value, type=term.type, node=term.node)
        return replace(term.hop, value=self.on_linked(there, use)).term

    def note_lookups(self, *terms: Term) -> None:
        """Notes the columns, of ``$row`` or of what it links to, whose index would serve a test of these terms."""
        for term in terms:
            column = self._stored_column(term)
            if column and term.type != BOOLEAN and (term.home or term.node.path[:1] == ("row",)):
                self.usage.lookups.add(column)

    def _stored_column(self, term: Term) -> ColumnKey | None:
        column = term.source.column
        return column if column and not self.schema.columns_by_id[column[1]][1].is_computed else None

    def per_item(self, node: Node, item: Value) -> Term:
        with self.at_item(item):
            return self.value_of(node)

    @contextmanager
    def at_item(self, item: Value, frame: Frame | None = None) -> Iterator[None]:
        """Inside, `$item` is the item, and `$outer` is what `$item` was. ``frame`` has the rows of such items."""
        outside, noted = self.scope, len(self.hidden_when)
        self.scope = outside.bind("item", item)
        if self._names_outer and "item" in outside.variables:
            self.scope = self.scope.bind("outer", outside.variables["item"])
        if frame:
            frame.in_use += 1
        try:
            yield
        finally:
            self.scope = outside
            if frame:
                frame.in_use -= 1
            # Outside a list there is no item to test, so a cell that may be hidden on an item counts as hidden.
            mark = frame.alias if frame else item.sql
            inside = self.take_hidden(noted)
            self.hidden_when += [ALWAYS if mark in each else each for each in inside]

    def take_hidden(self, start: int) -> list[str]:
        """Removes and gives the conditions that were noted from this position on."""
        taken, self.hidden_when = self.hidden_when[start:], self.hidden_when[:start]
        return taken

    def report(self, node: Node, error: str, message: str, hint: str | None = None) -> Term:
        self.problems.append(Problem(error, message, hint, node.start, node.end))
        return FAILED

    def mismatch(self, term: Term, expected: object, hint: str | None = None) -> Term:
        message = _("Expected {expected}, but {written} is {type}.").format(
            expected=expected, written=self.quoted(term.node), type=term.type
        )
        return self.report(term.node, "type_mismatch", message, hint)

    def quoted(self, node: Node) -> str:
        """The node as its author would write it now, for a message."""
        if type(node) is Node:
            return "the value"
        text = display(print_expression(node), self.schema)
        return f"`{text}`" if len(text) <= _QUOTED_LENGTH else f"`{text[:_QUOTED_LENGTH]}…`"

    def alias(self) -> str:
        self.expansion.aliases += 1
        return f"{self.scope.alias_prefix}{self.expansion.aliases}"

    def once(self, value: Value, use: Callable[[str], str]) -> str:
        """SQL that mentions a value several times but works it out once."""
        if sql.is_cheap(value.sql):
            return use(value.sql)
        alias = self.alias()
        return f"(SELECT {use(f'{alias}.item')} FROM (SELECT {value.sql} AS item OFFSET 0) {alias})"

    def operand(self, term: Term) -> Term:
        """An operand of arithmetic: in strict mode, an empty one stops the run."""
        if term.required or not self.scope.strict:
            return term
        subject = self.quoted(term.node)
        if term.column:
            table, column = self.schema.columns_by_id[term.column[1]]
            subject = f"{column.name} in {table.name}"
        message = _EMPTY_OPERAND(subject=subject)
        failure = sql.fail("empty_operand", message, term.type)
        return replace(term, sql=f"coalesce({term.sql}, {failure})", required=True, hop=None)

    def answer(self, result: str, type: Type, reason: str, code: str = "arithmetic_error") -> Term:
        """A result that is NULL when there is no answer: in strict mode, that stops the run."""
        if not self.scope.strict:
            return Term(result, type)
        return Term(f"coalesce({result}, {sql.fail(code, reason, type)})", type, True)

    def reading(
        self,
        text: Term,
        read: Callable[[str], str],
        type: Type,
        code: str = "arithmetic_error",
    ) -> Term:
        """Text read as another type. Empty text stays empty; unreadable text has no answer."""
        if not self.scope.strict:
            return Term(read(text.sql), type)
        # The SQL is shared by every caller, whatever their language.
        with translation.override(None):
            failure = sql.fail(code, _UNREADABLE(text=self.quoted(text.node), type=type), type)
        checked = self.once(text, lambda it: f"(CASE WHEN {it} IS NOT NULL THEN coalesce({read(it)}, {failure}) END)")
        return Term(checked, type, text.required)


def _may_be_large(term: Term) -> bool:
    """Whether the value needs a size check.

    A value made only of literals is bounded by the expression's length, and `if` only passes a value on.
    """
    if isinstance(term.node, Variable):
        # A list is not copied to be read, and measuring it would take time in its length.
        return term.type == TEXT
    is_constant = all(isinstance(child, Literal) for child in term.node.children)
    return sql.is_text_or_list(term.type) and not is_constant and not term.branches
