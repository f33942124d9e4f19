"""Checks the `values` of records that callers write, and gives what psycopg stores."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors.tables import INVALID_VALUE
from chatrooms.core.models import User
from chatrooms.tables.column_types import BadValue, ValueRules
from chatrooms.tables.models import Attachment
from chatrooms.tables.schema import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_column

Row = dict[str, Any]


def read_values(
    snapshot: Snapshot,
    table: SnapshotTable,
    values: Mapping[str, Any],
    *,
    user_id: UUID | None = None,
    record_id: int | None = None,
) -> Row:
    return read_rows(snapshot, table, [values], user_id=user_id, record_id=record_id)[0]


def read_rows(
    snapshot: Snapshot,
    table: SnapshotTable,
    records: Sequence[Mapping[str, Any]],
    *,
    user_id: UUID | None = None,
    record_id: int | None = None,
) -> list[Row]:
    """Values by column id. A file must be `user_id`'s upload, or already in the record."""
    columns = {key: table.named_column(key) for key in dict.fromkeys(chain.from_iterable(records))}
    readers = {key: (column.id, _reader(column), column.rules) for key, column in columns.items()}
    rows: list[Row] = []
    for values in records:
        row: Row = {}
        for key, value in values.items():
            column_id, read, rules = readers[key]
            try:
                if column_id in row:
                    raise BadValue(_("is given twice"))
                row[column_id] = read(value, rules)
            except BadValue as error:
                raise _refusal(columns[key], error, len(rows), len(records)) from None
        rows.append(row)
    used = list({column.id: column for column in columns.values()}.values())
    _check_users(snapshot, [column for column in used if column.type == "user"], rows)
    holders = [column for column in used if column.type == "attachment"]
    _complete_files(snapshot, table, holders, rows, user_id, record_id)
    return rows


def unknown_users(snapshot: Snapshot, user_ids: Collection[UUID]) -> set[UUID]:
    known = User.objects.filter(company_id=snapshot.company_id, id__in=user_ids)
    return set(user_ids) - set(known.values_list("id", flat=True))


def describe_files(
    room_id: UUID, file_ids: Collection[str], uploader_id: UUID | None = None
) -> dict[str, dict[str, Any]]:
    """What a cell holds for each of these files that the room has, from that uploader if given.

    From now on they count as used, and are never purged.
    """
    files = Attachment.objects.filter(chatroom_id=room_id, id__in=file_ids)
    if uploader_id:
        files = files.filter(uploader_id=uploader_id)
    files.filter(is_used=False).update(is_used=True)
    return {
        str(file["id"]): {**file, "id": str(file["id"])} for file in files.values("id", "name", "size", "content_type")
    }


def files_in_record(table: SnapshotTable, record_id: int) -> set[str]:
    holders = [column.id for column in table.columns if column.type == "attachment"]
    return set(
        fetch_column(
            f"SELECT jsonb_array_elements(cell) ->> 'id' FROM {table.relation},"
            f" unnest(ARRAY[{', '.join(holders)}]::jsonb[]) cell WHERE id = %s",
            [record_id],
        )
    )


def _reader(column: SnapshotColumn) -> Callable[[Any, ValueRules], Any]:
    """A column that cannot be written refuses even an empty value."""
    return column.kind.read if column.kind.writable else column.kind.from_json


def _cells(columns: Sequence[SnapshotColumn], rows: Sequence[Row]) -> Iterator[tuple[int, SnapshotColumn, Any]]:
    for column in columns:
        for index, row in enumerate(rows):
            if row.get(column.id):
                yield index, column, row[column.id]


def _check_users(snapshot: Snapshot, columns: Sequence[SnapshotColumn], rows: Sequence[Row]) -> None:
    cells = list(_cells(columns, rows))
    unknown = unknown_users(snapshot, {user_id for _, _, user_id in cells}) if cells else ()
    for index, column, user_id in cells:
        if user_id in unknown:
            raise _refusal(column, BadValue(_("must be a user of this company")), index, len(rows))


def _complete_files(
    snapshot: Snapshot,
    table: SnapshotTable,
    columns: Sequence[SnapshotColumn],
    rows: Sequence[Row],
    user_id: UUID | None,
    record_id: int | None,
) -> None:
    cells = list(_cells(columns, rows))
    if not cells:
        return
    named = {file["id"] for _, _, files in cells for file in files}
    allowed = describe_files(snapshot.room_id, named, user_id)
    if record_id is not None and named - allowed.keys():
        allowed |= describe_files(snapshot.room_id, named & files_in_record(table, record_id))
    for index, column, files in cells:
        if not all(file["id"] in allowed for file in files):
            raise _refusal(column, BadValue(_("can only take files that you uploaded here")), index, len(rows))
        rows[index][column.id] = [allowed[file["id"]] for file in files]


def _refusal(column: SnapshotColumn, error: BadValue, index: int, count: int) -> Exception:
    extra = {"column": column.name, "column_id": column.id}
    reason, row = error.about(column.name), index + 1
    if count == 1:
        return INVALID_VALUE(reason, path=f"values.{column.name}", **extra)
    return INVALID_VALUE(_("Record {row}: {reason}").format(row=row, reason=reason), row=row, **extra)
