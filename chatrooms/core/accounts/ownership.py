"""What people own in a room, and handing it on when they leave. Higher apps register their kinds in `ready()`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING
from uuid import UUID

from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import Chatroom, Role, User
from chatrooms.core.permissions import RoomAccess, accessible_rooms, can_enter, room_access, room_managers
from chatrooms.core.wording import Wording

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

LEFT_BEHIND = "left_behind"
HANDED_ON = "handed_on"
_NAMES_IN_A_MESSAGE = 5
_LEFT_BEHIND = Wording(gettext_noop("{leaver} can no longer enter this room. Hand on what they looked after: {names}"))
_HANDED_ON = Wording(gettext_noop("{manager} handed on to you what {leaver} looked after: {names}"))


@dataclass(frozen=True)
class Handover:
    manager: RoomAccess
    leaver_id: UUID
    heir: RoomAccess


@dataclass(frozen=True)
class Kind:
    name: str
    label: "StrOrPromise"
    find: Callable[[UUID], Iterable[tuple[UUID, UUID, str]]]
    """For a room, each thing's owner, id and name. The name is empty if the room's managers may not know it."""
    hand_on: Callable[[Handover], None]


@dataclass(frozen=True)
class Owned:
    kind: Kind
    owner_id: UUID
    id: UUID
    name: str


_kinds: list[Kind] = []
_followers: list[Callable[[str], None]] = []


def register(kind: Kind) -> None:
    """Register a kind of owned thing.

    Kinds are handed on in this order, so an heir gets a table before its triggers.
    """
    _kinds.append(kind)


def on_access_change(follow: Callable[[str], None]) -> None:
    """`follow` is given a room's id, once a change to who may enter or manage it is committed."""
    _followers.append(follow)


def owned_in(room_id: UUID) -> list[Owned]:
    return [Owned(kind, *row) for kind in _kinds for row in kind.find(room_id)]


def owned_by(user_id: UUID, room_id: UUID) -> list[Owned]:
    return [each for each in owned_in(room_id) if each.owner_id == user_id]


def left_by(leaver: User, viewer: User) -> list[tuple[Chatroom, list[Owned]]]:
    """What the leaver owns in the rooms that the viewer manages and the leaver can no longer enter."""
    if viewer.role != Role.COMPANY_MANAGER or viewer.company_id != leaver.company_id:
        return []
    rooms = accessible_rooms(viewer).order_by("name")
    closed = rooms.exclude(id__in=accessible_rooms(leaver)) if leaver.is_active else rooms
    return [(room, owned) for room in closed if (owned := owned_by(leaver.id, room.id))]


def hand_on(manager: RoomAccess, leaver: User, heir_id: UUID) -> User:
    """Give the heir everything that the leaver owns, or nothing.

    The caller must hold a transaction, and must make sure that the leaver ends up without access.
    """
    if heir_id == leaver.id or not can_enter(heir_id, manager.room_id):
        raise INVALID_REQUEST(_("Choose someone else who can enter this room."), path="heir_id")
    owned = owned_by(leaver.id, manager.room_id)
    for kind in dict.fromkeys(each.kind for each in owned):
        # Read anew, since each kind can change the room's schema and the heir's rights.
        kind.hand_on(Handover(manager, leaver.id, room_access(heir_id, manager.room_id)))
    if owned and heir_id != manager.user_id:
        message = _HANDED_ON(manager=manager.user_name, leaver=leaver.name, names=names_of(owned))
        notify([heir_id], manager.room_id, HANDED_ON, message, {"user_id": str(leaver.id)})
    return User.objects.get(id=heir_id)


def access_changed(room_id: UUID, *leavers: User) -> None:
    """Tell the managers what those of `leavers` who can no longer enter have left behind."""
    for leaver in leavers:
        if not can_enter(leaver.id, room_id) and (owned := owned_by(leaver.id, room_id)):
            message = _LEFT_BEHIND(leaver=leaver.name, names=names_of(owned))
            managers = room_managers(room_id).values_list("id", flat=True)
            data = {"user_id": str(leaver.id), "url": reverse("pages:members", args=[room_id])}
            notify(managers, room_id, LEFT_BEHIND, message, data)
    tell_followers(room_id)


def tell_followers(room_id: UUID) -> None:
    """Tell the room's open sockets and streams to check their rights again."""
    for follow in _followers:
        transaction.on_commit(partial(follow, str(room_id)), robust=True)


@contextmanager
def changing_account(user_id: UUID) -> Iterator[None]:
    """Wrap a change to a user's role, department or active state, since these decide which rooms they can enter."""

    def standing() -> tuple[User, object, set[UUID]]:
        user = User.objects.get(id=user_id)
        rooms = set(accessible_rooms(user).values_list("id", flat=True)) if user.is_active else set()
        return user, (user.is_active, user.role, user.department_id), rooms

    with transaction.atomic():
        _user, before, had = standing()
        yield
        user, after, has = standing()
        if before != after:
            for room_id in had | has:
                access_changed(room_id, user)


def names_of(owned: list[Owned]) -> str:
    names = list(dict.fromkeys(each.name or "…" for each in owned))
    return ", ".join(names[:_NAMES_IN_A_MESSAGE] + ["…"] * (len(names) > _NAMES_IN_A_MESSAGE))
