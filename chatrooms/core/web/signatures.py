"""Short-lived credentials for WebSockets, whose browser clients cannot send a header."""

import secrets
from datetime import timedelta
from functools import partial

from django.utils import timezone

from chatrooms.core.auth.credentials import Caller, digest
from chatrooms.core.errors.common import INVALID_SIGNATURE, NOT_JOINED
from chatrooms.core.models import SocketSignature
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import fetch_one

IDLE_LIFETIME = timedelta(hours=24)
LONGEST_LIFETIME = timedelta(days=7)
# An open socket checks its signature often, and most checks should write nothing.
_RENEWED_AFTER = timedelta(minutes=1)
# Through the ORM, this took a fifth of the time of opening a socket.
_LIVE = """
    SELECT user_id, chatroom_id, client_id, used_at FROM core_socketsignature
    WHERE digest = %s AND used_at > %s AND created_at > %s
"""


def issue_signature(access: RoomAccess, client_id: str = "") -> str:
    if not access.is_member:
        raise NOT_JOINED("User is not a member of the chatroom")
    SocketSignature.objects.filter(user=access.user_id, used_at__lt=timezone.now() - IDLE_LIFETIME).delete()
    signature = secrets.token_urlsafe(32)
    SocketSignature.objects.create(
        digest=digest(signature), user_id=access.user_id, chatroom_id=access.room_id, client_id=client_id
    )
    return signature


def use_signature(signature: str) -> SocketSignature:
    """Check a signature and renew it. The caller still has to pass its user and room through `room_access`."""
    now = timezone.now()
    row = fetch_one(_LIVE, [digest(signature), now - IDLE_LIFETIME, now - LONGEST_LIFETIME])
    if row is None:
        raise INVALID_SIGNATURE("The signature is invalid or has expired.")
    user_id, chatroom_id, client_id, used_at = row
    if now - used_at > _RENEWED_AFTER:
        SocketSignature.objects.filter(digest=digest(signature)).update(used_at=now)
    return SocketSignature(user_id=user_id, chatroom_id=chatroom_id, client_id=client_id)


def signature_caller(signature: str) -> tuple[Caller, str]:
    """Whom a signature stands for, and the client id that it was issued with."""
    signed = use_signature(signature)
    caller = Caller(signed.user_id, only_room_id=signed.chatroom_id, look_up_again=partial(use_signature, signature))
    return caller, signed.client_id
