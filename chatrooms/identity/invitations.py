"""Links that let someone make an account, or connect theirs to the company's provider."""

import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from itertools import count
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.accounts import people
from chatrooms.core.auth.credentials import digest
from chatrooms.core.errors.common import INVALID_REQUEST, NAME_CONFLICT, NOT_FOUND
from chatrooms.core.errors.identity import DEAD_LINK, OTHER_PERSONS_LINK
from chatrooms.core.mail.addresses import is_address
from chatrooms.core.models import Role, User
from chatrooms.core.permissions import can_enter, room_access
from chatrooms.core.rooms.members import add_member
from chatrooms.identity.links import require_recipient
from chatrooms.identity.models import Invitation, Provider
from chatrooms.identity.sso import accounts
from chatrooms.identity.sso.client import Claims
from chatrooms.identity.sso.providers import provider_of

LIFETIME = timedelta(days=7)


def open_invitations(actor: User) -> QuerySet[Invitation]:
    """The invitations that nobody has used, including expired ones."""
    return Invitation.objects.filter(company=people.managed_company(actor, actor.company_id), used_at=None)


@transaction.atomic
def invite(
    actor: User,
    email: str = "",
    role: str = Role.MEMBER,
    department_id: UUID | None = None,
    chatroom_id: UUID | None = None,
) -> tuple[Invitation, str]:
    """The invitation, and its token, which cannot be read again. It replaces an earlier one to the same address."""
    earlier = open_invitations(actor)
    department = people.find_department(actor.company_id, department_id)
    if chatroom_id:
        room_access(actor.id, chatroom_id)
    if email:
        if people.colleagues(actor).filter(email__iexact=email).exists():
            raise NAME_CONFLICT(_("Someone in the company already has that address."), path="email")
        earlier.filter(email__iexact=email).delete()
    return _issue(actor, Invitation(email=email, role=role, department=department, chatroom_id=chatroom_id))


@transaction.atomic
def invite_to_connect(actor: User, user_id: UUID) -> tuple[Invitation, str]:
    """For someone who has an account, and cannot sign in to connect it themselves."""
    user = people.managed_user(actor, user_id)
    earlier = open_invitations(actor)
    if user.company_id != actor.company_id or user.is_superuser or not provider_of(user.company_id):
        raise INVALID_REQUEST(_("This account cannot use that company’s sign-in."))
    if not user.is_active:
        raise INVALID_REQUEST(_("Enable this account first."))
    earlier.filter(user=user).delete()
    return _issue(actor, Invitation(user=user, email=user.email))


def _issue(actor: User, invitation: Invitation) -> tuple[Invitation, str]:
    token = secrets.token_hex(20)
    invitation.company, invitation.inviter = people.managed_company(actor, actor.company_id), actor
    invitation.digest, invitation.expires_at = digest(token), timezone.now() + LIFETIME
    invitation.clean_fields()
    invitation.save()
    return invitation, token


def cancel(actor: User, invitation_id: UUID) -> None:
    deleted, _by_model = open_invitations(actor).filter(id=invitation_id).delete()
    if not deleted:
        raise NOT_FOUND(_("This invitation was used or cancelled already."))


def usable(token_digest: str, visitor: User | None) -> Invitation:
    """The invitation behind a link, or the reason why this visitor cannot use it."""
    invitation = Invitation.objects.filter(digest=token_digest).select_related("company", "inviter", "user").first()
    if invitation is None:
        raise DEAD_LINK(_("This link is incomplete, or it was cancelled. Copy all of it, or ask for a new one."))
    if invitation.used_at:
        raise DEAD_LINK(_("This link has been used already. If that was you, sign in."))
    if invitation.is_expired:
        raise DEAD_LINK(_("This link has expired. Ask {name} for a new one.").format(name=invitation.inviter.name))
    if not _still_stands(invitation):
        raise DEAD_LINK(_("This link no longer works. Ask your company’s manager for a new one."))
    require_recipient(visitor, invitation.user)
    return invitation


def _still_stands(invitation: Invitation) -> bool:
    inviter, user = invitation.inviter, invitation.user
    may_invite = inviter.is_active and (inviter.is_superuser or inviter.role == Role.COMPANY_MANAGER)
    return may_invite and (user is None or (user.is_active and provider_of(user.company_id) is not None))


@contextmanager
def _using(token_digest: str, visitor: User | None) -> Iterator[Invitation]:
    """Use a link up. If the block fails, the link is still good."""
    with transaction.atomic():
        list(Invitation.objects.filter(digest=token_digest).select_for_update())
        invitation = usable(token_digest, visitor)
        yield invitation
        invitation.used_at = timezone.now()
        invitation.save(update_fields=["used_at"])


def accept_with_password(
    token_digest: str, visitor: User | None, username: str, password: str, display_name: str
) -> User:
    with _using(token_digest, visitor) as invitation:
        if invitation.user:
            raise INVALID_REQUEST(_("This link only connects an account to the company’s sign-in."))
        return _join(invitation, username, password, display_name, invitation.email)


def accept_with_provider(token_digest: str, visitor: User | None, provider: Provider, claims: Claims) -> User:
    with _using(token_digest, visitor) as invitation:
        if invitation.company_id != provider.company_id:
            raise OTHER_PERSONS_LINK(_("This link is for another company."))
        if invitation.email and claims.email and invitation.email.lower() != claims.email.lower():
            message = _("This link is for {invited}, but you signed in as {email}.")
            raise OTHER_PERSONS_LINK(message.format(invited=invitation.email, email=claims.email))
        email = invitation.email or (claims.email if claims.is_email_verified and is_address(claims.email) else "")
        user = invitation.user or _join(invitation, _free_username(claims), None, claims.name[:200], email)
        accounts.connect(provider, claims, user)
        return user


def _join(invitation: Invitation, username: str, password: str | None, display_name: str, email: str) -> User:
    user = people.create_user(
        invitation.inviter,
        invitation.company_id,
        username,
        password,
        role=invitation.role,
        department_id=invitation.department_id,
        display_name=display_name,
        email=email,
    )
    if (room := invitation.chatroom) and can_enter(invitation.inviter_id, room.id):
        add_member(room_access(invitation.inviter_id, room.id), user.id)
    return user


def _free_username(claims: Claims) -> str:
    wanted = User.normalize_username((claims.username or claims.email).partition("@")[0])
    stem = re.sub(r"[^\w.+-]", "", wanted)[:100] or "user"
    names = (f"{stem}{number}" if number > 1 else stem for number in count(1))
    return next(name for name in names if not User.objects.filter(username__iexact=name).exists())
