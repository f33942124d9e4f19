"""Deciding a run that waits. Each decision holds the run's approval row, so only one takes effect."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import Func, QuerySet, Value
from django.dispatch import Signal
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN, STALE_VERSION
from chatrooms.core.errors.writes import ALREADY_DECIDED
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, accessible_rooms, room_access
from chatrooms.tables.restarts import restarts
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.writes.engine.approvers import Groups, approver_groups, ask, ask_again, stop_asking
from chatrooms.tables.writes.engine.events import announce_approval
from chatrooms.tables.writes.engine.gates import sealed
from chatrooms.tables.writes.engine.results import record_failure, result_of
from chatrooms.tables.writes.hooks import REPLAYERS, send_hooks
from chatrooms.tables.writes.models import Approval, HeldChange, HeldRow, Run, RunStatus
from chatrooms.tables.writes.permissions import Viewer, find_run
from chatrooms.tables.writes.requests import Event, Hook, Replay, WriteRequest
from chatrooms.tables.writes.schemas import RunResult

# Sent with the `run`, in the transaction that approves, rejects or withdraws it.
run_decided = Signal()


class FailedOnceApproved(Refusal):
    """The approved run was refused, as opposed to the approval."""


class _AskerHasLeft(Refusal):
    """There is nobody to run it as, or to tell."""


def waiting_for(user: User) -> QuerySet[Run]:
    """The runs that wait for this person's answer, in the rooms that they can still enter, oldest first."""
    approvals = Approval.objects.exclude(waiting_ids=[]).filter(waiting_ids__contains=[user.id])
    rooms = accessible_rooms(user).values("id")
    return Run.objects.filter(id__in=approvals.values("run_id"), room_id__in=rooms).order_by("number")


def asked_by(user: User) -> QuerySet[Run]:
    """This person's own requests that still wait, oldest first."""
    rooms = accessible_rooms(user).values("id")
    return Run.objects.filter(room_id__in=rooms, status=RunStatus.PENDING_APPROVAL, user_id=user.id).order_by("number")


@restarts
def approve_run(access: RoomAccess, run_id: UUID, fingerprint: str | None = None) -> RunResult:
    """Run it against current data once every gated change has an approval. If it then fails, that is raised."""
    # Use the fingerprint from before the lock, unless the caller gave one. An approval that waited behind another must
    # not cover changes that its approver never saw.
    current = Approval.objects.filter(run_id=run_id).values_list("fingerprint", flat=True)
    seen = fingerprint or sealed(current.first() or "")
    with _deciding(access, run_id) as (run, approval, groups):
        if sealed(approval.fingerprint) != seen:
            raise STALE_VERSION(_("This run would now make other changes. Look at them again."))
        # Drop earlier approvals from people who may no longer approve.
        approval.approved_by = [*(set(approval.approved_by) & set().union(*groups)), access.user_id]
        if any(group.isdisjoint(approval.approved_by) for group in groups):
            ask(run, approval, groups)
            return RunResult(run_id=run.id, status="pending_approval")
        failure = _replay(access, run, approval)
        run = find_run(access, run_id)
    sees_all = Viewer.of(access).sees_details(run)
    if isinstance(failure, _AskerHasLeft):
        raise failure
    if failure:
        raise (
            FailedOnceApproved(failure.kind, failure.message, failure.extra)
            if sees_all
            else _without_details(failure, run)
        )
    if run.status == RunStatus.PENDING_APPROVAL:
        return RunResult(run_id=run.id, status="pending_approval")
    return result_of(access, room_snapshot(access), run, run.output if sees_all else None)


@restarts
def reject_run(access: RoomAccess, run_id: UUID, reason: str = "") -> RunResult:
    with _deciding(access, run_id) as (run, approval, _groups):
        _tell_requester(access, run, "rejected", f"{access.user_name} rejected {run.title}.", reason=reason)
        return _end_unrun(access, run, approval, reason)


def withdraw_run(access: RoomAccess, run_id: UUID) -> RunResult:
    """The requester takes a waiting run back."""
    access.require_writable()
    with transaction.atomic():
        run, approval = _lock_waiting(access, run_id)
        if run.user_id != access.user_id:
            raise FORBIDDEN(_("Only the person who asked can withdraw a run."))
        return _end_unrun(access, run, approval, "")


def _lock_waiting(access: RoomAccess, run_id: UUID) -> tuple[Run, Approval]:
    approval = Approval.objects.select_for_update().filter(run_id=find_run(access, run_id).id).first()
    run = find_run(access, run_id)
    if approval is None or run.status != RunStatus.PENDING_APPROVAL:
        raise ALREADY_DECIDED(_outcome(run, approval), status=run.status)
    return run, approval


def _outcome(run: Run, approval: Approval | None) -> str:
    """Why an answer comes too late."""
    if approval is None:
        return _("This run is not waiting for approval.")
    if run.status == RunStatus.SUCCEEDED:
        return _("This request has been approved already.")
    if run.status == RunStatus.FAILED:
        return _("This request has been approved already, but it failed.")
    if approval.rejected_by == run.user_id:
        return _("This request has been withdrawn.")
    return _("This request has been rejected already.")


@contextmanager
def _deciding(access: RoomAccess, run_id: UUID) -> Iterator[tuple[Run, Approval, Groups]]:
    """The transaction of an approver's decision."""
    access.require_writable()
    snapshot = room_snapshot(access)
    # Apart from the decision, so that the run reaches its new approvers even if this one is refused.
    ask_again(snapshot, run_id)
    with transaction.atomic():
        run, approval = _lock_waiting(access, run_id)
        if run.asker_id == access.user_id:
            raise FORBIDDEN(_("You cannot decide on your own change."))
        groups = approver_groups(snapshot, run)
        mine = [group for group in groups if access.user_id in group]
        if not mine:
            raise FORBIDDEN(_("This request waits for another approver, so your answer was not used."))
        if not any(group.isdisjoint(approval.approved_by) for group in mine):
            raise ALREADY_DECIDED(_("Your part of this run has been approved already."), status=run.status)
        yield run, approval, groups


def _replay(approver: RoomAccess, run: Run, approval: Approval) -> Refusal | None:
    """The run's row is replaced by that of its outcome. Gives the refusal, if that is the outcome."""
    request = _request_of(run, approval)
    failure = None
    try:
        with transaction.atomic():
            replayed = restarts(REPLAYERS[run.kind])(_requester(run), request)
        if replayed.status == RunStatus.PENDING_APPROVAL:
            return None
    except Refusal as refusal:
        if refusal.status >= 500:
            raise
        failure = refusal
    _close(run, approval, "approved")
    HeldChange.objects.filter(run_id=run.id).delete()
    if failure:
        record_failure(run.room_id, run.user_id, request, failure, tuple(map(str, run.table_ids)))
        message = f"{approver.user_name} approved {run.title}, but it failed: {failure.message}"
        _tell_requester(approver, run, "approved_but_failed", message, reason=failure.message)
    else:
        _tell_requester(approver, run, "approved", f"{approver.user_name} approved {run.title}.")
    return failure


def _requester(run: Run) -> RoomAccess:
    try:
        return room_access(run.user_id, run.room_id)
    except Refusal:
        message = _("Nothing was changed, because the person who asked can no longer enter this room.")
        raise _AskerHasLeft(FORBIDDEN, message, {}) from None


def _request_of(run: Run, approval: Approval) -> WriteRequest:
    return WriteRequest(
        kind=run.kind,
        title=run.title,
        command_id=run.command_id,
        revision=run.revision,
        inputs=run.inputs,
        idempotency_key=run.idempotency_key,
        source=run.source,
        depth=run.depth,
        hooks=_hooks(approval),
        replay=Replay(run.id, run.requested_at, approval.fingerprint, run.request_digest),
    )


def _hooks(approval: Approval) -> tuple[Hook, ...]:
    return tuple(Hook(**hook) for hook in approval.hooks)


def _without_details(failure: Refusal, run: Run) -> Refusal:
    message = _("The run was approved, but it failed. The person who asked has been told why.")
    return failure.kind(message, run_id=str(run.id))


def _end_unrun(access: RoomAccess, run: Run, approval: Approval, reason: str) -> RunResult:
    approval.rejected_by, approval.reason = access.user_id, reason
    _close(run, approval, "rejected")
    number = Func(Value("writes_run_number"), function="nextval", output_field=Run.number.field)
    Run.objects.filter(id=run.id).update(status=RunStatus.REJECTED, number=number, finished_at=timezone.now())
    return RunResult(run_id=run.id, status="rejected")


def _close(run: Run, approval: Approval, event: Event) -> None:
    stop_asking(run, run.approver_ids or ())
    approval.waiting_ids = []
    approval.save()
    HeldRow.objects.filter(run_id=run.id).delete()
    send_hooks(_hooks(approval), event, run.room_id, run.id, run.depth)
    announce_approval(run.room_id)
    run_decided.send(Run, run=run)


def _tell_requester(decider: RoomAccess, run: Run, kind: str, message: str, **data: Any) -> None:
    data |= {"run_id": str(run.id), "title": run.title, "kind": run.kind, "user_name": decider.user_name}
    notify({run.user_id} - {decider.user_id}, run.room_id, kind, message, data)
