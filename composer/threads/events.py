"""What happens in an assistant's thread besides the model's replies, and what the model is told of it."""

from typing import Any

from chatrooms.core.json import dumps_text
from composer.schemas import CardState, Json, TurnInput
from composer.threads.checkpoints import Checkpoint, Entry
from composer.threads.items import Card, Failure, Item


def tell(checkpoint: Checkpoint, note: str, *items: Item) -> None:
    checkpoint.entries.append(Entry(role="user", note=f"[{note}]", items=list(items)))


def offer_card(checkpoint: Checkpoint, **fields: Any) -> Json:
    """Adds a card to the latest reply, in place of any that waits. Gives what the model reads."""
    close_card(checkpoint, "replaced")
    card = Card(number=max((each.number for each in checkpoint.cards), default=0) + 1, **fields)
    next(entry for entry in reversed(checkpoint.entries) if entry.role == "assistant").items.append(card)
    return {"card": card.number, "state": "It waits for the user to press one of its buttons."}


def close_card(checkpoint: Checkpoint, state: CardState) -> None:
    """Nothing of a closed card is left for the next one to take up."""
    card = checkpoint.card
    if card is None:
        return
    card.state, card.request = state, {}
    if card.action == "save_command":
        checkpoint.pending, checkpoint.proposed_tables = None, []
    if state != "replaced":
        verb = {"applied": "approved", "rejected": "rejected", "refused": "approved, but could not save,"}[state]
        tell(checkpoint, f"The user {verb} card {card.number}.")


def adopt_save(checkpoint: Checkpoint) -> None:
    """A save that was left waiting in the `composer` mode becomes a card."""
    pending = checkpoint.pending
    if pending and not checkpoint.card:
        approval = pending.approval
        shown = offer_card(checkpoint, action="save_command", title=approval.name, approval_id=approval.approval_id)
        checkpoint.answer_pending(dumps_text(shown))
        checkpoint.pending = pending


def failure_entry(failure: Failure) -> Entry:
    return Entry(role="assistant", items=[failure], in_context=False)


def hear(checkpoint: Checkpoint, said: TurnInput, failure: Failure | None) -> None:
    """`failure` is how the last turn ended. Sending its message again tries it again, and adds nothing."""
    adopt_save(checkpoint)
    last_said = next((entry.text for entry in reversed(checkpoint.entries) if entry.role == "user" and entry.text), "")
    if failure and not failure.of_decision and said.message == last_said:
        return
    if failure:
        checkpoint.entries.append(failure_entry(failure))
    if said.resume and not said.approves:
        close_card(checkpoint, "rejected")
    if said.text and not said.approves:
        checkpoint.entries.append(Entry(role="user", text=said.text))
