"""Reading a WebSocket's handshake."""

import io
from importlib import import_module
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.contrib.auth import get_user
from django.core.exceptions import DisallowedHost
from django.core.handlers.asgi import ASGIRequest


def handshake_request(scope: Any) -> ASGIRequest:
    return ASGIRequest({**scope, "method": "GET"}, io.BytesIO())


def signed_in_user_id(request: ASGIRequest) -> UUID | None:
    """The session's user, if one of our own pages opened the socket: a browser sends the cookie for any site."""
    origin = request.headers.get("Origin", "")
    try:
        if origin not in settings.CSRF_TRUSTED_ORIGINS and urlsplit(origin).netloc != request.get_host():
            return None
    except (ValueError, DisallowedHost):
        return None
    sessions = import_module(settings.SESSION_ENGINE).SessionStore
    request.session = sessions(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    user = get_user(request)
    return user.pk if user.is_authenticated else None
