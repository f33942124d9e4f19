"""A quick test of whether writes have touched anything that one person can see.

People whose rule names them share no work, but most writes are then hidden from each of them.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from chatrooms.tables.reads.alike import kept
from chatrooms.tables.reads.computed import compiled_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.rule_conditions import RULE_ROW
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import fetch_in_time

_MOST_RECORDS = 10_000
_VERSIONS = "ARRAY(SELECT version FROM tables_dataversion WHERE id = ANY ('{{{}}}'::uuid[]) ORDER BY id)::text"
_RECORDS = f"""(
    SELECT CASE WHEN count(*) <= {_MOST_RECORDS} THEN concat(sum(hashtextextended(id || ' ' || version, 0))) END
    FROM (SELECT id, version FROM {{}} t LIMIT {_MOST_RECORDS + 1}) seen)"""


class Stamp(NamedTuple):
    whole: str
    """Changes with every write to the tables."""
    seen: tuple[str, ...]
    """Stays the same while the person's view of them does."""


def stamp_of(reader: Reader, table_ids: Collection[str]) -> Stamp | None:
    """None if it would tell no more than that something was written, or would take long."""
    if not (sql := kept("stamp's SQL", lambda: _stamp_sql(reader, table_ids), table_ids)):
        return None
    ((whole, *seen),) = fetch_in_time(sql)
    return None if None in seen else Stamp(whole, tuple(seen))


def _stamp_sql(reader: Reader, table_ids: Collection[str]) -> str | None:
    snapshot = reader.snapshot
    tables = [snapshot.table(each) for each in sorted(snapshot.table_ids.intersection(table_ids))]
    read_whole = {
        each for table in tables for sql in _on_whole_data(reader, table) for each in snapshot.tables_read_by(sql)
    }
    ruled = [table for table in tables if table.id not in read_whole and reader.hides_rows(table)]
    if not ruled:
        return None
    owners = {str(snapshot.room_id), snapshot.company_id, *table_ids}
    parts = [_VERSIONS.format(",".join(each)) for each in (owners, owners - {table.id for table in ruled})]
    parts += [_RECORDS.format(reader.careful.source(table)) for table in ruled]
    return f"SELECT {', '.join(parts)}"


def _on_whole_data(reader: Reader, table: SnapshotTable) -> Iterator[str]:
    """The SQL by which a hidden record can change how a visible one is shown."""
    for column in table.columns:
        yield from (reader.holds(table, rule, RULE_ROW) for rule in (column.read_rule, column.write_rule))
        if column.published:
            yield compiled_column(reader.snapshot, column.id).sql
    yield reader.holds(table, table.write_rule, RULE_ROW)
