"""Who is in a room, who owns it, and what becomes of a leaver's work."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.accounts import ownership
from chatrooms.core.accounts.ownership import Handover, Owned
from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND
from chatrooms.core.errors.rooms import LAST_MANAGER, STILL_HAS_ACCESS
from chatrooms.core.models import Chatroom, Membership, User
from chatrooms.core.permissions import RoomAccess, can_enter, people_with_access, room_access, room_managers


def members(access: RoomAccess) -> QuerySet[User]:
    return User.objects.filter(memberships__chatroom=access.room_id, company=access.company_id)


def colleague(access: RoomAccess, user_id: UUID) -> User:
    user = User.objects.filter(id=user_id, company=access.company_id).first()
    if user is None:
        raise NOT_FOUND(_("No such user."))
    return user


def add_member(access: RoomAccess, user_id: UUID) -> User:
    access.require_manager()
    user = colleague(access, user_id)
    Membership.objects.get_or_create(chatroom_id=access.room_id, user=user)
    ownership.access_changed(access.room_id)
    return user


def set_owner(access: RoomAccess, user_id: UUID, *, owns: bool) -> User:
    """A new owner joins the room too. A former one stays a member."""
    access.require_manager()
    with _changing(access) as access:
        access.require_manager()
        user = colleague(access, user_id)
        if not owns:
            Membership.objects.filter(chatroom=access.room_id, user=user).update(is_owner=False)
        elif user.is_active:
            _make_owner(access.room_id, user.id)
        else:
            raise INVALID_REQUEST(_("{name} is disabled, and cannot be made an owner.").format(name=user.name))
        ownership.access_changed(access.room_id)
    return user


def remove_member(access: RoomAccess, user_id: UUID, heir_id: UUID | None = None) -> User:
    """A manager removes anyone, and may hand on what they own. Anyone may leave."""
    with _changing(access) as access:
        if user_id != access.user_id or heir_id:
            access.require_manager()
        membership = Membership.objects.filter(chatroom=access.room_id, user=user_id).first()
        if membership is None:
            raise NOT_FOUND(_("That user is not a member of this room."))
        user = membership.user
        if heir_id:
            ownership.hand_on(access, user, heir_id)
        membership.delete()
        if heir_id:
            _require_gone(user, access.room_id)
        ownership.access_changed(access.room_id, user)
    return user


def owned_by(access: RoomAccess, user_id: UUID) -> list[Owned]:
    access.require_manager()
    return ownership.owned_by(colleague(access, user_id).id, access.room_id)


def left_behind(access: RoomAccess) -> list[tuple[User, list[Owned]]]:
    """Those who own something here and can no longer enter."""
    access.require_manager()
    owned = ownership.owned_in(access.room_id)
    present = people_with_access(access.room_id).filter(is_active=True).values("id")
    gone = User.objects.filter(id__in={each.owner_id for each in owned}).exclude(id__in=present).order_by("username")
    return [(user, [each for each in owned if each.owner_id == user.id]) for user in gone]


def hand_on(access: RoomAccess, user_id: UUID, heir_id: UUID) -> User:
    """Give the heir all that someone who was removed or disabled owns here."""
    access.require_manager()
    with _changing(access) as access:
        access.require_manager()
        leaver = colleague(access, user_id)
        _require_gone(leaver, access.room_id)
        heir = ownership.hand_on(access, leaver, heir_id)
        ownership.access_changed(access.room_id)
    return heir


def _require_gone(user: User, room_id: UUID) -> None:
    """Refuse while the person still has access, or a manager could take anyone's private commands unnoticed."""
    if can_enter(user.id, room_id):
        raise STILL_HAS_ACCESS(_("{name} can still enter this room, and keeps what they own.").format(name=user.name))


@contextmanager
def _changing(access: RoomAccess) -> Iterator[RoomAccess]:
    """One change at a time, with the caller's rights read again, so that two owners cannot remove each other."""
    access.require_writable()
    with transaction.atomic():
        Chatroom.objects.select_for_update(no_key=True).values_list("id").get(id=access.room_id)
        access = room_access(access.user_id, access.room_id).limited_like(access)
        yield access
        if access.is_manager and not room_managers(access.room_id).exists():
            raise LAST_MANAGER(_("Nobody would be left to manage this room. Make someone else an owner first."))


def _make_owner(room_id: UUID, user_id: UUID) -> None:
    Membership.objects.update_or_create(chatroom_id=room_id, user_id=user_id, defaults={"is_owner": True})


def _last_owners(room_id: UUID) -> list[tuple[UUID, UUID, str]]:
    """The owners whose leaving would leave the room with no active owner."""
    owners = Membership.objects.filter(chatroom=room_id, is_owner=True)
    rows = list(owners.values_list("user", "user__is_active", "chatroom__name"))
    active = {user_id for user_id, is_active, _name in rows if is_active}
    return [(user_id, room_id, name) for user_id, _is_active, name in rows if active <= {user_id}]


def _hand_on_room(handover: Handover) -> None:
    Membership.objects.filter(chatroom=handover.heir.room_id, user=handover.leaver_id).update(is_owner=False)
    _make_owner(handover.heir.room_id, handover.heir.user_id)


OWNED_ROOM = ownership.Kind("chatroom", gettext_lazy("Owner of the room"), _last_owners, _hand_on_room)
