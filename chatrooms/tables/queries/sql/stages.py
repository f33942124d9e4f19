"""What every query does over its source: its `where`, `search`, columns, `having` and order, as SQL."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.expressions import Compiled, Scope, Term, Value, types
from chatrooms.expressions.compiler import result_within
from chatrooms.expressions.frames import Frame
from chatrooms.expressions.limits import MAX_EXPRESSION_MB, MAX_VALUE_MB
from chatrooms.expressions.sight import ALWAYS
from chatrooms.expressions.syntax.nodes import Node
from chatrooms.expressions.syntax.patterns import conditions_in
from chatrooms.expressions.values import FAILED, Order
from chatrooms.tables.queries.checking import Checking, searches, tree_of
from chatrooms.tables.queries.compiled import CompiledQuery, ResultColumn
from chatrooms.tables.queries.report import Location
from chatrooms.tables.queries.schemas import Query, Selected
from chatrooms.tables.queries.sql.layers import Layers
from chatrooms.tables.queries.sql.ordering import Ordering
from chatrooms.tables.queries.sql.sources import Source, search_condition
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.indexes import Wish
from chatrooms.tables.reads.paging import SortKey, id_key


@dataclass
class Stage:
    """The steps that every query takes. It is also the `ResultRows` of its expressions."""

    checking: Checking
    location: Location
    query: Query
    source: Source
    is_outermost: bool
    stored: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Term] = field(default_factory=dict)
    layers: Layers = field(default_factory=Layers)
    _made_values: int = 0

    def compile(self) -> CompiledQuery:
        raise NotImplementedError

    @property
    def ties(self) -> list[SortKey]:
        """The keys that tell any two rows of the result apart."""
        raise NotImplementedError

    @property
    def order(self) -> tuple[Order, ...]:
        return tuple((key.sql, key.direction) for key in self.ties)

    def window(self, call_sql: str) -> str:
        return self.layers.above(call_sql)

    def of_record(self, node: Node, compile_in: Callable[[Scope], Term]) -> Term | None:
        return None

    @cached_property
    def frame(self) -> Frame:
        query = self.query
        is_narrowed = query.search or (query.where and not all(map(searches, conditions_in(tree_of(query.where)))))
        stops_early = query.limit is not None and query.group_by is None and not query.order_by
        return self.source.frame(self.checking, is_whole=not is_narrowed and not stops_early)

    @cached_property
    def row(self) -> Value:
        return self.source.row(self.frame, self.checking.snapshot.time_zone)

    @property
    def row_scope(self) -> Scope:
        return self.checking.scope.bind("row", self.row)

    def where(self) -> str:
        if not (self.query.where or "").strip():
            return ALWAYS
        compiled = self.checking.condition((*self.location, "where"), self.query.where or "", self.row_scope)
        self.stored["where"] = compiled.stored
        self.checking.indexes |= {Wish("lookup", *column) for column in compiled.usage.lookups}
        return f"({compiled.sql})"

    def search(self) -> str | None:
        words = (self.query.search or "").strip()
        return search_condition(self.checking, (*self.location, "search"), self.source, words) if words else None

    def narrowed(self) -> str:
        """Applies `search` to the frame, and gives the condition on its rows."""
        if search := self.search():
            self.frame.source = f"(SELECT * FROM {self.source.sql} {ROW} WHERE {search})"
        return self.where()

    def value(self, key: str, index: int, entry: Selected, scope: Scope) -> Term:
        """One entry of `group_by` or `select`."""
        place = (*self.location, key, index)
        compiled = self.checking.value((*place, "value"), entry.value, scope)
        self.stored.setdefault(key, []).append({"name": entry.name, "value": compiled.stored})
        if entry.name in self.columns:
            message = _("Two columns are named '{name}'.").format(name=entry.name)
            is_group = key == "select" and any(entry.name == each.name for each in self.query.group_by or ())
            hint = _("A group is a column already. Leave it out of select.") if is_group else _("Choose another name.")
            self.checking.report.add((*place, "name"), "duplicate_name", message, hint)
        return self.checking.column_value((*place, "value"), self._within_memory(compiled))

    def having(self, scope: Scope) -> str:
        if not (self.query.having or "").strip():
            return ALWAYS
        compiled = self.checking.condition((*self.location, "having"), self.query.having or "", scope)
        self.stored["having"] = compiled.stored
        return compiled.sql

    def keys(self, ordering: Ordering) -> list[SortKey]:
        keys, stored = ordering.keys((*self.location, "order_by"), self.query.order_by or [])
        if stored:
            self.stored["order_by"] = stored
        return keys if id_key() in keys or id_key(True) in keys else [*keys, *self.ties]

    def result(self, bottom: Callable[[dict[str, str]], str], having: str, keys: list[SortKey]) -> CompiledQuery:
        has_records = self.query.group_by is None and self.source.has_records
        shown = {f"c{number}": term.sql for number, term in enumerate(self.columns.values())}
        shown |= {f"s{number}": key.sql for number, key in enumerate(keys)}
        shown |= {name: self.layers.at_bottom(f"{ROW}.{name}") for name in ("id", "version") if has_records}
        return CompiledQuery(
            self.checking.report,
            columns=tuple(
                ResultColumn(name, term.type, f"{ROW}.c{number}", source=term.source.column)
                for number, (name, term) in enumerate(self.columns.items())
            ),
            source=f"({self.layers.sql(bottom, shown, having)})",
            keys=[replace(key, sql=f"{ROW}.s{number}", linked=None) for number, key in enumerate(keys)],
            has_records=has_records,
        )

    def _within_memory(self, compiled: Compiled) -> Term:
        """PostgreSQL keeps what each column made until it has finished with the row."""
        if compiled.term.column and not self.checking.snapshot.columns_by_id[compiled.term.column[1]][1].is_computed:
            return compiled.term
        self._made_values += compiled.values
        if compiled.values and self._made_values * MAX_VALUE_MB > MAX_EXPRESSION_MB:
            entries = len(self.query.select or ()) + len(self.query.group_by or ())
            return result_within(compiled.term, MAX_EXPRESSION_MB * 2**20 // entries)
        return compiled.term


def read_as(place: Callable[[str], str], term: Term) -> Term:
    """The value as it is read from the layer that `place` puts it in."""
    if term.type == types.UNKNOWN:
        return FAILED
    return Term(place(term.sql), term.type, term.required, column=term.source.column)
