"""Dry runs of a draft. What they find is for the user alone."""

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from commands.execution.running import dry_run_draft
from composer.schemas import DraftState, DryRun, Json
from composer.threads.checkpoints import Checkpoint


def try_draft(access: RoomAccess, checkpoint: Checkpoint, inputs: Json) -> DryRun | None:
    """None for a draft that cannot run yet: it is invalid, or its tables do not exist."""
    if checkpoint.proposed_tables or not (checkpoint.validation or {}).get("valid"):
        return None
    try:
        run = dry_run_draft(access, checkpoint.request, inputs, command_id=checkpoint.command_id)
    except Refusal as refusal:
        return DryRun(status="failed", error={"error": refusal.code, "message": refusal.message, **refusal.extra})
    return DryRun(**run.model_dump(exclude={"run_id"}))


def try_example(access: RoomAccess, checkpoint: Checkpoint) -> DryRun | None:
    return try_draft(access, checkpoint, checkpoint.example["inputs"]) if checkpoint.example else None


def draft_state(checkpoint: Checkpoint, dry_run: DryRun | None) -> DraftState:
    """The thread's draft as its user sees it."""
    approval = checkpoint.pending.approval if checkpoint.pending else None
    if approval and checkpoint.card:
        approval = approval.model_copy(update={"kind": checkpoint.card.kind})
    return DraftState(
        draft=checkpoint.draft,
        validation=checkpoint.validation,
        example=checkpoint.example and {**checkpoint.example, "dry_run": dry_run and dry_run.model_dump()},
        pending_approval=approval,
    )
