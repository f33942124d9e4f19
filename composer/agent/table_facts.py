"""What the model may know of a table: its structure, never its records."""

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import can_manage, can_read, can_write
from chatrooms.tables.reads.descriptions import describe_column
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.writes.engine.checks import room_rules
from composer.schemas import Json, Mode


def known_tables(access: RoomAccess, snapshot: Snapshot, mode: Mode) -> list[SnapshotTable]:
    """The composer knows those that its user manages, and the assistant all that they can read, as they see them."""
    if mode == "composer":
        return [table for table in snapshot.tables if can_manage(access, table)]
    reader = Reader(access, snapshot)
    return [reader.visible(table) for table in snapshot.tables if can_read(access, table)]


def right_over(access: RoomAccess, table: SnapshotTable) -> str:
    return "manage" if can_manage(access, table) else "write" if can_write(access, table) else "read"


def tag_ids(snapshot: Snapshot, table: SnapshotTable) -> list[str]:
    return sorted(tag_id for tag_id, members in snapshot.tags.items() if table.id in members)


def gated_operations(access: RoomAccess) -> dict[str, list[str]]:
    """The writes that wait for approval, by table id. A rule's condition can quote values, so it stays out."""
    gates = room_rules(room_snapshot(access)).gates
    return {table_id: rule.operations for table_id, rule in gates.items()}


def column_facts(access: RoomAccess, snapshot: Snapshot, column: SnapshotColumn) -> Json:
    facts: Json = {"id": column.id, "name": column.name, "type": column.type, "required": column.required}
    facts["computed"] = column.is_computed
    if column.is_computed:
        facts["value_type"] = describe_column(access, snapshot, column).value_type
    if column.kind.has_scale:
        facts["scale"] = column.scale
    if column.unique:
        facts["unique"] = True
    if column.default is not None:
        facts["has_default"] = True
    if column.options:
        facts["options"] = list(column.options)
    if column.link_table_id:
        target = snapshot.table(column.link_table_id)
        facts["link_table_id"] = target.id
        facts["link_table"] = snapshot.label(target) if can_read(access, target) else target.id
    return facts


def unique_groups(table: SnapshotTable) -> list[list[str]]:
    return [[table.value_keys[column_id] for column_id in group] for group in table.unique_together]
