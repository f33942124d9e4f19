"""Who may approve a waiting run."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from uuid import UUID

from django.db import DataError, connection, transaction
from django.db.models import Subquery
from django.utils import timezone

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.models import Chatroom, Notification, User
from chatrooms.core.permissions import can_enter, room_managers
from chatrooms.expressions import Value, compile_expression, types
from chatrooms.jobs.models import Delivery, DeliveryStatus
from chatrooms.jobs.outbox import queueing
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.restarts import StartAgain
from chatrooms.tables.schema.loading import load_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.checks import PASS_ON, change_scope, room_rules, rows_of_change, usable
from chatrooms.tables.writes.engine.events import announce_approval
from chatrooms.tables.writes.log.images import live_image_sql
from chatrooms.tables.writes.models import Approval, ApprovalRule, HeldChange, Run, RunStatus

Groups = set[frozenset[UUID]]
REQUESTED = "approval_requested"
SWEEP_SECONDS = 3600
_PASSED_AT_ONCE = 50


def approver_groups(snapshot: Snapshot, run: Run) -> Groups:
    """For each gated change, those who may approve it now. The run needs one approval from every group.

    Where all of a group have gone since the run began to wait, the room's managers decide in their place.
    """
    groups = named_groups(snapshot, run)
    if all(groups):
        return groups
    managers = frozenset(room_managers(run.room_id).values_list("id", flat=True)) - {run.asker_id}
    return {group or managers for group in groups}


def named_groups(snapshot: Snapshot, run: Run) -> Groups:
    """For each gated change, those whom its rule names and who can answer."""

    @cache
    def is_eligible(user_id: UUID) -> bool:
        return user_id != run.asker_id and can_enter(user_id, run.room_id)

    rules = room_rules(snapshot).gates
    live = {table.id for table in snapshot.tables}
    gated = HeldChange.objects.filter(run_id=run.id, gated=True).values_list("table_id", flat=True).distinct()
    named = [
        group
        for table_id in map(str, gated)
        for group in (_named(snapshot, run, rules[table_id]) if table_id in live & rules.keys() else [None])
    ]
    # Where the rule has gone, those who were asked still decide.
    return {frozenset(filter(is_eligible, run.approver_ids or () if group is None else group)) for group in named}


def ask(run: Run, approval: Approval, groups: Groups) -> None:
    """Save who has yet to answer, and tell those who are new to it."""
    if not any(group.isdisjoint(approval.approved_by) for group in groups):
        # The approvers have changed, and the earlier approvals now cover everything. Clear them, since a run starts
        # only when someone approves it.
        approval.approved_by = []
    waiting = {user_id for group in groups if group.isdisjoint(approval.approved_by) for user_id in group}
    newly_asked = waiting.difference(approval.waiting_ids)
    stop_asking(run, set(approval.waiting_ids) - waiting)
    approval.waiting_ids = sorted(waiting)
    approval.save()
    run.approver_ids = sorted(set(approval.approved_by).union(*groups))
    run.save(update_fields=["approver_ids"])
    announce_approval(run.room_id)
    if newly_asked:
        requester = User.objects.get(id=run.user_id)
        name = requester.display_name or requester.username
        data = {"run_id": str(run.id), "title": run.title, "kind": run.kind, "user_name": name}
        if run.asker_id is None:
            name, data["user_name"] = "Someone from outside", ""
        notify(newly_asked, run.room_id, REQUESTED, f"{name} asks for your approval: {run.title}", data)


def stop_asking(run: Run, user_ids: Iterable[UUID]) -> None:
    asked = Notification.objects.filter(user__in=user_ids, kind=REQUESTED, read_at=None)
    asked.filter(data__run_id=str(run.id)).update(read_at=timezone.now())


def ask_again(snapshot: Snapshot, run_id: UUID) -> None:
    """If the run still waits, pass it to whoever may approve it now."""
    waiting = Run.objects.filter(id=run_id, room_id=snapshot.room_id, status=RunStatus.PENDING_APPROVAL)
    with transaction.atomic():
        # A run that is being decided this moment has found its approvers already.
        approval = Approval.objects.select_for_update(skip_locked=True).filter(run_id=run_id).first()
        if approval and (run := waiting.defer("inputs").first()):
            groups = approver_groups(snapshot, run)
            if approval.approved_by or set(approval.waiting_ids) != set().union(*groups):
                ask(run, approval, groups)


def follow_rule(room_id: str, table_id: str | None = None, after: int = 0) -> None:
    """Pass a table's or a room's waiting runs to their approvers now: the oldest at once, and the rest on a worker."""
    waiting = Run.objects.filter(room_id=room_id, status=RunStatus.PENDING_APPROVAL)
    waiting = waiting.filter(table_ids__contains=[table_id]) if table_id else waiting
    batch = list(waiting.filter(number__gt=after).order_by("number").values_list("id", "number")[:_PASSED_AT_ONCE])
    for run_id, _number in batch:
        # If the schema moves this very moment, the run is passed on when it is next answered.
        with suppress(StartAgain):
            ask_again(load_snapshot(room_id), run_id)
    if len(batch) == _PASSED_AT_ONCE:
        queueing.send(UUID(room_id), PASS_ON, {"table_id": table_id, "after": batch[-1][1]})


def pass_on(message: Message) -> None:
    """Of many writes in a row, only the last needs to go through the waiting runs."""
    alike = Delivery.objects.filter(room_id=message.room_id, handler=PASS_ON, payload=message.payload)
    queued_at = Delivery.objects.filter(id=message.id).values("created_at")
    if not alike.filter(status=DeliveryStatus.PENDING, created_at__gt=Subquery(queued_at)).exists():
        follow_rule(str(message.room_id), **message.payload)


def pass_on_stranded() -> None:
    """Reassign the waiting runs that no event has moved.

    An approver may have left just as they were asked, and a rule's formula can give someone else with no write at all.
    """
    asked = dict(Approval.objects.exclude(waiting_ids=[]).values_list("run_id", "waiting_ids"))
    rooms = Run.objects.filter(id__in=asked).values_list("id", "room_id")
    waited_for = {(user_id, room_id) for run_id, room_id in rooms for user_id in asked[run_id]}
    gone = {room_id for user_id, room_id in waited_for if not can_enter(user_id, room_id)}
    by_formula = ApprovalRule.objects.exclude(approvers="").filter(room_id__in=rooms.values("room_id"))
    unsure = gone.union(by_formula.values_list("room_id", flat=True))
    for room_id in Chatroom.objects.filter(id__in=unsure, deleted_at=None).values_list("id", flat=True):
        follow_rule(str(room_id))


def _named(snapshot: Snapshot, run: Run, rule: ApprovalRule) -> list[list[UUID] | None]:
    if not rule.approvers:
        return [rule.approver_ids]
    table = snapshot.get_table(str(rule.table_id))
    scope = (
        change_scope(snapshot, table)
        .bind("user", Value("w_run.user_id", types.USER, True))
        .bind("now", Value("w_run.requested_at", types.DATETIME, True))
    )
    approvers = usable(compile_expression(rule.approvers, scope))
    users = approvers.sql if isinstance(approvers.type, types.ListType) else f"ARRAY[{approvers.sql}]"
    # The record as it stands: its approver may have been changed since, and the held change has no say.
    stored = live_image_sql(table, "(w_change.before->>'id')::bigint")
    rows = rows_of_change(table, "coalesce(w_stored.image, w_change.after)", "w_stored.image")
    try:
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(
                f"SELECT DISTINCT coalesce(array_remove(({users})::uuid[], NULL), '{{}}') "
                "FROM writes_run w_run, writes_heldchange w_change, "
                f"LATERAL (SELECT coalesce({stored}, w_change.before) OFFSET 0) w_stored (image), {rows} "
                "WHERE w_run.id = %(run)s AND w_change.run_id = %(run)s AND w_change.table_id = %(table)s AND gated",
                {"run": run.id, "table": table.id},
            )
            return [user_ids for (user_ids,) in cursor.fetchall()]
    except DataError:
        # A column has changed type since the changes were held.
        return [None]
