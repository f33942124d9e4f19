"""Removing old runs from the log. Only those that `pruning` has passed go, so none can be undone or has changes."""

import re
from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from chatrooms.core import lifetimes
from chatrooms.jobs.models import Delivery, DeliveryStatus
from chatrooms.tables.models import Table
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.writes.models import Approval, Change, HeldChange, HeldRow, Horizon, Run, RunStatus

# The oldest run of each room is found by index, so a sweep with nothing to do reads no more than that.
_ROOMS_WITH_OLD_RUNS = """
    SELECT room_id FROM writes_horizon horizon
    WHERE (SELECT finished_at FROM writes_run WHERE room_id = horizon.room_id AND number <= horizon.number
           ORDER BY number LIMIT 1) < %s"""


def _remove_runs(cutoff: datetime) -> Iterator[None]:
    for room_id in fetch_column(_ROOMS_WITH_OLD_RUNS, [cutoff]):
        spared, passed = lifetimes.spared_ids(room_id), 0
        while passed := _remove_next(room_id, passed, cutoff, spared):
            yield


@transaction.atomic
def _remove_next(room_id: UUID, passed: int, cutoff: datetime, spared: set[str]) -> int:
    """Gives the last number that it looked at, or 0 once it has come to the runs that are not old."""
    horizon = Horizon.objects.select_for_update().get(room_id=room_id)
    following = Run.objects.filter(room_id=room_id, number__gt=passed, number__lte=horizon.number).order_by("number")
    judged = following.only("number", "status", "finished_at", "idempotency_key", "table_ids")
    old = [run for run in judged[: lifetimes.BATCH] if run.finished_at < cutoff]
    going = [run for run in old if run.status != RunStatus.PENDING_APPROVAL and not _is_named(run, spared)]
    ids = [run.id for run in going]
    for model in (Approval, HeldChange, HeldRow, Delivery):
        model._default_manager.filter(run_id__in=ids).delete()
    Run.objects.filter(id__in=ids).delete()
    for run in going:
        if run.status == RunStatus.SUCCEEDED:
            horizon.removed |= {id_: max(horizon.removed.get(id_, 0), run.number) for id_ in map(str, run.table_ids)}
    if going:
        horizon.save()
    return old[-1].number if old else 0


def _is_named(run: Run, ids: set[str]) -> bool:
    return not ids.isdisjoint([str(run.id), *re.findall(lifetimes.ID_PATTERN, run.idempotency_key or "")])


def _usage(room_id: UUID) -> lifetimes.Usage:
    return lifetimes.usage_of(
        Run.objects.filter(room_id=room_id),
        Change.objects.filter(table_id__in=Table.objects.filter(chatroom=room_id).values("id")),
        Delivery.objects.filter(room_id=room_id).exclude(status=DeliveryStatus.PENDING),
    )


RUNS = lifetimes.Kind(
    name="runs",
    title=_("Runs"),
    advice=_("The log of who wrote what, with its cards in the team chat. A run that waits for approval stays."),
    suggested_days=365,
    remove=_remove_runs,
    usage=_usage,
    serves_undo=True,
)


def _waiting(room_id: UUID) -> QuerySet[Run]:
    return Run.objects.filter(room_id=room_id, status=RunStatus.PENDING_APPROVAL)


def spare_what_waits() -> None:
    spare = lifetimes.spare_what_is_named_in
    spare(_waiting, "inputs")
    spare(lambda room_id: HeldRow.objects.filter(run_id__in=_waiting(room_id).values("id")), "image")
    spare(lambda room_id: HeldChange.objects.filter(run_id__in=_waiting(room_id).values("id")), "before", "after")
    # A command that a message invokes has the message's id in its idempotency key.
    spare(
        lambda room_id: Delivery.objects.filter(room_id=room_id, status=DeliveryStatus.PENDING),
        "id",
        "run_id",
        "payload",
    )
