"""Whom a schedule or a trigger acts as."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, people_with_access, room_access

T = TypeVar("T")


def owners_of(access: RoomAccess, user_ids: Iterable[UUID]) -> dict[UUID, User]:
    """The owners of these schedules or triggers, each with `can_enter` set, for showing in a list."""
    present = people_with_access(access.room_id).filter(id=OuterRef("id"), is_active=True)
    owners = User.objects.filter(id__in=set(user_ids)).annotate(can_enter=Exists(present))
    return {owner.id: owner for owner in owners}


def save_for_owner(access: RoomAccess, owner_id: UUID, save: Callable[[RoomAccess], T]) -> T:
    """Save as the current owner, when the save does not change what it does.

    The caller becomes the owner only if the current one can no longer run it.
    """
    if owner_id != access.user_id:
        with suppress(Refusal), transaction.atomic():
            return save(room_access(owner_id, access.room_id).limited_like(access))
    return save(access)


@contextmanager
def checking_heir(heir: RoomAccess, name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        message = _("{heir} could not run “{name}”, so nothing was changed. Choose someone else, or pause it. {reason}")
        text = message.format(heir=heir.user_name, name=name, reason=refusal.message)
        raise INVALID_REQUEST(text, path="heir_id") from None
