"""Which cards a person has moved that still wait for approval. A move's run is known by its idempotency key."""

import re
import secrets
from uuid import UUID

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.reads.alike import shared
from chatrooms.tables.writes.models import Run, RunStatus


def move_key(table_id: str, record_id: int) -> str:
    return f"move:{table_id}:{record_id}:{secrets.token_hex(8)}"


def waiting_ids(access: RoomAccess, table_id: str) -> frozenset[int]:
    def read_everyones() -> list[tuple[UUID | None, str | None]]:
        runs = Run.objects.filter(room_id=access.room_id, status=RunStatus.PENDING_APPROVAL)
        return list(
            runs.filter(idempotency_key__contains=f"move:{table_id}:").values_list("user_id", "idempotency_key")
        )

    keys = (key for user_id, key in shared(("moves", table_id), read_everyones) if user_id == access.user_id)
    found = (re.search(rf"move:{table_id}:(\d{{1,19}}):", key or "") for key in keys)
    return frozenset(int(each[1]) for each in found if each)
