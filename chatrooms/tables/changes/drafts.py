"""Turns requests for tables and columns into checked, unsaved models."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NAME_CONFLICT
from chatrooms.core.errors.tables import INVALID_COLUMN
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import parse
from chatrooms.tables import permissions
from chatrooms.tables.models import Column, Table
from chatrooms.tables.reads import computed
from chatrooms.tables.reads.descriptions import value_kind
from chatrooms.tables.schema.column_types import COLUMN_TYPES, BadValue
from chatrooms.tables.schema.formats import Format
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable, column_info, table_info
from chatrooms.tables.schemas import ColumnSettings, ColumnSpec, FormatSpec, RollupSpec, TableSpec
from chatrooms.tables.values import unknown_users


@dataclass(frozen=True)
class Drafts:
    tables: list[Table]
    columns: list[Column]
    snapshot: Snapshot
    """The room as it will be once they are saved."""


def draft_tables(access: RoomAccess, snapshot: Snapshot, specs: Sequence[TableSpec]) -> Drafts:
    """The tables may link to and roll up one another, so all are named before any has columns."""
    tables, columns = [], []
    for spec in specs:
        require_free_name(snapshot, spec.name)
        table = Table(
            chatroom_id=access.room_id,
            name=spec.name,
            description=spec.description or "",
            member_access=spec.member_access,
            creator_id=access.user_id,
        )
        tables.append(table)
        columns += [(Column(table=table, position=position), column) for position, column in enumerate(spec.columns)]
        snapshot = snapshot.with_tables([table_info(vars(table), snapshot.company_id, ())])
    snapshot = draft_columns(access, snapshot, columns)
    finished = []
    for table, spec in zip(tables, specs, strict=True):
        info = snapshot.table(str(table.id))
        table.unique_together = groups = unique_groups(info, spec.unique_together)
        table.label_id = label_id(snapshot, info, spec.label)
        finished.append(replace(info, unique_together=tuple(map(tuple, groups)), label_id=table.label_id))
    return Drafts(tables, [column for column, _ in columns], snapshot.with_tables(finished))


def draft_columns(access: RoomAccess, snapshot: Snapshot, wanted: Sequence[tuple[Column, ColumnSpec]]) -> Snapshot:
    """Fills each model from its spec, and gives the room as it will be once they are saved."""
    columns = [column for column, _ in wanted]
    for column, spec in wanted:
        _fill(access, snapshot, column, spec)
    snapshot = with_columns(snapshot, columns)
    formulas = [(column, spec) for column, spec in wanted if not COLUMN_TYPES[spec.type].stored]
    for column, spec in formulas:
        column.rollup = spec.rollup and _rollup_by_ids(access, snapshot, spec.rollup)
    snapshot = with_columns(snapshot, columns)
    for column, _spec in formulas:
        column.expression = computed.check_column(access, snapshot, column.id)
    return with_columns(snapshot, columns)


def with_columns(snapshot: Snapshot, columns: Sequence[Column]) -> Snapshot:
    merged: dict[str, dict[str, SnapshotColumn]] = {}
    for column in columns:
        table_id = str(column.table_id)
        if table_id not in merged:
            merged[table_id] = {each.id: each for each in snapshot.table(table_id).columns}
        merged[table_id][column.id] = column_info(vars(column), snapshot.time_zone)
    return snapshot.with_tables(replace(snapshot.table(id_), columns=(*each.values(),)) for id_, each in merged.items())


def require_free_name(snapshot: Snapshot, name: str) -> None:
    if any(table.name == name for table in snapshot.tables):
        raise NAME_CONFLICT(_("This room already has a table named {name}.").format(name=name))


def free_table_name(snapshot: Snapshot, name: str) -> str:
    return free_name({table.name for table in snapshot.tables}, name)


def free_name(taken: Collection[str], name: str) -> str:
    """`name`, or the first of `name 2`, `name 3` and so on that is not taken."""
    candidates = (name, *(f"{name} {number}" for number in range(2, len(taken) + 2)))
    return next(candidate for candidate in candidates if candidate not in taken)


def unique_groups(table: SnapshotTable, groups: Sequence[Sequence[str]]) -> list[list[str]]:
    """`unique_together` by column id."""
    resolved = [[table.named_column(name) for name in group] for group in groups]
    for group in resolved:
        if len({column.id for column in group}) < len(group):
            raise INVALID_COLUMN(_("unique_together names one column twice in a group."))
        for column in group:
            if "unique" not in column.kind.keys:
                raise INVALID_COLUMN(_("A {type} column cannot be part of unique_together.").format(type=column.type))
    return [[column.id for column in group] for group in resolved]


def label_id(snapshot: Snapshot, table: SnapshotTable, name: str | None) -> str:
    if not name:
        return ""
    column = table.named_column(name)
    if not value_kind(snapshot, column).can_be_label:
        message = _("{column} cannot be the label. Choose a text, a whole number, a choice or a date.")
        raise INVALID_COLUMN(message.format(column=column.name), path="label")
    return column.id


def checked_format(column: Column, spec: FormatSpec | None) -> dict[str, Any] | None:
    if not spec:
        return None
    kind, wanted = COLUMN_TYPES[column.type], Format(spec.style, spec.symbol, spec.places)
    if "format" not in kind.keys or not wanted.suits(kind):
        raise _invalid(
            column, _("A {type} column cannot have the format `{style}`.").format(type=column.type, style=spec.style)
        )
    return wanted.settings


def _fill(access: RoomAccess, snapshot: Snapshot, column: Column, spec: ColumnSpec) -> None:
    _check_keys(spec)
    column.name = spec.name
    column.type = spec.type
    column.required = spec.required
    column.unique = spec.unique
    column.scale = spec.scale
    column.options = list(dict.fromkeys(spec.options or ()))
    column.prefix = spec.prefix or ""
    column.format = checked_format(column, spec.format)
    column.expression = spec.expression or ""
    column.rollup = None
    column.published = spec.publish
    column.link_table_id = _link_target(access, snapshot, column, spec.table)
    column.default = _checked_default(snapshot, column, spec.default)


def _check_keys(spec: ColumnSpec) -> None:
    keys = COLUMN_TYPES[spec.type].keys
    for key, field in ColumnSettings.model_fields.items():
        if key not in keys and getattr(spec, key) not in (field.default, "", []):
            raise _invalid(spec, _("A {type} column does not take `{key}`.").format(type=spec.type, key=key))
    if "table" in keys and not spec.table:
        raise _invalid(spec, _("Choose the table that it links to (`table`)."))
    if "options" in keys and not spec.options:
        raise _invalid(spec, _("Give at least one option (`options`)."))
    if "expression" in keys and bool(spec.expression) == bool(spec.rollup):
        raise _invalid(spec, _("Give either a formula (`expression`) or a `rollup`."))


def _link_target(access: RoomAccess, snapshot: Snapshot, column: Column, name: str | None) -> Any:
    if not name:
        return None
    if name == str(column.link_table_id):
        return column.link_table_id
    return permissions.named_managed_table(access, snapshot, name).id


def _checked_default(snapshot: Snapshot, column: Column, default: Any) -> Any:
    info = column_info(vars(column), snapshot.time_zone)
    try:
        value = info.kind.read(default, info.rules)
    except BadValue as error:
        raise _invalid(column, error.about(_("Its default"))) from None
    if value and info.kind.holds_user and unknown_users(snapshot, {value}):
        raise _invalid(column, _("Its default is not a user of this company."))
    return info.kind.to_json(value, info.rules)


def _rollup_by_ids(access: RoomAccess, snapshot: Snapshot, spec: RollupSpec) -> dict[str, Any]:
    source = permissions.named_managed_table(access, snapshot, spec.table)
    return {
        "table_id": source.id,
        "link_id": source.named_column(spec.link).id,
        "function": spec.function,
        "column_id": source.named_column(spec.column).id if spec.column else None,
    }


def _invalid(column: Column | ColumnSpec, reason: str) -> Exception:
    return INVALID_COLUMN(_("Column {column}: {reason}").format(column=column.name, reason=reason), column=column.name)


def proposed_snapshot(access: RoomAccess, specs: Sequence[TableSpec | dict[str, Any]]) -> Snapshot:
    """The snapshot as it would be once the caller had created these tables."""
    snapshot = room_snapshot(access)
    if not specs:
        return snapshot
    return draft_tables(access, snapshot, [parse(TableSpec, spec) for spec in specs]).snapshot
