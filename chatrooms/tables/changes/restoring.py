"""Brings deleted tables and columns back, with their values and access rules."""

from collections.abc import Sequence
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.errors.tables import CANNOT_RESTORE
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables import permissions
from chatrooms.tables.changes import access_rules, dependencies, drafts
from chatrooms.tables.changes.columns import require_room_for_column
from chatrooms.tables.changes.transaction import SchemaChange, schema_change, table_change
from chatrooms.tables.models import Column, Table
from chatrooms.tables.reads import indexes
from chatrooms.tables.reads.computed import compiled_column
from chatrooms.tables.reads.descriptions import describe_column, describe_table, without_columns
from chatrooms.tables.schema import constraints, ddl
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import ColumnOut, TableOut
from chatrooms.tables.sql import execute, fetch_column, retries_deadlocks


@retries_deadlocks
def restore_table(access: RoomAccess, table_id: UUID | str) -> TableOut:
    """If its name was taken meanwhile, it gets a number after it."""
    with schema_change(access) as change:
        deleted = Table.objects.filter(chatroom_id=access.room_id, deleted_at__isnull=False)
        model = deleted.filter(id=table_id).first()
        if model is None:
            raise NOT_FOUND(_("No such table has been deleted."))
        permissions.require_manage(access, without_columns(change.snapshot, model))
        change.edit(str(model.id))
        deleted.filter(id=model.id).update(name=drafts.free_table_name(change.snapshot, model.name), deleted_at=None)
        snapshot = change.reload()
        table = snapshot.table(str(model.id))
        change.lock([table.id])
        _revive(change, table, table.columns)
        access_rules.record_rules(snapshot, table, [table, *table.columns])
        snapshot = change.reload()
        table = snapshot.table(table.id)
        constraints.add_constraints(table, constraints.table_constraints(snapshot, table))
    return describe_table(access, change.snapshot, change.snapshot.table(table.id))


@retries_deadlocks
def restore_column(access: RoomAccess, table_id: UUID | str, column_id: str) -> ColumnOut:
    target = Column.objects.filter(id=column_id).values_list("link_table_id", flat=True).first()
    with table_change(access, table_id, str(target) if target else None) as (change, table):
        require_room_for_column(table)
        deleted = Column.objects.filter(table_id=table.id, id=column_id, deleted_at__isnull=False)
        if not deleted.update(deleted_at=None):
            raise NOT_FOUND(_("No such column has been deleted."))
        table = change.reload().table(table.id)
        _revive(change, table, [table.column(column_id)])
        access_rules.record_rules(change.snapshot, table, [table.column(column_id)])
        snapshot = change.reload()
        table = snapshot.table(table.id)
        constraints.add_constraints(table, constraints.constraints_on(snapshot, table, column_id))
    return describe_column(access, snapshot, table.column(column_id))


def _revive(change: SchemaChange, table: SnapshotTable, columns: Sequence[SnapshotColumn]) -> None:
    snapshot = change.snapshot
    for column in columns:
        _require_sources(snapshot, column)
    for column in columns:
        if column.link_table_id:
            # The records that these linked to were deleted meanwhile.
            dangling = constraints.dangling_link(snapshot, column)
            execute(f"UPDATE {table.relation} t SET {column.id} = NULL WHERE {dangling}")
        if column.required and fetch_column(f"SELECT id FROM {table.relation} WHERE {column.id} IS NULL LIMIT 1"):
            Column.objects.filter(id=column.id).update(required=False)
        ddl.set_default(table, column)
        ddl.number_records(table, column)
        dependencies.record_column(snapshot, column)
    indexes.index_links(snapshot, table)


def _require_sources(snapshot: Snapshot, column: SnapshotColumn) -> None:
    if column.link_table_id not in {None, *snapshot.table_ids} or compiled_column(snapshot, column.id).problems:
        raise CANNOT_RESTORE(
            _("The column {column} needs a table or column that was deleted or changed. Bring that back first.").format(
                column=column.name
            )
        )
