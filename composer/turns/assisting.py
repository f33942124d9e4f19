"""How a turn of the assistant ends: with its answers and card, or with what an approval did."""

from typing import Any

from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _

from chatrooms.core import patience
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import STALE_VERSION
from composer.agent.results import quoted, sanitised
from composer.agent.workspace import Workspace
from composer.assistant.actions import error_of
from composer.assistant.answers import show_answer
from composer.assistant.cards import action_of, show_card
from composer.assistant.fingerprints import Changed
from composer.schemas import Json
from composer.threads import events
from composer.threads.checkpoints import Entry, store_checkpoint
from composer.threads.choices import CardChoices, changing_choices, load_choices
from composer.threads.items import Answer, Card, new_id
from composer.threads.saving import save_approved, save_refused
from composer.turns.ending import finish_turn
from composer.turns.results import result_of


def conclude(work: Workspace, message: str, answers: list[Answer], *, asks: bool) -> None:
    """Only now, when the model has had its say, is any record read. `asks` is whether the card is this turn's."""
    thread_id, card = work.order.address.id, work.checkpoint.card
    with translation.override(work.order.language):
        access, choices = work.check_access(), load_choices(thread_id)
        fields: Json = {"answers": [show_answer(access, answer, choices.picks, rows=True) for answer in answers]}
        shown = card and show_card(access, card, choices)
    if patience.will_be_repeated():
        return
    if shown:
        fields["pending_approval"] = shown
    with transaction.atomic():
        work.order.lease.check()
        _finish(work, "awaiting_approval" if asks else "answered", assistant_message=message, **fields)
        if card and shown and asks:
            with changing_choices(thread_id) as choices:
                choices.of_card(card).fingerprint = shown.fingerprint


def approve(work: Workspace) -> None:
    """No model is asked. The write and the card's new state commit together, so that it is written once."""
    card = work.checkpoint.card
    assert card
    with translation.override(work.order.language):
        if card.action == "save_command":
            _save(work, card)
            return
        try:
            refusal = _apply(work, card)
        except Changed:
            refusal = STALE_VERSION(_("Things have changed since this card was shown. Look it over again."))
        if refusal:
            _ask_again(work, card, refusal)


@transaction.atomic
def _apply(work: Workspace, card: Card) -> Refusal | None:
    """A refusal is returned and not raised, so that a failed run stays in the log, as it does from a form."""
    work.order.lease.check()
    resume, choices = work.order.said.resume, load_choices(work.order.address.id)
    assert resume
    chosen, has_own_inputs = choices.of_card(card), resume.inputs is not None
    chosen.inputs = resume.inputs if has_own_inputs else chosen.inputs
    try:
        action = action_of(work.check_access(), card, choices)
        done = action.apply(resume.fingerprint or chosen.fingerprint, has_own_inputs=has_own_inputs)
    except Refusal as refusal:
        if refusal.status >= 500:
            raise
        return refusal
    card.run_id, card.plan_id, card.workflow_run_id = map(done.get, ("run_id", "plan_id", "workflow_run_id"))
    events.close_card(work.checkpoint, "applied")
    _finish(work, "applied", **done)
    with changing_choices(work.order.address.id) as choices:
        choices.card = CardChoices()
    return None


def _ask_again(work: Workspace, card: Card, refusal: Refusal) -> None:
    """Under a new id, so that a second click on the old card cannot approve what its person has not seen."""
    resume = work.order.said.resume
    patience.note_write()
    with transaction.atomic():
        work.order.lease.check()
        with changing_choices(work.order.address.id) as choices:
            chosen = choices.of_card(card)
            chosen.asked_again = error_of(refusal)
            chosen.inputs = resume.inputs if resume and resume.inputs is not None else chosen.inputs
    card.approval_id = new_id()
    conclude(work, "", [], asks=True)


def _save(work: Workspace, card: Card) -> None:
    checkpoint = work.checkpoint
    with transaction.atomic():
        work.order.lease.check()
        try:
            with transaction.atomic():
                saved = save_approved(work.check_access(), checkpoint)
        except Refusal as refusal:
            if refusal.status >= 500:
                raise
            message = _("The command was not saved: %(reason)s") % {"reason": refusal.message}
            events.close_card(checkpoint, "refused")
            events.tell(checkpoint, quoted(sanitised(save_refused(refusal))))
            checkpoint.entries.append(Entry(role="assistant", text=message))
            _finish(work, "answered", assistant_message=message)
            return
        card.command_id = saved.command_id
        events.close_card(checkpoint, "applied")
        checkpoint.draft = checkpoint.loaded = checkpoint.validation = checkpoint.example = None
        _finish(work, "saved", saved=saved)


def _finish(work: Workspace, status: str, **fields: Any) -> None:
    store_checkpoint(work.order.address, work.checkpoint)
    result = result_of(work.order, work.checkpoint, work.dry_run, status=status, **fields)
    finish_turn(work.order.lease, status, result, model_calls=work.model_calls)
