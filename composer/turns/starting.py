"""The quick gates that a turn passes before it is queued."""

from datetime import timedelta
from urllib.parse import urlencode

from django.db import transaction
from django.utils import timezone
from django.utils.translation import get_language
from redis import RedisError

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.common import TOO_MANY_AT_ONCE
from chatrooms.core.errors.composer import COMPOSER_UNAVAILABLE, NO_PENDING_APPROVAL, TURN_IN_PROGRESS
from chatrooms.jobs import leases
from chatrooms.jobs.events import publish
from chatrooms.jobs.queue import enqueue
from composer import limits
from composer.addresses import ThreadAddress, lock_thread
from composer.checkpoints import require_checkpoints, seal_shape
from composer.frames import TurnStarted
from composer.llm.catalog import COMPOSER_JOB, pinned_model
from composer.llm.quotas import COMPOSER_CATEGORY, Payer, check_quota
from composer.models import Outcome, Thread, Turn
from composer.shapes import Resume, TurnHandle, TurnInput
from composer.turns.ending import stop_turn
from composer.turns.job import TurnOrder, run_turn


def start_turn(access: RoomAccess, client_id: str, said: TurnInput) -> TurnHandle:
    require_checkpoints()
    model_name = ""
    if not said.approves:
        model_name = pinned_model(COMPOSER_JOB).name
        check_quota(Payer.of(access), COMPOSER_CATEGORY)
    address = ThreadAddress.of(access, client_id)
    turn = Turn(thread_id=address.id, chatroom_id=access.room_id, user_id=access.user_id, model_name=model_name)
    lease = _claim_thread(turn, said.resume)
    publish(address.id, TurnStarted(turn_id=lease.holder).model_dump())
    try:
        enqueue(run_turn, seal_shape(TurnOrder(address=address, lease=lease, said=said, language=get_language())))
    except RedisError as error:
        stop_turn(address.id, Outcome.INTERNAL_ERROR, f"Redis did not take the turn: {error}")
        raise COMPOSER_UNAVAILABLE("The composer cannot queue a turn just now. Try again.") from None
    query = urlencode({"client_id": client_id, "turn_id": lease.holder})
    poll_path = f"/private/module/custom_tables/chatroom/{access.room_id}/commands/composer/turn?{query}"
    return TurnHandle(thread_id=address.id, turn_id=lease.holder, poll_path=poll_path)


@transaction.atomic
def _claim_thread(turn: Turn, resume: Resume | None) -> leases.Lease:
    lock_thread(turn.thread_id)
    lease = leases.acquire(turn.thread_id, turn.id.hex)
    if lease is None:
        raise TURN_IN_PROGRESS("Another turn is already in progress on this thread.")
    # A lost turn counts as running until someone asks after it, so old ones are left out.
    since = timezone.now() - timedelta(seconds=limits.TURN_SECONDS)
    running = Turn.objects.filter(user=turn.user_id, outcome=Outcome.RUNNING, started_at__gt=since)
    if running.count() >= limits.TURNS_AT_ONCE:
        raise TOO_MANY_AT_ONCE(f"You can have {limits.TURNS_AT_ONCE} turns running at once. Wait for one to end.")
    if resume:
        waiting = Thread.objects.filter(id=turn.thread_id).values_list("approval_id", flat=True).first()
        if not waiting or resume.approval_id not in (None, waiting):
            raise NO_PENDING_APPROVAL("This thread has no save waiting for approval.")
    Turn.objects.filter(thread_id=turn.thread_id, is_latest=True).update(is_latest=False)
    turn.save(force_insert=True)
    return lease
