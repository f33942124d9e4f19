"""Adding, changing and deleting columns."""

from uuid import UUID

from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.errors.tables import IN_USE, INVALID_COLUMN
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables.changes import conversion, dependencies, drafts
from chatrooms.tables.changes.hooks import follow_options
from chatrooms.tables.changes.transaction import is_combined, table_change
from chatrooms.tables.models import Column
from chatrooms.tables.reads import indexes
from chatrooms.tables.reads.descriptions import column_spec, describe_column
from chatrooms.tables.schema import constraints, ddl
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import MAX_COLUMNS, ColumnOut, ColumnPatch, ColumnSettings, ColumnSpec
from chatrooms.tables.sql import fetch_column, retries_deadlocks

# PostgreSQL allows 1,600, and counts those that were dropped.
MAX_COLUMNS_EVER = 1500


@retries_deadlocks
def add_column(access: RoomAccess, table_id: UUID | str, spec: ColumnSpec) -> ColumnOut:
    with table_change(access, table_id, spec.table) as (change, table):
        require_room_for_column(table)
        last = Column.objects.filter(table_id=table.id).aggregate(last=Max("position", default=-1))
        model = Column(table_id=table.id, position=last["last"] + 1)
        snapshot = drafts.draft_columns(access, change.snapshot, [(model, spec)])
        table = snapshot.table(table.id)
        column = table.column(model.id)
        model.save(force_insert=True)
        ddl.add_storage(table, column)
        constraints.add_constraints(table, constraints.constraints_on(snapshot, table, column.id))
        indexes.index_links(snapshot, table)
        dependencies.record_column(snapshot, column)
    return describe_column(access, snapshot, column)


@retries_deadlocks
def update_column(
    access: RoomAccess, table_id: UUID | str, column_id: str, patch: ColumnPatch, *, values_sql: str | None = None
) -> ColumnOut:
    """Changes the keys that `patch` gives. Every value is converted, or nothing changes.

    `values_sql` gives each record's `id` and new `value` as PostgreSQL's text, to use in place of converted ones.
    """
    with table_change(access, table_id, patch.table) as (change, table):
        old = table.get_column(column_id)
        model = Column.objects.get(id=old.id)
        if patch.model_fields_set - {"name", "position", "format"}:
            spec = _patched_spec(access, change.snapshot, table, old, patch)
            snapshot = drafts.draft_columns(access, change.snapshot, [(model, spec)])
            step = conversion.Conversion(access, change.snapshot, snapshot, table.id, old.id, patch, values_sql)
            _apply(step, model)
            if old.options:
                follow_options(access.room_id, old.id, patch.rename_options)
        elif "format" in patch.model_fields_set:
            model.format = drafts.checked_format(model, patch.format)
        model.name = patch.name or model.name
        model.save()
        if patch.position is not None:
            _move(table, old.id, patch.position)
    return describe_column(access, change.snapshot, change.snapshot.table(table.id).column(old.id))


@retries_deadlocks
def delete_column(access: RoomAccess, table_id: UUID | str, column_id: str) -> None:
    """Its values are kept, so that it can be restored."""
    with table_change(access, table_id) as (change, table):
        column = table.get_column(column_id)
        dependencies.require_column_unused(access, change.snapshot, column, by_columns=is_combined())
        _require_outside_unique_groups(table, column)
        constraints.drop_constraints(constraints.constraints_on(change.snapshot, table, column.id))
        if column.kind.stored:
            ddl.alter_column(table, column.id, "DROP DEFAULT")
            indexes.drop_indexes(table, column)
        dependencies.clear_dependencies(dependencies.COLUMN, column.id)
        dependencies.clear_dependencies(dependencies.ACCESS_RULE, column.id)
        Column.objects.filter(id=column.id).update(deleted_at=timezone.now())


def require_room_for_column(table: SnapshotTable) -> None:
    if len(table.columns) >= MAX_COLUMNS:
        raise INVALID_COLUMN(_("A table has at most {limit} columns.").format(limit=MAX_COLUMNS))
    (ever,) = fetch_column("SELECT relnatts FROM pg_class WHERE oid = %s::regclass", [table.relation])
    if ever >= MAX_COLUMNS_EVER:
        raise INVALID_COLUMN(
            _("A table has at most {limit} columns, deleted ones included.").format(limit=MAX_COLUMNS_EVER)
        )


def _patched_spec(
    access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, old: SnapshotColumn, patch: ColumnPatch
) -> ColumnSpec:
    """The column as it is, less what its new type does not take, with the patch on top."""
    kind = COLUMN_TYPES[patch.type or old.type]
    fields = {key: value for key, value in column_spec(old).items() if key in kind.keys}
    given = patch.model_dump(include=set(ColumnSettings.model_fields), exclude_unset=True)
    if "publish" in kind.keys and (given.get("expression") or given.get("rollup")):
        # A changed formula is unpublished again: its author agreed to publish only the previous one.
        fields = {"format": fields["format"]}
    if old.format and not old.format.suits(kind):
        fields.pop("format", None)
    if "options" in kind.keys and "options" not in given:
        known = fields["options"] or conversion.options_in_use(access, snapshot, table, old, kind)
        fields["options"] = [patch.rename_options.get(option, option) for option in known]
    if fields.get("default") is not None:
        fields["default"] = conversion.converted_default(access, snapshot, old, kind, fields | given, patch)
    return parse(ColumnSpec, fields | given | {"name": patch.name or old.name, "type": kind.name})


def _apply(step: conversion.Conversion, model: Column) -> None:
    table, new = step.table, step.new
    if "unique" not in new.kind.keys:
        _require_outside_unique_groups(table, step.old)
    if (step.old.type, step.old.link_table_id) != (new.type, new.link_table_id):
        dependencies.require_outside_rules(step.access, step.before, step.old)
    before = constraints.constraints_on(step.before, step.before.table(table.id), new.id)
    after = constraints.constraints_on(step.after, table, new.id)
    if step.changes_values:
        constraints.drop_constraints(before)
        step.convert()
        model.retyped_at = timezone.now()
    else:
        constraints.drop_constraints(constraints.missing_from(after, before))
        after = constraints.missing_from(before, after)
    ddl.set_default(table, new)
    constraints.add_constraints(table, after)
    indexes.index_links(step.after, table)
    dependencies.clear_dependencies(dependencies.COLUMN, new.id)
    dependencies.record_column(step.after, new)


def _require_outside_unique_groups(table: SnapshotTable, column: SnapshotColumn) -> None:
    for group in table.unique_together:
        if column.id in group:
            names = ", ".join(table.value_keys[column_id] for column_id in group)
            raise IN_USE(
                _("The column {column} is used by the rule that {names} are unique together.").format(
                    column=column.name, names=names
                ),
                dependents=[{"kind": "unique_together", "id": table.id, "name": names}],
            )


def _move(table: SnapshotTable, column_id: str, position: int) -> None:
    order = [column.id for column in table.columns if column.id != column_id]
    order.insert(min(position, len(order)), column_id)
    moved = [Column(id=id_, position=place) for place, id_ in enumerate(order)]
    Column.objects.bulk_update(moved, ["position"])
