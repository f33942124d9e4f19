from typing import Literal
from uuid import UUID

from pydantic import Field

from chatrooms.core.api.people import UserOut
from chatrooms.core.models import User
from chatrooms.core.permissions import people_with_access, reasons_for_access
from chatrooms.core.rooms import members
from chatrooms.core.web.paging import page_of
from chatrooms.core.web.rest import Listing, Paging, RoomView, Shape, operation


class NewMember(Shape):
    user_id: UUID


class AccessOut(UserOut):
    reasons: list[Literal["owner", "member", "department_manager", "company_manager"]]


class OwnedOut(Shape):
    kind: str
    id: UUID
    name: str = Field(description="Empty for a private command.")


class Heir(Shape):
    heir_id: UUID


class MembersView(RoomView):
    reading_scopes = ("read", "manage")
    writing_scopes = ()

    @operation(Listing[UserOut])
    def get(self, query: Paging) -> Listing[UserOut]:
        """List a room's members"""
        return page_of(members.members(self.access), query, UserOut.of)

    @operation(UserOut, status=201)
    def post(self, body: NewMember) -> UserOut:
        """Add a member"""
        return UserOut.of(members.add_member(self.access, body.user_id))


class MemberView(RoomView):
    writing_scopes = ()

    @operation()
    def delete(self, user_id: UUID) -> None:
        """Remove a member, or leave"""
        members.remove_member(self.access, user_id)


class AccessView(RoomView):
    @operation(Listing[AccessOut])
    def get(self, query: Paging) -> Listing[AccessOut]:
        """List everyone with access to a room, and why they have it"""

        def show(user: User) -> AccessOut:
            return AccessOut(**dict(UserOut.of(user)), reasons=reasons_for_access(user))

        return page_of(people_with_access(self.access.room_id), query, show)


class OwnerView(RoomView):
    writing_scopes = ()

    @operation()
    def put(self, user_id: UUID) -> None:
        """Make someone an owner of a room"""
        members.set_owner(self.access, user_id, owns=True)

    @operation()
    def delete(self, user_id: UUID) -> None:
        """Make an owner a plain member"""
        members.set_owner(self.access, user_id, owns=False)


class OwnedView(RoomView):
    @operation(Listing[OwnedOut])
    def get(self, user_id: UUID) -> Listing[OwnedOut]:
        """List what a present or former member owns in a room"""
        owned = members.owned_by(self.access, user_id)
        return Listing(items=[OwnedOut(kind=each.kind.name, id=each.id, name=each.name) for each in owned])


class HandOnView(RoomView):
    api_keys = False
    jwt_required_message = "People routes require JWT authentication"

    @operation()
    def post(self, body: Heir, user_id: UUID) -> None:
        """Hand on what someone who was removed or disabled owns in a room"""
        members.hand_on(self.access, user_id, body.heir_id)
