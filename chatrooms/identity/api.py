from datetime import datetime
from uuid import UUID

from pydantic import Field

from chatrooms.core.api.people import Email, ManagesPeople
from chatrooms.core.models import Role
from chatrooms.core.web.paging import page_of
from chatrooms.core.web.rest import Listing, Paging, Shape, operation
from chatrooms.identity import invitations, mails
from chatrooms.identity.models import Invitation


class InvitationCreate(Shape):
    email: Email = ""
    role: Role = Role.MEMBER
    department_id: UUID | None = None
    chatroom_id: UUID | None = Field(None, description="A room that the person joins.")


class InvitationOut(InvitationCreate):
    id: UUID
    user_id: UUID | None = Field(description="The account that a connection link is for.")
    expires_at: datetime


class NewInvitation(InvitationOut):
    url: str
    mailed: bool = Field(description="Whether a mail with the link was queued.")


class _Invites(ManagesPeople):
    def answer(self, invitation: Invitation, token: str) -> NewInvitation:
        url, is_mailed = mails.deliver_invitation(self.http_request, invitation, token)
        return NewInvitation(**dict(InvitationOut.of(invitation)), url=url, mailed=is_mailed)


class InvitationsView(_Invites):
    @operation(Listing[InvitationOut])
    def get(self, query: Paging) -> Listing[InvitationOut]:
        """List the unused invitations of the company that I manage"""
        return page_of(invitations.open_invitations(self.user), query, InvitationOut.of)

    @operation(NewInvitation, status=201)
    def post(self, body: InvitationCreate) -> NewInvitation:
        """Invite someone, with a link that is shown only now"""
        return self.answer(*invitations.invite(self.user, **dict(body)))


class InvitationView(_Invites):
    @operation()
    def delete(self, invitation_id: UUID) -> None:
        """Cancel an invitation"""
        invitations.cancel(self.user, invitation_id)


class ConnectionLinkView(_Invites):
    @operation(NewInvitation, status=201)
    def post(self, user_id: UUID) -> NewInvitation:
        """Make a link that connects a user's account to the company's sign-in"""
        return self.answer(*invitations.invite_to_connect(self.user, user_id))
