"""Indexes a large table in the background, for the ways in which people really read it."""

import logging
from collections.abc import Collection
from time import monotonic

from django.db import DatabaseError

from chatrooms.jobs.queue import enqueue_on_commit
from chatrooms.tables.indexes import Index, existing_indexes, index_for
from chatrooms.tables.schema import Snapshot, SnapshotTable
from chatrooms.tables.snapshot import load_snapshot
from chatrooms.tables.sql import execute, fetch_column, sqlstate

logger = logging.getLogger(__name__)

SLOW_READ_SECONDS = 0.004
LARGE_TABLE_ROWS = 10_000
MAX_INDEXES = 24
"""Each one slows the table's writes."""
_ASK_AGAIN_SECONDS = 60


def note_read(snapshot: Snapshot, table: SnapshotTable, helpful: Collection[tuple[str, str]], seconds: float) -> None:
    if seconds < SLOW_READ_SECONDS:
        return
    asked = snapshot.memo.setdefault(("indexes asked", table.id), {})
    now = monotonic()
    wanted = sorted(each for each in helpful if asked.get(each, 0) <= now)
    if wanted:
        asked.update(dict.fromkeys(wanted, now + _ASK_AGAIN_SECONDS))
        enqueue_on_commit(build_indexes, str(snapshot.room_id), table.id, [*map(list, wanted)])


def build_indexes(room_id: str, table_id: str, wanted: list[list[str]]) -> None:
    """A job. Reads and writes go on meanwhile; if it fails, a later slow read asks again."""
    snapshot = load_snapshot(room_id)
    table = next((table for table in snapshot.tables if table.id == table_id), None)
    if table is None or not _is_large(table):
        return
    indexes = [
        index_for(snapshot, table, purpose, column_id)
        for purpose, column_id in wanted
        if not column_id or column_id in table.value_keys
    ]
    # One build at a time in the whole database: they are heavy, and two on a table deadlock.
    if not fetch_column("SELECT pg_try_advisory_lock(hashtextextended('build indexes', 0))")[0]:
        return
    try:
        for index in filter(None, indexes):
            _build(table, index)
    except DatabaseError as error:
        logger.warning("Could not index table %s (SQLSTATE %s)", table.id, sqlstate(error))
    finally:
        execute("SELECT pg_advisory_unlock(hashtextextended('build indexes', 0))")


def _is_large(table: SnapshotTable) -> bool:
    return bool(fetch_column(f"SELECT 1 FROM {table.relation} OFFSET {LARGE_TABLE_ROWS} LIMIT 1"))


def _build(table: SnapshotTable, index: Index) -> None:
    existing = existing_indexes(table)
    if existing.get(index.name) or len(existing) >= MAX_INDEXES:
        return
    is_search = index.name.startswith("search_")
    if is_search:
        execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    for name in existing:
        if name == index.name or (is_search and name.startswith("search_")):
            execute(f"DROP INDEX CONCURRENTLY {table.physical_schema}.{name}")
    execute(f"CREATE INDEX CONCURRENTLY {index.name} ON {table.relation} {index.definition}")
    execute(f"ANALYZE {table.relation}")
