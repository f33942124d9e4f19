"""Password sign-in, with a limit on failures that the API, the pages and the admin share."""

import secrets
from typing import Any
from uuid import UUID

from django.contrib import auth
from django.contrib.auth.backends import ModelBackend
from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext as _

from chatrooms.core.auth.credentials import digest
from chatrooms.core.errors.common import TOO_MANY_SIGN_INS, UNAUTHENTICATED
from chatrooms.core.errors.identity import PASSWORDS_OFF
from chatrooms.core.hooks import Hook
from chatrooms.core.models import SocketSignature, User
from chatrooms.core.storage.redis import count_within, redis

FAILURES_FROM_ONE_ADDRESS = 10
FAILURES_FROM_ANYWHERE = 100
WINDOW_SECONDS = 300

passwords_are_off = Hook[[UUID], bool]()
"""Whether this company has made its provider the only way in. The identity app registers it."""


def _may_use_password(user: User) -> bool:
    """Operators always may, so that they can mend a provider's settings."""
    return user.is_superuser or not (user.company_id and passwords_are_off(user.company_id))


def has_password(user: User) -> bool:
    return user.has_usable_password() and _may_use_password(user)


def require_passwords(user: User) -> None:
    if not _may_use_password(user):
        raise PASSWORDS_OFF(_("This company has turned passwords off. Its people sign in with their company account."))


def _stored_name(typed: str) -> str:
    """Find the username as it is stored, ignoring case, or else that of the one active account with this address.

    Earlier releases allowed names that differ only by case, and those must match exactly.
    """
    typed, usernames = User.normalize_username(typed), User.objects.values_list("username", flat=True)
    if names := list(usernames.filter(username__iexact=typed)):
        return names[0] if len(names) == 1 else typed
    names = list(usernames.filter(email__iexact=typed, is_active=True)[:2]) if "@" in typed else []
    return names[0] if len(names) == 1 else typed.lower()


class LimitedPasswordBackend(ModelBackend):
    """Counts by account and address, so that one stranger's guesses do not lock the account's owner out."""

    def authenticate(
        self, request: HttpRequest | None, username: str | None = None, password: str | None = None, **kwargs: Any
    ) -> User | None:
        username = _stored_name(username or "")
        account = f"sign-in:{digest(username)}"
        address = request.META.get("REMOTE_ADDR") if request else None
        # An attempt is counted before its check, so that simultaneous guesses cannot slip past the limit.
        for key, limit in ((f"{account}:{address}", FAILURES_FROM_ONE_ADDRESS), (account, FAILURES_FROM_ANYWHERE)):
            if count_within(key, WINDOW_SECONDS) > limit:
                raise TOO_MANY_SIGN_INS(_("Too many failed sign-ins. Try again in five minutes."))
        user = super().authenticate(request, username, password, **kwargs)
        if user:
            redis().delete(f"{account}:{address}", account)
            require_passwords(user)
        return user


def check_password(request: HttpRequest, username: str, password: str) -> User:
    user = auth.authenticate(request, username=username, password=password)
    if not isinstance(user, User):
        raise UNAUTHENTICATED(_("The username or password is wrong."))
    return user


@transaction.atomic
def sign_out_everywhere(users: QuerySet[User]) -> None:
    """End these users' sessions, tokens, signatures and reset links."""
    SocketSignature.objects.filter(user__in=users).delete()
    users.update(credential_salt=secrets.token_hex(8))
