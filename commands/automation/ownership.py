"""Whom a schedule or a trigger acts as."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.accounts.ownership import Handover
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, people_with_access, room_access
from chatrooms.core.wording import Wording
from commands.automation.models import Schedule, Trigger

T = TypeVar("T")
_PAUSED = Wording(gettext_noop("“{name}” was handed on to you, and is paused. Resume it only if it should run as you."))


def owners_of(access: RoomAccess, user_ids: Iterable[UUID]) -> dict[UUID, User]:
    """The owners of these schedules or triggers, each with `can_enter` set, for showing in a list."""
    present = people_with_access(access.room_id).filter(id=OuterRef("id"), is_active=True)
    owners = User.objects.filter(id__in=set(user_ids)).annotate(can_enter=Exists(present))
    return {owner.id: owner for owner in owners}


def save_for_owner(access: RoomAccess, owned: Schedule | Trigger, enabled: bool, save: Callable[[RoomAccess], T]) -> T:
    """Save as the current owner, when the save does not change what it does.

    The caller becomes the owner only if the current one can no longer run it, or never agreed to.
    """
    owner_id = owned.creator_id
    if owner_id != access.user_id and not (enabled and owned.awaits_creator):
        with suppress(Refusal), transaction.atomic():
            return save(room_access(owner_id, access.room_id).limited_like(access))
    return save(access)


def set_owner(owned: Schedule | Trigger, owner_id: UUID, enabled: bool) -> None:
    owned.awaits_creator &= owned.creator_id == owner_id and not enabled
    owned.creator_id = owner_id


def pause_for_heir(handover: Handover, owned: Schedule | Trigger, name: str, url: str) -> None:
    """It may do something personal, such as booking its owner's leave, so only the heir can start it as themselves."""
    heir = handover.heir
    if owned.enabled:
        notify([heir.user_id], heir.room_id, "automation_paused", _PAUSED(name=name), {"url": url})
    owned.creator_id, owned.enabled, owned.awaits_creator = heir.user_id, False, True
    owned.save(update_fields=["creator", "enabled", "awaits_creator"])


@contextmanager
def checking_heir(heir: RoomAccess, name: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        message = _("{heir} could not run “{name}”, so nothing was changed. Choose someone else, or pause it. {reason}")
        text = message.format(heir=heir.user_name, name=name, reason=refusal.message)
        raise INVALID_REQUEST(text, path="heir_id") from None
