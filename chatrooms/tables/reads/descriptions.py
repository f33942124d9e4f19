"""Describes tables to a caller, showing nothing of those that they may not read."""

from typing import Any
from uuid import UUID

from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import display
from chatrooms.tables import permissions
from chatrooms.tables.models import Column, Table
from chatrooms.tables.reads.alike import note_personal
from chatrooms.tables.reads.computed import compiled_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import ColumnType, kind_of_result
from chatrooms.tables.schema.formats import Format
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable, table_info
from chatrooms.tables.schemas import ColumnOut, DeletedOut, TableOut


def list_tables(access: RoomAccess) -> list[TableOut]:
    reader = Reader(access)
    return [_table_out(reader, table) for table in reader.snapshot.tables if reader.can_read(table)]


def get_table(access: RoomAccess, table_id: UUID | str) -> TableOut:
    snapshot = room_snapshot(access)
    return describe_table(access, snapshot, permissions.readable_table(access, snapshot, table_id))


def describe_table(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable) -> TableOut:
    return _table_out(Reader(access, snapshot), table)


def describe_column(access: RoomAccess, snapshot: Snapshot, column: SnapshotColumn) -> ColumnOut:
    return _column_out(Reader(access, snapshot), column)


def _table_out(reader: Reader, table: SnapshotTable) -> TableOut:
    access, snapshot, table = reader.access, reader.snapshot, reader.visible(table)
    return TableOut(
        id=table.id,
        name=table.name,
        description=table.description,
        member_access=table.member_access,
        columns=[_column_out(reader, column) for column in table.columns],
        unique_together=[[table.value_keys[id_] for id_ in ids] for ids in table.unique_together],
        label=table.value_keys.get(table.label_id),
        moderator_ids=sorted(table.moderator_ids),
        tag_ids=[tag_id for tag_id, members in snapshot.tags.items() if table.id in members],
        can_write=permissions.can_write(access, table),
        can_manage=permissions.can_manage(access, table),
    )


def _column_out(reader: Reader, column: SnapshotColumn) -> ColumnOut:
    snapshot, key = reader.snapshot, ("described", column.id)
    if key not in snapshot.memo:
        fields = column_spec(column) | {"expression": column.expression and display(column.expression, snapshot)}
        snapshot.memo[key] = ColumnOut(id=column.id, value_type=value_kind(snapshot, column).name, **fields)
    whole: ColumnOut = snapshot.memo[key]
    if column.is_computed:
        read = [(snapshot.table(t), c) for t, c in compiled_column(snapshot, column.id).usage.columns]
        if not all(reader.can_read(table) and each in reader.visible(table).value_keys for table, each in read):
            return whole.model_copy(update={"expression": None, "rollup": None})
    return whole


def column_spec(column: SnapshotColumn) -> dict[str, Any]:
    """The `ColumnSpec` that would make this column, with everything named by id."""
    keys, rollup = column.kind.keys, column.rollup
    return {
        "name": column.name,
        "type": column.type,
        "required": column.required,
        "unique": column.unique,
        "default": column.default,
        "scale": column.scale if "scale" in keys else None,
        "options": list(column.options) if "options" in keys else None,
        "table": column.link_table_id,
        "prefix": column.prefix if "prefix" in keys else None,
        "format": column.format and column.format.settings,
        "expression": column.expression,
        "rollup": rollup
        and {"table": rollup.table_id, "link": rollup.link_id, "function": rollup.function, "column": rollup.column_id},
        "publish": column.published,
    }


def value_kind(snapshot: Snapshot, column: SnapshotColumn) -> ColumnType:
    """The type of its values, which for a computed column is that of its result."""
    return kind_of_result(compiled_column(snapshot, column.id).type) if column.is_computed else column.kind


def format_of(snapshot: Snapshot, column: SnapshotColumn) -> Format | None:
    """How its values are shown. A rollup with no format of its own has that of the column which it adds up."""
    found, rollup = column.format, column.rollup
    if not found and rollup and rollup.function != "count" and rollup.column_id in snapshot.columns_by_id:
        found = format_of(snapshot, snapshot.table(rollup.table_id).column(rollup.column_id or ""))
    return found if found and found.suits(value_kind(snapshot, column)) else None


def list_deleted(access: RoomAccess) -> list[DeletedOut]:
    """The tables and columns that the caller may restore, most recently deleted first."""
    # People who are alike now may have moderated different tables.
    note_personal()
    snapshot = room_snapshot(access)
    tables = Table.objects.filter(chatroom_id=access.room_id, deleted_at__isnull=False, is_erased=False)
    columns = Column.objects.filter(table_id__in=permissions.managed_ids(access, snapshot), deleted_at__isnull=False)
    deleted = [
        DeletedOut(table_id=str(t.id), name=t.name, table_name=t.name, deleted_at=t.deleted_at)
        for t in tables.prefetch_related("moderators")
        if t.deleted_at and permissions.can_manage(access, without_columns(snapshot, t))
    ] + [
        DeletedOut(
            table_id=str(column.table_id),
            column_id=column.id,
            name=column.name,
            table_name=snapshot.table(str(column.table_id)).name,
            deleted_at=column.deleted_at,
        )
        for column in columns
        if column.deleted_at
    ]
    return sorted(deleted, key=lambda each: each.deleted_at, reverse=True)


def without_columns(snapshot: Snapshot, table: Table) -> SnapshotTable:
    """Enough of a deleted table to check rights on it."""
    moderator_ids = [str(user.id) for user in table.moderators.all()]
    return table_info(vars(table), snapshot.company_id, (), moderator_ids)
