"""Checks the `values` of records that callers write, and gives what psycopg stores."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any
from uuid import UUID

from chatrooms.core.errors.tables import INVALID_VALUE
from chatrooms.core.models import User
from chatrooms.core.wording import lasting as _
from chatrooms.tables.models import Attachment
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import files_in_record
from chatrooms.tables.schema.column_types import BadValue, ValueRules
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable

Row = dict[str, Any]


def read_values(
    reader: Reader,
    table: SnapshotTable,
    values: Mapping[str, Any],
    *,
    record_id: int | None = None,
) -> Row:
    return read_rows(reader, table, [values], record_id=record_id)[0]


def read_rows(
    reader: Reader,
    table: SnapshotTable,
    records: Sequence[Mapping[str, Any]],
    *,
    record_id: int | None = None,
) -> list[Row]:
    """Values by column id. A file must be the writer's own upload, or one that they can see in the record."""
    table = reader.visible(table)
    columns = {key: table.named_column(key) for key in dict.fromkeys(chain.from_iterable(records))}
    parsers = {key: (column.id, _parser(column), column.rules) for key, column in columns.items()}
    rows: list[Row] = []
    for values in records:
        row: Row = {}
        for key, value in values.items():
            column_id, read, rules = parsers[key]
            try:
                if column_id in row:
                    raise BadValue(_("is given twice"))
                row[column_id] = read(value, rules)
            except BadValue as error:
                raise _refusal(columns[key], error, len(rows), len(records)) from None
        rows.append(row)
    used = list({column.id: column for column in columns.values()}.values())
    _check_users(reader.snapshot, [column for column in used if column.kind.holds_user], rows)
    holders = [column for column in used if column.kind.holds_files]
    _complete_files(reader, table, holders, rows, record_id)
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


def _parser(column: SnapshotColumn) -> Callable[[Any, ValueRules], Any]:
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
    reader: Reader,
    table: SnapshotTable,
    columns: Sequence[SnapshotColumn],
    rows: Sequence[Row],
    record_id: int | None,
) -> None:
    cells = list(_cells(columns, rows))
    if not cells:
        return
    named = {file["id"] for _, _, files in cells for file in files}
    allowed = describe_files(reader.access.room_id, named, reader.access.user_id)
    if record_id is not None and named - allowed.keys():
        allowed |= describe_files(reader.access.room_id, named & files_in_record(reader, table, record_id))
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
