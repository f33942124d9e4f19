"""Indexes a large table in the background, for the ways in which people really read it."""

import logging
from collections.abc import Collection
from itertools import starmap
from time import monotonic

from django.db import DatabaseError, transaction

from chatrooms.jobs.queue import enqueue_on_commit
from chatrooms.tables.models import Table
from chatrooms.tables.reads.indexes import Index, Wish, existing_indexes, index_for
from chatrooms.tables.schema.loading import load_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.sql import execute, fetch_column, sqlstate

logger = logging.getLogger(__name__)

SLOW_READ_SECONDS = 0.004
LARGE_TABLE_ROWS = 10_000
MAX_INDEXES = 24
"""Each one slows the table's writes."""
_ASK_AGAIN_SECONDS = 10
_SEARCHED_TABLE_IDS = "SELECT right(tablename, 32)::uuid FROM pg_indexes WHERE indexname ~ '^search_[0-9a-f]{24}$'"


def note_read(snapshot: Snapshot, table: SnapshotTable, helpful: Collection[Wish], seconds: float) -> None:
    if seconds < SLOW_READ_SECONDS:
        return
    asked = snapshot.memo.setdefault(("indexes asked", table.id), {})
    now = monotonic()
    wishes = sorted(each for each in helpful if asked.get(each, 0) <= now)
    if wishes:
        asked.update(dict.fromkeys(wishes, now + _ASK_AGAIN_SECONDS))
        enqueue_on_commit(build_indexes, str(snapshot.room_id), table.id, wishes)


def build_indexes(room_id: str, table_id: str, wishes: list[list[str]]) -> None:
    """A job, after a slow read of this table. Reads and writes go on meanwhile; if it fails, a later one asks again."""
    snapshot = load_snapshot(room_id)
    live = {"", *snapshot.columns_by_id, *snapshot.table_ids}
    wanted = [wish for wish in starmap(Wish, wishes) if {table_id, wish.table_id, wish.column_id} <= live]
    tables = {id_: snapshot.table(id_) for wish in wanted for id_ in (table_id, wish.table_id)}
    large = {id_ for id_, table in tables.items() if _is_large(table)}
    # One build at a time in the whole database: they are heavy, and two on a table deadlock.
    if not large or not fetch_column("SELECT pg_try_advisory_lock(hashtextextended('build indexes', 0))")[0]:
        return
    try:
        # One core only, since the reads that asked for the index are still scanning the table.
        execute("SET max_parallel_maintenance_workers = 0")
        for wish in wanted:
            # Sorting a large table by a linked column needs an index on the linked table, even if that table is small.
            is_worthwhile = wish.table_id in large or (table_id in large and wish.purpose in ("asc", "desc"))
            if is_worthwhile and (index := index_for(snapshot, wish)):
                _build(tables[wish.table_id], index)
        for table in filter(_lacks_statistics, tables.values()):
            execute(f"ANALYZE {table.relation}")
    except DatabaseError as error:
        logger.warning("Could not index table %s (SQLSTATE %s)", table_id, sqlstate(error))
    finally:
        execute("RESET max_parallel_maintenance_workers")
        execute("SELECT pg_advisory_unlock(hashtextextended('build indexes', 0))")


def renew_search_indexes() -> None:
    """For `prepare`: rebuilds those that an earlier release made in another way, which no search would use."""
    indexed = fetch_column(_SEARCHED_TABLE_IDS)
    for table_id, room_id in Table.objects.filter(id__in=indexed, deleted_at=None).values_list("id", "chatroom_id"):
        snapshot = load_snapshot(room_id)
        table, index = snapshot.table(str(table_id)), index_for(snapshot, Wish("search", str(table_id)))
        existing = [name for name in existing_indexes(table) if name.startswith("search_")]
        if index and index.name not in existing:
            # Not concurrently, which would deadlock with another host's `prepare` that waits for its turn.
            with transaction.atomic():
                execute(f"CREATE INDEX {index.name} ON {table.relation} {index.definition}")
                execute(f"DROP INDEX {', '.join(f'{table.physical_schema}.{name}' for name in existing)}")
            execute(f"ANALYZE {table.relation}")


def _lacks_statistics(table: SnapshotTable) -> bool:
    """Whether PostgreSQL has not yet analysed the table, as after an import. Until then its query plans are guesses."""
    known = "SELECT 1 FROM pg_stats WHERE schemaname = %s AND tablename = %s LIMIT 1"
    return not fetch_column(known, [table.physical_schema, table.physical_name])


def _is_large(table: SnapshotTable) -> bool:
    return bool(fetch_column(f"SELECT 1 FROM {table.relation} OFFSET {LARGE_TABLE_ROWS} LIMIT 1"))


def _build(table: SnapshotTable, index: Index) -> None:
    existing = existing_indexes(table)
    is_search = index.name.startswith("search_")
    replaced = [name for name in existing if name == index.name or (is_search and name.startswith("search_"))]
    if existing.get(index.name) or len(existing) - len(replaced) >= MAX_INDEXES:
        return
    if is_search:
        execute("CREATE EXTENSION IF NOT EXISTS pg_trgm")
    for name in replaced:
        execute(f"DROP INDEX CONCURRENTLY {table.physical_schema}.{name}")
    execute(f"CREATE INDEX CONCURRENTLY {index.name} ON {table.relation} {index.definition}")
    execute(f"ANALYZE {table.relation}")
