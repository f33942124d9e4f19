"""Renews all that a process holds, leases and outbox claims alike, in one statement for each kind.

A job that has lost its lease is interrupted.
"""

import asyncio
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import Context
from dataclasses import dataclass
from typing import Any, TypeVar

from chatrooms.core.storage.database import fetch_one, run_on
from chatrooms.jobs.events import subscribe
from chatrooms.jobs.loops import keep_doing, per_loop

T = TypeVar("T")

LEASE_SECONDS = 12
RENEW_SECONDS = 3
NEW_EXPIRY = f"clock_timestamp() + interval '{LEASE_SECONDS} seconds'"
CANCELLATIONS = "lease-cancellations"

# A lease that was taken a moment ago is left as it is, so that its job starts without waiting for a commit.
_RENEW = f"""
    WITH renewed AS (
        UPDATE jobs_lease SET expires_at = {NEW_EXPIRY} WHERE fence IN (
            SELECT fence FROM jobs_lease
            WHERE fence = ANY(%(fences)s::bigint[])
                AND expires_at > 'epoch' AND expires_at < {NEW_EXPIRY} - interval '1 second'
            FOR NO KEY UPDATE SKIP LOCKED))
    SELECT ARRAY(SELECT fence FROM jobs_lease WHERE fence = ANY(%(fences)s::bigint[]))
"""

# Renewals have their own thread, so that jobs waiting on a table lock cannot delay them.
_thread = ThreadPoolExecutor(1, thread_name_prefix="renewal")


@dataclass
class Holding:
    interruption: asyncio.Timeout
    loop: asyncio.AbstractEventLoop
    ending: bool = False
    released: bool = False


_holdings: dict[int, Holding] = {}
_claims = per_loop(dict[Callable[[list[Any]], object], set[Callable[[], Iterable[Any]]]])
renewing_claims = per_loop(asyncio.Lock)
"""Let go of a claim under this lock, so that no renewal of it is still on its way afterwards."""


def renew(fences: list[int]) -> set[int]:
    """Extend these leases unless abandoned, without waiting for any, and return those that still exist."""
    [existing] = fetch_one(_RENEW, {"fences": fences}) or ([],)
    return set(existing)


@contextmanager
def renewing(fence: int, holding: Holding) -> Iterator[None]:
    """Keep a lease alive, and make the holding's `interruption` expire if the lease is lost."""
    start_renewals()
    _holdings[fence] = holding
    try:
        yield
    finally:
        _holdings.pop(fence, None)


@contextmanager
def keeping(held: Callable[[], Iterable[T]], extend: Callable[[list[T]], object]) -> Iterator[None]:
    """Keep alive the claims that are `held` at each round. `extend` must not wait for a row's lock."""
    start_renewals()
    holders = _claims().setdefault(extend, set())
    holders.add(held)
    try:
        yield
    finally:
        holders.remove(held)


def expect_release(fence: int) -> None:
    """A job that gives its lease up may finish what it is doing."""
    if holding := _holdings.get(fence):
        holding.ending = True


def confirm_release(fence: int) -> None:
    if holding := _holdings.get(fence):
        holding.released = True


def _interrupt(fence: int) -> None:
    holding = _holdings.get(fence)
    if holding and not holding.ending and holding.loop is asyncio.get_running_loop():
        holding.ending = True
        holding.interruption.reschedule(0)


async def _renew_all() -> None:
    if fences := list(_holdings):
        for lost in set(fences) - await run_on(_thread, renew, fences):
            _interrupt(lost)
    async with renewing_claims():
        for extend, holders in list(_claims().items()):
            if claims := [claim for held in holders for claim in held()]:
                await run_on(_thread, extend, claims)


async def _hear_cancellations() -> None:
    async with subscribe(CANCELLATIONS) as listener:
        while True:
            if message := await listener.next():
                _interrupt(message["fence"])


def _start() -> list[asyncio.Task[None]]:
    duties = keep_doing(_renew_all, RENEW_SECONDS), keep_doing(_hear_cancellations)
    return [asyncio.create_task(duty, context=Context()) for duty in duties]


start_renewals = per_loop(_start)
