"""Creating, renaming and deleting rooms."""

from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.accounts.ownership import tell_followers
from chatrooms.core.accounts.people import find_department
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.models import Chatroom, Membership, User
from chatrooms.core.permissions import RoomAccess


@transaction.atomic
def create_room(user: User, name: str, department_id: UUID | None = None) -> Chatroom:
    if user.company_id is None:
        raise FORBIDDEN(_("Only someone in a company can create a room."))
    department = find_department(user.company_id, department_id)
    room = Chatroom.objects.create(company_id=user.company_id, creator=user, name=name, department=department)
    Membership.objects.create(chatroom=room, user=user, is_owner=True)
    return room


def rename_room(access: RoomAccess, name: str) -> None:
    access.require_manager()
    Chatroom.objects.filter(id=access.room_id).update(name=name)


def delete_room(access: RoomAccess) -> None:
    access.require_manager()
    Chatroom.objects.filter(id=access.room_id).update(deleted_at=timezone.now())
    tell_followers(access.room_id)
