"""Showing and applying the card that waits, whatever its kind. A command's save has its own way, in `threads`."""

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from composer.assistant import plans, runs, workflows
from composer.assistant.actions import Action, Offer, error_of
from composer.schemas import CardAction, ShownCard
from composer.threads.choices import Choices
from composer.threads.items import Card

_ACTIONS: dict[CardAction, type[Action]] = {
    "run_command": runs.RunCommand,
    "run_once": runs.RunOnce,
    "undo_run": runs.UndoRun,
    "apply_plan": plans.ApplyPlan,
    "undo_plan": plans.UndoPlan,
    "start_workflow": workflows.StartWorkflow,
}


def action_of(access: RoomAccess, card: Card, choices: Choices) -> Action:
    return _ACTIONS[card.action](Offer(access, card, choices.picks, choices.of_card(card).inputs))


def show_card(access: RoomAccess, card: Card, choices: Choices) -> ShownCard | None:
    """The card as it would run now, with the person's present rights."""
    if card.action not in _ACTIONS:
        return None
    shown = ShownCard(approval_id=card.approval_id, kind=card.kind, action=card.action, title=card.title)
    shown.asked_again = choices.of_card(card).asked_again
    try:
        action_of(access, card, choices).show(shown)
    except Refusal as refusal:
        shown.refusal = error_of(refusal)
    return shown
