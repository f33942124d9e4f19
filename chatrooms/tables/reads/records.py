"""Reading records. A page is one statement, and takes no lock."""

import json
from collections.abc import Callable, Collection
from time import perf_counter
from typing import Any, TypeVar
from uuid import UUID

from django.db import DatabaseError, DataError, connection
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import BUSY, NOT_FOUND
from chatrooms.core.errors.tables import QUERY_FAILED
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.reads.index_building import note_read
from chatrooms.tables.reads.labels import label_sql, shortened
from chatrooms.tables.reads.paging import make_cursor, page_sql, position_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.record_json import BARE_RECORD_SQL, record_json_sql
from chatrooms.tables.reads.selection import Selection, select_records
from chatrooms.tables.restarts import StartAgain
from chatrooms.tables.schema.loading import load_snapshot, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.schemas import RecordFilter, RecordQuery
from chatrooms.tables.sql import DEADLOCK, fetch_all, fetch_batch, fetch_column, fetch_in_time, sqlstate

_T = TypeVar("_T")
_ATTEMPTS = 20
_TIMED_OUT = "57014"


def list_records(access: RoomAccess, table_id: UUID | str, query: RecordQuery) -> bytes:
    """`{items, next_cursor}` as JSON."""

    def read(reader: Reader, table: SnapshotTable, selection: Selection) -> bytes:
        item = record_json_sql(reader, table, query.labels)
        found = page_sql(reader.rows(table), selection.condition, selection.keys, query.limit + 1, query.cursor)
        rows, is_cut = fetch_batch(f"SELECT {item} AS item, {position_sql(selection.keys)} AS key FROM ({found}) t")
        page = rows[: query.limit]
        cursor = make_cursor(selection.keys, page[-1][1]) if is_cut or len(rows) > len(page) else None
        items = ",".join(row[0] for row in page)
        return f'{{"items":[{items}],"next_cursor":{json.dumps(cursor)}}}'.encode()

    return _selecting(access, table_id, query, query.order_by, read)


def count_records(access: RoomAccess, table_id: UUID | str, query: RecordFilter) -> int:
    def read(reader: Reader, table: SnapshotTable, selection: Selection) -> int:
        return int(fetch_in_time(f"SELECT count(*) FROM {reader.rows(table)} t WHERE {selection.condition}")[0][0])

    return _selecting(access, table_id, query, None, read)


def get_record(access: RoomAccess, table_id: UUID | str, record_id: int, *, labels: bool = False) -> bytes:
    def read(reader: Reader, table: SnapshotTable) -> bytes:
        item = record_json_sql(reader, table, labels)
        found = fetch_in_time(f"SELECT {item} FROM {reader.source(table)} t WHERE t.id = {record_id:d}")
        if not found:
            raise NOT_FOUND(_("Record not found."))
        return str(found[0][0]).encode()

    return reading(access, table_id, read)


def records_json(reader: Reader, table: SnapshotTable, ids: Collection[int]) -> bytes:
    """A JSON array in id order. The caller has checked that the table may be read.

    Records past the size of one read come without their values, since the write that they answer has been made.
    """
    found = f"SELECT t.* FROM {reader.source(table)} t WHERE {_among(ids)} ORDER BY t.id"
    rows, is_cut = fetch_batch(f"SELECT {record_json_sql(reader, table)} AS item, id AS key FROM ({found}) t")
    if is_cut:
        rows += fetch_all(f"SELECT {BARE_RECORD_SQL} FROM ({found}) t WHERE t.id > {rows[-1][1]}")
    return f"[{','.join(row[0] for row in rows)}]".encode()


def files_in_record(reader: Reader, table: SnapshotTable, record_id: int) -> set[str]:
    """The ids of the files that the person can see in this record."""
    careful = reader.careful
    cells = [careful.cell(column, "t") for column in table.columns if column.kind.holds_files]
    return set(
        fetch_column(
            f"SELECT jsonb_array_elements(cell) ->> 'id' FROM {careful.source(table)} t,"
            f" unnest(ARRAY[{', '.join(cells)}]::jsonb[]) cell WHERE t.id = %s",
            [record_id],
        )
    )


def link_labels(access: RoomAccess, table_id: UUID | str, ids: Collection[int]) -> dict[int, str]:
    def read(reader: Reader, table: SnapshotTable) -> dict[int, str]:
        label = shortened(label_sql(reader, table, "t"))
        return dict(fetch_all(f"SELECT t.id, {label} FROM {reader.source(table)} t WHERE {_among(ids)}"))

    return reading(access, table_id, read)


def link_choices(access: RoomAccess, table_id: UUID | str, search: str = "", limit: int = 50) -> list[dict[str, Any]]:
    """Records to offer for a link to this table, as `{id, label}`."""

    def read(reader: Reader, table: SnapshotTable, selection: Selection) -> list[dict[str, Any]]:
        rows = fetch_in_time(
            f"SELECT t.id, {shortened(label_sql(reader, table, 't'))} FROM {reader.rows(table)} t"
            f" WHERE {selection.condition} ORDER BY t.id LIMIT {limit:d}"
        )
        return [{"id": record_id, "label": label} for record_id, label in rows]

    return _selecting(access, table_id, parse(RecordFilter, {"search": search}), None, read)


def _selecting(
    access: RoomAccess,
    table_id: UUID | str,
    query: RecordFilter,
    order_by: str | None,
    read: Callable[[Reader, SnapshotTable, Selection], _T],
) -> _T:
    """A slow read asks for the indexes that would help it, and so does one that runs out of time."""

    def timed(reader: Reader, table: SnapshotTable) -> _T:
        started = perf_counter()
        selection = select_records(reader, table, query.where, query.search, order_by)
        try:
            return read(reader, table, selection)
        finally:
            note_read(reader.snapshot, table, selection.helpful_indexes, perf_counter() - started)

    return reading(access, table_id, timed)


def _among(ids: Collection[int]) -> str:
    if isinstance(ids, range):
        return f"t.id >= {ids.start:d} AND t.id < {ids.stop:d}"
    return f"t.id = ANY('{{{','.join(f'{record_id:d}' for record_id in ids)}}}'::bigint[])"


class SchemaMoved(StartAgain):
    """A table is no longer as the snapshot describes it, so SQL made from that may misread its values."""


def require_current(snapshot: Snapshot) -> None:
    """Call it after a statement has read the tables: it may have waited for a change to one of them."""
    current = load_snapshot(snapshot.room_id)
    if current.version != snapshot.version:
        versions = {table.id: table.version for table in current.tables}
        if any(versions.get(table.id) != table.version for table in snapshot.tables):
            raise SchemaMoved


def reading(access: RoomAccess, table_id: UUID | str, read: Callable[[Reader, SnapshotTable], _T]) -> _T:
    """Runs `read` on a readable table, as the tables stood before a change to their columns or after it."""

    def checked(reader: Reader, table: SnapshotTable) -> _T:
        result = read(reader, table)
        require_current(reader.snapshot)
        return result

    return rereading(access, table_id, checked)


def rereading(access: RoomAccess, table_id: UUID | str, read: Callable[[Reader, SnapshotTable], _T]) -> _T:
    """Runs `read` again if a schema change got in its way. It must call `require_current` itself."""
    snapshot = room_snapshot(access)
    for _attempt in range(_ATTEMPTS):
        try:
            return Reader(access, snapshot).read(lambda reader: read(reader, reader.table(table_id)))
        except SchemaMoved:
            snapshot = load_snapshot(access.room_id)
        except DatabaseError as error:
            if sqlstate(error) == _TIMED_OUT:
                raise QUERY_FAILED(_("This search or filter takes too long. Narrow it.")) from None
            if connection.in_atomic_block:
                raise
            previous, snapshot = snapshot, load_snapshot(access.room_id)
            if snapshot.version == previous.version and sqlstate(error) != DEADLOCK:
                if isinstance(error, DataError):
                    raise QUERY_FAILED(_("A value in this filter is out of range.")) from None
                raise
    raise BUSY(_("The table is busy. Try again in a moment."))
