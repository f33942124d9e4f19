"""Creating, changing and deleting tables."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID, uuid4

from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.changes import dependencies, drafts
from chatrooms.tables.changes.transaction import is_combined, schema_change, table_change
from chatrooms.tables.models import Column, Table
from chatrooms.tables.permissions import managed_table
from chatrooms.tables.reads.descriptions import describe_table
from chatrooms.tables.reads.indexes import index_links
from chatrooms.tables.schema import constraints
from chatrooms.tables.schema.ddl import create_storage
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.log_trigger import install_log
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.schemas import TableOut, TablePatch, TableSpec
from chatrooms.tables.sql import retries_deadlocks
from chatrooms.tables.values import unknown_users


def create_table(access: RoomAccess, spec: TableSpec | dict[str, Any]) -> TableOut:
    return create_tables(access, [spec])[0]


@retries_deadlocks
def create_tables(access: RoomAccess, specs: Sequence[TableSpec | dict[str, Any]]) -> list[TableOut]:
    """Anyone in the room may, and becomes their moderator. They may link to one another."""
    wanted = [parse(TableSpec, spec) for spec in specs]
    with schema_change(access) as change:
        drafted = drafts.draft_tables(access, change.snapshot, wanted)
        tables = [drafted.snapshot.table(str(table.id)) for table in drafted.tables]
        change.lock(id_ for table in tables for id_ in table.linked_table_ids)
        change.watch(access, "table", *(table.id for table in tables))
        Table.objects.bulk_create(drafted.tables)
        Column.objects.bulk_create(drafted.columns)
        for table in tables:
            create_storage(table)
            install_log(table)
        for table in tables:
            constraints.add_constraints(table, constraints.table_constraints(drafted.snapshot, table))
            index_links(drafted.snapshot, table)
            for column in table.columns:
                dependencies.record_column(drafted.snapshot, column)
    return [describe_table(access, change.snapshot, change.snapshot.table(t.id)) for t in tables]


@retries_deadlocks
def update_table(access: RoomAccess, table_id: UUID | str, patch: TablePatch) -> TableOut:
    with table_change(access, table_id) as (change, table):
        if patch.name not in (None, table.name):
            drafts.require_free_name(change.snapshot, patch.name or "")
        fields = patch.model_dump(include={"name", "description", "member_access"}, exclude_none=True)
        if patch.unique_together is not None:
            groups = drafts.unique_groups(table, patch.unique_together)
            _set_unique_together(change.snapshot, table, groups)
            fields["unique_together"] = groups
        if "label" in patch.model_fields_set:
            fields["label_id"] = drafts.label_id(change.snapshot, table, patch.label)
        if patch.moderator_ids is not None:
            # Keep the creator as a moderator even if the list leaves them out, so that they are not locked out.
            own = [access.user_id] if access.user_id == table.creator_id else []
            set_moderators(change.snapshot, table, [*patch.moderator_ids, *own])
        Table.objects.filter(id=table.id).update(**fields)
    return describe_table(access, change.snapshot, change.snapshot.table(table.id))


@retries_deadlocks
def set_moderator(access: RoomAccess, table_id: UUID | str, user_id: UUID, *, moderates: bool) -> TableOut:
    with table_change(access, table_id) as (change, table):
        others = table.moderator_ids - {user_id}
        set_moderators(change.snapshot, table, others | {user_id} if moderates else others)
    return describe_table(access, change.snapshot, change.snapshot.table(table.id))


def delete_table(access: RoomAccess, table_id: UUID | str) -> None:
    delete_tables(access, [table_id])


@retries_deadlocks
def delete_tables(access: RoomAccess, table_ids: Collection[UUID | str]) -> None:
    """They may link to one another. Their records are kept, so that they can be restored."""
    # Checked before locking too, so that others cannot hold up the tables' writers.
    ids = [managed_table(access, room_snapshot(access), table_id).id for table_id in table_ids]
    with schema_change(access, ids) as change:
        tables = [managed_table(access, change.snapshot, table_id) for table_id in ids]
        change.watch(access, "table", *ids)
        for table in tables:
            dependencies.clear_dependencies(dependencies.COLUMN, *table.value_keys)
            dependencies.clear_dependencies(dependencies.ACCESS_RULE, table.id, *table.value_keys)
        for table in tables:
            dependencies.require_table_unused(access, change.snapshot, table.id, by_columns=is_combined())
            # Its foreign keys would keep the records that it links to from being deleted.
            constraints.drop_constraints(constraints.table_constraints(change.snapshot, table))
        Table.objects.filter(id__in=ids).update(deleted_at=timezone.now(), version=uuid4())


def _set_unique_together(snapshot: Snapshot, table: SnapshotTable, groups: list[list[str]]) -> None:
    before = constraints.table_constraints(snapshot, table)
    changed = replace(table, unique_together=tuple(map(tuple, groups)))
    after = constraints.table_constraints(snapshot, changed)
    constraints.drop_constraints(constraints.missing_from(after, before))
    constraints.add_constraints(table, constraints.missing_from(before, after))


def set_moderators(snapshot: Snapshot, table: SnapshotTable, user_ids: Collection[UUID]) -> None:
    if unknown_users(snapshot, set(user_ids) - table.moderator_ids):
        raise INVALID_REQUEST(_("A moderator must be a user of this company."))
    if table.creator_id not in user_ids:
        Table.objects.filter(id=table.id).update(creator=None)
    Table.objects.get(id=table.id).moderators.set(User.objects.filter(id__in=set(user_ids) - {table.creator_id}))
