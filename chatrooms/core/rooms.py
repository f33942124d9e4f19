"""Chatrooms and their members."""

from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.common import FORBIDDEN, NOT_FOUND
from chatrooms.core.models import Chatroom, Membership, User
from chatrooms.core.people import find_department


@transaction.atomic
def create_room(user: User, name: str, department_id: UUID | None = None) -> Chatroom:
    if user.company_id is None:
        raise FORBIDDEN(_("Only someone in a company can create a chatroom."))
    department = find_department(user.company_id, department_id)
    room = Chatroom.objects.create(company_id=user.company_id, creator=user, name=name, department=department)
    Membership.objects.create(chatroom=room, user=user)
    return room


def rename_room(access: RoomAccess, name: str) -> None:
    access.require_manager()
    Chatroom.objects.filter(id=access.room_id).update(name=name)


def delete_room(access: RoomAccess) -> None:
    access.require_manager()
    Chatroom.objects.filter(id=access.room_id).update(deleted_at=timezone.now())


def members(access: RoomAccess) -> QuerySet[User]:
    return User.objects.filter(memberships__chatroom=access.room_id)


def add_member(access: RoomAccess, user_id: UUID) -> User:
    access.require_manager()
    user = User.objects.filter(id=user_id, company=access.company_id).first()
    if user is None:
        raise NOT_FOUND(_("No such user."))
    Membership.objects.get_or_create(chatroom_id=access.room_id, user=user)
    return user


def remove_member(access: RoomAccess, user_id: UUID) -> None:
    """A manager removes anyone, and anyone may leave."""
    if user_id != access.user_id:
        access.require_manager()
    removed, _kinds = Membership.objects.filter(chatroom=access.room_id, user=user_id).delete()
    if not removed:
        raise NOT_FOUND(_("That user is not a member of this chatroom."))
