"""`insert`, `update`, `upsert` and `delete`."""

from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from django.utils.translation import gettext as _
from pydantic import Field

from chatrooms.expressions import WHOLE_DATA, Value, types
from chatrooms.expressions.sql import is_cheap
from chatrooms.tables.schema.snapshot import SnapshotTable
from commands.language import limits
from commands.language.compiling.context import UNKNOWN, Site
from commands.language.parts import Expression
from commands.language.steps.assignments import Assignment, compile_values, insert_sql, require_complete, update_sql
from commands.language.steps.base import Step
from commands.language.steps.guards import among_visible, cell_sql, guarded, sparing_hidden
from commands.language.steps.reading import at_row, compile_where, refuse_if_none, select_only_row
from commands.language.words.expressions import Speaker

# Until loops have written this many rows by id, no row has enough versions to matter.
_FEW_WRITES = 100


@dataclass(frozen=True)
class _Target:
    where_sql: str
    only_id: str | None = None
    """Set when it is one row, and not a list of them."""


class Insert(Step):
    """Adds a row, and gives it. Columns that are left out take their defaults."""

    example: ClassVar = {"name": "order", "table": "Orders", "values": {"Customer": "$input.who", "Status": "'open'"}}
    writes: ClassVar = True

    kind: Literal["insert"]
    table: str
    values: dict[str, Expression] = Field(max_length=limits.COLUMNS)

    def compile(self, site: Site) -> None:
        table = site.at("table").table(self.table)
        assignments = compile_values(site, table, self.values)
        row = site.variable(table.row_type, True) if table and self.name else UNKNOWN
        if table:
            require_complete(site, table, self.values, assignments)
            _insert(site, table, assignments, row.sql if self.name else None)
        # A new row differs on each run, so treat it as depending on the inputs.
        site.define(self.name, row).from_input = True

    def words(self, say: Speaker) -> str:
        added = say("Add a record to {table}", table=say.term(self.table))
        return say.sentence(added + say.settings(self.values), self.name)


class _Targeted(Step):
    """A write to the rows that `row` or `where` picks."""

    writes: ClassVar = True

    table: str
    row: Expression = None
    where: Expression = None
    optional: bool = False
    message: str | None = None

    def target(self, site: Site, table: SnapshotTable | None) -> _Target:
        if (self.row is None) == (self.where is None):
            hint = _("'row' takes a record, a link or a list of them; 'where' a condition on $row (true for all).")
            site.error("invalid_shape", _("`{kind}` needs either 'row' or 'where'.").format(kind=self.kind), hint)
        if self.row is None:
            return _Target(self._matching(site, table))
        place = site.at("row")
        several = isinstance(place.trial(self.row).type, types.ListType)
        wanted = (types.ListType(table.link_type) if several else table.link_type) if table else None
        ids = place.value(self.row, wanted).sql
        if wanted and not is_cheap(ids):
            held = site.variable(wanted).sql
            site.emit(f"{held} := {ids};")
            ids = held
        picked = f"t.id = ANY({ids})" if several else f"t.id = {ids}"
        if table and site.function.sight.hides_rows(table):
            return _Target(f"{picked} AND {among_visible(site, table, 'true')}", None if several else ids)
        return _Target(picked, None if several else ids)

    def _matching(self, site: Site, table: SnapshotTable | None) -> str:
        where = compile_where(site, table, self.where)
        if self.where is not None and not site.follows_caller and (site.frame.inputs or "row" not in site.mentioned):
            site.at("where").advise(
                "where_ignores_inputs",
                _(
                    "This `{kind}` picks records without looking at any input, so it may reach more than is meant."
                ).format(kind=self.kind),
                _("Compare a column with an input, such as $row.SKU = $input.sku."),
            )
        return where.sql

    def finish(self, site: Site, table: SnapshotTable | None, change_sql: str, target: _Target) -> None:
        result, none_sql = UNKNOWN, "NOT FOUND"
        if table and target.only_id:
            result = site.variable(table.row_type, not self.optional) if self.name else UNKNOWN
            only_id = target.only_id
            if site.function.sight.hides_rows(table):
                only_id = f"(SELECT t.id FROM {WHOLE_DATA.source(table)} t WHERE {target.where_sql})"
            _write_one(site, table, change_sql, only_id, result.sql if self.name else None)
        elif table and self.name:
            result = site.variable(types.ListType(table.row_type))
            gathered = f"SELECT array_agg(c.t ORDER BY (c.t).id) INTO {result.sql} FROM c"
            site.emit(f"WITH c AS ({change_sql} WHERE {target.where_sql} RETURNING t) {gathered};")
            none_sql = f"{result.sql} IS NULL"
        else:
            site.emit(f"{change_sql} WHERE {target.where_sql};")
        refuse_if_none(site, table, self.message, None if self.optional else none_sql)
        site.define(self.name, result)

    def target_words(self, say: Speaker) -> str:
        table = say.term(self.table)
        if self.row is not None:
            return say("{row} in {table}", table=table, row=say.value(self.row))
        return say("every record of {table}{where}", table=table, where=say.where(self.where))

    def outcome_words(self, say: Speaker, action: str) -> str:
        is_worth_saying = self.row is None or self.message
        unmatched = say.when_none(self.optional, self.message) if is_worth_saying else ""
        return say.sentence(action, self.name, several=self.row is None) + unmatched


class Update(_Targeted):
    """Changes `row` (a row, a link or a list of them) or every row matching `where`, and gives the new row or rows.
    In `values`, `$row` is the row as it stands. No match fails the run, unless `optional`."""

    example: ClassVar = {"table": "Products", "row": "$product", "values": {"Stock": "$row.Stock - $input.qty"}}

    kind: Literal["update"]
    values: dict[str, Expression] = Field(min_length=1, max_length=limits.COLUMNS)

    def compile(self, site: Site) -> None:
        table = site.at("table").table(self.table)
        target = self.target(site, table)
        assignments = compile_values(at_row(site, table), table, self.values)
        change_sql = update_sql(site, table, sparing_hidden(site, assignments)) if table else ""
        with guarded(site, table, assignments, target.where_sql):
            self.finish(site, table, change_sql, target)

    def words(self, say: Speaker) -> str:
        changed = say("Change {target}", target=self.target_words(say))
        return self.outcome_words(say, changed + say.settings(self.values))


class Delete(_Targeted):
    """Deletes rows, picked as for `update`, and gives them. A row that others link to cannot be deleted."""

    example: ClassVar = {"table": "Order lines", "where": "$row.Order = $input.order"}

    kind: Literal["delete"]

    def compile(self, site: Site) -> None:
        table = site.at("table").table(self.table)
        target = self.target(site, table)
        if table:
            site.function.writes.add(table.id)
        with guarded(site, table, None, target.where_sql):
            self.finish(site, table, f"DELETE FROM {WHOLE_DATA.source(table)} t" if table else "", target)

    def words(self, say: Speaker) -> str:
        return self.outcome_words(say, say("Delete {target}", target=self.target_words(say)))


class Upsert(Step):
    """Updates the row whose `key` columns equal their `values`, or adds one, and gives it. `$row` is empty when it
    adds, so write `coalesce($row.Qty, 0) + 1`."""

    example: ClassVar = {
        "table": "Products",
        "key": ["SKU"],
        "values": {"SKU": "$input.sku", "Stock": "coalesce($row.Stock, 0) + $input.qty", "Unit price": 1},
    }
    writes: ClassVar = True

    kind: Literal["upsert"]
    table: str
    key: list[str] = Field(min_length=1, max_length=limits.COLUMNS)
    values: dict[str, Expression] = Field(max_length=limits.COLUMNS)

    def compile(self, site: Site) -> None:
        table = site.at("table").table(self.table)
        row = site.variable(table.row_type) if table else UNKNOWN
        assignments = compile_values(site.lending(row=row), table, self.values)
        if table:
            require_complete(site, table, self.values, assignments)
            self._write(site, table, row, {each.column.id: each for each in assignments})
        site.define(self.name, replace(row, required=True))

    def _write(self, site: Site, table: SnapshotTable, row: Value, values: dict[str, Assignment]) -> None:
        keys = self._keys(site, table, values)
        site.function.lookups.append({(table.id, column_id) for column_id in keys})
        others = [each for column_id, each in values.items() if column_id not in keys]
        for each in others:
            _advise_on_empty_row(each)
        same_key = " AND ".join(f"{cell_sql(site, key.column)} = {key.sql}" for key in keys.values())
        select_only_row(site, table, among_visible(site, table, same_key), row.sql)
        into = row.sql if self.name else None
        site.emit(f"IF {row.sql}.id IS NULL THEN")
        _insert(site, table, [*keys.values(), *others], into)
        if others:
            site.emit("ELSE")
            with guarded(site, table, others, f"t.id = {row.sql}.id"):
                _write_one(site, table, update_sql(site, table, sparing_hidden(site, others)), f"{row.sql}.id", into)
        site.emit("END IF;")

    def _keys(self, site: Site, table: SnapshotTable, values: dict[str, Assignment]) -> dict[str, Assignment]:
        """The key columns' assignments, each worked out once into a variable."""
        keys = {}
        for index, name in enumerate(self.key):
            place = site.at("key", index)
            column = place.column(table, name)
            if column is None:
                continue
            place.store(column.id)
            if column.id not in values:
                place.error(
                    "missing_value", _("The key column {column} needs an entry in 'values'.").format(column=column.name)
                )
                continue
            value = values[column.id]
            if ("row",) in value.compiled.usage.references:
                value.site.error("invalid_key", _("A key's value finds the record, so it cannot use $row."))
            held = site.variable(value.compiled.type).sql
            site.emit(f"{held} := {value.or_default()};")
            keys[column.id] = replace(value, sql=held, given_sql=None)
        return keys

    def words(self, say: Speaker) -> str:
        written = say(
            "Change the record of {table} with the same {key}, or add one if there is none",
            table=say.term(self.table),
            key=say.listed([say.term(name) for name in self.key]),
        )
        return say.sentence(written + say.settings(self.values), self.name)


def _insert(site: Site, table: SnapshotTable, assignments: list[Assignment], into: str | None) -> None:
    with guarded(site, table, assignments, None):
        site.emit(insert_sql(site, table, assignments) + _ending(into))


def _ending(into: str | None) -> str:
    return f" RETURNING t.* INTO {into};" if into else ";"


def _write_one(site: Site, table: SnapshotTable, change_sql: str, id_sql: str, into: str | None) -> None:
    """PostgreSQL keeps every version that a run makes of a row, and a lookup by id tries them all.

    So a long loop reads the index backwards, which meets the newest first but costs a little more.
    """
    by_id = f"{change_sql} WHERE t.id = {id_sql}{_ending(into)}"
    if not site.loops:
        site.emit(by_id)
        return
    newest = (
        f"SELECT n.ctid FROM {WHOLE_DATA.source(table)} n"
        f" WHERE n.id BETWEEN {id_sql} AND {id_sql} ORDER BY n.id DESC LIMIT 1"
    )
    count = site.function.looped_writes
    site.emit(f"{count} := {count} + 1;", f"IF {count} <= {_FEW_WRITES} THEN", by_id)
    site.emit("ELSE", f"{change_sql} WHERE t.ctid = ({newest}){_ending(into)}", "END IF;")


def _advise_on_empty_row(assignment: Assignment) -> None:
    written = assignment.compiled.stored
    is_guarded = any(guard in written.lower() for guard in ("coalesce", "if", "is_empty"))
    if ("row",) in assignment.compiled.usage.references and "empty_operand" in assignment.sql and not is_guarded:
        message = _("$row is empty when the upsert adds a record, and arithmetic on an empty fails the run.")
        assignment.site.advise("empty_row_in_upsert", message, _("Write coalesce($row.…, 0)."))
