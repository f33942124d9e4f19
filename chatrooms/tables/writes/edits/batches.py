"""Creating, updating and upserting the records of one request, as one run."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Any
from uuid import UUID

from chatrooms.core import json
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.tables import INVALID_VALUE
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import lasting as _
from chatrooms.tables import limits
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import records_json, require_current, rereading
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.values import Row, read_rows
from chatrooms.tables.writes.edits.bulk import UPSERT, Staged, stage_and_write
from chatrooms.tables.writes.edits.columns import writable_table
from chatrooms.tables.writes.edits.partial_rows import staged_cells
from chatrooms.tables.writes.edits.proposals import RECORD_ID
from chatrooms.tables.writes.log.images import default_of
from chatrooms.tables.writes.requests import WriteRequest
from chatrooms.tables.writes.schemas import BulkChange

Values = Mapping[str, Any]


@dataclass(frozen=True)
class Batch:
    """Values that have been checked for a table, and the defaults of the columns that any of them names."""

    reader: Reader
    table: SnapshotTable
    rows: list[Row]
    defaults: Row

    @classmethod
    def read(cls, access: RoomAccess, table_id: UUID | str, records: Sequence[Values]) -> "Batch":
        snapshot, table = writable_table(access, table_id)
        if len(records) > limits.BULK_RECORDS:
            raise INVALID_REQUEST(
                _("One request can write at most {most} records.").format(most=f"{limits.BULK_RECORDS:,}")
            )
        reader = Reader(access, snapshot)
        rows = read_rows(reader, table, records)
        named = set().union(*rows)
        return cls(reader, table, rows, {each.id: default_of(each) for each in table.columns if each.id in named})

    def write(
        self, kind: str, rows: Iterable[Iterable[Any]], asked: Any, idempotency_key: str | None, **inputs: Any
    ) -> Staged:
        """The log keeps no values among a run's inputs, so a repeat is told by a digest of what was `asked`."""
        inputs = {"table_id": self.table.id, "columns": list(self.defaults), **inputs}
        if idempotency_key:
            inputs["digest"] = sha256(json.dumps(asked)).hexdigest()
        request = WriteRequest(kind, self.table.name, inputs=inputs, idempotency_key=idempotency_key)
        return stage_and_write(self.reader.access, request, rows)


def create_records(
    access: RoomAccess, table_id: UUID | str, records: Sequence[Values], *, idempotency_key: str | None = None
) -> Staged:
    batch = Batch.read(access, table_id, records)
    rows = (map(row.get, batch.defaults, batch.defaults.values()) for row in batch.rows)
    staged = batch.write("bulk", rows, records, idempotency_key)
    return replace(staged, record_ids=staged.inserted_ids)


def update_records(
    access: RoomAccess, table_id: UUID | str, changes: Sequence[BulkChange], *, idempotency_key: str | None = None
) -> Staged:
    batch, ids = Batch.read(access, table_id, [each["values"] for each in changes]), dict[int, None]()
    for row, change in enumerate(changes, start=1):
        if change["id"] in ids:
            reason = _("An earlier item changes the same record.")
            raise INVALID_REQUEST(_("Record {row}: {reason}").format(row=row, reason=reason), row=row)
        ids[change["id"]] = None
    rows = (
        (change["id"], *staged_cells(values, batch.defaults, change.get("version")))
        for change, values in zip(changes, batch.rows, strict=True)
    )
    staged = batch.write("cells", rows, changes, idempotency_key, key=RECORD_ID, partial=True)
    return replace(staged, record_ids=list(ids))


def upsert_records(
    access: RoomAccess,
    table_id: UUID | str,
    key: Sequence[str],
    records: Sequence[Values],
    *,
    idempotency_key: str | None = None,
) -> Staged:
    """An item whose values in the columns of `key` are a record's updates it. Any other is a new record."""
    batch = Batch.read(access, table_id, records)
    keys = list(dict.fromkeys(map(batch.reader.visible(batch.table).named_column, key)))
    for column in keys:
        _require_key(column, batch.rows)
    batch = replace(batch, defaults=batch.defaults or dict.fromkeys(column.id for column in keys))
    rows = (staged_cells(values, batch.defaults) for values in batch.rows)
    return batch.write(UPSERT, rows, records, idempotency_key, key=[column.id for column in keys], partial=True)


def can_be_key(column: SnapshotColumn) -> bool:
    return column.kind.writable and not column.kind.is_list


def _require_key(column: SnapshotColumn, rows: Sequence[Row]) -> None:
    """An item without its key would never match, and so be added again by every request."""
    if not can_be_key(column):
        message = _("{column} cannot be a key: a key is a column that you write, and that holds one value.")
        raise INVALID_REQUEST(message.format(column=column.name), path="key")
    for row, values in enumerate(rows, start=1):
        if values.get(column.id) is None:
            reason = _("{column} is empty, and is part of the key.").format(column=column.name)
            message = _("Record {row}: {reason}").format(row=row, reason=reason)
            raise INVALID_VALUE(message, row=row, column=column.name, column_id=column.id)


def read_back(access: RoomAccess, table_id: UUID | str, record_ids: Collection[int]) -> bytes:
    """The records' JSON once the lock is released, by which time the columns may have changed."""

    def read(reader: Reader, table: SnapshotTable) -> bytes:
        content = records_json(reader, table, record_ids)
        require_current(reader.snapshot)
        return content

    return rereading(access, table_id, read)
