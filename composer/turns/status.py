"""How a turn stands. Nothing here reads a checkpoint."""

import asyncio
from datetime import datetime
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils import timezone

from chatrooms.core.errors.common import INTERNAL_ERROR
from chatrooms.core.errors.composer import TURN_CANCELLED, TURN_LOST
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one, in_database
from chatrooms.jobs import leases
from chatrooms.jobs.events import subscribe
from composer import limits
from composer.llm.failures import ADVICE
from composer.models import Outcome, Turn
from composer.schemas import Saved, TurnError, TurnFailure, TurnResult, TurnStatus
from composer.threads.addresses import ThreadAddress, lock_thread
from composer.threads.items import Failure
from composer.turns.ending import TURN_ENDED, stop_turn
from composer.turns.results import kept_result

FAILED_MESSAGE = "這一輪處理失敗,請再試一次或換個說法。"

_ERRORS = {
    kind.code: TurnError(status=kind.status, error=kind.code, message=message)
    for kind, message in [
        (TURN_LOST, "The turn never reported a result; DELETE /thread resets the thread."),
        (TURN_CANCELLED, "The turn was cancelled before it finished."),
        (INTERNAL_ERROR, "The turn could not be run."),
    ]
}


class _Standing(NamedTuple):
    """What a poll reads of a `Turn`."""

    id: UUID
    thread_id: str
    outcome: str
    failure: str
    model_name: str
    saved: str | None
    started_at: datetime
    finished_at: datetime | None


async def wait_for_turn(access: RoomAccess, client_id: str, turn_id: str | None, seconds: float) -> TurnStatus:
    """The status of the thread's latest turn, as soon as it is not running or the time is up."""
    thread_id = ThreadAddress.of(access, client_id).id
    if not seconds:
        return await in_database(latest_status, thread_id, turn_id)
    clock = asyncio.get_running_loop().time
    deadline = clock() + seconds
    async with subscribe(thread_id) as listener:
        while True:
            status = await in_database(latest_status, thread_id, turn_id)
            if status.state != "running" or clock() >= deadline:
                return status
            look_again = min(deadline, clock() + limits.WATCH_SECONDS)
            while (event := await listener.next(look_again - clock())) and event["event"] != TURN_ENDED:
                pass


def latest_status(thread_id: str, turn_id: str | None = None) -> TurnStatus:
    """With a `turn_id`, never another turn's result: a superseded one is running while its successor is."""
    turn = _find("thread_id = %s AND is_latest", thread_id)
    if turn and turn_id in (None, turn.id.hex):
        return _status(turn)
    running = turn is not None and turn.outcome == Outcome.RUNNING
    return TurnStatus(thread_id=thread_id, turn_id=turn_id, state="running" if running else "idle")


def running_turn(thread_id: str) -> TurnStatus | None:
    turn = _find("thread_id = %s AND is_latest", thread_id)
    return _status(turn) if turn and turn.outcome == Outcome.RUNNING else None


def latest_failure(thread_id: str) -> Failure | None:
    """How the thread's latest turn ended, if that was without a result."""
    turn = _read("thread_id = %s AND is_latest", thread_id)
    if turn is None or turn.outcome not in (Outcome.FAILED, *_ERRORS):
        return None
    return Failure(outcome=turn.outcome, code=turn.failure, of_decision=not turn.model_name)


def turn_status(thread_id: str, turn_id: str) -> TurnStatus:
    """One turn's own status, superseded or not."""
    turn = _find("thread_id = %s AND id = %s", thread_id, turn_id)
    return _status(turn) if turn else TurnStatus(thread_id=thread_id, turn_id=turn_id, state="idle")


def _find(where: str, *parameters: str) -> _Standing | None:
    """The turn, after noticing that its worker has died or is overdue."""
    turn = _read(where, *parameters)
    if turn is None or turn.outcome != Outcome.RUNNING:
        return turn
    if _elapsed(turn) > limits.TURN_SECONDS + limits.TURN_GRACE_SECONDS:
        _give_up_on(turn)
    elif leases.current(turn.thread_id) or not leases.recover(turn.thread_id):
        return turn
    return _read("id = %s", turn.id.hex)


def _read(where: str, *parameters: str) -> _Standing | None:
    row = fetch_one(f"SELECT {', '.join(_Standing._fields)} FROM composer_turn WHERE {where}", parameters)
    return _Standing(*row) if row else None


@transaction.atomic
def _give_up_on(turn: _Standing) -> None:
    cause = "The turn outlived its time limit without a result."
    lock_thread(turn.thread_id)
    unfinished = Turn.objects.filter(id=turn.id, outcome=Outcome.RUNNING)
    if unfinished.filter(is_latest=True).exists():
        stop_turn(turn.thread_id, Outcome.LOST, cause)
    unfinished.update(outcome=Outcome.LOST, cause=cause, finished_at=timezone.now())


def _elapsed(turn: _Standing) -> float:
    return round(((turn.finished_at or timezone.now()) - turn.started_at).total_seconds(), 3)


def _status(turn: _Standing) -> TurnStatus:
    ids: dict[str, Any] = {"thread_id": turn.thread_id, "turn_id": turn.id.hex}
    if turn.finished_at is None:
        return TurnStatus(**ids, state="running", elapsed_seconds=_elapsed(turn))
    if (timezone.now() - turn.finished_at).total_seconds() > limits.RESULT_SECONDS:
        return TurnStatus(**ids, state="idle")
    if turn.outcome in _ERRORS:
        return TurnStatus(**ids, state="error", elapsed_seconds=_elapsed(turn), error=_ERRORS[turn.outcome])
    if turn.outcome == Outcome.FAILED:
        why = TurnFailure(error=turn.failure, message=ADVICE[turn.failure]) if turn.failure else None
        result: TurnResult | None = TurnResult(**ids, status="failed", assistant_message=FAILED_MESSAGE, failure=why)
    else:
        result = kept_result(turn.id.hex)
    if result is None and turn.saved:
        result = TurnResult(**ids, status="saved", saved=Saved.model_validate_json(turn.saved))
    if result is None:
        return TurnStatus(**ids, state="idle")
    return TurnStatus(**ids, state="done", elapsed_seconds=_elapsed(turn), result=result)
