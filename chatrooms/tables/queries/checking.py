"""Compiles the expressions of one query and its inner ones, and gathers their problems and what they read."""

from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from chatrooms.expressions import (
    Compiled,
    ProblemError,
    Scope,
    Term,
    Usage,
    compile_condition,
    compile_expression,
    parse,
    types,
)
from chatrooms.expressions.syntax.names import walk
from chatrooms.expressions.syntax.nodes import Call, Literal, Node
from chatrooms.expressions.syntax.parser import COLUMN_ID
from chatrooms.expressions.values import FAILED
from chatrooms.tables.queries import limits
from chatrooms.tables.queries.hints import for_queries
from chatrooms.tables.queries.report import Location, Report
from chatrooms.tables.reads.indexes import Wish
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import Snapshot

_SEARCHING = ("related", "matching", "lookup", "records")


class TooLarge(Exception):
    """Nothing more is checked once a query is past a limit of size."""


@dataclass
class Checking:
    snapshot: Snapshot
    scope: Scope
    """The scope before `$row` is bound."""
    report: Report = field(default_factory=Report)
    usage: Usage = field(default_factory=Usage)
    indexes: set[Wish] = field(default_factory=set)
    selected: frozenset[str] = frozenset()
    """The names in the `select` of the query that is being compiled."""
    _characters: int = 0
    _sql_characters: int = 0

    @property
    def reader(self) -> Reader | None:
        """None with a command's authority."""
        return self.scope.sight if isinstance(self.scope.sight, Reader) else None

    def value(self, location: Location, text: str, scope: Scope, into: types.Type | None = None) -> Compiled:
        self._count(location, text)
        return self._accepted(location, text, scope, compile_expression(text, scope, into))

    def condition(self, location: Location, text: str, scope: Scope) -> Compiled:
        self._count(location, text)
        return self._accepted(location, text, scope, compile_condition(text, scope))

    def column_value(self, location: Location, term: Term) -> Term:
        """A value as a result can hold it."""
        item = term.type.item if isinstance(term.type, types.ListType) else term.type
        if isinstance(item, types.ObjectType):
            message = _("A column cannot hold whole rows of a result.")
            self.report.add(location, "type_mismatch", message, _("Use one of its fields."))
            return FAILED
        if isinstance(term.type, types.RowType):
            return Term(f"({term.sql}).id", term.type.link, term.required)
        return replace(term, type=types.TEXT) if term.type == types.NULL else term

    def _count(self, location: Location, text: str) -> None:
        self._characters += len(COLUMN_ID.sub("c", text[: limits.SQL_CHARACTERS]))
        if self._characters > limits.CHARACTERS or self._sql_characters > limits.SQL_CHARACTERS:
            message = _(
                "A query's expressions may have {most} characters in all, and fewer if they read long formulas."
            )
            self.report.add(location, "limit_exceeded", message.format(most=f"{limits.CHARACTERS:,}"))
            raise TooLarge

    def _accepted(self, location: Location, text: str, scope: Scope, compiled: Compiled) -> Compiled:
        self._sql_characters += len(compiled.sql)
        key = str(location[-1])
        for problem in compiled.problems:
            self.report.found.append((location, for_queries(problem, text, scope, key, self.selected)))
        for table_id, column_id in sorted(compiled.usage.columns) if self.reader else ():
            column = self.snapshot.table(table_id).column(column_id)
            if self.reader and self.reader.is_closed(column):
                message = _("Column {column} comes from a table that you may not read.")
                self.report.add(location, "forbidden", message.format(column=column.name))
        self.usage |= compiled.usage
        self.indexes |= {Wish("lookup", *column) for column in compiled.usage.matched}
        return compiled


def tree_of(text: str | None) -> Node:
    """For looking ahead at an expression. A faulty one is reported when it is compiled."""
    try:
        return parse(text or "")
    except ProblemError:
        return Literal(None)


def searches(node: Node) -> bool:
    """Whether it looks for records in a table."""
    return any(isinstance(each, Call) and each.name in _SEARCHING for each in walk(node))
