"""Every way in which a turn ends. Its outcome is recorded in the transaction that removes its lease."""

import logging
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.utils import timezone
from redis import RedisError

from chatrooms.core.access import RoomAccess
from chatrooms.core.redis import redis
from chatrooms.jobs import leases
from chatrooms.jobs.events import publish_on_commit
from composer import limits
from composer.addresses import ThreadAddress
from composer.checkpoints import seal_shape, unseal_shape
from composer.models import Outcome, Turn
from composer.shapes import TurnResult

logger = logging.getLogger(__name__)

TURN_ENDED = "turn_ended"


def finish_turn(lease: leases.Lease, outcome: str, result: TurnResult | None = None, **details: Any) -> None:
    """End the caller's own turn, in a transaction that has checked its lease."""
    if result:
        _keep_result(result)
    lease.release()
    _record(lease, outcome, **details)


def cancel_turn(access: RoomAccess, client_id: str) -> str | None:
    """Stop the running turn and keep its thread. Returns the turn's id, if there was one."""
    return stop_turn(ThreadAddress.of(access, client_id).id)


@transaction.atomic
def stop_turn(thread_id: str, outcome: str = Outcome.CANCELLED, cause: str = "") -> str | None:
    """End a turn from outside. A write of its that is under way finishes first, and no other follows."""
    lease = leases.cancel(thread_id)
    if lease is None:
        return None
    _record(lease, outcome, cause=cause)
    return lease.holder


def record_loss(lease: leases.Lease) -> None:
    _record(lease, Outcome.LOST, cause="The lease ran out: the turn's worker died, or no worker took the turn.")


def _record(lease: leases.Lease, outcome: str, **details: Any) -> None:
    Turn.objects.filter(id=lease.holder).update(outcome=outcome, finished_at=timezone.now(), **details)
    publish_on_commit(lease.key, {"event": TURN_ENDED, "turn_id": lease.holder})


def _keep_result(result: TurnResult) -> None:
    """A result holds a dry run's record values, so it stays out of PostgreSQL and soon expires."""
    try:
        redis().set(f"composer:result:{result.turn_id}", seal_shape(result), ex=limits.RESULT_SECONDS)
    except RedisError as error:
        logger.warning("Could not keep the result of turn %s: %s", result.turn_id, error)


def kept_result(turn_id: str) -> TurnResult | None:
    sealed: Any = redis().get(f"composer:result:{turn_id}")
    return unseal_shape(TurnResult, sealed.decode()) if sealed else None


def prune_turns() -> None:
    Turn.objects.filter(started_at__lt=timezone.now() - timedelta(days=limits.TURN_LOG_DAYS)).delete()
