"""Telling open pages that a table has changed. The message holds no values.

Messages are gathered for a moment and sent from another thread, so a write never waits on Redis, and a busy
table makes its pages reload a few times a second at most.
"""

from collections.abc import Collection
from threading import Lock, Timer
from uuid import UUID

from django.db import transaction

from chatrooms.jobs.events import publish, publish_on_commit

_GATHER_SECONDS = 0.1

_lock = Lock()
_gathered: dict[str, UUID | None] = {}


def table_channel(table_id: str | UUID) -> str:
    """Gets `{table_id, run_id}`. `run_id` is null when the message stands for several runs."""
    return f"table:{table_id}"


def approvals_channel(room_id: UUID) -> str:
    """Told, with no details, that one of the room's runs began to wait, or was answered."""
    return f"approvals:{room_id}"


def announce_approval(room_id: UUID) -> None:
    publish_on_commit(approvals_channel(room_id), {})


def announce(table_ids: Collection[str], run_id: UUID) -> None:
    if table_ids:
        transaction.on_commit(lambda: _gather(table_ids, run_id))


def _gather(table_ids: Collection[str], run_id: UUID) -> None:
    with _lock:
        if not _gathered:
            timer = Timer(_GATHER_SECONDS, send_gathered)
            timer.daemon = True
            timer.start()
        for table_id in table_ids:
            _gathered[table_id] = None if table_id in _gathered else run_id


def send_gathered() -> None:
    with _lock:
        changes = _gathered.copy()
        _gathered.clear()
    for table_id, run_id in changes.items():
        publish(table_channel(table_id), {"table_id": table_id, "run_id": run_id})
