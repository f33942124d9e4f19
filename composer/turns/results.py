"""A turn's result holds the record values of answers and dry runs, so it stays out of PostgreSQL and soon expires."""

import logging
from contextlib import suppress
from typing import Any

from redis import RedisError

from chatrooms.core.storage.redis import redis
from chatrooms.core.wording import pack_within, unpack_within
from composer import limits
from composer.schemas import DryRun, TurnResult
from composer.threads.checkpoints import Checkpoint, seal_shape, unseal_shape
from composer.threads.dry_runs import draft_state
from composer.threads.turn_order import TurnOrder

logger = logging.getLogger(__name__)


def _key(turn_id: str) -> str:
    return f"composer:result:{turn_id}"


def result_of(order: TurnOrder, checkpoint: Checkpoint, dry_run: DryRun | None, **fields: Any) -> TurnResult:
    ids = {"thread_id": order.address.id, "turn_id": order.lease.holder}
    return TurnResult.model_validate(
        {**ids, **dict(draft_state(checkpoint, dry_run)), "todos": checkpoint.todos, **fields}
    )


def keep_result(result: TurnResult) -> None:
    packed = result.model_copy(update={"example": pack_within(result.example)})
    try:
        redis().set(_key(result.turn_id), seal_shape(packed), ex=limits.RESULT_SECONDS)
    except RedisError as error:
        logger.warning("Could not keep the result of turn %s: %s", result.turn_id, error)


def kept_result(turn_id: str) -> TurnResult | None:
    sealed: Any = redis().get(_key(turn_id))
    if not sealed:
        return None
    result = unseal_shape(TurnResult, sealed.decode())
    return result.model_copy(update={"example": unpack_within(result.example)})


def let_result_lapse(turn_id: str) -> None:
    """Shorten the life of a superseded turn's result, so that Redis holds about one draft for each thread."""
    with suppress(RedisError):
        redis().expire(_key(turn_id), limits.SUPERSEDED_RESULT_SECONDS)
