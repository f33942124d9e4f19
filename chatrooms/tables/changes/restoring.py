"""Brings deleted tables and columns back, with their values and access rules."""

from collections.abc import Collection, Mapping, Sequence
from uuid import UUID

from django.contrib.postgres.functions import RandomUUID
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.errors.tables import CANNOT_RESTORE
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables import permissions
from chatrooms.tables.changes import access_rules, dependencies, drafts
from chatrooms.tables.changes.columns import require_room_for_column
from chatrooms.tables.changes.transaction import SchemaChange, schema_change
from chatrooms.tables.models import Column, Table
from chatrooms.tables.reads import indexes
from chatrooms.tables.reads.computed import compiled_column
from chatrooms.tables.reads.descriptions import describe_column, describe_table, without_columns
from chatrooms.tables.schema import constraints, ddl
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import ColumnOut, TableOut
from chatrooms.tables.sql import execute, fetch_column, retries_deadlocks


def restore_table(access: RoomAccess, table_id: UUID | str, *, empty_links: bool = True) -> TableOut:
    snapshot = restore(access, [str(table_id)], {}, empty_links=empty_links)
    return describe_table(access, snapshot, snapshot.table(str(table_id)))


def restore_column(access: RoomAccess, table_id: UUID | str, column_id: str, *, empty_links: bool = True) -> ColumnOut:
    # Checked before locking too, so that others cannot hold up the table's writers.
    table = permissions.managed_table(access, room_snapshot(access), table_id)
    snapshot = restore(access, [], {column_id: table.id}, empty_links=empty_links)
    return describe_column(access, snapshot, snapshot.table(table.id).column(column_id))


@retries_deadlocks
def restore(
    access: RoomAccess, table_ids: Collection[str], columns: Mapping[str, str], *, empty_links: bool = True
) -> Snapshot:
    """Restore tables and columns that may need one another. `columns` has each one's table, by id.

    A table whose name was taken meanwhile gets a number after it. Links to records that were deleted meanwhile are
    emptied, or without `empty_links` the restore is refused and says how many there are.
    """
    with schema_change(access) as change:
        change.watch(access, "table", *table_ids, *columns.values())
        for table_id in table_ids:
            _undelete_table(access, change, table_id)
        for column_id, table_id in columns.items():
            _undelete_column(access, change, table_id, column_id)
        snapshot = change.snapshot
        revived = {table_id: list(snapshot.table(table_id).columns) for table_id in table_ids}
        for column_id, table_id in columns.items():
            revived.setdefault(table_id, []).append(snapshot.table(table_id).column(column_id))
        # All in one go, in the writers' order, so that no writer can be caught in a deadlock.
        change.lock(revived)
        change.table_ids.update(columns.values())
        for table_id, its_columns in revived.items():
            table = snapshot.table(table_id)
            for column in its_columns:
                _require_sources(snapshot, column)
            if not empty_links:
                _require_linked_records(snapshot, table, its_columns)
            _revive(change, table, its_columns)
            access_rules.record_rules(snapshot, table, [table, *its_columns] if table_id in table_ids else its_columns)
        Table.objects.filter(id__in=revived).update(version=RandomUUID())
        snapshot = change.reload()
        for table in map(snapshot.table, revived):
            ids = {column.id for column in revived[table.id]}
            needed = constraints.table_constraints(snapshot, table)
            constraints.add_constraints(table, [each for each in needed if ids & {c.id for c in each.columns}])
    return change.snapshot


def _undelete_table(access: RoomAccess, change: SchemaChange, table_id: str) -> None:
    deleted = Table.objects.filter(chatroom_id=access.room_id, id=table_id, deleted_at__isnull=False, is_erased=False)
    model = deleted.first()
    if model is None:
        raise NOT_FOUND(_("No such table has been deleted, or it was deleted too long ago to be restored."))
    permissions.require_manage(access, without_columns(change.snapshot, model))
    change.edit(table_id)
    deleted.update(name=drafts.free_table_name(change.snapshot, model.name), deleted_at=None)
    change.reload()


def _undelete_column(access: RoomAccess, change: SchemaChange, table_id: str, column_id: str) -> None:
    require_room_for_column(permissions.managed_table(access, change.snapshot, table_id))
    change.edit(table_id)
    if not Column.objects.filter(table_id=table_id, id=column_id, deleted_at__isnull=False).update(deleted_at=None):
        raise NOT_FOUND(_("No such column has been deleted."))
    change.reload()


def _revive(change: SchemaChange, table: SnapshotTable, columns: Sequence[SnapshotColumn]) -> None:
    snapshot = change.snapshot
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


def _require_linked_records(snapshot: Snapshot, table: SnapshotTable, columns: Sequence[SnapshotColumn]) -> None:
    told = []
    for column in (column for column in columns if column.link_table_id):
        dangling = constraints.dangling_link(snapshot, column)
        (count,) = fetch_column(f"SELECT count(*) FROM {table.relation} t WHERE {dangling}")
        if count:
            message = ngettext(
                "In {count} record, {column} links to a record that has been deleted.",
                "In {count} records, {column} links to a record that has been deleted.",
                count,
            )
            told.append(message.format(count=count, column=column.name))
    if told:
        raise CANNOT_RESTORE(" ".join(told), empties_links=True)


def _require_sources(snapshot: Snapshot, column: SnapshotColumn) -> None:
    if column.link_table_id not in {None, *snapshot.table_ids} or compiled_column(snapshot, column.id).problems:
        raise CANNOT_RESTORE(
            _("The column {column} needs a table or column that was deleted or changed. Bring that back first.").format(
                column=column.name
            )
        )
