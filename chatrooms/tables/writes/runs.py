"""Reading the run log."""

from collections.abc import Iterable
from uuid import UUID

from django.db.models import Case, TextField, When
from django.db.models.fields.json import KT
from django.db.models.functions import Coalesce

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import User
from chatrooms.core.shapes import Listing, Paging
from chatrooms.tables.rights import managed_ids, readable_ids
from chatrooms.tables.snapshot import Snapshot, room_snapshot
from chatrooms.tables.writes import effects, limits
from chatrooms.tables.writes.models import Approval, Delivery, DeliveryStatus, Run, RunStatus
from chatrooms.tables.writes.shapes import ApprovalOut, DeliveryOut, Effect, Person, RunOut, RunQuery, RunSummary
from chatrooms.tables.writes.undo import can_undo
from chatrooms.tables.writes.visibility import (
    find_run,
    grounds,
    is_approver,
    is_pruned,
    manages_tables,
    sees_details,
    visible_runs,
)

_LISTED_DELIVERIES = 100


def list_runs(access: RoomAccess, query: RunQuery) -> Listing[RunSummary]:
    """Newest first."""
    snapshot = room_snapshot(access)
    filters = query.model_dump(include={"command_id", "status"}, exclude_none=True)
    runs = Run.objects.filter(room_id=access.room_id, **filters).order_by("-number")
    if query.cursor:
        runs = runs.filter(number__lt=read_cursor(query.cursor))
    # A query for each ground can follow an index, where one query for them all would read the whole log.
    seen = {run.number: run for ground in grounds(access, snapshot) for run in runs.filter(ground)[: query.limit + 1]}
    found = [seen[number] for number in sorted(seen, reverse=True)]
    page = found[: query.limit]
    names, managed = user_names(run.user_id for run in page), managed_ids(access, snapshot)
    return Listing(
        items=[_summary(access, run, names, managed) for run in page],
        next_cursor=str(page[-1].number) if len(found) > len(page) else None,
    )


def get_run(access: RoomAccess, run_id: UUID, limit: int = limits.INLINE_EFFECTS) -> RunOut:
    snapshot = room_snapshot(access)
    run = find_run(access, run_id, visible_runs(access, snapshot))
    approval = Approval.objects.filter(run_id=run.id).first() if run.approver_ids is not None else None
    names = user_names([run.user_id, *(run.approver_ids or ())])
    page = _effect_page(access, snapshot, run, 0, limit)
    managed = managed_ids(access, snapshot)
    deliveries, delivery_count = _deliveries(run, manages_tables(access, managed, run))
    waits = run.status == RunStatus.PENDING_APPROVAL
    return RunOut(
        **dict(_summary(access, run, names, managed)),
        effects=page.effects,
        effect_count=len(page.effects) if page.next_position is None else _effect_count(access, snapshot, run),
        effects_cursor=_cursor(page),
        pruned=not waits and is_pruned(run),
        approval=_approval(approval, names) if approval else None,
        deliveries=deliveries,
        delivery_count=delivery_count,
        can_undo=can_undo(access, snapshot, run),
        can_decide=approval is not None and access.user_id in approval.waiting_ids,
        can_withdraw=waits and run.user_id == access.user_id,
    )


def list_effects(access: RoomAccess, run_id: UUID, paging: Paging) -> Listing[Effect]:
    snapshot = room_snapshot(access)
    run = find_run(access, run_id, visible_runs(access, snapshot))
    page = _effect_page(access, snapshot, run, min(read_cursor(paging.cursor or "0"), 2**31 - 1), paging.limit)
    return Listing(items=page.effects, next_cursor=_cursor(page))


def read_cursor(cursor: str) -> int:
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) <= 18):
        raise INVALID_REQUEST("cursor: not one that this list gave.")
    return int(cursor)


def user_names(user_ids: Iterable[UUID]) -> dict[UUID, str]:
    users = User.objects.filter(id__in=set(user_ids)).values_list("id", "display_name", "username")
    return {user_id: display_name or username for user_id, display_name, username in users}


def _cursor(page: effects.EffectPage) -> str | None:
    return None if page.next_position is None else str(page.next_position)


def _effect_page(access: RoomAccess, snapshot: Snapshot, run: Run, start: int, limit: int) -> effects.EffectPage:
    readable = readable_ids(access, snapshot)
    if run.status == RunStatus.SUCCEEDED:
        return effects.page_logged(snapshot, run.number, readable, start, limit)
    held = effects.held_changes(snapshot, run.id, readable, is_approver(access, run))
    return effects.page_held(snapshot, held, start, limit)


def _effect_count(access: RoomAccess, snapshot: Snapshot, run: Run) -> int:
    readable = readable_ids(access, snapshot)
    if run.status == RunStatus.SUCCEEDED:
        return effects.count_logged(run.number, readable)
    return effects.held_changes(snapshot, run.id, readable, is_approver(access, run)).count()


def _summary(access: RoomAccess, run: Run, names: dict[UUID, str], managed: frozenset[str]) -> RunSummary:
    sees_all = sees_details(access, managed, run)
    error = run.error and {key: value for key, value in run.error.items() if key != "status"}
    return RunSummary(
        id=run.id,
        run_id=run.id,
        kind=run.kind,
        title=run.title,
        command_id=run.command_id,
        revision=run.revision,
        user_id=run.user_id,
        user_name=names.get(run.user_id, ""),
        source=run.source,
        status=run.status,
        inputs=run.inputs if sees_all or is_approver(access, run) else None,
        output=run.output if sees_all else None,
        error=error if sees_all or not error else {"error": error["error"]},
        undone_by=run.undone_by,
        requested_at=run.requested_at,
        finished_at=run.finished_at,
    )


def _deliveries(run: Run, with_triggers: bool) -> tuple[list[DeliveryOut], int]:
    """What a trigger did may quote any table. Its messages are one deeper than the run's own callbacks."""
    deliveries = Delivery.objects.filter(run_id=run.id).defer("payload")
    if not with_triggers:
        deliveries = deliveries.filter(depth=run.depth)
    name = Coalesce(KT("payload__name"), KT("payload__callback"), "handler", output_field=TextField())
    failures_first = Case(When(status=DeliveryStatus.FAILED, then=0), default=1)
    listed = deliveries.annotate(name=name).order_by(failures_first, "position", "created_at")[:_LISTED_DELIVERIES]
    shown = [DeliveryOut.of(delivery) for delivery in listed]
    return shown, len(shown) if len(shown) < _LISTED_DELIVERIES else deliveries.count()


def _approval(approval: Approval, names: dict[UUID, str]) -> ApprovalOut:
    def person(user_id: UUID) -> Person:
        return Person(id=user_id, name=names.get(user_id, ""))

    return ApprovalOut(
        waiting_for=list(map(person, approval.waiting_ids)),
        approved_by=list(map(person, approval.approved_by)),
        rejected_by=person(approval.rejected_by) if approval.rejected_by else None,
        reason=approval.reason,
        fingerprint=approval.fingerprint,
    )
