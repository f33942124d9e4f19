"""Which thread a caller means."""

import hashlib
from dataclasses import dataclass
from typing import Self

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one

THREAD_PREFIX = "ctcomposer:"


@dataclass(frozen=True)
class ThreadAddress:
    """A thread's id is also the key of its lease and the name of its event channel."""

    id: str
    room_id: str
    user_id: str
    client_id: str

    @classmethod
    def of(cls, access: RoomAccess, client_id: str) -> Self:
        """Derived from who is asking, so that nothing a caller sends can name someone else's thread."""
        owner = f"{access.company_id}:{access.room_id}:{access.user_id}:{client_id}"
        thread_id = THREAD_PREFIX + hashlib.sha256(owner.encode()).hexdigest()[:40]
        return cls(thread_id, str(access.room_id), str(access.user_id), client_id)


def lock_thread(thread_id: str) -> None:
    """Until the transaction ends, keep a turn from starting while the thread is dropped, and the reverse."""
    fetch_one("SELECT pg_advisory_xact_lock(hashtextextended(%s, 0))", [thread_id])
