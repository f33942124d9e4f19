"""Dropping the row images of runs that are too old to undo. The runs stay until their lifetime ends."""

from datetime import datetime, timedelta
from itertools import takewhile
from uuid import UUID

from django.conf import settings
from django.db import connection, transaction
from django.utils import timezone

from chatrooms.jobs.models import Delivery, DeliveryStatus
from chatrooms.tables.writes.models import Change, HeldChange, Horizon, Run, RunStatus

SWEEP_SECONDS = 3600
_BATCH = 500


def is_pruned(run: Run) -> bool:
    return Horizon.objects.filter(room_id=run.room_id, number__gte=run.number).exists()


def prune() -> None:
    cutoff = timezone.now() - timedelta(days=settings.COMPOSER_UNDO_DAYS)
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT room.id FROM core_chatroom room LEFT JOIN writes_horizon horizon ON horizon.room_id = room.id
            WHERE (SELECT finished_at FROM writes_run
                   WHERE room_id = room.id AND number > coalesce(horizon.number, 0) ORDER BY number LIMIT 1) < %s
            """,
            [cutoff],
        )
        room_ids = [room_id for (room_id,) in cursor.fetchall()]
    for room_id in room_ids:
        while _prune_oldest(room_id, cutoff):
            pass
    Delivery.objects.filter(run_id=None, created_at__lt=cutoff).exclude(status=DeliveryStatus.PENDING).delete()


@transaction.atomic
def _prune_oldest(room_id: UUID, cutoff: datetime) -> bool:
    """Strictly oldest first: a range of inserted records is read back through the entries after it."""
    horizon, _ = Horizon.objects.select_for_update().get_or_create(room_id=room_id, defaults={"number": 0})
    # Locked, because an undo that is reading a run's changes holds its row.
    following = Run.objects.select_for_update().filter(room_id=room_id, number__gt=horizon.number).order_by("number")
    runs = list(takewhile(lambda run: run.finished_at < cutoff, following.defer("inputs", "output")[:_BATCH]))
    if not runs:
        return False
    # A run that still waits gets a new number when it is decided.
    decided = [run.id for run in runs if run.status != RunStatus.PENDING_APPROVAL]
    Change.objects.filter(run_number__in=[run.number for run in runs]).delete()
    HeldChange.objects.filter(run_id__in=decided).delete()
    Delivery.objects.filter(run_id__in=decided).exclude(status=DeliveryStatus.PENDING).delete()
    # A direct edit's inputs are the record's values.
    Run.objects.filter(id__in=decided, kind__in=("create", "update")).update(inputs={})
    horizon.number = runs[-1].number
    horizon.save()
    return True
