"""A query that has a row for each row of its source."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from chatrooms.expressions import Scope, Term, Value
from chatrooms.expressions.sight import ALWAYS
from chatrooms.expressions.syntax.names import OTHER_ROWS, free_names, walk
from chatrooms.expressions.syntax.nodes import Field, Node, Variable
from chatrooms.expressions.syntax.printer import apply_edits
from chatrooms.tables.queries.checking import searches, tree_of
from chatrooms.tables.queries.compiled import CompiledQuery, ResultColumn
from chatrooms.tables.queries.naming import column_reference
from chatrooms.tables.queries.schemas import Query
from chatrooms.tables.queries.sql.layers import listed
from chatrooms.tables.queries.sql.ordering import Ordering
from chatrooms.tables.queries.sql.sources import Source
from chatrooms.tables.queries.sql.stages import Stage, read_as
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.paging import SortKey, id_key


@dataclass
class Ungrouped(Stage):
    """A row for each row of the source, whose `$row` also has the columns that come before."""

    own_names: dict[str, Term] = field(default_factory=dict)
    """The result's columns that `$row` means in the expression being compiled."""

    @property
    def ties(self) -> list[SortKey]:
        return [replace(key, sql=self.layers.at_bottom(key.sql)) for key in self.source.keys]

    def of_record(self, node: Node, compile_in: Callable[[Scope], Term]) -> Term | None:
        names = free_names(node)
        if "row" not in names or names & {"item", "outer"} or self._reads_result(node):
            return None
        return read_as(self.layers.at_bottom, compile_in(self.row_scope))

    def compile(self) -> CompiledQuery:
        where = self.narrowed()
        for index, entry in enumerate(self.query.select or ()):
            scope = self._result_scope(hidden_by=self.source_names)
            if self._reads_result(tree_of(entry.value)):
                term = read_as(self.layers.above, self.value("select", index, entry, scope))
                self.stored["select"][-1]["value"] = self._by_position(self.stored["select"][-1]["value"])
            else:
                term = read_as(self.layers.at_bottom, self.value("select", index, entry, self.row_scope))
            self.columns[entry.name] = term
        having = self.having(self._result_scope(hidden_by=set()))
        sortable = {each.name: self._lifted(_term_of(each)) for each in self.source.columns or ()} | self.columns
        table = self.source.table if self.source.columns is None else None
        keys = self.keys(Ordering(self.checking, sortable, table, self.row_scope, self._lifted))
        if not self.query.select:
            self.columns = {name: self._lifted(term) for name, term in self.all_columns().items()}
        result = self.result(lambda cells: f"SELECT {listed(cells)} FROM {self.frame.sql} WHERE {where}", having, keys)
        if self.query.select or self.source.columns is None:
            return replace(result, has_all_columns=not self.query.select)
        kept = zip(result.columns, self.source.columns, strict=True)
        return replace(result, columns=tuple(replace(new, unit=old.unit) for new, old in kept))

    @cached_property
    def source_names(self) -> set[str]:
        if self.source.columns is None:
            return {"id", *self.source.table.value_keys, *(each.name for each in self.source.table.columns)}
        return {each.name for each in self.source.columns}

    def all_columns(self) -> dict[str, Term]:
        """For a query with no `select`. An outer query reads the records themselves."""
        if self.source.columns is not None:
            return {each.name: _term_of(each) for each in self.source.columns}
        reader, table = self.checking.reader, self.source.table
        if reader is None or not self.is_outermost:
            return {}
        empty, terms = reader.empty_ids(table), {each: reader.column(each).term for each in table.value_keys}
        return {
            name: Term(f"NULL::{terms[each].type.sql}", terms[each].type) if each in empty else terms[each]
            for each, name in table.value_keys.items()
        }

    def _lifted(self, term: Term) -> Term:
        return read_as(self.layers.at_bottom, term)

    def _result_scope(self, hidden_by: set[str]) -> Scope:
        by_position = {column_reference(number): term for number, term in enumerate(self.columns.values())}
        self.own_names = {name: term for name, term in (self.columns | by_position).items() if name not in hidden_by}
        return replace(self.checking.scope.bind("row", self.own_names), result=self)

    def _reads_result(self, node: Node) -> bool:
        return OTHER_ROWS in free_names(node) or bool(self._own_fields(node))

    def _own_fields(self, node: Node) -> list[Field]:
        fields = (each for each in walk(node) if isinstance(each, Field))
        return [each for each in fields if each.subject == Variable("row") and each.name in self.own_names]

    def _by_position(self, text: str) -> str:
        """The table may later gain a column of the same name, which must not take the earlier column's place."""
        names = list(self.columns)
        fields = [each for each in self._own_fields(tree_of(text)) if each.name in names]
        edits = [(each.dot, each.end, f".{column_reference(names.index(each.name))}") for each in fields]
        return apply_edits(text, edits) if self.source.columns is None else text


class Listing(Ungrouped):
    """Plain records of a table. Links are followed for the rows of one page, and indexes serve the order."""

    @classmethod
    def suits(cls, query: Query, source: Source) -> bool:
        if not source.is_table or query.group_by is not None or query.having:
            return False
        trees = [tree_of(entry.value) for entry in query.select or ()]
        named = {each.name for tree in trees for each in walk(tree) if isinstance(each, Field)}
        own = {name for at, entry in enumerate(query.select or ()) for name in (entry.name, column_reference(at))}
        reads_result = (named & own) - {each.name for each in source.table.columns} - {"id"}
        across = any(OTHER_ROWS in free_names(tree) for tree in trees)
        return not (reads_result or across or (trees and any(map(searches, [*trees, tree_of(query.where)]))))

    @property
    def ties(self) -> list[SortKey]:
        return [id_key()]

    @cached_property
    def row(self) -> Value:
        return Value(ROW, self.source.table.row_type, True)

    def compile(self) -> CompiledQuery:
        conditions = [each for each in (self.where(), self.search()) if each and each != ALWAYS]
        for index, entry in enumerate(self.query.select or ()):
            self.columns[entry.name] = self.value("select", index, entry, self.row_scope)
        keys = self.keys(Ordering(self.checking, self.columns, self.source.table, self.row_scope))
        return CompiledQuery(
            self.checking.report,
            columns=tuple(
                ResultColumn(name, term.type, term.sql, source=term.source.column)
                for name, term in (self.columns or self.all_columns()).items()
            ),
            source=self.source.sql,
            condition=" AND ".join(conditions) or ALWAYS,
            keys=keys,
            has_records=True,
            is_listing=True,
            has_all_columns=not self.query.select,
        )


def _term_of(column: ResultColumn) -> Term:
    return Term(column.sql, column.type, column=column.source)
