"""Who is on the other end of a socket: the holder of a signature, or a signed-in browser."""

import re
from contextlib import suppress
from dataclasses import dataclass
from typing import cast, get_args
from uuid import UUID

from django.core.handlers.asgi import ASGIRequest
from django.utils.translation import get_language_from_request

from chatrooms.core.auth.credentials import Caller, digest
from chatrooms.core.errors.common import INVALID_SIGNATURE
from chatrooms.core.errors.composer import INVALID_CLIENT_ID, INVALID_MODE
from chatrooms.core.web.signatures import signature_caller
from chatrooms.core.web.sockets import session_caller
from composer.schemas import CLIENT_ID_PATTERN, Mode


@dataclass(frozen=True)
class Visitor:
    caller: Caller
    room_id: UUID
    client_id: str
    language: str
    mode: Mode


def visitor_of(request: ASGIRequest) -> Visitor:
    if signature := request.GET.get("signature"):
        caller, signed_client_id = signature_caller(signature)
        assert caller.only_room_id
        room_id = caller.only_room_id
        fallback = signed_client_id or f"ws-{digest(f'client:{signature}')[:24]}"
    else:
        caller, room_id = _signed_in(request)
        fallback = ""
    client_id = request.GET.get("client_id") or fallback
    if not re.fullmatch(CLIENT_ID_PATTERN, client_id):
        raise INVALID_CLIENT_ID(f"client_id must match {CLIENT_ID_PATTERN}.")
    mode = request.GET.get("mode") or "composer"
    if mode not in get_args(Mode):
        raise INVALID_MODE("mode must be composer or assistant.")
    return Visitor(caller, room_id, client_id, get_language_from_request(request), cast(Mode, mode))


def _signed_in(request: ASGIRequest) -> tuple[Caller, UUID]:
    if caller := session_caller(request):
        with suppress(ValueError):
            return caller, UUID(request.GET.get("chatroom_id", ""))
    raise INVALID_SIGNATURE("Connect with a signature, or with chatroom_id from a signed-in page of this site.")
