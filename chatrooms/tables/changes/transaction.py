"""The transaction in which a room's tables, rules or triggers change."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from uuid import UUID, uuid4

from django.db import OperationalError, transaction
from django.utils.translation import gettext as _

from chatrooms.core import patience
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import BUSY
from chatrooms.core.models import Chatroom
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.room_lock import lock_room
from chatrooms.jobs.events import publish_on_commit
from chatrooms.tables import permissions
from chatrooms.tables.changes.dependencies import recompile_dependents
from chatrooms.tables.changes.hooks import watch_things
from chatrooms.tables.locks import job_in_the_way, lock_for_change
from chatrooms.tables.long_jobs import STRUCTURE, busy_behind, stopped
from chatrooms.tables.models import Table
from chatrooms.tables.rehearsal import rehearsal
from chatrooms.tables.schema.loading import load_snapshot, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.sql import CANCELLED, LOCK_NOT_AVAILABLE, execute, sqlstate


def schema_channel(room_id: UUID) -> str:
    """The events channel that is told, with no details, that the room's tables or people's rights changed."""
    return f"schema:{room_id}"


def announce_rights(room_id: str) -> None:
    publish_on_commit(schema_channel(UUID(room_id)), {"schema": True})


@dataclass
class SchemaChange:
    snapshot: Snapshot
    """The room when the change began; after the block, the room as it left it."""
    table_ids: set[str] = field(default_factory=set)
    """The tables whose dependents are recompiled at the end."""
    edited_id: str | None = None
    """The saved table whose own description changes."""
    last_checks: dict[str, Callable[[Snapshot], None]] = field(default_factory=dict)
    """By the id of the thing that each is for."""
    recorders: list[Callable[[], None]] = field(default_factory=list)

    def watch(self, access: RoomAccess, kind: str, *ids: object) -> None:
        """Call it before these change, to have that listed in the room's history. A plan lists its own changes."""
        if is_combined():
            return
        before = replace(access, schema_version=self.snapshot.version)
        self.recorders.append(watch_things(before, kind, list(map(str, ids))))
        # That reading may have cached the room as it is now, under the version of this change.
        Chatroom.objects.filter(id=access.room_id).update(schema_version=uuid4())

    def lock(self, table_ids: Iterable[str], also: Iterable[str] = ()) -> None:
        """Waits out the writers of these tables and of those that they link to, and interrupts their long queries."""
        ids = set(table_ids)
        linked = [table.linked_table_ids for table in self.snapshot.tables if table.id in ids]
        if ids:
            lock_for_change(ids.union(also, *linked))

    def edit(self, table_id: str) -> None:
        """Mark the table as changed.

        Call it before saving, so that a half-made change is not cached under the old version.
        """
        self.edited_id = table_id
        Table.objects.filter(id=table_id).update(version=uuid4())

    def reload(self) -> Snapshot:
        """Takes in what the change has saved so far."""
        room_id = self.snapshot.room_id
        Chatroom.objects.filter(id=room_id).update(schema_version=uuid4())
        if self.edited_id:
            self.edit(self.edited_id)
        self.snapshot = load_snapshot(room_id)
        return self.snapshot


enclosing_change: ContextVar[SchemaChange | None] = ContextVar("enclosing_change", default=None)


def is_combined() -> bool:
    return enclosing_change.get() is not None


@contextmanager
def schema_change(access: RoomAccess, table_ids: Iterable[UUID | str] = ()) -> Iterator[SchemaChange]:
    """One at a time in a room. The caller checks rights, against `change.snapshot`."""
    access.require_writable()
    room = Chatroom.objects.filter(id=access.room_id)
    try:
        with transaction.atomic():
            execute("SET LOCAL lock_timeout = '30s'")
            lock_room(access.room_id)
            execute("SELECT writes_label(%s, %s, %s)", [STRUCTURE, access.user_id, access.room_id])
            change = SchemaChange(load_snapshot(access.room_id), {str(id_) for id_ in table_ids})
            change.lock(change.table_ids)
            # Change the version before the block too, so that a half-made change is not cached under the old version.
            room.update(schema_version=uuid4())
            yield change
            change.reload()
            if enclosing := enclosing_change.get():
                enclosing.table_ids |= change.table_ids
                return
            for check in change.last_checks.values():
                check(change.snapshot)
            if change.table_ids:
                recompile_dependents(access, change.snapshot, change.table_ids)
            for record in change.recorders:
                record()
            publish_on_commit(schema_channel(access.room_id), {"schema": True})
        if not rehearsal.get():
            patience.note_write()
    except Refusal as refusal:
        if refusal.kind == BUSY and not refusal.extra and not is_combined():
            raise busy_behind(access, job_in_the_way(refusal.__cause__)) from None
        raise
    except OperationalError as error:
        if sqlstate(error) == LOCK_NOT_AVAILABLE:
            raise BUSY(_("The table is busy. Try again in a moment.")) from None
        if sqlstate(error) == CANCELLED and not is_combined():
            raise stopped() from None
        raise


@contextmanager
def combined_change(access: RoomAccess) -> Iterator[SchemaChange]:
    """Make changes that are checked together at the end, such as a column's new type and a command's use of it."""
    with schema_change(access) as change:
        token = enclosing_change.set(change)
        try:
            yield change
        finally:
            enclosing_change.reset(token)


@contextmanager
def table_change(
    access: RoomAccess, table_id: UUID | str, links_to: str | None = None
) -> Iterator[tuple[SchemaChange, SnapshotTable]]:
    """A schema change by a manager of this table. `links_to` is the name or id of a table that it will link to."""
    # Checked before locking too, so that others cannot hold up the table's writers.
    table = permissions.managed_table(access, room_snapshot(access), table_id)
    with schema_change(access) as change:
        # All in one go, in the writers' order, so that no writer can be caught in a deadlock.
        change.lock([table.id], also=[each.id for each in change.snapshot.tables if links_to in (each.id, each.name)])
        change.table_ids.add(table.id)
        change.watch(access, "table", table.id)
        change.edit(table.id)
        yield change, permissions.managed_table(access, change.snapshot, table.id)
