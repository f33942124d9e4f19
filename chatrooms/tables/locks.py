"""Table locks. Every writer takes all of its own first, in one order, so none can deadlock."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from uuid import UUID

from django.db import OperationalError, connection
from django.utils.translation import gettext as _
from psycopg.errors import LockNotAvailable

from chatrooms.core import patience
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import BUSY
from chatrooms.tables import limits
from chatrooms.tables.rehearsal import rehearsal

_GATE = 1
"""The first half of the keys that queries hold. PostgreSQL keeps keys of two halves apart from the writers'."""


@dataclass(frozen=True)
class LockSet:
    keys: tuple[int, ...]
    exclusive: tuple[bool, ...]

    @classmethod
    def of(cls, writes: Iterable[str | UUID], reads: Iterable[str | UUID] = ()) -> "LockSet":
        modes = dict.fromkeys(map(_key, reads), False) | dict.fromkeys(map(_key, writes), True)
        keys = tuple(sorted(modes))
        return cls(keys, tuple(modes[key] for key in keys))

    @property
    def sql(self) -> str:
        keys, exclusive = (",".join(map(str, values)) for values in (self.keys, self.exclusive))
        return f"writes_lock('{{{keys}}}', '{{{exclusive}}}', {limits.LOCK_WAIT_SECONDS})"

    def waiting_sql(self, *, is_trial: bool = False) -> str:
        """As `sql`, telling `writes_lock` who waits. A request that has stepped aside starts no other write."""
        if patience.has_stepped_aside():
            raise busy()
        waiter = "trial" * is_trial + " leaves" * patience.may_step_aside()
        return f"set_config('writes.waiter', '{waiter}', true), {self.sql}"

    @property
    def attempt_sql(self) -> str:
        """Takes the locks, in order, until one is not free. True if it took them all."""
        attempts = (
            f"pg_try_advisory_xact_lock{'' if exclusive else '_shared'}('{key}'::bigint)"
            for key, exclusive in zip(self.keys, self.exclusive, strict=True)
        )
        return " AND ".join(attempts) or "true"


def lock_tables(writes: Iterable[str | UUID], reads: Iterable[str | UUID] = ()) -> None:
    """Hold these tables until the current transaction ends."""
    _take(LockSet.of(writes, reads).waiting_sql())


def lock_for_change(table_ids: Collection[str]) -> None:
    """Hold these tables against writers, and against the queries that give way, until the transaction ends."""
    keys = ",".join(map(str, _gate_keys(table_ids)))
    locks = LockSet.of(table_ids).waiting_sql()
    _take(f"{locks}, writes_interrupt({_GATE}, '{{{keys}}}', {limits.LOCK_WAIT_SECONDS})")


def giving_way_sql(table_ids: Iterable[str]) -> str:
    """A statement after which a change to these tables' structure cancels what this transaction is running.

    Otherwise the change would wait for a long query, and the tables' writers and readers would wait for the change.
    No writer takes these locks.
    """
    return "SELECT " + ", ".join(f"pg_advisory_xact_lock_shared({_GATE}, {key})" for key in _gate_keys(table_ids))


def _take(locks_sql: str) -> None:
    try:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {locks_sql}")
    except OperationalError as error:
        if isinstance(error.__cause__, LockNotAvailable):
            step_aside_for(error.__cause__)
            raise busy() from error.__cause__
        raise


def step_aside_for(error: LockNotAvailable) -> str | None:
    """Gives the id of the job that `writes_lock` gave up on."""
    job_id = job_in_the_way(error)
    if job_id:
        transaction = job_id.replace("-", "/")
        held = f"virtualtransaction = '{transaction}' AND locktype = 'advisory' AND objsubid = 1 AND granted"
        patience.step_aside(f"SELECT EXISTS (SELECT FROM pg_locks WHERE {held})")
    return job_id


def job_in_the_way(error: BaseException | None) -> str | None:
    detail = error.diag.message_detail if isinstance(error, LockNotAvailable) else None
    return detail if detail and re.fullmatch(r"\d+-\d+", detail) else None


def busy() -> Refusal:
    return BUSY(_("Other writes are keeping these tables busy. Nothing was changed; try again."))


def real_key(table_id: str | UUID) -> int:
    return int.from_bytes(UUID(str(table_id)).bytes[:8], signed=True)


def _key(table_id: str | UUID) -> int:
    current = rehearsal.get()
    return real_key(table_id) ^ (current.lock_salt if current else 0)


def _gate_keys(table_ids: Iterable[str]) -> list[int]:
    return sorted({_key(table_id) % 2**31 for table_id in table_ids})
