"""What a caller hands the compiler, and what it gets back."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace

from chatrooms.expressions.problems import Problem
from chatrooms.expressions.schema import Schema
from chatrooms.expressions.sight import Sight
from chatrooms.expressions.syntax.nodes import Node
from chatrooms.expressions.types import UNKNOWN, Type

ColumnKey = tuple[str, str]


@dataclass(frozen=True)
class Value:
    """SQL that is safe to use as an operand. ``required`` means that it is never empty."""

    sql: str
    type: Type
    required: bool = False


@dataclass(frozen=True)
class Term(Value):
    """A value with what the checker knows about where it came from."""

    node: Node = field(default_factory=Node)
    # A condition whose NULL means false. Left like this, it can use an index.
    loose: bool = False
    # For a list: a query of its items, which spares building the array.
    items: str | None = None
    # For a list that is written out: its items.
    elements: tuple["Term", ...] | None = None
    # The text literals that it may be, to check against a select's options.
    choices: tuple[Node, ...] = ()
    column: ColumnKey | None = None
    # For `append`: the list and the new item.
    appended: tuple[Value, Value] | None = None
    # For `if`: the condition and its two values.
    branches: tuple["Term", "Term", "Term"] | None = None
    # For a value of a linked record: how it is reached.
    hop: "Hop | None" = None

    @property
    def source(self) -> "Term":
        """The term at the far end of its links."""
        return self.hop.value.source if self.hop else self


@dataclass(frozen=True)
class Hop:
    """``value`` is worked out on the record ``alias`` of ``rows``, whose id is ``link_sql``.

    Unless it is a test, it depends on that record alone, so that the linked table can be sorted by it.
    """

    link_sql: str
    rows: str
    alias: str
    value: Term
    is_careful: bool = False
    """Whether ``value`` must stay in the select list, which is worked out only once the record is found visible."""

    @property
    def term(self) -> Term:
        """The value as a subquery, which is empty or false when the link is empty.

        A test uses EXISTS, so that the planner can start from the linked table.
        """
        value, found = self.value, f"FROM {self.rows} {self.alias} WHERE {self.alias}.id = {self.link_sql}"
        if value.loose and self.is_careful:
            return Term(f"((SELECT {value.sql} {found}) IS TRUE)", value.type, loose=True)
        if value.loose:
            return Term(f"EXISTS (SELECT {found} AND {value.sql})", value.type, loose=True)
        return Term(f"(SELECT {value.sql} {found})", value.type, column=value.column, hop=self)


FAILED = Term("NULL", UNKNOWN)


@dataclass(frozen=True)
class Scope:
    """The names that an expression may use. A mapping, such as ``input``, groups variables.

    When ``strict``, arithmetic on an empty or without an answer fails instead of giving empty.
    ``readable`` limits the tables that a link may be followed into.
    SQL that goes inside another expression's needs an ``alias_prefix`` of its own.
    """

    schema: Schema
    sight: Sight
    variables: Mapping[str, Value | Mapping[str, Value]] = field(default_factory=dict)
    strict: bool = False
    readable: frozenset[str] | None = None
    alias_prefix: str = "_e"

    def bind(self, name: str, value: Value | Mapping[str, Value]) -> "Scope":
        return replace(self, variables={**self.variables, name: value})

    def lenient(self) -> "Scope":
        return replace(self, strict=False)


@dataclass
class Usage:
    """What an expression reads. The ``all_`` sets add what its computed columns read."""

    tables: set[str] = field(default_factory=set)
    columns: set[ColumnKey] = field(default_factory=set)
    all_tables: set[str] = field(default_factory=set)
    all_columns: set[ColumnKey] = field(default_factory=set)
    links: set[ColumnKey] = field(default_factory=set)
    lookups: set[ColumnKey] = field(default_factory=set)
    references: set[tuple[str, ...]] = field(default_factory=set)
    groups: set[str] = field(default_factory=set)

    def __or__(self, other: "Usage") -> "Usage":
        return Usage(*(getattr(self, f.name) | getattr(other, f.name) for f in fields(self)))

    def read(self, table_id: str, column_id: str | None = None) -> None:
        self.tables.add(table_id)
        self.all_tables.add(table_id)
        if column_id:
            self.columns.add((table_id, column_id))
            self.all_columns.add((table_id, column_id))


@dataclass(frozen=True)
class Compiled:
    """``sql`` is usable only when there are no ``problems``. ``stored`` names columns by id."""

    term: Term
    stored: str
    problems: tuple[Problem, ...]
    usage: Usage
    reference: tuple[str, ...] | None = None
    values: int = 0
    """How many texts and lists it holds in memory."""

    @property
    def sql(self) -> str:
        return self.term.sql

    @property
    def type(self) -> Type:
        return self.term.type

    @property
    def required(self) -> bool:
        return self.term.required

    @property
    def value(self) -> Value:
        return Value(self.sql, self.type, self.required)
