"""A transfer's progress. It is in Redis, since the work's own transaction shows nothing until it ends."""

import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from threading import Event
from uuid import UUID

from redis import RedisError

from chatrooms.core import json
from chatrooms.core.storage.redis import redis
from chatrooms.jobs.leases import LeaseLost
from chatrooms.tables.transfer.progress import Stage

_PAUSE_SECONDS = 0.25
_KEPT_SECONDS = 3600


@dataclass(frozen=True)
class Progress:
    stage: Stage
    rows: int
    total: int | None
    """Not known until the file has been read through once."""


class Meter:
    """Listens to the work. Setting `interrupted` stops it at its next step, since nothing else can stop a thread."""

    def __init__(self, transfer_id: UUID | str) -> None:
        self.interrupted, self.total = Event(), 0
        self._key, self._rows, self._next_at = _key(transfer_id), Counter[Stage](), 0.0

    def __call__(self, stage: Stage, rows: int) -> None:
        if self.interrupted.is_set():
            raise LeaseLost(self._key)
        self._rows[stage] += rows
        done, total = self._rows[stage], None if stage == "checking" else self.total or self._rows["checking"]
        if time.monotonic() >= self._next_at or done == total:
            with suppress(RedisError):
                redis().set(self._key, json.dumps([stage, min(done, total or done), total]), ex=_KEPT_SECONDS)
            self._next_at = time.monotonic() + _PAUSE_SECONDS


def progress_of(transfer_id: UUID) -> Progress | None:
    with suppress(RedisError):
        if isinstance(stored := redis().get(_key(transfer_id)), bytes):
            return Progress(*json.loads(stored))
    return None


def _key(transfer_id: UUID | str) -> str:
    return f"transfer:{transfer_id}"
