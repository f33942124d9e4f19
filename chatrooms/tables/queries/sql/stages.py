"""One query over its source: its `where`, groups, columns, `having` and order, as SQL."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.expressions import Compiled, Scope, Term, Value, sql, types
from chatrooms.expressions.checking.rows import as_list
from chatrooms.expressions.compiler import result_within
from chatrooms.expressions.frames import Frame
from chatrooms.expressions.limits import MAX_EXPRESSION_MB, MAX_VALUE_MB
from chatrooms.expressions.sight import ALWAYS
from chatrooms.expressions.syntax.names import OTHER_ROWS, free_names, walk
from chatrooms.expressions.syntax.nodes import Binary, Call, Field, Literal, Node, Variable
from chatrooms.expressions.syntax.printer import apply_edits
from chatrooms.expressions.values import FAILED, Order, Rows
from chatrooms.tables.queries.checking import Checking, searches, tree_of
from chatrooms.tables.queries.compiled import CompiledQuery, ResultColumn
from chatrooms.tables.queries.naming import column_reference
from chatrooms.tables.queries.report import Location
from chatrooms.tables.queries.schemas import FillRange, Grouping, Query, Selected
from chatrooms.tables.queries.sql.filling import Fill
from chatrooms.tables.queries.sql.grouping import GroupedRecords
from chatrooms.tables.queries.sql.layers import Layers, listed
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
        is_narrowed = query.search or (query.where and not all(map(searches, _conditions(tree_of(query.where)))))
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


@dataclass
class Grouped(Stage):
    fill: Fill | None = None
    group_sql: dict[str, str] = field(default_factory=dict)
    """By the name of its column in the bottom query."""
    text_keys: set[str] = field(default_factory=set)

    @property
    def ties(self) -> list[SortKey]:
        names = dict.fromkeys(group.name for group in self.query.group_by or ())
        return [SortKey(self.columns[name].sql, self.columns[name].type.sql, False, path=name) for name in names]

    def compile(self) -> CompiledQuery:
        where, groups = self.narrowed(), self.query.group_by or []
        self.stored["group_by"] = []
        for index, group in enumerate(groups):
            self._group(index, group)
        for index, entry in enumerate(self.query.select or ()):
            self.columns[entry.name] = _read_as(self.layers.above, self.value("select", index, entry, self.scope))
        if not self.columns:
            message = _("A query with no groups needs a select.")
            self.checking.report.add((*self.location, "select"), "missing_key", message)
        having, keys = self.having(self.scope), self.keys(Ordering(self.checking, self.columns, None, self.scope))
        result = self.result(lambda values: self._grouped(values, where), having, keys)
        units = {group.name: self._unit(group) for group in groups}
        columns = (replace(each, is_group=each.name in units, unit=units.get(each.name)) for each in result.columns)
        return replace(result, columns=tuple(columns), is_grouped=True)

    @property
    def scope(self) -> Scope:
        assert isinstance(self.row, Term)
        order = tuple((key.sql, key.direction) for key in self.source.keys) or (("NULL::text", "ASC"),)
        rows = as_list(Rows(self.frame, self.row, order, group=self.layers.at_bottom))
        return replace(self.checking.scope.bind("row", dict(self.columns)).bind("rows", rows), result=self)

    def _group(self, index: int, group: Grouping) -> None:
        place, key = (*self.location, "group_by", index), self.value("group_by", index, group, self.row_scope)
        if isinstance(key.type, types.ListType):
            items = f"SELECT DISTINCT {sql.identity(Value('_i.item', key.type.item))} AS item"
            items += f" FROM ({sql.items_query(key)}) _i"
            alias = self.frame.join(index, lambda it: f"LEFT JOIN LATERAL ({items}) {it} ON true")
            item = key.type.item
            key = Term(f"{alias}.item", item.link if isinstance(item, types.RowType) else item)
        if key.type == types.BOOLEAN and not key.required:
            key = replace(key, sql=f"({key.sql} IS TRUE)", required=True)
        if isinstance(key.type, types.AttachmentType):
            self.checking.report.add((*place, "value"), "type_mismatch", _("Files cannot be grouped by."))
        self.columns[group.name] = _read_as(self.layers.at_bottom, key)
        name = self.layers.name_of(self.columns[group.name].sql)
        self.group_sql[name] = key.sql
        if key.type.sql == types.TEXT.sql:
            self.text_keys.add(name)
        if group.fill and key.type != types.UNKNOWN:
            self._fill((*place, "fill"), group, name, key.type)

    def _fill(self, place: Location, group: Grouping, name: str, key_type: types.Type) -> None:
        if key_type != types.DATE or self.fill:
            hint = _("Group by start_of(date, unit), with a unit such as 'day' or 'month'.")
            self.checking.report.add(place, "type_mismatch", _("One group can be filled, and it must be a date."), hint)
        written = group.fill.model_dump(by_alias=True, exclude_none=True) if isinstance(group.fill, FillRange) else {}
        ends = {
            end: self.checking.value((*place, end), text, self.checking.scope, types.DATE)
            for end, text in written.items()
        }
        self.stored["group_by"][-1]["fill"] = {end: compiled.stored for end, compiled in ends.items()} or True
        start, end = (ends[each].sql if each in ends else "NULL" for each in ("from", "to"))
        self.fill = Fill(name, self._unit(group) or "day", start, end)
        moment = _moment_in(tree_of(group.value))
        for other in self.query.group_by or ():
            if other is not group and _moment_in(tree_of(other.value)) == moment:
                message = _("{name} comes from the same date, so the added rows would contradict it.")
                hint = _("Work it out in select instead, as in year($row.Month).")
                self.checking.report.add(place, "invalid_shape", message.format(name=other.name), hint)

    def _unit(self, group: Grouping) -> str | None:
        """That of its `start_of`, which may be in a formula or in the inner query."""
        tree, source = tree_of(group.value), self.columns[group.name].column
        if source and (formula := self.checking.snapshot.columns_by_id[source[1]][1].expression):
            return period_of(tree_of(formula))
        inner: dict[tuple[str, ...], str | None] = {("row", each.name): each.unit for each in self.source.columns or ()}
        return period_of(tree) or inner.get(tree.path)

    def _grouped(self, values: dict[str, str], where: str) -> str:
        keys, reader = self.group_sql, self.checking.reader
        totals = {name: each for name, each in values.items() if name not in keys}
        records = GroupedRecords(self.frame, where, keys, totals)
        # A command's SQL is the same whatever its tables hold.
        quicker = records.by_subtotals(reader, self.source.table) if reader and self.source.is_table else None
        grouped = quicker or records.sql(self.text_keys)
        return self.fill.sql(grouped, list(keys), [*keys, *totals]) if self.fill else grouped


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
        return _read_as(self.layers.at_bottom, compile_in(self.row_scope))

    def compile(self) -> CompiledQuery:
        where = self.narrowed()
        for index, entry in enumerate(self.query.select or ()):
            scope = self._result_scope(hidden_by=self.source_names)
            if self._reads_result(tree_of(entry.value)):
                term = _read_as(self.layers.above, self.value("select", index, entry, scope))
                self.stored["select"][-1]["value"] = self._by_position(self.stored["select"][-1]["value"])
            else:
                term = _read_as(self.layers.at_bottom, self.value("select", index, entry, self.row_scope))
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
        return _read_as(self.layers.at_bottom, term)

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


def period_of(node: Node) -> str | None:
    match node:
        case Call("start_of", (_, Literal(str(unit)))):
            return unit
    return None


def _moment_in(node: Node) -> Node:
    """The date that it is a period or a part of, or else itself."""
    match node:
        case Call("start_of" | "date" | "year" | "quarter" | "month" | "week" | "day" | "weekday", (moment, *_rest)):
            return _moment_in(moment)
    return node


def _conditions(node: Node) -> list[Node]:
    is_both = isinstance(node, Binary) and node.operator == "and"
    return [each for child in node.children for each in _conditions(child)] if is_both else [node]


def _read_as(place: Callable[[str], str], term: Term) -> Term:
    """The value as it is read from the layer that `place` puts it in."""
    if term.type == types.UNKNOWN:
        return FAILED
    return Term(place(term.sql), term.type, term.required, column=term.source.column)


def _term_of(column: ResultColumn) -> Term:
    return Term(column.sql, column.type, column=column.source)
