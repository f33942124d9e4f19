"""What a caller hands the compiler, and what it gets back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Protocol

from django.utils.translation import gettext as _

from chatrooms.expressions.frames import Frame
from chatrooms.expressions.problems import Problem, ProblemError, did_you_mean
from chatrooms.expressions.schema import Schema, Table
from chatrooms.expressions.sight import ALWAYS, Sight
from chatrooms.expressions.syntax.nodes import Node
from chatrooms.expressions.types import UNKNOWN, Type

ColumnKey = tuple[str, str]
Order = tuple[str, str]
"""SQL to sort by, and its direction."""
ASCENDING, DESCENDING = "ASC NULLS LAST", "DESC NULLS LAST"


def order_sql(order: Iterable[Order]) -> str:
    return ", ".join(f"{key} {direction}" for key, direction in order)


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
    # The FROM clause whose row it comes from, in which a link can be followed by a join.
    home: Frame | None = None
    # For a list: the rows that its items come from.
    rows: "Rows | None" = None
    # For a row of a query's result: its columns.
    members: Mapping[str, "Term"] | None = None
    # For `distinct`, `year` and `is_empty`: a quicker way to count, compare or negate it starts from this.
    distinct_of: "Term | None" = None
    year_of: "Term | None" = None
    opposite: str | None = None
    # For a query's input: its text, which is read as a date or a number where a literal would be.
    given: str | None = None

    @property
    def source(self) -> "Term":
        """The term at the far end of its links."""
        return self.hop.value.source if self.hop else self

    def at(self, node: Node) -> "Term":
        """As `replace(self, node=node)`, which with this many fields takes an eighth of compiling a command."""
        placed = object.__new__(Term)
        vars(placed).update(vars(self), node=node)
        return placed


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
class Match:
    """Rows whose ``own`` value equals ``wanted``, which comes from outside them."""

    own: str
    wanted: str
    totalled_in: Frame | None = None

    @property
    def sql(self) -> str:
        return f"{self.own} = {self.wanted}"


@dataclass(frozen=True)
class Rows:
    """A list as ``item`` for each row of ``frame`` that passes ``match`` and ``conditions``."""

    frame: Frame
    item: Term
    order: tuple[Order, ...]
    conditions: tuple[str, ...] = ()
    match: Match | None = None
    group: Callable[[str], str] | None = None
    """For ``$rows``: has the grouping query work out an aggregate, and gives the SQL that reads it."""
    is_closed: bool = True
    """Whether the item and conditions read no row from outside."""

    @property
    def condition(self) -> str:
        return f"({' AND '.join(self.conditions)})" if self.conditions else ALWAYS

    @property
    def order_sql(self) -> str:
        return order_sql(self.order)


class ResultRows(Protocol):
    """The result of a query, for the expressions that are worked out on its rows."""

    @property
    def order(self) -> tuple[Order, ...]:
        """Tells any two rows apart."""

    def window(self, call_sql: str) -> str:
        """Has the query work out a window function, and gives the SQL that reads it."""

    def of_record(self, node: Node, compile_in: Callable[["Scope"], Term]) -> Term | None:
        """The value of a part that reads only the record behind the row, or None for any other part."""


@dataclass(frozen=True)
class Scope:
    """The names that an expression may use. A mapping, such as ``input``, groups variables.

    When ``strict``, arithmetic on an empty or without an answer fails instead of giving empty.
    ``readable`` limits the tables that may be named, or that a link may be followed into.
    SQL that goes inside another expression's needs an ``alias_prefix`` of its own.
    """

    schema: Schema
    sight: Sight
    variables: Mapping[str, Value | Mapping[str, Value]] = field(default_factory=dict)
    strict: bool = False
    readable: frozenset[str] | None = None
    alias_prefix: str = "_e"
    result: ResultRows | None = None
    is_formula: bool = False
    """Whether this is a computed column, whose other rows are its table's records."""

    def may_read(self, table: Table) -> bool:
        return self.readable is None or table.id in self.readable

    def table(self, name_or_id: str) -> Table:
        """Raises ProblemError, whose hint names only tables that may be read."""
        if self.readable is not None and not self.readable:
            raise ProblemError("forbidden", _("No table can be read here."))
        try:
            table = self.schema.table(name_or_id)
        except ProblemError as error:
            names = [each.name for each in self.schema.tables if self.may_read(each)]
            message = _("This room has no table '{name}'.").format(name=name_or_id)
            if error.problem.error == "ambiguous_table" and name_or_id in names:
                raise
            raise ProblemError("unknown_table", message, did_you_mean(name_or_id, names)) from None
        if not self.may_read(table):
            raise ProblemError("forbidden", _("You may not read this table."))
        return table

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
    matched: set[ColumnKey] = field(default_factory=set)
    """The columns by which it finds records of another table, which should be indexed."""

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
