"""Who may see a run: its requester, its approvers, and its tables' managers."""

from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.lifetimes import days_kept
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.permissions import managed_ids
from chatrooms.tables.reads.alike import kept
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.writes.hooks import command_names
from chatrooms.tables.writes.models import Run


@dataclass(frozen=True)
class Viewer:
    access: RoomAccess
    managed: frozenset[str]
    reader: Reader

    @classmethod
    def of(cls, access: RoomAccess) -> "Viewer":
        reader = Reader(access)
        return cls(access, managed_ids(access, reader.snapshot), reader)

    def find(self, run_id: UUID) -> Run:
        run = find_run(self.access, run_id)
        if not self.may_open(run):
            raise _no_such_run()
        return run

    def may_open(self, run: Run) -> bool:
        return self.requested(run) or self.oversees(run)

    def title_of(self, run: Run) -> str:
        """The name of its command or table. It is empty if that is one that they must not know of."""
        is_known = self.may_open(run) or run.title in self._table_names or (run.command_id, run.title) in self._commands
        return run.title if is_known else ""

    @cached_property
    def _table_names(self) -> set[str]:
        return {table.name for table in self.reader.snapshot.tables if self.reader.can_read(table)}

    @cached_property
    def _commands(self) -> set[tuple[UUID, str]]:
        return kept("commands", lambda: set(command_names(self.access)))

    def requested(self, run: Run) -> bool:
        return run.user_id == self.access.user_id

    def approves(self, run: Run) -> bool:
        return self.access.user_id in (run.approver_ids or ())

    def oversees(self, run: Run) -> bool:
        """Whether they may see the run regardless of who requested it. The answer is the same for its whole cohort."""
        return self.access.is_manager or self.approves(run) or not self.managed.isdisjoint(map(str, run.table_ids))

    def manages_all_of(self, run: Run) -> bool:
        return self.access.is_manager or self.managed.issuperset(map(str, run.table_ids))

    def sees_details(self, run: Run) -> bool:
        """Whether they may see the output and messages, which can quote any of the run's tables.

        Being an approver is not enough.
        """
        return self.requested(run) or self.manages_all_of(run)


def find_run(access: RoomAccess, run_id: UUID) -> Run:
    """Any run of the room, whether or not the caller may see it."""
    run = Run.objects.filter(id=run_id, room_id=access.room_id).first()
    if run is None:
        raise _no_such_run()
    return run


def _no_such_run() -> Refusal:
    if days := days_kept("runs"):
        return NOT_FOUND(_("No such run. A run leaves the log after %(days)d days.") % {"days": days})
    return NOT_FOUND(_("No such run."))
