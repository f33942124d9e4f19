import secrets
from datetime import UTC, datetime
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.auth.credentials import API_KEY_PREFIX, digest
from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND
from chatrooms.core.models import ApiKey, User
from chatrooms.core.permissions import room_access


def create_api_key(
    user: User, name: str, chatroom_id: UUID | None = None, read_only: bool = False, expires_at: datetime | None = None
) -> tuple[ApiKey, str]:
    """The stored key, and its secret, which cannot be read again."""
    if chatroom_id:
        room_access(user.id, chatroom_id)
    if expires_at and expires_at <= timezone.now():
        raise INVALID_REQUEST(_("The expiry must be in the future."))
    # PostgreSQL refuses an offset past 15:59.
    expires_at = expires_at and expires_at.astimezone(UTC)
    secret = API_KEY_PREFIX + secrets.token_urlsafe(32)
    key = user.api_keys.create(
        name=name, digest=digest(secret), chatroom_id=chatroom_id, read_only=read_only, expires_at=expires_at
    )
    return key, secret


def api_keys_of(user: User) -> QuerySet[ApiKey]:
    return user.api_keys.filter(revoked_at=None)


def revoke_api_key(user: User, key_id: UUID) -> None:
    if not api_keys_of(user).filter(id=key_id).update(revoked_at=timezone.now()):
        raise NOT_FOUND(_("No such API key."))
