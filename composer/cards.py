"""The approval card: what a save would do, in words that the model did not write."""

from dataclasses import dataclass

from django.utils.translation import get_language

from chatrooms.core.access import RoomAccess
from commands.catalog import get_editable_command
from commands.words import describe_changes, describe_command
from composer.addresses import ThreadAddress
from composer.checkpoints import Checkpoint, load_checkpoint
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


def plain_words(access: RoomAccess, checkpoint: Checkpoint, request: Json) -> Json:
    """The fields of a card that describe the request, in the active language."""
    language, proposed, command_id = get_language(), checkpoint.proposed_tables, checkpoint.command_id
    words = describe_command(access, request, language, proposed_tables=proposed, command_id=command_id).model_dump()
    changes = []
    if command_id:
        before = get_editable_command(access, command_id).as_request()
        changes = describe_changes(access, before, request, language, proposed_tables=proposed)
    return {
        **{key: words[key] for key in ("inputs", "steps", "output", "callbacks")},
        "callback_hosts": words["hosts"],
        "changes": [change.model_dump() for change in changes],
    }
