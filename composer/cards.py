"""The approval card: what a save would do, in words that the model did not write."""

from dataclasses import dataclass

from chatrooms.core.access import RoomAccess
from composer.addresses import ThreadAddress
from composer.checkpoints import load_checkpoint
from composer.dry_runs import try_draft
from composer.shapes import DryRun, Json, PendingApproval


@dataclass(frozen=True)
class Card:
    approval: PendingApproval
    draft: Json
    advisories: list[Json]
    inputs: Json | None
    dry_run: DryRun | None


def approval_card(access: RoomAccess, client_id: str, inputs: Json | None = None) -> Card | None:
    """The save that waits, with a fresh dry run on its example or on other `inputs`. Stores nothing."""
    checkpoint = load_checkpoint(ThreadAddress.of(access, client_id).id)
    if checkpoint.pending is None:
        return None
    if inputs is None and checkpoint.example:
        inputs = checkpoint.example["inputs"]
    return Card(
        approval=checkpoint.pending.approval,
        draft=checkpoint.pending.request,
        advisories=checkpoint.pending.advisories,
        inputs=inputs,
        dry_run=None if inputs is None else try_draft(access, checkpoint, inputs),
    )
