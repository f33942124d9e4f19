"""What PostgreSQL has measured of a table. It chooses between ways to the same result, so it may be a little old."""

from collections.abc import Iterable, Sequence
from math import inf
from time import monotonic

from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.sql import fetch_all

_KEPT_SECONDS = 60
# A negative figure is a share of the rows.
_DIFFERENT_VALUES = """
SELECT attname::text, greatest(CASE WHEN n_distinct < 0 THEN -n_distinct * reltuples ELSE n_distinct END, 1)
FROM pg_stats JOIN pg_namespace ON nspname = schemaname
JOIN pg_class ON relname = tablename AND relnamespace = pg_namespace.oid WHERE schemaname = %s AND tablename = %s
"""
_SIZES = """
SELECT name, coalesce(pg_sequence_last_value(pg_get_serial_sequence(name, 'id')::regclass), 0)
FROM unnest(%s::text[]) name
"""


def different_values(snapshot: Snapshot, table: SnapshotTable, column_id: str) -> float:
    """About how many a stored column has. Infinite until the table has been analysed."""
    key = ("different values", table.id)
    until, counts = snapshot.memo.get(key, (0, {}))
    if until <= monotonic():
        counts = dict(fetch_all(_DIFFERENT_VALUES, [table.physical_schema, table.physical_name]))
        snapshot.memo[key] = monotonic() + _KEPT_SECONDS, counts
    return float(counts.get(column_id, inf))


def table_sizes(tables: Sequence[SnapshotTable]) -> dict[str, int]:
    """By id, how many records each has ever had. Unlike PostgreSQL's own count, it is right just after an import."""
    names = {table.relation: table.id for table in tables}
    return {names[name]: size for name, size in fetch_all(_SIZES, [list(names)])}


def sizes_on_disk(tables: Iterable[SnapshotTable]) -> dict[str, int]:
    """In bytes, with their indexes, by id. A table that has been dropped is left out."""
    relations = {table.id: table.relation for table in tables}
    query = "SELECT id, pg_total_relation_size(to_regclass(name)) FROM unnest(%s::text[], %s::text[]) given (id, name)"
    sizes = fetch_all(query, [list(relations), list(relations.values())])
    return {table_id: size for table_id, size in sizes if size is not None}
