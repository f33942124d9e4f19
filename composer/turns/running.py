"""A turn on the worker. Each write first checks the lease, so a cancelled or replaced turn writes nothing."""

import asyncio
import logging
from contextlib import suppress
from functools import partial

from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from chatrooms.core import patience
from chatrooms.core.errors import Refusal
from chatrooms.core.storage.database import in_database
from chatrooms.jobs.leases import LeaseLost, hold
from composer import limits
from composer.agent import window
from composer.agent.conversation import run_main_agent
from composer.agent.results import encode_result, sanitised
from composer.agent.workspace import Workspace
from composer.llm.failures import ModelFailure
from composer.models import Outcome, Thread
from composer.threads.checkpoints import Entry, load_checkpoint, store_checkpoint
from composer.threads.dry_runs import try_example
from composer.threads.events import close_card
from composer.threads.saving import save_approved, save_refused
from composer.threads.turn_order import TurnOrder
from composer.turns import assisting
from composer.turns.ending import finish_turn
from composer.turns.results import result_of

logger = logging.getLogger(__name__)


async def carry_out(order: TurnOrder) -> None:
    work = Workspace(order)
    with suppress(LeaseLost):
        async with hold(order.lease):
            failure = Outcome.INTERNAL_ERROR
            try:
                work.checkpoint = await in_database(load_checkpoint, order.address.id)
                failure = Outcome.FAILED
                async with asyncio.timeout(limits.TURN_SECONDS):
                    await _take_turn(work)
            except LeaseLost:
                raise
            except asyncio.CancelledError:
                with suppress(LeaseLost):
                    await in_database(_abandon, work, Outcome.CANCELLED, "The worker shut down.")
                raise
            except Exception as error:
                code = error.code if isinstance(error, ModelFailure) else ""
                await in_database(_abandon, work, failure, _cause(error), code)


async def _take_turn(work: Workspace) -> None:
    said, checkpoint = work.order.said, work.checkpoint
    if said.approves:
        await work.in_room(assisting.approve if checkpoint.card else _approve, work)
        return
    # The assistant's message was stored as its turn started.
    if said.mode == "composer":
        await in_database(_hear, work)
    standing, earlier = checkpoint.approval_id, {answer.id for answer in checkpoint.answers}
    message = await run_main_agent(work) if said.needs_model else ""
    if checkpoint.example and not work.dry_run and (said.mode == "composer" or checkpoint.pending):
        await work.in_room(_try_example_again, work)
    if said.mode == "composer":
        await in_database(_answer, work, message)
    else:
        answers = [answer for answer in checkpoint.answers if answer.id not in earlier]
        asks = checkpoint.approval_id not in ("", standing)
        await work.in_room(partial(assisting.conclude, work, message, answers, asks=asks))


def _hear(work: Workspace) -> None:
    """Add the user's message to the thread. If a save is waiting, the message rejects it and is given as the reason."""
    checkpoint, text = work.checkpoint, work.order.said.text
    close_card(checkpoint, "rejected")
    rejects = checkpoint.pending is not None
    if rejects:
        checkpoint.answer_pending(encode_result({"saved": False, "rejected_by_user": True}, reason=text))
    if text:
        checkpoint.entries.append(Entry(role="user", text=text, is_reason=rejects))
    # If the model fails or the turn is cancelled, this is all that is stored.
    checkpoint.is_shortened |= window.trim(checkpoint.entries)
    work.store()


def _try_example_again(work: Workspace) -> None:
    with suppress(Refusal), translation.override(work.order.language):
        work.dry_run = try_example(work.check_access(), work.checkpoint)


def _answer(work: Workspace, message: str) -> None:
    checkpoint = work.checkpoint
    status = "awaiting_approval" if checkpoint.pending else "answered"
    with transaction.atomic():
        work.order.lease.check()
        store_checkpoint(work.order.address, checkpoint)
        result = result_of(work.order, work.checkpoint, work.dry_run, status=status, assistant_message=message)
        finish_turn(work.order.lease, status, result, model_calls=work.model_calls)


def _approve(work: Workspace) -> None:
    """Save the draft and drop the thread, or say why not. No model is asked."""
    checkpoint = work.checkpoint
    with translation.override(work.order.language):
        try:
            _save(work)
        except Refusal as refusal:
            if refusal.status >= 500:
                # Nothing is wrong with the draft, so its card stays for another try.
                raise
            patience.note_write()
            message = _("The command was not saved: %(reason)s") % {"reason": refusal.message}
            checkpoint.answer_pending(encode_result(sanitised(save_refused(refusal))))
            checkpoint.entries.append(Entry(role="assistant", text=message))
            _try_example_again(work)
            _answer(work, message)


@transaction.atomic
def _save(work: Workspace) -> None:
    work.order.lease.check()
    saved = save_approved(work.check_access(), work.checkpoint)
    Thread.objects.filter(id=work.order.address.id).delete()
    result = result_of(work.order, work.checkpoint, work.dry_run, status="saved", saved=saved, pending_approval=None)
    finish_turn(work.order.lease, Outcome.SAVED, result)


@transaction.atomic
def _abandon(work: Workspace, outcome: str, cause: str, failure: str = "") -> None:
    """End without a result. The last checkpoint stands."""
    work.order.lease.check()
    finish_turn(work.order.lease, outcome, cause=cause, failure=failure, model_calls=work.model_calls)


def _cause(error: Exception) -> str:
    """For the operator; the user reads one fixed message."""
    if isinstance(error, TimeoutError):
        return f"The turn was not finished in {limits.TURN_SECONDS} s."
    if isinstance(error, ModelFailure | Refusal):
        return str(error)
    logger.error("A turn failed", exc_info=error)
    # The error's own text could quote the conversation or a record.
    return f"{type(error).__name__}: see the worker's log."
