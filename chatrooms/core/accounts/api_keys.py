import secrets
from collections.abc import Collection
from datetime import UTC, datetime
from typing import get_args
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.auth.credentials import API_KEY_PREFIX, KeyScope, digest
from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND
from chatrooms.core.hooks import Hook
from chatrooms.core.models import ApiKey, User
from chatrooms.core.permissions import room_access

runnable_ids = Hook[[User, Collection[UUID]], set[UUID]]()
"""Those of these commands that a key of this user could run. The commands app registers it."""


def create_api_key(
    user: User,
    name: str,
    chatroom_id: UUID | None = None,
    read_only: bool = False,
    expires_at: datetime | None = None,
    scopes: Collection[KeyScope] | None = None,
    command_ids: Collection[UUID] | None = None,
) -> tuple[ApiKey, str]:
    """The stored key, and its secret, which cannot be read again."""
    if chatroom_id:
        room_access(user.id, chatroom_id)
    if command_ids and (unknown := set(command_ids) - runnable_ids(user, command_ids)):
        message = _("You have no command with the id {id} that is offered to agents.")
        raise INVALID_REQUEST(message.format(id=min(unknown)), path="command_ids")
    if expires_at and expires_at <= timezone.now():
        raise INVALID_REQUEST(_("The expiry must be in the future."))
    # PostgreSQL refuses an offset past 15:59.
    expires_at = expires_at and expires_at.astimezone(UTC)
    secret = API_KEY_PREFIX + secrets.token_urlsafe(32)
    key = user.api_keys.create(
        name=name,
        digest=digest(secret),
        chatroom_id=chatroom_id,
        read_only=read_only,
        expires_at=expires_at,
        scopes=None if scopes is None else [each for each in get_args(KeyScope) if each in scopes],
        command_ids=None if command_ids is None else sorted(set(command_ids)),
    )
    return key, secret


def api_keys_of(user: User) -> QuerySet[ApiKey]:
    return user.api_keys.filter(revoked_at=None)


def revoke_api_key(user: User, key_id: UUID) -> None:
    if not api_keys_of(user).filter(id=key_id).update(revoked_at=timezone.now()):
        raise NOT_FOUND(_("No such API key."))
