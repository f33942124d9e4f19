"""Reading and dropping threads."""

from contextlib import suppress

from django.db import transaction
from redis import RedisError

from chatrooms.core.permissions import RoomAccess
from composer import limits
from composer.models import Thread, Turn
from composer.schemas import DryRun, History, Json, Message, Mode
from composer.threads.addresses import ThreadAddress, lock_thread
from composer.threads.checkpoints import Checkpoint, Entry, load_checkpoint, require_checkpoints
from composer.threads.dry_runs import draft_state, try_example
from composer.threads.items import Answer, Card, Item
from composer.transcript import Transcript
from composer.turns.ending import stop_turn
from composer.turns.status import latest_status


def read_history(access: RoomAccess, client_id: str, mode: Mode = "composer") -> History:
    thread_id = ThreadAddress.of(access, client_id).id
    checkpoint = load_checkpoint(thread_id)
    if mode == "assistant" or any(entry.items for entry in checkpoint.entries):
        return _with_items(Transcript(access, client_id), client_id)
    state = draft_state(checkpoint, recent_dry_run(access, client_id, checkpoint))
    return History(thread_id=thread_id, messages=checkpoint.transcript, **dict(state))


def _with_items(transcript: Transcript, client_id: str) -> History:
    checkpoint = transcript.checkpoint
    with_rows = checkpoint.answers[-limits.ANSWERS_WITH_ROWS :]

    def shown(item: Item) -> Json:
        if isinstance(item, Answer):
            return {"type": item.type, **transcript.answer(item, rows=item in with_rows).model_dump()}
        return {**item.model_dump(exclude={"request"}), **({"kind": item.kind} if isinstance(item, Card) else {})}

    def message(entry: Entry) -> Message:
        text = Message(role=entry.role, content=entry.text)
        return {**text, "items": [*map(shown, entry.items)]} if entry.items else text

    state = draft_state(checkpoint, recent_dry_run(transcript.access, client_id, checkpoint))
    state.pending_approval = transcript.shown_card() or state.pending_approval
    return History(thread_id=transcript.thread_id, messages=[*map(message, transcript.entries)], **dict(state))


def recent_dry_run(access: RoomAccess, client_id: str, checkpoint: Checkpoint) -> DryRun | None:
    """The one that the latest turn ended with while that is kept, so that reading a thread seldom takes table locks."""
    thread_id = ThreadAddress.of(access, client_id).id
    with suppress(RedisError):
        result = latest_status(thread_id).result if checkpoint.example else None
        example = dict(result.example or {}) if result and result.draft == checkpoint.draft else {}
        if (dry_run := example.pop("dry_run", None)) and example == checkpoint.example:
            return DryRun(**dry_run)
    return try_example(access, checkpoint)


def delete_thread(access: RoomAccess, client_id: str) -> str:
    thread_id = ThreadAddress.of(access, client_id).id
    drop_thread(thread_id)
    return thread_id


def drop_thread(thread_id: str) -> None:
    """Cancel the thread's turn and forget the conversation. Nothing of it is saved after this returns."""
    try:
        require_checkpoints()
        with transaction.atomic():
            lock_thread(thread_id)
            if stop_turn(thread_id) is None:
                Turn.objects.filter(thread_id=thread_id, is_latest=True).update(is_latest=False)
            Thread.objects.filter(id=thread_id).delete()
    except Exception:
        # Stop the turn even if the delete failed, so that the client_id is free to use again.
        stop_turn(thread_id)
        raise
