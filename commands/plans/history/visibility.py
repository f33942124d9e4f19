"""What of a past change a person may learn. It goes by what they may see now."""

from functools import cached_property

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables import permissions
from chatrooms.tables.models import Column, Table
from chatrooms.tables.reads.descriptions import without_columns
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotTable
from commands.authoring.catalog import visible_commands
from commands.models import Command
from commands.permissions import seen_by
from commands.plans.models import AppliedPlan
from commands.plans.parts.base import PARTS
from commands.plans.schemas import Change


class Onlooker:
    """Old and new values can name anything in the room, so they are for its managers and for whoever made the change.

    Others are told only that a table, column or command which they may see was added, changed or removed.
    """

    def __init__(self, access: RoomAccess) -> None:
        self.access, self.reader = access, Reader(access)

    def changes(self, plan: AppliedPlan) -> list[Change]:
        is_own = plan.user_id == self.access.user_id and not self.access.viewer_id
        shown = []
        for change in (Change(**stored) for stored in plan.changes):
            if not self._sees(change, is_own):
                continue
            if _is_private(change.old) and not is_own:
                shown.append(_outline(change, was=None))
            else:
                shown.append(change if is_own or self.access.is_manager else _outline(change, was=change.was))
        return shown

    def _sees(self, change: Change, is_own: bool) -> bool:
        if change.kind == "command":
            return change.thing_id in self._command_ids and (is_own or not _is_private(change.new or change.old))
        if change.kind in ("table", "column", "access", "approval"):
            table = self._tables.get(change.table_id or change.thing_id)
            return table is not None and self._sees_in(table, change)
        return is_own or (self.access.is_manager and self._manager_sees(change))

    def _sees_in(self, table: SnapshotTable, change: Change) -> bool:
        if permissions.can_manage(self.access, table):
            return True
        if not self.reader.can_read(table) or change.kind not in ("table", "column"):
            return False
        if change.kind == "table":
            return True
        if change.thing_id in self.reader.snapshot.columns_by_id:
            return change.thing_id in self.reader.visible(table).value_keys
        return change.thing_id in self._unruled_column_ids

    def _manager_sees(self, change: Change) -> bool:
        """Triggers are for a table's moderators, and a schedule may be that of someone's private command."""
        if self.access.viewer_id and change.kind in ("trigger", "schedule"):
            return False
        if change.kind == "trigger":
            table = self._tables.get(change.table_id)
            return table is not None and self.access.user_id in table.moderator_ids
        return change.kind != "schedule" or change.thing_id in self._schedule_ids

    @cached_property
    def _schedule_ids(self) -> set[str]:
        return set(PARTS["schedule"].names(self.access, ""))

    @cached_property
    def _tables(self) -> dict[str, SnapshotTable]:
        snapshot = self.reader.snapshot
        deleted = Table.objects.filter(chatroom_id=self.access.room_id).exclude(deleted_at=None)
        tables = [
            *snapshot.tables,
            *(without_columns(snapshot, each) for each in deleted.prefetch_related("moderators")),
        ]
        return {table.id: table for table in tables}

    @cached_property
    def _unruled_column_ids(self) -> set[str]:
        columns = Column.objects.filter(table__chatroom_id=self.access.room_id, read_rule="")
        return set(columns.exclude(deleted_at=None, table__deleted_at=None).values_list("id", flat=True))

    @cached_property
    def _command_ids(self) -> set[str]:
        access = self.access
        deleted = Command.objects.filter(seen_by(access), chatroom_id=access.room_id).exclude(deleted_at=None)
        commands = (
            visible_commands(access, or_editable=True),
            deleted if access.is_manager else deleted.filter(run_if=""),
        )
        return {str(id_) for each in commands for id_ in each.values_list("id", flat=True)}


def _is_private(command: dict[str, object] | None) -> bool:
    return bool(command and command.get("visibility") == Command.Visibility.PRIVATE)


def _outline(change: Change, was: str | None) -> Change:
    return Change(kind=change.kind, name=change.name, action=change.action, table=change.table, was=was)
