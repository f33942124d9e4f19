"""Leases: at most one job works on a key, and a job that lost its lease can no longer write.

A lease is a PostgreSQL row whose primary key is its fencing number. A writer holds a key-share
lock on that row until it commits. Renewing does not conflict with that lock; deleting the row,
which is how a lease is cancelled or taken over, waits for it.
"""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db import connection, transaction

from chatrooms.core.errors.exceptions import OUTAGES
from chatrooms.core.storage.database import fetch_one, in_database
from chatrooms.jobs import renewal
from chatrooms.jobs.events import publish_on_commit

logger = logging.getLogger(__name__)

# After PostgreSQL restarts, live holders get one more round to renew what expired meanwhile.
EXPIRED = f"""
    expires_at < clock_timestamp() AND (expires_at = 'epoch' OR pg_postmaster_start_time()
        < clock_timestamp() - interval '{2 * renewal.RENEW_SECONDS} seconds')
"""


class LeaseLost(Exception):
    """The lease was cancelled, or it expired and was taken away."""


@dataclass(frozen=True)
class Lease:
    key: str
    fence: int
    holder: str = ""

    def check(self) -> None:
        """Keep the lease until the current transaction ends, or raise LeaseLost."""
        if not fetch_one("SELECT 1 FROM jobs_lease WHERE fence = %s FOR KEY SHARE", [self.fence]):
            raise LeaseLost(self.key)

    def release(self) -> None:
        renewal.expect_release(self.fence)
        fetch_one("DELETE FROM jobs_lease WHERE fence = %s RETURNING 1", [self.fence])
        transaction.on_commit(partial(renewal.confirm_release, self.fence))


_loss_handlers: dict[str, Callable[[Lease], None]] = {}


def _lease(sql: str, *parameters: Any) -> Lease | None:
    row = fetch_one(sql, parameters)
    return Lease(*row) if row else None


def acquire(key: str, holder: str = "") -> Lease | None:
    """Take the key, or return None while someone holds it."""
    insert = f"""
        INSERT INTO jobs_lease (key, holder, expires_at) VALUES (%s, %s, {renewal.NEW_EXPIRY})
        ON CONFLICT (key) DO NOTHING RETURNING key, fence, holder
    """
    lease = _lease(insert, key, holder)
    if lease is None and recover(key):
        return _lease(insert, key, holder)
    return lease


def current(key: str) -> Lease | None:
    return _lease(f"SELECT key, fence, holder FROM jobs_lease WHERE key = %s AND NOT ({EXPIRED})", key)


def cancel(key: str) -> Lease | None:
    """End the key's lease and interrupt its job. Waits for a write that is under way."""
    lease = _lease("DELETE FROM jobs_lease WHERE key = %s RETURNING key, fence, holder", key)
    if lease:
        publish_on_commit(renewal.CANCELLATIONS, {"fence": lease.fence})
    return lease


def on_lost(prefix: str, handler: Callable[[Lease], None]) -> None:
    """Call the handler in the transaction that removes an expired lease with this key prefix."""
    _loss_handlers[prefix] = handler


def recover(key: str) -> bool:
    """Remove the key's lease if it has expired, and tell its handler."""
    with transaction.atomic():
        lease = _lease(
            f"""
            DELETE FROM jobs_lease WHERE fence = (
                SELECT fence FROM jobs_lease WHERE key = %s AND {EXPIRED} FOR UPDATE SKIP LOCKED
            ) RETURNING key, fence, holder
            """,
            key,
        )
        if lease is None:
            return False
        for prefix, handler in _loss_handlers.items():
            if key.startswith(prefix):
                handler(lease)
    return True


def recover_all() -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT key FROM jobs_lease WHERE {EXPIRED}")
        expired = cursor.fetchall()
    for (key,) in expired:
        try:
            recover(key)
        except Exception:
            logger.exception("Could not recover the lease %s", key)


def _abandon(lease: Lease) -> None:
    fetch_one("UPDATE jobs_lease SET expires_at = 'epoch' WHERE fence = %s RETURNING 1", [lease.fence])


@asynccontextmanager
async def hold(lease: Lease) -> AsyncIterator[Lease]:
    """Renew the lease while the body runs, and interrupt the body with LeaseLost if it ends.

    The lease is released on the way out, unless a shutdown or an outage cut the work short:
    then it is left expired, so that its `on_lost` handler can take the work on.
    """
    finish: Callable[[Lease], None] = Lease.release
    holding = renewal.Holding(asyncio.timeout(None), asyncio.get_running_loop())
    try:
        async with holding.interruption:
            with renewal.renewing(lease.fence, holding):
                if not await in_database(renewal.renew, [lease.fence]):
                    raise LeaseLost(lease.key)
                yield lease
    except TimeoutError:
        if holding.interruption.expired():
            raise LeaseLost(lease.key) from None
        raise
    except (asyncio.CancelledError, *OUTAGES):
        finish = _abandon
        raise
    finally:
        if not holding.released:
            with suppress(*OUTAGES):
                await in_database(finish, lease)
