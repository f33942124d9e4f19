"""The access check that every way into a room passes."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import Exists, OuterRef, Q, QuerySet

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN, NOT_A_MEMBER, ROOM_NOT_FOUND
from chatrooms.core.models import Chatroom, Membership, Role, User
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import Wording
from chatrooms.core.wording import lasting as _

_NOT_A_MEMBER = Wording("Insufficient permissions, not a member (Required department manager).").for_people(
    lambda: _("The person that this runs as is no longer in the room. A manager can add them again, or take it over.")
)

# Plain SQL, because every request runs it and the ORM would take longer to build it than PostgreSQL to answer.
_FACTS = """
    u.is_active, u.password, u.credential_salt,
    coalesce(nullif(u.display_name, ''), u.username), u.role, u.department_id,
    r.company_id, r.name, c.time_zone, r.schema_version,
    m.id IS NOT NULL,
    (m.is_owner OR u.role = 'company_manager'
        OR u.role = 'department_manager' AND u.department_id = r.department_id) IS TRUE
    FROM core_user u
    LEFT JOIN core_chatroom r ON r.id = %s AND r.company_id = u.company_id AND r.deleted_at IS NULL
    LEFT JOIN core_company c ON c.id = r.company_id
    LEFT JOIN core_membership m ON m.chatroom_id = r.id AND m.user_id = u.id
"""
_ACCESS = f"SELECT {_FACTS} WHERE u.id = %s"


@dataclass(frozen=True, slots=True)
class RoomAccess:
    """Proof that a user passed a room's access check, with what services need to know of both."""

    user_id: UUID
    room_id: UUID
    user_name: str
    role: str
    department_id: UUID | None
    company_id: UUID
    room_name: str
    time_zone: str
    schema_version: UUID
    is_member: bool
    is_manager: bool
    via_api_key: bool = False
    read_only: bool = False
    command_ids: tuple[UUID, ...] | None = None
    """The only commands that the API key may run."""
    viewer_id: UUID | None = None
    """The manager who is viewing the room as this user. Such access is read-only."""

    def limited_like(self, other: "RoomAccess") -> "RoomAccess":
        """Rights that were read again by user id do not know the limits of the request's API key or viewer."""
        limits = ("via_api_key", "read_only", "command_ids", "viewer_id")
        return replace(self, **{name: getattr(other, name) for name in limits})

    def require_manager(self) -> None:
        if not self.is_manager:
            raise FORBIDDEN(_("Only a manager of this room can do that."))

    def require_writable(self) -> None:
        if self.viewer_id:
            message = _("You are viewing this room as {name}, so nothing can be changed. Stop viewing first.")
            raise FORBIDDEN(message.format(name=self.user_name))
        if self.read_only:
            raise FORBIDDEN("This API key is read-only.")


def room_access(caller: Caller | UUID, room_id: UUID) -> RoomAccess:
    """Check a request's caller, or by id the user whom background work acts for."""
    who = caller if isinstance(caller, Caller) else Caller(caller)
    is_active, password_hash, salt, *facts = fetch_one(_ACCESS, [room_id, who.user_id]) or (False, "", "")
    if isinstance(caller, Caller):
        caller.check_account(is_active, password_hash, salt)
    elif not is_active:
        raise NOT_A_MEMBER(_NOT_A_MEMBER())
    limits: dict[str, Any] = {
        "via_api_key": who.via_api_key,
        "read_only": who.read_only,
        "command_ids": who.command_ids,
    }
    access = RoomAccess(who.user_id, room_id, *facts, **limits)
    if access.company_id is None:
        raise ROOM_NOT_FOUND("Chatroom Not found")
    if not (access.is_member or access.is_manager):
        raise NOT_A_MEMBER(_NOT_A_MEMBER())
    if who.only_room_id not in (None, room_id):
        raise FORBIDDEN("This API key is limited to another room.")
    return access


def grounds_of_access(user_ids: Collection[UUID], room_id: UUID) -> dict[UUID, object]:
    """For many people in one query, all that `room_access` reads. While it stays the same, so does their access."""
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT u.id, {_FACTS} WHERE u.id = ANY (%s)", [room_id, list(user_ids)])
        return {row[0]: row for row in cursor.fetchall()}


def can_enter(user_id: UUID, room_id: UUID) -> bool:
    try:
        room_access(user_id, room_id)
    except Refusal:
        return False
    return True


def accessible_rooms(user: User) -> QuerySet[Chatroom]:
    """The rooms whose access check this user passes."""
    rooms = Chatroom.objects.filter(company=user.company_id, deleted_at=None)
    if user.role == Role.COMPANY_MANAGER:
        return rooms
    reached = Q(id__in=Membership.objects.filter(user=user).values("chatroom"))
    if user.role == Role.DEPARTMENT_MANAGER and user.department_id:
        reached |= Q(department=user.department_id)
    return rooms.filter(reached)


def people_with_access(room_id: UUID) -> QuerySet[User]:
    """A room's members, even disabled ones, and those who manage it through their role."""
    room = Chatroom.objects.filter(id=room_id)
    membership = Membership.objects.filter(chatroom=room_id, user=OuterRef("id"))
    heads_its_department = Q(role=Role.DEPARTMENT_MANAGER) & Exists(room.filter(department=OuterRef("department")))
    people = User.objects.filter(company__in=room.values("company")).annotate(
        is_member=Exists(membership),
        is_owner=Exists(membership.filter(is_owner=True)),
        manages_by_role=Q(role=Role.COMPANY_MANAGER) | heads_its_department,
    )
    return people.filter(Q(is_member=True) | Q(manages_by_role=True, is_active=True))


def reasons_for_access(person: Any) -> list[str]:
    """Why a user from `people_with_access` has access."""
    membership = ["owner" if person.is_owner else "member"] if person.is_member else []
    return [*membership, person.role] if person.manages_by_role else membership


def room_managers(room_id: UUID) -> QuerySet[User]:
    return people_with_access(room_id).filter(Q(is_owner=True) | Q(manages_by_role=True), is_active=True)
