"""Who is on the other end of a socket: the holder of a signature, or a signed-in browser."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.core.handlers.asgi import ASGIRequest
from django.utils.translation import get_language_from_request

from chatrooms.core.access import RoomAccess, room_access
from chatrooms.core.credentials import digest
from chatrooms.core.errors.common import INVALID_SIGNATURE
from chatrooms.core.errors.composer import INVALID_CLIENT_ID
from chatrooms.core.signatures import use_signature
from chatrooms.core.sockets import handshake_request, signed_in_user_id
from composer.checkpoints import require_checkpoints
from composer.shapes import CLIENT_ID_PATTERN


@dataclass(frozen=True)
class Visitor:
    user_id: UUID
    room_id: UUID
    client_id: str
    language: str

    def check_access(self) -> RoomAccess:
        return room_access(self.user_id, self.room_id)


def admit(scope: Any) -> tuple[Visitor, RoomAccess]:
    """Made at the handshake, and again for as long as the socket is open."""
    request = handshake_request(scope)
    if signature := request.GET.get("signature"):
        signed = use_signature(signature)
        user_id, room_id = signed.user_id, signed.chatroom_id
        fallback = signed.client_id or f"ws-{digest(f'client:{signature}')[:24]}"
    else:
        user_id, room_id = _signed_in(request)
        fallback = ""
    client_id = request.GET.get("client_id") or fallback
    if not re.fullmatch(CLIENT_ID_PATTERN, client_id):
        raise INVALID_CLIENT_ID(f"client_id must match {CLIENT_ID_PATTERN}.")
    visitor = Visitor(user_id, room_id, client_id, get_language_from_request(request))
    access = visitor.check_access()
    require_checkpoints()
    return visitor, access


def _signed_in(request: ASGIRequest) -> tuple[UUID, UUID]:
    if user_id := signed_in_user_id(request):
        with suppress(ValueError):
            return user_id, UUID(request.GET.get("chatroom_id", ""))
    raise INVALID_SIGNATURE("Connect with a signature, or with chatroom_id from a signed-in page of this site.")
