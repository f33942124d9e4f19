"""Who may do what with a table. Nothing here asks the database."""

from collections.abc import Iterable
from uuid import UUID

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import lasting as _
from chatrooms.expressions.problems import ProblemError
from chatrooms.tables.refusals import refusal_for
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable


def can_manage(access: RoomAccess, table: SnapshotTable) -> bool:
    return access.is_manager or access.user_id in table.moderator_ids


def can_read(access: RoomAccess, table: SnapshotTable) -> bool:
    return table.member_access != "none" or can_manage(access, table)


def can_write(access: RoomAccess, table: SnapshotTable) -> bool:
    return not access.read_only and (table.member_access == "write" or can_manage(access, table))


def readable_ids(access: RoomAccess, snapshot: Snapshot) -> frozenset[str]:
    return frozenset(table.id for table in snapshot.tables if can_read(access, table))


def managed_ids(access: RoomAccess, snapshot: Snapshot) -> frozenset[str]:
    return frozenset(table.id for table in snapshot.tables if can_manage(access, table))


def require_read(access: RoomAccess, table: SnapshotTable) -> None:
    if not can_read(access, table):
        raise FORBIDDEN(_("You may not read this table."), table_id=table.id)


def require_write(access: RoomAccess, table: SnapshotTable) -> None:
    access.require_writable()
    if not can_write(access, table):
        require_read(access, table)
        raise FORBIDDEN(_("You may not write to the table {table}.").format(table=table.name), table_id=table.id)


def require_manage(access: RoomAccess, table: SnapshotTable) -> None:
    if not can_manage(access, table):
        require_read(access, table)
        raise FORBIDDEN(_("You do not manage the table {table}.").format(table=table.name), table_id=table.id)


def require_manage_all(access: RoomAccess, snapshot: Snapshot, table_ids: Iterable[str]) -> None:
    for table_id in sorted(table_ids):
        require_manage(access, snapshot.get_table(table_id))


def readable_table(access: RoomAccess, snapshot: Snapshot, table_id: str | UUID) -> SnapshotTable:
    table = snapshot.get_table(table_id)
    require_read(access, table)
    return table


def managed_table(access: RoomAccess, snapshot: Snapshot, table_id: str | UUID) -> SnapshotTable:
    table = snapshot.get_table(table_id)
    require_manage(access, table)
    return table


def named_managed_table(access: RoomAccess, snapshot: Snapshot, name_or_id: str) -> SnapshotTable:
    """A table that a request's body names. A miss is a 422 that hints at readable tables only."""
    if not any(name_or_id in (table.id, table.name) for table in snapshot.tables):
        snapshot = snapshot.only(readable_ids(access, snapshot))
    try:
        return managed_table(access, snapshot, snapshot.table(name_or_id).id)
    except ProblemError as error:
        raise refusal_for(error.problem) from None


def is_less_readable(source: SnapshotTable, table: SnapshotTable) -> bool:
    """Whether someone could read `table` but not `source`."""
    if source.member_access != "none":
        return False
    return table.member_access != "none" or not table.moderator_ids <= source.moderator_ids


def within_one_tag(snapshot: Snapshot, table_ids: Iterable[str]) -> bool:
    """The tag boundary: the tables are all untagged, or all members of one tag."""
    ids = set(table_ids)
    tags = snapshot.tags.values()
    return all(ids.isdisjoint(members) for members in tags) or any(ids <= tag for tag in tags)
