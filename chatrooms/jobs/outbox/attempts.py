"""Handing a claimed message to its handler, and what follows from the answer."""

import logging
import time
from collections.abc import Awaitable
from typing import cast

from django.db import connection, transaction
from django.utils.translation import gettext_noop

from chatrooms.core import patience
from chatrooms.core.errors import Refusal
from chatrooms.core.fairness import past_obstacles
from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import Wording
from chatrooms.jobs.models import DeliveryStatus
from chatrooms.jobs.outbox import claims
from chatrooms.jobs.outbox.claims import Outcome
from chatrooms.jobs.outbox.handlers import DELIVERERS, GiveUp, Message, Retry

_INTERNAL = Wording(gettext_noop("An internal error stopped this delivery."))

logger = logging.getLogger(__name__)

BACKOFF_SECONDS = (1, 5, 30, 120, 600, 3600, 6 * 3600)
_THREAD_SECONDS = 0.05


async def attempt(message: Message) -> list[Outcome]:
    """For a handler that is a coroutine."""
    try:
        return [_delivered(message, await cast(Awaitable[str | None], DELIVERERS[message.handler].deliver(message)))]
    except Exception as error:
        return [_undelivered(message, error)]


async def attempt_in_turn(messages: list[Message]) -> list[Outcome]:
    """For a handler that is a plain function."""
    outcomes: list[Outcome] = []
    while len(outcomes) < len(messages):
        await past_obstacles(lambda: in_database(_attempt_next_few, messages, outcomes))
    return outcomes


def _attempt_next_few(messages: list[Message], outcomes: list[Outcome]) -> None:
    """Add the outcomes of as many messages as fit in a short time on one thread, up to one that meets a long job.

    Switching to a thread costs as much as a small command, but holding it longer would delay other jobs.
    """
    deadline = time.monotonic() + _THREAD_SECONDS
    for message in messages[len(outcomes) :]:
        patience.next_piece()
        try:
            outcome = _attempt_unless_cancelled(message)
        except Exception as error:
            outcome = _undelivered(message, error)
            # The connection may be what failed.
            connection.close()
        if not patience.will_be_repeated():
            outcomes.append(outcome)
        if patience.has_stepped_aside() or time.monotonic() > deadline:
            break


def _attempt_unless_cancelled(message: Message) -> Outcome:
    """A claimed message may have waited long behind the rest of its batch."""
    if not claims.is_pending(message):
        return Outcome(message, seconds_until_due=0)
    return _delivered(message, cast(str | None, DELIVERERS[message.handler].deliver(message)))


def _delivered(message: Message, result: str | None) -> Outcome:
    return Outcome(message, DeliveryStatus.DELIVERED, result or "", 0)


def _undelivered(message: Message, error: Exception) -> Outcome:
    expected = isinstance(error, GiveUp | Retry | Refusal)
    if not expected:
        logger.error("Delivery %s to %s raised", message.id, message.handler, exc_info=error)
    result = str(error) if expected else _INTERNAL()
    hopeless = isinstance(error, GiveUp) or (isinstance(error, Refusal) and error.status < 500)
    deliverer = DELIVERERS[message.handler]
    if hopeless or message.attempt >= deliverer.attempts:
        return Outcome(message, DeliveryStatus.FAILED, result, 0)
    if isinstance(error, Retry) and error.seconds:
        return Outcome(message, DeliveryStatus.PENDING, result, error.seconds)
    pause = BACKOFF_SECONDS[min(message.attempt, len(BACKOFF_SECONDS)) - 1]
    return Outcome(message, DeliveryStatus.PENDING, result, min(pause, deliverer.longest_pause or pause))


def settle(outcomes: list[Outcome]) -> None:
    """Call it in a transaction, so that a failure is recorded and reported together."""
    recorded = claims.record(outcomes)
    for outcome in outcomes:
        message, gave_up = outcome.message, DELIVERERS[outcome.message.handler].gave_up
        if gave_up and outcome.status == DeliveryStatus.FAILED and message.id in recorded:
            try:
                with transaction.atomic():
                    gave_up(message, outcome.result or "")
            except Exception:
                # A fault in reporting one failure must not have the other messages sent again.
                logger.exception("Reporting the failure of delivery %s raised", message.id)
