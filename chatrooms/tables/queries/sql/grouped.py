"""A query that has `group_by`."""

from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from chatrooms.expressions import Scope, Term, Value, sql, types
from chatrooms.expressions.checking.rows import as_list
from chatrooms.expressions.syntax.nodes import Call, Node
from chatrooms.expressions.syntax.patterns import period_of
from chatrooms.expressions.values import Rows
from chatrooms.tables.queries.checking import tree_of
from chatrooms.tables.queries.compiled import CompiledQuery
from chatrooms.tables.queries.report import Location
from chatrooms.tables.queries.schemas import FillRange, Grouping
from chatrooms.tables.queries.sql.filling import Fill
from chatrooms.tables.queries.sql.group_by import GroupedRecords
from chatrooms.tables.queries.sql.ordering import Ordering
from chatrooms.tables.queries.sql.stages import Stage, read_as
from chatrooms.tables.reads.paging import SortKey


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
            self.columns[entry.name] = read_as(self.layers.above, self.value("select", index, entry, self.scope))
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
        self.columns[group.name] = read_as(self.layers.at_bottom, key)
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
        """The unit of the group's `start_of`, which may be in a formula or in the inner query."""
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


def _moment_in(node: Node) -> Node:
    """The date that it is a period or a part of, or else itself."""
    match node:
        case Call("start_of" | "date" | "year" | "quarter" | "month" | "week" | "day" | "weekday", (moment, *_rest)):
            return _moment_in(moment)
    return node
