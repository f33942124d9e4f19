"""The lock on a room's row, which a change of structure holds for as long as it takes."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core import patience
from chatrooms.core.errors.common import BUSY
from chatrooms.core.models import Chatroom


@contextmanager
def locked_room(room_id: UUID) -> Iterator[None]:
    """A transaction in which nobody else changes the room or its structure."""
    with transaction.atomic():
        lock_room(room_id)
        yield


def lock_room(room_id: UUID) -> None:
    row, may_leave = Chatroom._base_manager.filter(id=room_id).values_list("id"), patience.may_step_aside()
    if not list(row.select_for_update(no_key=True, skip_locked=may_leave)) and may_leave and row.exists():
        found = f"SELECT FROM core_chatroom WHERE id = '{UUID(str(room_id))}'"
        patience.step_aside(f"SELECT EXISTS ({found}) AND NOT EXISTS ({found} FOR NO KEY UPDATE SKIP LOCKED)")
        raise BUSY(_("Another change is being saved. Nothing was changed; try again."))
