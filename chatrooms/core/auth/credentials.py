"""Who a bearer token stands for."""

import hashlib
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Literal
from uuid import UUID

from rest_framework_simplejwt.exceptions import TokenError
from rest_framework_simplejwt.tokens import AccessToken, RefreshToken, Token
from rest_framework_simplejwt.utils import get_md5_hash_password

from chatrooms.core.errors.common import FORBIDDEN, UNAUTHENTICATED
from chatrooms.core.models import User
from chatrooms.core.storage.database import fetch_one

KeyScope = Literal["run", "read", "write", "manage"]

API_KEY_PREFIX = "cck_"
INVALID_TOKEN = "The token is invalid, expired or revoked."
_LIVE_KEY = """
    SELECT user_id, read_only, chatroom_id, scopes, command_ids FROM core_apikey
    WHERE digest = %s AND revoked_at IS NULL AND (expires_at IS NULL OR expires_at > now())
"""


@dataclass(frozen=True, slots=True)
class Caller:
    """A verified credential. Whether its account may still act is checked by the first query that reads it."""

    user_id: UUID
    via_api_key: bool = False
    read_only: bool = False
    only_room_id: UUID | None = None
    scopes: tuple[KeyScope, ...] | None = None
    command_ids: tuple[UUID, ...] | None = None
    stamp: str | None = None
    """The digest of the account's password and salt that a JWT carries."""
    look_up_again: Callable[[], object] | None = field(default=None, compare=False, repr=False)
    """Reads a stored credential again: an API key, a signature or a session."""

    def require_scope(self, *accepted: KeyScope) -> None:
        """Refuses an API key that has scopes, but none of these."""
        if self.scopes is not None and not any(scope in self.scopes for scope in accepted):
            needed = f"That takes the scope {' or '.join(accepted)}." if accepted else "No scope allows that."
            raise FORBIDDEN(f"This API key is limited to {', '.join(self.scopes)}. {needed}")

    def check_credential(self) -> None:
        """Refuse if the credential has been revoked since it was checked.

        A JWT's expiry is not checked, so a socket or stream may stay open longer than its token's hour.
        """
        if self.look_up_again:
            self.look_up_again()

    def check_account(self, is_active: bool, password_hash: str, salt: str) -> None:
        if not is_active or self.stamp not in (None, _stamp(password_hash, salt)):
            raise UNAUTHENTICATED(INVALID_TOKEN)

    def load_user(self) -> User:
        user = User.objects.filter(id=self.user_id).first()
        if user is None:
            raise UNAUTHENTICATED(INVALID_TOKEN)
        self.check_account(user.is_active, user.password, user.credential_salt)
        return user


def _stamp(password_hash: str, salt: str) -> str:
    return get_md5_hash_password(password_hash + salt)


def stamp_of(user: User) -> str:
    """It changes with the password, and whenever else the person is signed out everywhere."""
    return _stamp(user.password, user.credential_salt)


def digest(secret: str) -> str:
    """What is stored of a long random secret; such a secret needs no slow hash."""
    return hashlib.sha256(secret.encode()).hexdigest()


def bearer_token(authorization: str | None) -> str:
    scheme, _, token = (authorization or "").partition(" ")
    token = token.strip()
    if scheme.lower() != "bearer" or not token:
        raise UNAUTHENTICATED("Send a JWT or an API key as 'Authorization: Bearer <token>'.")
    return token


def authenticate(authorization: str | None) -> Caller:
    """The caller behind an `Authorization` header."""
    token = bearer_token(authorization)
    if token.startswith(API_KEY_PREFIX):
        return _api_key_caller(token)
    caller, expires = _verify_jwt(AccessToken, token)
    if expires <= time.time():
        raise UNAUTHENTICATED(INVALID_TOKEN)
    return caller


def issue_tokens(user: User) -> dict[str, str]:
    refresh = RefreshToken.for_user(user)
    refresh["hash_password"] = stamp_of(user)
    return {"access": str(refresh.access_token), "refresh": str(refresh)}


def refresh_tokens(refresh: str) -> dict[str, str]:
    caller, _ = _verify_jwt.__wrapped__(RefreshToken, refresh)
    return issue_tokens(caller.load_user())


@lru_cache(maxsize=4096)
def _verify_jwt(kind: type[Token], text: str) -> tuple[Caller, int]:
    try:
        token = kind(text)  # type: ignore[arg-type]
    except TokenError:
        raise UNAUTHENTICATED(INVALID_TOKEN) from None
    return Caller(UUID(token["user_id"]), stamp=token["hash_password"]), token["exp"]


def _api_key_caller(secret: str) -> Caller:
    key = fetch_one(_LIVE_KEY, [digest(secret)])
    if key is None:
        raise UNAUTHENTICATED(INVALID_TOKEN)
    user_id, read_only, room_id, scopes, command_ids = key
    again = partial(_api_key_caller, secret)
    return Caller(
        user_id,
        via_api_key=True,
        read_only=read_only,
        only_room_id=room_id,
        scopes=None if scopes is None else tuple(scopes),
        command_ids=None if command_ids is None else tuple(command_ids),
        look_up_again=again,
    )
