"""The quick gates that a turn passes before it is queued."""

import uuid
from functools import partial
from urllib.parse import urlencode

from django.db import transaction
from django.utils import timezone
from django.utils.translation import get_language
from redis import RedisError

from chatrooms.core.errors.common import TOO_MANY_AT_ONCE
from chatrooms.core.errors.composer import COMPOSER_UNAVAILABLE, NO_PENDING_APPROVAL, TURN_IN_PROGRESS
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import lasting as _
from chatrooms.jobs import leases
from chatrooms.jobs.events import publish
from chatrooms.jobs.queue import enqueue
from composer import limits
from composer.frames import TurnStarted
from composer.llm.catalog import COMPOSER_JOB, pinned_model
from composer.llm.quotas import COMPOSER_CATEGORY, Payer, check_quota
from composer.models import Outcome
from composer.schemas import TurnHandle, TurnInput
from composer.threads.addresses import ThreadAddress, lock_thread
from composer.threads.checkpoints import load_checkpoint, require_checkpoints, seal_shape, store_checkpoint
from composer.threads.events import hear
from composer.threads.turn_order import TurnOrder
from composer.turns.ending import stop_turn
from composer.turns.job import run_turn
from composer.turns.results import let_result_lapse
from composer.turns.status import latest_failure

# A lost turn counts as running until someone asks after it, so old ones are left out.
_MAKE_WAY = f"""
    WITH superseded AS (UPDATE composer_turn SET is_latest = false WHERE thread_id = %(id)s AND is_latest RETURNING id)
    SELECT (TABLE superseded), (SELECT approval_id FROM composer_thread WHERE id = %(id)s),
           (SELECT count(*) FROM composer_turn WHERE user_id = %(user_id)s AND outcome = '{Outcome.RUNNING}'
                AND started_at > now() - interval '{limits.TURN_SECONDS} seconds')
"""
_ADD_TURN = f"""
    INSERT INTO composer_turn
        (id, thread_id, chatroom_id, user_id, model_name, is_latest, outcome, cause, model_calls, started_at)
    VALUES (%(turn_id)s, %(id)s, %(room_id)s, %(user_id)s, %(model_name)s, true, '{Outcome.RUNNING}', '', 0, %(now)s)
    RETURNING 1
"""


def start_turn(access: RoomAccess, client_id: str, said: TurnInput) -> TurnHandle:
    require_checkpoints()
    model_name = ""
    if said.needs_model:
        model_name = pinned_model(COMPOSER_JOB).name
        check_quota(Payer.of(access), COMPOSER_CATEGORY)
    address = ThreadAddress.of(access, client_id)
    lease = _claim_thread(address, said, model_name)
    order = TurnOrder(address=address, lease=lease, said=said, language=get_language())
    # A request with an idempotency key is still in its transaction here, and the worker must find the turn.
    transaction.on_commit(partial(_queue, order))
    query = urlencode({"client_id": client_id, "turn_id": lease.holder})
    poll_path = f"/private/module/custom_tables/chatroom/{access.room_id}/commands/composer/turn?{query}"
    return TurnHandle(thread_id=address.id, turn_id=lease.holder, poll_path=poll_path)


def _queue(order: TurnOrder) -> None:
    publish(order.address.id, TurnStarted(turn_id=order.lease.holder).model_dump())
    try:
        enqueue(run_turn, seal_shape(order))
    except RedisError as error:
        stop_turn(order.address.id, Outcome.INTERNAL_ERROR, f"Redis did not take the turn: {error}")
        raise COMPOSER_UNAVAILABLE(_("The composer cannot queue a turn just now. Try again.")) from None


@transaction.atomic
def _claim_thread(address: ThreadAddress, said: TurnInput, model_name: str) -> leases.Lease:
    lock_thread(address.id)
    lease = leases.acquire(address.id, uuid.uuid4().hex)
    if lease is None:
        raise TURN_IN_PROGRESS("Another turn is already in progress on this thread.")
    resume, failure = said.resume, latest_failure(address.id) if said.mode == "assistant" else None
    superseded, waiting, running = fetch_one(_MAKE_WAY, vars(address)) or ()
    if running >= limits.TURNS_AT_ONCE:
        raise TOO_MANY_AT_ONCE(
            _("You can have {most} turns running at once. Wait for one to end.").format(most=limits.TURNS_AT_ONCE)
        )
    if resume and (not waiting or resume.approval_id not in (None, waiting)):
        raise NO_PENDING_APPROVAL("This thread has no save waiting for approval.")
    fetch_one(_ADD_TURN, vars(address) | {"turn_id": lease.holder, "model_name": model_name, "now": timezone.now()})
    if said.mode == "assistant":
        # Stored here, so that the message is kept even if no worker ever takes the turn.
        checkpoint = load_checkpoint(address.id)
        hear(checkpoint, said, failure)
        store_checkpoint(address, checkpoint)
    if superseded:
        transaction.on_commit(partial(let_result_lapse, superseded.hex))
    return lease
