"""What a query reads: a table's records, or the rows of another query."""

from dataclasses import dataclass, replace

from django.utils.translation import gettext as _

from chatrooms.expressions import ProblemError, Term, quote, to_json, types
from chatrooms.expressions.frames import Frame
from chatrooms.tables.queries.checking import Checking
from chatrooms.tables.queries.compiled import CompiledQuery, ResultColumn
from chatrooms.tables.queries.report import Location
from chatrooms.tables.queries.sql.layers import listed
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.indexes import Wish
from chatrooms.tables.reads.paging import SortKey, id_key
from chatrooms.tables.reads.search import labelled_targets, search_sql
from chatrooms.tables.schema.snapshot import SnapshotTable


@dataclass(frozen=True)
class Source:
    """Rows for FROM, under the alias `t`."""

    sql: str
    table: SnapshotTable
    keys: list[SortKey]
    """Their own order, in which no two are equal."""
    columns: tuple[ResultColumn, ...] | None = None
    """None where the rows are the table's records, with all that those store."""
    has_records: bool = True
    is_table: bool = False

    def frame(self, checking: Checking, *, is_whole: bool) -> Frame:
        sight = checking.scope.sight
        frame = Frame(self.sql, ROW, takes_joins=not sight.is_careful, is_outermost=True, is_whole=is_whole)
        return frame.holding(sight.source(self.table)) if self.columns is None else frame

    def row(self, frame: Frame, time_zone: str) -> Term:
        """`$row`, which is also the item of `$rows`."""
        if self.columns is None:
            return Term(f"{ROW}.id", self.table.link_type, True, home=frame)
        members = {each.name: Term(each.sql, each.type, column=each.source, home=frame) for each in self.columns}
        shape = types.ObjectType(tuple((each.name, each.type) for each in self.columns))
        return Term(object_sql(self.columns, time_zone), shape, True, home=frame, members=members)


def object_sql(columns: tuple[ResultColumn, ...], time_zone: str) -> str:
    """A result's row `t` as one jsonb value."""
    pairs = [f"{quote(each.name)}, {to_json(Term(each.sql, each.type), time_zone)}" for each in columns]
    # A function takes at most 100 arguments.
    parts = (f"jsonb_build_object({', '.join(pairs[at : at + 50])})" for at in range(0, len(pairs), 50))
    return f"({' || '.join(parts)})"


def of_table(checking: Checking, location: Location, name: str) -> Source | None:
    try:
        table = checking.snapshot.table(checking.scope.table(name).id)
    except ProblemError as error:
        checking.report.found.append((location, error.problem))
        return None
    checking.usage.read(table.id)
    if reader := checking.reader:
        table = reader.visible(table)
        checking.indexes |= {Wish("lookup", *column) for column in reader.rule_lookups(table)}
    return Source(checking.scope.sight.rows(table), table, [id_key()], is_table=True)


def of_query(checking: Checking, inner: CompiledQuery) -> Source:
    keys = [replace(key, sql=f"{ROW}.s{number}", linked=None) for number, key in enumerate(inner.keys)]
    rows = inner.source if inner.limit is None else f"({inner.selecting(f'{ROW}.*')})"
    if not inner.has_all_columns:
        return Source(rows, inner.table, keys, inner.columns, inner.has_records)
    positions = listed({f"s{number}": f"_k.s{number}" for number in range(len(keys))})
    found = f"FROM {checking.scope.sight.source(inner.table)} {ROW} JOIN {rows} _k ON _k.id = {ROW}.id"
    return Source(f"(SELECT {ROW}.*, {positions} {found})", inner.table, keys)


def search_condition(checking: Checking, location: Location, source: Source, words: str) -> str | None:
    """It names the record's columns without an alias, so it must not stand beside a join."""
    reader = checking.reader
    if reader is None or source.columns is not None:
        message = _("search looks through a table's records for a person. It cannot be used here.")
        checking.report.add(location, "invalid_shape", message, _("Write icontains(text, part) in where."))
        return None
    searched = (source.table, *labelled_targets(reader, source.table).values())
    checking.indexes |= {Wish("search", each.id) for each in searched}
    return search_sql(reader, source.table, words)
