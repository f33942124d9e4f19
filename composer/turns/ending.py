"""Every way in which a turn ends. Its outcome is recorded in the transaction that removes its lease."""

from datetime import timedelta

from django.db import transaction
from django.utils import timezone

from chatrooms.core import patience
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one
from chatrooms.jobs import leases
from chatrooms.jobs.events import publish_on_commit
from composer import limits
from composer.models import Outcome, Turn
from composer.schemas import Saved, TurnResult
from composer.threads.addresses import ThreadAddress
from composer.turns.results import keep_result

TURN_ENDED = "turn_ended"

_RECORD = """
    UPDATE composer_turn SET (outcome, cause, failure, model_calls, saved, finished_at) = (%s, %s, %s, %s, %s, %s)
    WHERE id = %s RETURNING 1
"""


def finish_turn(
    lease: leases.Lease,
    outcome: str,
    result: TurnResult | None = None,
    *,
    cause: str = "",
    failure: str = "",
    model_calls: int = 0,
) -> None:
    """End the caller's own turn, in a transaction that has checked its lease."""
    patience.note_write()
    if result:
        keep_result(result)
    lease.release()
    _record(lease, outcome, cause, model_calls, result.saved if result else None, failure)


def cancel_turn(access: RoomAccess, client_id: str) -> str | None:
    """Stop the running turn and keep its thread. Returns the turn's id, if there was one."""
    return stop_turn(ThreadAddress.of(access, client_id).id)


@transaction.atomic
def stop_turn(thread_id: str, outcome: str = Outcome.CANCELLED, cause: str = "") -> str | None:
    """End a turn from outside. A write of its that is under way finishes first, and no other follows."""
    lease = leases.cancel(thread_id)
    if lease is None:
        return None
    _record(lease, outcome, cause)
    return lease.holder


def record_loss(lease: leases.Lease) -> None:
    _record(lease, Outcome.LOST, "The lease ran out: the turn's worker died, or no worker took the turn.")


def _record(
    lease: leases.Lease, outcome: str, cause: str, model_calls: int = 0, saved: Saved | None = None, failure: str = ""
) -> None:
    saved_json = saved and saved.model_dump_json()
    fetch_one(_RECORD, [outcome, cause, failure, model_calls, saved_json, timezone.now(), lease.holder])
    publish_on_commit(lease.key, {"event": TURN_ENDED, "turn_id": lease.holder})


def prune_turns() -> None:
    Turn.objects.filter(started_at__lt=timezone.now() - timedelta(days=limits.TURN_LOG_DAYS)).delete()
