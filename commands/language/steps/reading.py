"""`get` and `find`, and the row selection that the writing steps share with them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, ClassVar, Literal

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop
from pydantic import Field

from chatrooms.core.wording import Wording
from chatrooms.expressions import WHOLE_DATA, Compiled, Term, Value, read_field, types
from chatrooms.expressions.checking.rows import as_list
from chatrooms.expressions.frames import Frame
from chatrooms.expressions.values import ASCENDING, Rows
from chatrooms.tables.reads.paging import as_numbered, sort_key
from chatrooms.tables.schema.snapshot import SnapshotTable
from commands.language import limits
from commands.language.compiling.context import UNKNOWN, Site
from commands.language.compiling.messages import own_message_sql, worded_sql
from commands.language.compiling.totals import Totals, variables_in
from commands.language.parts import Expression
from commands.language.steps.base import Step
from commands.language.steps.guards import among_visible
from commands.language.words.expressions import Speaker

_NO_MATCH = Wording(gettext_noop("No record of {table} matches."))
_SEVERAL_MATCH = Wording(gettext_noop("Several records of {table} match."))


def at_row(site: Site, table: SnapshotTable | None) -> Site:
    """The site at which `$row` is the table's row `t`."""
    return site.lending(row=Value("t", table.row_type, True) if table else UNKNOWN)


def compile_where(site: Site, table: SnapshotTable | None, where: Any) -> Compiled:
    compiled = at_row(site, table).at("where").condition(True if where is None else where, lenient=True)
    site.function.lookups.append(compiled.usage.lookups)
    return replace(compiled, term=replace(compiled.term, sql=among_visible(site, table, compiled.sql)))


def refuse_if_none(site: Site, table: SnapshotTable | None, message: str | None, none_sql: str | None) -> None:
    """The message is checked even for an optional step, which has no `none_sql`."""
    if message:
        message_sql = own_message_sql(site.at("message").message(message))
    else:
        message_sql = worded_sql(_NO_MATCH(table=table.name if table else ""))
    if none_sql:
        site.refuse_if(none_sql, "row_not_found", message_sql)


def select_only_row(site: Site, table: SnapshotTable, where_sql: str, row_sql: str) -> None:
    matches = site.variable(types.ListType(table.row_type)).sql
    site.emit(f"{matches} := ARRAY(SELECT t FROM {WHOLE_DATA.source(table)} t WHERE {where_sql} LIMIT 2);")
    site.refuse_if(f"cardinality({matches}) > 1", "ambiguous_row", worded_sql(_SEVERAL_MATCH(table=table.name)))
    site.emit(f"{row_sql} := {matches}[1];")


def _order_sql(site: Site, table: SnapshotTable, order_by: Sequence[str], where: Compiled) -> str:
    keys = []
    for index, written in enumerate(order_by):
        place = site.at("order_by", index)
        is_name = any(column.name == written for column in table.columns)
        sign = "-" if written.startswith("-") and not is_name else ""
        name = written.removeprefix(sign)
        if name == "id" and not any(column.name == name for column in table.columns):
            keys.append(f"t.id{' DESC' if sign else ''}")
        elif column := place.column(table, name):
            place.store(sign + column.id)
            value = read_field(Value("t", table.row_type, True), column.id, site.scope.lenient())
            sorted_by = as_numbered(site.function.snapshot, place.accept(None, value).term)
            key = sort_key(sorted_by, bool(sign), site.time_zone)
            keys.append(f"{key.sql} {key.direction}")
    # A plain `id` would tempt the planner to walk the whole table in id order, and pass over the lookup's index.
    return ", ".join([*keys, "t.id + 0" if where.usage.lookups else "t.id"])


def _totalled(site: Site, table: SnapshotTable, found_sql: str) -> Value:
    """The rows as a list that is never built."""
    function, sight = site.function, site.scope.sight
    frame = Frame(f"(SELECT * {found_sql})", "_f", takes_joins=not sight.is_careful).holding(sight.source(table))
    fixed = [*site.frame.inputs.values(), *(each.value for each in site.names.values() if not each.settable)]
    totals = Totals(
        (*site.frame.called_at, *site.location),
        len(function.statements),
        frame,
        variables_in(each.sql for each in fixed),
        function.declare("record"),
        function.declare("text[]"),
    )
    function.totals.append(totals)
    site.emit("")
    record = Term("_f.id", table.link_type, True, home=frame)
    return as_list(Rows(frame, record, ((record.sql, ASCENDING),), group=totals.take))


class Get(Step):
    """The one matching row, or with `order_by` the first (`[]` is creation order). None fails the run, unless
    `optional`, which gives an empty row; several fail it too."""

    example: ClassVar = {"name": "product", "table": "Products", "where": "$row.SKU = $input.sku"}

    kind: Literal["get"]
    table: str
    where: Expression = None
    order_by: list[str] | None = Field(None, max_length=limits.COLUMNS)
    optional: bool = False
    message: str | None = None

    def compile(self, site: Site) -> None:
        table = site.at("table").table(self.table)
        if self.where is None and self.order_by is None:
            site.at("where").error(
                "missing_key", _("'where' is required here."), _("Or give 'order_by', for the first record.")
            )
        where = compile_where(site, table, self.where)
        row = site.variable(table.row_type, not self.optional) if table else UNKNOWN
        if table and self.order_by is None:
            select_only_row(site, table, where.sql, row.sql)
        elif table:
            order = _order_sql(site, table, self.order_by or (), where)
            found = f"FROM {WHOLE_DATA.source(table)} t WHERE {where.sql}"
            site.emit(f"SELECT t.* INTO {row.sql} {found} ORDER BY {order} LIMIT 1;")
        refuse_if_none(site, table, self.message, None if self.optional else f"{row.sql}.id IS NULL")
        site.define(self.name, row)

    def words(self, say: Speaker) -> str:
        rows = {"table": say.term(self.table), "where": say.where(self.where), "order": say.order(self.order_by)}
        if self.order_by is None:
            found = say("Look up the record of {table}{where}", **rows)
        else:
            found = say("Look up the first record of {table}{where}{order}", **rows)
        return say.sentence(found, self.name) + say.when_none(self.optional, self.message)


class Find(Step):
    """A list of the matching rows. `order_by` is like `["-Date", "Name"]`; ties come in creation order."""

    example: ClassVar = {"name": "low", "table": "Products", "where": "$row.Stock < 5", "order_by": ["Stock"]}

    kind: Literal["find"]
    table: str
    where: Expression = None
    order_by: list[str] | None = Field(None, max_length=limits.COLUMNS)
    limit: Expression = None

    def compile(self, site: Site) -> None:
        table = site.at("table").table(self.table)
        where = compile_where(site, table, self.where)
        limit = self._limit_sql(site.at("limit"))
        rows = UNKNOWN
        if table:
            order = _order_sql(site, table, self.order_by or (), where)
            found = f"FROM {WHOLE_DATA.source(table)} t WHERE {where.sql}"
            if (*site.frame.called_at, *site.location) in site.function.listed:
                rows = site.variable(types.ListType(table.row_type))
                site.emit(f"{rows.sql} := ARRAY(SELECT t {found} ORDER BY {order}{limit});")
            else:
                rows = _totalled(site, table, f"{found} ORDER BY {order}{limit}" if limit else found)
        if self.name is None:
            site.advise(
                "unused_result", _("This `{kind}` has no name, so nothing can use its result.").format(kind=self.kind)
            )
        else:
            site.frame.ledger.made_to_be_read.append(site.define(self.name, rows))

    def _limit_sql(self, site: Site) -> str:
        """An empty limit is no limit."""
        if self.limit is None:
            return ""
        if type(self.limit) is int and self.limit < 0:
            site.error("invalid_shape", _("'limit' cannot be negative."))
        limit = site.variable(types.INTEGER).sql
        site.emit(f"{limit} := {site.value(self.limit, types.INTEGER).sql};")
        return f" LIMIT CASE WHEN {limit} < 0 THEN 0 ELSE {limit} END"

    def words(self, say: Speaker) -> str:
        found = say(
            "Find all records of {table}{where}{order}",
            table=say.term(self.table),
            where=say.where(self.where),
            order=say.order(self.order_by) if self.order_by else "",
        )
        if self.limit is not None:
            found += say(", up to {limit}", limit=say.value(self.limit))
        return say.sentence(found, self.name, several=True)
