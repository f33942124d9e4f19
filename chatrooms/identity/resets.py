"""Choosing a new password through a link sent by mail."""

from contextlib import suppress
from typing import Any
from uuid import UUID

from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.db.models import Q
from django.utils.translation import gettext as _

from chatrooms.core.accounts import people
from chatrooms.core.auth.sign_in import has_password
from chatrooms.core.errors.identity import DEAD_LINK
from chatrooms.core.models import User
from chatrooms.core.storage.database import locked
from chatrooms.core.storage.redis import count_within
from chatrooms.identity.links import require_recipient

MAILS_AN_HOUR = 3


class _Tokens(PasswordResetTokenGenerator):
    """Django's tokens end with a new password, address or sign-in. These also end when the account is disabled."""

    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return super()._make_hash_value(user, timestamp) + str(user.credential_salt)


_tokens = _Tokens()


def people_to_mail(typed: str) -> list[User]:
    """The accounts with this username or address, less those that have had their mails for this hour."""
    named = Q(username__iexact=User.normalize_username(typed)) | Q(email__iexact=typed)
    return [user for user in User.objects.filter(named, is_active=True).exclude(email="") if _has_mails_left(user)]


def _has_mails_left(user: User) -> bool:
    return count_within(f"password-reset:{user.id}", 3600) <= MAILS_AN_HOUR


def token_for(user: User) -> str:
    return f"{user.id.hex}-{_tokens.make_token(user)}"


def owner_of(token: str, visitor: User | None) -> User:
    """Whose password the link resets, or the reason why this visitor cannot use it."""
    user_id, _dash, proof = token.partition("-")
    user = None
    with suppress(ValueError):
        user = User.objects.filter(id=UUID(user_id), is_active=True).first()
    if user is None or not _tokens.check_token(user, proof) or not has_password(user):
        raise DEAD_LINK(_("This link has been used, is over an hour old, or is incomplete. Ask for a new one."))
    require_recipient(visitor, user)
    return user


def reset_password(token: str, visitor: User | None, password: str) -> User:
    with locked(User, owner_of(token, visitor).id):
        user = owner_of(token, visitor)
        people.set_password(user, password)
    return user
