"""Reading records. Each read is one statement, and takes no lock."""

import json
from collections.abc import Callable, Collection
from time import perf_counter
from typing import Any, TypeVar
from uuid import UUID

from django.db import DatabaseError, DataError, connection
from django.utils.translation import gettext as _

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.errors.tables import QUERY_FAILED
from chatrooms.tables import rights
from chatrooms.tables.index_upkeep import note_read
from chatrooms.tables.labels import label_sql
from chatrooms.tables.paging import make_cursor
from chatrooms.tables.record_sql import page_sql, record_json_sql
from chatrooms.tables.schema import Snapshot, SnapshotTable
from chatrooms.tables.selection import select_records
from chatrooms.tables.shapes import RecordFilter, RecordQuery
from chatrooms.tables.snapshot import load_snapshot, room_snapshot
from chatrooms.tables.sql import DEADLOCK, fetch_all, fetch_column, fetch_within, sqlstate

_T = TypeVar("_T")
READ_SECONDS = 30
_RETRIES = 4
_TIMED_OUT = "57014"


def list_records(access: RoomAccess, table_id: UUID | str, query: RecordQuery) -> bytes:
    """`{items, next_cursor}` as JSON."""

    def read(snapshot: Snapshot, table: SnapshotTable) -> bytes:
        selection = select_records(access, snapshot, table, query.where, query.search, query.order_by)
        item = record_json_sql(snapshot, table, access, query.labels)
        sql = page_sql(table, selection, item, query.limit + 1, query.cursor)
        started = perf_counter()
        rows = fetch_within(READ_SECONDS, sql)
        note_read(snapshot, table, selection.helpful_indexes, perf_counter() - started)
        page = rows[: query.limit]
        cursor = make_cursor(selection.keys, page[-1][1]) if len(rows) > len(page) else None
        items = ",".join(row[0] for row in page)
        return f'{{"items":[{items}],"next_cursor":{json.dumps(cursor)}}}'.encode()

    return reading(access, table_id, read)


def count_records(access: RoomAccess, table_id: UUID | str, query: RecordFilter) -> int:
    def read(snapshot: Snapshot, table: SnapshotTable) -> int:
        condition = select_records(access, snapshot, table, query.where, query.search).condition
        return int(fetch_within(READ_SECONDS, f"SELECT count(*) FROM {table.relation} t WHERE {condition}")[0][0])

    return reading(access, table_id, read)


def get_record(access: RoomAccess, table_id: UUID | str, record_id: int, *, labels: bool = False) -> bytes:
    def read(snapshot: Snapshot, table: SnapshotTable) -> bytes:
        item = record_json_sql(snapshot, table, access, labels)
        found = fetch_column(f"SELECT {item} FROM {table.relation} t WHERE t.id = {record_id:d}")
        if not found:
            raise NOT_FOUND(_("Record not found."))
        return str(found[0]).encode()

    return reading(access, table_id, read)


def records_json(
    snapshot: Snapshot, table: SnapshotTable, ids: Collection[int], access: RoomAccess | None = None
) -> bytes:
    """A JSON array in id order. The caller has checked that the table may be read."""
    item = record_json_sql(snapshot, table, access)
    items = fetch_column(f"SELECT {item} FROM {table.relation} t WHERE {_among(ids)} ORDER BY t.id")
    return f"[{','.join(items)}]".encode()


def link_labels(access: RoomAccess, table_id: UUID | str, ids: Collection[int]) -> dict[int, str]:
    def read(snapshot: Snapshot, table: SnapshotTable) -> dict[int, str]:
        label = label_sql(snapshot, table, "t")
        return dict(fetch_all(f"SELECT t.id, {label} FROM {table.relation} t WHERE {_among(ids)}"))

    return reading(access, table_id, read)


def link_choices(access: RoomAccess, table_id: UUID | str, search: str = "", limit: int = 50) -> list[dict[str, Any]]:
    """Records to offer for a link to this table, as `{id, label}`."""

    def read(snapshot: Snapshot, table: SnapshotTable) -> list[dict[str, Any]]:
        selection = select_records(access, snapshot, table, search=search)
        started = perf_counter()
        rows = fetch_all(
            f"SELECT t.id, {label_sql(snapshot, table, 't')} FROM {table.relation} t"
            f" WHERE {selection.condition} ORDER BY t.id LIMIT {limit:d}"
        )
        note_read(snapshot, table, selection.helpful_indexes, perf_counter() - started)
        return [{"id": record_id, "label": label} for record_id, label in rows]

    return reading(access, table_id, read)


def _among(ids: Collection[int]) -> str:
    return f"t.id = ANY('{{{','.join(f'{record_id:d}' for record_id in ids)}}}'::bigint[])"


def reading(access: RoomAccess, table_id: UUID | str, read: Callable[[Snapshot, SnapshotTable], _T]) -> _T:
    """Runs `read` on a readable table, and again if a schema change got in its way."""
    snapshot = room_snapshot(access)
    for _attempt in range(_RETRIES):
        try:
            return read(snapshot, rights.readable_table(access, snapshot, table_id))
        except DatabaseError as error:
            if sqlstate(error) == _TIMED_OUT:
                raise QUERY_FAILED(_("This search or filter takes too long. Narrow it.")) from None
            if connection.in_atomic_block:
                raise
            previous, snapshot = snapshot, load_snapshot(access.room_id)
            if snapshot.version != previous.version or sqlstate(error) == DEADLOCK:
                continue
            if isinstance(error, DataError):
                raise QUERY_FAILED(_("A value in this filter is out of range.")) from None
            raise
    return read(snapshot, rights.readable_table(access, snapshot, table_id))
