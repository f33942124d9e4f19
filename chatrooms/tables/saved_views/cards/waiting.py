"""Which cards a person has moved that still wait for approval. A move's run is known by its idempotency key."""

import re
import secrets

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.writes.models import Run, RunStatus


def move_key(table_id: str, record_id: int) -> str:
    return f"move:{table_id}:{record_id}:{secrets.token_hex(8)}"


def waiting_ids(access: RoomAccess, table_id: str) -> set[int]:
    runs = Run.objects.filter(room_id=access.room_id, user_id=access.user_id, status=RunStatus.PENDING_APPROVAL)
    keys = runs.filter(idempotency_key__contains=f"move:{table_id}:").values_list("idempotency_key", flat=True)
    return {int(found[1]) for key in keys if (found := re.search(rf"move:{table_id}:(\d{{1,19}}):", key or ""))}
