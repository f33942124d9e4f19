"""A table's columns as the pages present them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from uuid import UUID

from django.utils.translation import gettext_lazy as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import locked_room
from chatrooms.expressions.sight import NEVER
from chatrooms.tables import permissions
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.descriptions import format_of, value_kind
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.column_types import COLUMN_TYPES, ColumnType
from chatrooms.tables.schema.formats import Format
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable

# A rollup is a computed column, but people choose it as a type of its own.
ROLLUP = "rollup"
TYPES = {
    **{name: (kind.label, kind.icon) for name, kind in COLUMN_TYPES.items()},
    ROLLUP: (_("Summary of linked records"), "formula"),
}


@dataclass(frozen=True)
class Field:
    column: SnapshotColumn
    key: str
    """Its key in a record's `values`."""
    kind: ColumnType
    """The type of its values, which for a computed column is that of its result."""
    target: SnapshotTable | None
    """The table that it links to, if the caller may read it."""
    editable: bool
    format: Format | None = None

    @property
    def id(self) -> str:
        return self.column.id

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def type(self) -> str:
        return ROLLUP if self.column.rollup else self.column.type

    @property
    def shows(self) -> str:
        return self.kind.widget

    @property
    def icon(self) -> str:
        return TYPES[self.type][1]

    @property
    def sort_path(self) -> str:
        """People sort links and users by the names that they see."""
        if self.target and (label := label_column(self.target)):
            return f"{self.id}.{label.id}"
        return f"{self.id}.name" if self.kind.holds_user else self.id


@dataclass(frozen=True)
class Sheet:
    """A table that the caller may read."""

    access: RoomAccess
    snapshot: Snapshot
    table: SnapshotTable
    fields: dict[str, Field]
    reader: Reader

    @classmethod
    def open(cls, access: RoomAccess, table_id: UUID | str) -> "Sheet":
        return cls.seen_by(Reader(access), table_id)

    @classmethod
    def seen_by(cls, reader: Reader, table_id: UUID | str) -> "Sheet":
        table = reader.table(table_id)
        fields = {column.id: _field(reader, table, column) for column in table.columns}
        return cls(reader.access, reader.snapshot, table, fields, reader)

    @classmethod
    def manage(cls, access: RoomAccess, table_id: UUID | str) -> "Sheet":
        sheet = cls.open(access, table_id)
        permissions.require_manage(access, sheet.table)
        return sheet

    @contextmanager
    def held_still(self) -> Iterator["Sheet"]:
        """Yield the current table, and meanwhile keep others from changing the room's tables, rules or triggers."""
        with locked_room(self.access.room_id):
            yield Sheet.manage(refreshed(self.access), self.table.id)

    @property
    def can_write(self) -> bool:
        return _can_write(self.reader, self.table)

    @property
    def is_ruled(self) -> bool:
        """Whether rules can change what the caller sees of it."""
        return self.reader.is_bound_in(self.table)

    @property
    def refusal(self) -> str:
        """Why a cell is locked."""
        return self.table.rule_message or str(_("This table’s rules do not let you change this."))

    @property
    def can_manage(self) -> bool:
        return permissions.can_manage(self.access, self.table)

    @property
    def url(self) -> str:
        return table_url(self.access, self.table.id)

    def field(self, column_id: str) -> Field:
        return self.fields[self.table.get_column(column_id).id]


def table_url(access: RoomAccess, table_id: UUID | str) -> str:
    return f"/rooms/{access.room_id}/tables/{table_id}"


def managed_tables(access: RoomAccess) -> list[SnapshotTable]:
    return [table for table in room_snapshot(access).tables if permissions.can_manage(access, table)]


def _field(reader: Reader, table: SnapshotTable, column: SnapshotColumn) -> Field:
    access, snapshot = reader.access, reader.snapshot
    target = reader.visible(snapshot.table(column.link_table_id)) if column.link_table_id else None
    can_choose = target is None or permissions.can_read(access, target)
    return Field(
        column=column,
        key=table.value_keys[column.id],
        kind=value_kind(snapshot, column),
        target=target if can_choose else None,
        editable=column.kind.writable and can_choose and _can_write(reader, table, column.write_rule),
        format=format_of(snapshot, column),
    )


def _can_write(reader: Reader, table: SnapshotTable, column_rule: str = "") -> bool:
    """In some record, at least."""
    allowed = (reader.holds(table, rule, ROW) != NEVER for rule in (table.read_rule, table.write_rule, column_rule))
    return permissions.can_write(reader.access, table) and all(allowed)
