"""Who may see a run: its requester, its approvers, and its tables' managers."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.tables.rights import managed_ids
from chatrooms.tables.snapshot import Snapshot
from chatrooms.tables.writes.models import Horizon, Run


def grounds(access: RoomAccess, snapshot: Snapshot) -> list[Q]:
    """The caller may see the runs of the room that meet any of these."""
    if access.is_manager:
        return [Q()]
    involved = [Q(user_id=access.user_id), Q(approver_ids__isnull=False, approver_ids__contains=[access.user_id])]
    managed = managed_ids(access, snapshot)
    return [*involved, Q(table_ids__overlap=list(managed))] if managed else involved


def visible_runs(access: RoomAccess, snapshot: Snapshot) -> QuerySet[Run]:
    return Run.objects.filter(Q(*grounds(access, snapshot), _connector=Q.OR), room_id=access.room_id)


def find_run(access: RoomAccess, run_id: UUID, among: QuerySet[Run] | None = None) -> Run:
    run = (Run.objects.all() if among is None else among).filter(id=run_id, room_id=access.room_id).first()
    if run is None:
        raise NOT_FOUND(_("No such run."))
    return run


def manages_tables(access: RoomAccess, managed: frozenset[str], run: Run) -> bool:
    return access.is_manager or managed.issuperset(map(str, run.table_ids))


def sees_details(access: RoomAccess, managed: frozenset[str], run: Run) -> bool:
    """An output or a message may quote any of the run's tables, so an approver as such sees neither."""
    return run.user_id == access.user_id or manages_tables(access, managed, run)


def is_approver(access: RoomAccess, run: Run) -> bool:
    return access.user_id in (run.approver_ids or ())


def is_pruned(run: Run) -> bool:
    return Horizon.objects.filter(room_id=run.room_id, number__gte=run.number).exists()
