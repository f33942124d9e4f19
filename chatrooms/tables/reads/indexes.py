"""The indexes that make lookups, sorts and searches quick. Nobody asks for one by name."""

import re
from dataclasses import dataclass
from hashlib import sha256
from typing import NamedTuple

from chatrooms.core import folding
from chatrooms.tables.reads.computed import compiled_column
from chatrooms.tables.reads.paging import number_sql, sorted_sql
from chatrooms.tables.reads.search import haystacks_sql
from chatrooms.tables.rehearsal import rehearsal
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import execute, fetch_all

_MATCHES = re.compile("matching|lookup", re.IGNORECASE)


class Wish(NamedTuple):
    """A use that an index could serve: a `lookup` of a column, its `asc` or `desc` order, or a `search` of a table."""

    purpose: str
    table_id: str
    column_id: str = ""


@dataclass(frozen=True)
class Index:
    name: str
    definition: str
    """What follows `ON <table>`."""


def index_for(snapshot: Snapshot, wish: Wish) -> Index | None:
    """None where an index would not help."""
    purpose, table = wish.purpose, snapshot.table(wish.table_id)
    if purpose == "search":
        keys = ", ".join(f"({haystack}) gin_trgm_ops" for haystack in haystacks_sql(table))
        name = f"search_{sha256((table.id + keys + folding.INSTALL_SQL).encode()).hexdigest()[:24]}"
        return Index(name, f"USING gin ({keys})")
    column = table.column(wish.column_id)
    if column.is_computed or column.kind.is_list:
        return None
    if purpose == "lookup":
        if column.unique:
            return None
        if column.kind.is_text:
            # A B-tree refuses long text, and a hash index slows down as equal values pile up.
            return Index(f"{column.id}_lookup", f"USING spgist ({column.id})")
        purpose = "asc"
    key = f"({number_sql(column.id)})" if column.kind.numbered else sorted_sql(column.id, snapshot.stored_type(column))
    return Index(f"{column.id}_{purpose}", f"({key} {purpose} NULLS LAST, id)")


def ensure_index(snapshot: Snapshot, table_id: str, column_id: str) -> None:
    """Indexes a column that records are looked up by, in the caller's transaction."""
    table, index = snapshot.table(table_id), index_for(snapshot, Wish("lookup", table_id, column_id))
    # IF NOT EXISTS alone would hold up the table's writers even when there is nothing to do.
    if index and _may_index(table) and index.name not in existing_indexes(table):
        execute(f"CREATE INDEX IF NOT EXISTS {index.name} ON {table.relation} {index.definition}")


def _may_index(table: SnapshotTable) -> bool:
    """A rehearsal indexes only its own copies, and only if they have records."""
    if not (current := rehearsal.get()):
        return True
    return current.with_records and fetch_all("SELECT to_regclass(%s)", [f"pg_temp.{table.relation}"]) != [(None,)]


def index_links(snapshot: Snapshot, table: SnapshotTable) -> None:
    """Its links, and the columns by which formulas match records to it or from it."""
    for column in table.columns:
        if column.link_table_id:
            ensure_index(snapshot, table.id, column.id)
    for owner, formula in snapshot.columns_by_id.values():
        if formula.expression and _MATCHES.search(formula.expression):
            for table_id, column_id in sorted(compiled_column(snapshot, formula.id).usage.matched):
                if table.id in (owner.id, table_id):
                    ensure_index(snapshot, table_id, column_id)


def drop_indexes(table: SnapshotTable, column: SnapshotColumn) -> None:
    """For a column that goes, or changes type. Its constraints have been dropped."""
    for name in existing_indexes(table):
        if name.startswith((f"{column.id}_", "search_")):
            execute(f"DROP INDEX {table.physical_schema}.{name}")


def existing_indexes(table: SnapshotTable) -> dict[str, bool]:
    """Whether each is usable: one whose build was interrupted is not."""
    return dict(
        fetch_all(
            "SELECT relname::text, indisvalid FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid"
            " WHERE indrelid = %s::regclass",
            [table.relation],
        )
    )
