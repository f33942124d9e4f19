"""Reading records by id, and reading again when a table changes meanwhile. A read takes no writer's lock."""

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeVar
from uuid import UUID

from django.db import DatabaseError, DataError, connection
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core import patience
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import BUSY, NOT_FOUND
from chatrooms.core.errors.tables import QUERY_FAILED
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import Wording
from chatrooms.tables import sql
from chatrooms.tables.long_jobs import busy_behind
from chatrooms.tables.reads.labels import label_sql, shortened
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.record_json import BARE_RECORD_SQL, record_json_sql
from chatrooms.tables.restarts import StartAgain
from chatrooms.tables.schema.loading import load_snapshot, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.sql import CANCELLED, DEADLOCK, Rows, fetch_all, fetch_batch, fetch_column, fetch_each, sqlstate

_T = TypeVar("_T")
_ATTEMPTS = 20
_TOO_SLOW = Wording(gettext_noop("This query was stopped at its time limit of {seconds} seconds. Narrow it."))


def record_gone(**extra: Any) -> Refusal:
    """The same for a hidden record as for a deleted one."""
    return NOT_FOUND(_("That record was deleted, or you can no longer see it."), **extra)


def get_record(access: RoomAccess, table_id: UUID | str, record_id: int, *, labels: bool = False) -> bytes:
    def read(reader: Reader, table: SnapshotTable) -> bytes:
        item = record_json_sql(reader, table, labels)
        found = fetch_current(
            reader.snapshot, f"SELECT {item} FROM {reader.source(table)} t WHERE t.id = {record_id:d}"
        )
        if not found:
            raise record_gone()
        return str(found[0][0]).encode()

    return rereading(access, table_id, read)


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
        found = f"SELECT t.id, {label} FROM {reader.source(table)} t WHERE {_among(ids)}"
        return dict(fetch_current(reader.snapshot, found))

    return rereading(access, table_id, read)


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


def fetch_current(snapshot: Snapshot, query: str, before: Sequence[str] = ()) -> Rows:
    """The rows of a statement made from the snapshot, with `require_current` in the same round trip."""
    check = f"SELECT 1 FROM core_chatroom WHERE id = '{snapshot.room_id}' AND schema_version = '{snapshot.version}'"
    *_earlier, rows, is_unchanged = fetch_each(*before, query, check)
    if not is_unchanged:
        require_current(snapshot)
    return rows


def rereading(access: RoomAccess, table_id: UUID | str, read: Callable[[Reader, SnapshotTable], _T]) -> _T:
    """`reading`, for one table that the person may read."""
    return reading(access, lambda reader: read(reader, reader.table(table_id)))


def reading(access: RoomAccess, read: Callable[[Reader], _T]) -> _T:
    """Runs `read` again if a schema change got in its way. It must use `fetch_current` or `require_current`."""
    snapshot = room_snapshot(access)
    for _attempt in range(_ATTEMPTS):
        try:
            return Reader(access, snapshot).read(read)
        except SchemaMoved:
            snapshot = load_snapshot(access.room_id)
        except Refusal as refusal:
            if refusal.kind == BUSY and patience.has_stepped_aside():
                raise busy_behind(access) from None
            raise
        except DatabaseError as error:
            if sqlstate(error) == CANCELLED:
                raise too_slow(sql.READ_SECONDS) from None
            if connection.in_atomic_block:
                raise
            previous, snapshot = snapshot, load_snapshot(access.room_id)
            if snapshot.version == previous.version and sqlstate(error) != DEADLOCK:
                if isinstance(error, DataError):
                    raise QUERY_FAILED(_("A value in this filter is out of range.")) from None
                raise
    raise BUSY(_("The table is busy. Try again in a moment."))


def too_slow(seconds: float) -> Refusal:
    return QUERY_FAILED(_TOO_SLOW(seconds=seconds), limit="time")
