"""Recording how a run ended, and answering a repeat of it."""

from typing import Any
from uuid import UUID

from django.db import IntegrityError, connection, transaction
from django.utils.translation import gettext as _

from chatrooms.core import json, patience
from chatrooms.core.errors import ErrorKind, Refusal
from chatrooms.core.errors.writes import KEY_REUSED, RUN_REJECTED
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import pack_within
from chatrooms.tables import limits
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.rehearsal import rehearsal
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.hooks import send_hooks
from chatrooms.tables.writes.log.effects import Effects, logged_effects
from chatrooms.tables.writes.models import Run, RunStatus
from chatrooms.tables.writes.requests import WriteRequest
from chatrooms.tables.writes.schemas import RunResult


def record_run(call: str, status: RunStatus, output: Any = None, error: Any = None) -> None:
    """Write the run's row, and stop logging changes under it."""
    values = [None if value is None else json.dumps_text(value) for value in (output, pack_within(error))]
    with connection.cursor() as cursor:
        cursor.execute("SELECT writes_record(%s, %s, %s, %s)", [call, status.value, *values])
    if not rehearsal.get():
        patience.note_write()


def is_logged(request: WriteRequest, refusal: Refusal) -> bool:
    """A dry run leaves no entry, nor does a write that never got its turn. The approval logs a replay's failure."""
    return not (request.dry_run or request.replay or refusal.status >= 500)


def log_failure(access: RoomAccess, request: WriteRequest, refusal: Refusal, table_ids: tuple[str, ...]) -> None:
    """Log a refused run, queue its `failed` hooks, and name it in the refusal."""
    if is_logged(request, refusal):
        record_failure(access.room_id, access.user_id, request, refusal, table_ids)


def record_failure(
    room_id: UUID, user_id: UUID, request: WriteRequest, refusal: Refusal, table_ids: tuple[str, ...]
) -> None:
    run_id = request.new_run_id()
    error = {**refusal.extra, "error": refusal.code, "message": refusal.message, "status": refusal.status}
    try:
        with transaction.atomic():
            record_run(request.as_call(room_id, user_id, run_id, table_ids), RunStatus.FAILED, error=error)
            send_hooks(request.hooks, "failed", room_id, run_id, request.depth)
    except IntegrityError:
        # The key already has a run, and that one is kept.
        return
    refusal.extra["run_id"] = str(run_id)


def has_first_result(access: RoomAccess, request: WriteRequest) -> bool:
    key = request.idempotency_key
    return (
        bool(key) and Run.objects.filter(room_id=access.room_id, user_id=access.user_id, idempotency_key=key).exists()
    )


def first_result(access: RoomAccess, request: WriteRequest, snapshot: Snapshot) -> RunResult:
    """What the run that first used this key answered; if it had to wait, what became of it."""
    run = Run.objects.get(room_id=access.room_id, user_id=access.user_id, idempotency_key=request.idempotency_key)
    if run.request_digest != request.digest:
        raise KEY_REUSED(_("This idempotency key was used for another request."))
    if run.status == RunStatus.FAILED:
        error = dict(run.error)
        kind = ErrorKind(error.pop("error"), error.pop("status"))
        raise kind(error.pop("message"), **error, run_id=str(run.id))
    if run.status == RunStatus.REJECTED:
        raise RUN_REJECTED(_("This run was not approved."), run_id=str(run.id))
    if run.status == RunStatus.PENDING_APPROVAL:
        return RunResult(run_id=run.id, status="pending_approval")
    return result_of(access, snapshot, run, run.output)


def result_of(access: RoomAccess, snapshot: Snapshot, run: Run, output: Any) -> RunResult:
    return logged_result(logged_effects(Reader(access, snapshot), run.table_ids, run.number), run.id, output)


def logged_result(logged: Effects, run_id: UUID | None, output: Any) -> RunResult:
    page = logged.page(0, limits.INLINE_EFFECTS)
    count = len(page.effects) if page.next_position is None else logged.count()
    return RunResult(run_id=run_id, status="succeeded", output=output, effects=page.effects, effect_count=count)
