"""Delivering the outbox, at least once.

A room's lanes are worked side by side, so one room's backlog or one slow receiver holds up nothing else.
"""

import asyncio
import inspect
from collections import Counter
from collections.abc import Coroutine
from uuid import UUID

from django.db import transaction
from django.db.models.functions import Now

from chatrooms.core.fairness import standing_aside
from chatrooms.core.storage.database import in_database
from chatrooms.jobs import renewal
from chatrooms.jobs.models import Delivery, DeliveryStatus
from chatrooms.jobs.outbox import attempts, claims
from chatrooms.jobs.outbox.claims import Lane, Outcome
from chatrooms.jobs.outbox.handlers import DELIVERERS, Message
from chatrooms.jobs.queue import enqueue

SWEEP_SECONDS = 2
# Answers that come close together are settled together.
_GATHER_SECONDS = 0.02
_BATCH = 100
_AT_ONCE_IN_A_LANE = 32
# These are shared out among a room's lanes and a worker's rooms. Each lane gets at least one.
_AT_ONCE_IN_A_ROOM = 128
_AT_ONCE_IN_A_WORKER = 1024

_couriers: dict[str, "_Courier"] = {}


def sweep() -> None:
    """Pick up retries, and whatever a crash or a lost wake-up left."""
    due = Delivery.objects.filter(status=DeliveryStatus.PENDING, due_at__lte=Now())
    for room_id in due.values_list("room_id", flat=True).distinct():
        enqueue(deliver_room, str(room_id))


async def deliver_room(room_id: str) -> None:
    if courier := _couriers.get(room_id):
        courier.woken.set()
        return
    courier = _couriers[room_id] = _Courier(UUID(room_id))
    try:
        # Anyone can make any number of rooms, and their receivers can all hang.
        with standing_aside(), renewal.keeping(courier.claimed, claims.renew):
            await courier.run()
    finally:
        del _couriers[room_id]
        for task in courier.running:
            task.cancel()


class _Courier:
    """Works one room's outbox in this process, until nothing is due."""

    def __init__(self, room_id: UUID) -> None:
        self.room_id = room_id
        self.woken = asyncio.Event()
        self.running: dict[asyncio.Task[list[Outcome]], tuple[Lane, list[Message]]] = {}

    def claimed(self) -> list[Message]:
        return [message for _lane, messages in self.running.values() for message in messages]

    async def run(self) -> None:
        while True:
            self.woken.clear()
            async with renewal.renewing_claims():
                outcomes = self._finished()
            busy = Counter(lane for lane, _messages in self.running.values())
            for lane, messages in await in_database(self._settle_and_claim, outcomes, busy):
                if _is_concurrent(lane):
                    for message in messages:
                        self._start(lane, [message], attempts.attempt(message))
                elif messages:
                    self._start(lane, messages, attempts.attempt_in_turn(messages))
            if not self.running and not self.woken.is_set():
                return
            await self._wait()

    async def _wait(self) -> None:
        await self.woken.wait()
        if sending := [task for task, (lane, _messages) in self.running.items() if _is_concurrent(lane)]:
            await asyncio.wait(sending, timeout=_GATHER_SECONDS)

    def _start(self, lane: Lane, messages: list[Message], work: Coroutine[None, None, list[Outcome]]) -> None:
        task = asyncio.create_task(work)
        task.add_done_callback(lambda _task: self.woken.set())
        self.running[task] = lane, messages

    def _finished(self) -> list[Outcome]:
        done = [task for task in self.running if task.done()]
        for task in done:
            del self.running[task]
        return [outcome for task in done for outcome in task.result()]

    @transaction.atomic
    def _settle_and_claim(self, outcomes: list[Outcome], busy: Counter[Lane]) -> list[tuple[Lane, list[Message]]]:
        attempts.settle(outcomes)
        due = [lane for lane in claims.due_lanes(self.room_id) if lane.handler in DELIVERERS]
        lanes = len({*due, *busy})
        wanted = {lane: _vacancies(lane, busy[lane], lanes) for lane in due}
        return [(lane, claims.claim(self.room_id, lane, count)) for lane, count in wanted.items() if count > 0]


def _is_concurrent(lane: Lane) -> bool:
    return inspect.iscoroutinefunction(DELIVERERS[lane.handler].deliver)


def _vacancies(lane: Lane, running: int, lanes: int) -> int:
    """How many more messages the lane can take on."""
    if not _is_concurrent(lane):
        return 0 if running else _BATCH
    in_the_room = min(_AT_ONCE_IN_A_ROOM, _AT_ONCE_IN_A_WORKER // max(1, len(_couriers)))
    return max(1, min(_AT_ONCE_IN_A_LANE, in_the_room // lanes)) - running
