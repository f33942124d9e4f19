"""What a room's MCP server needs of OAuth. No other route takes an access token."""

from typing import Any
from uuid import UUID

from django.http import HttpRequest
from rest_framework.request import Request

from chatrooms.core.auth.credentials import Caller, bearer_token
from chatrooms.core.web.policies.authentication import BearerAuthentication
from commands.automation.oauth.addresses import MCP_PATH, RESOURCE_METADATA_PATH, issuer_of
from commands.automation.oauth.grants import ACCESS_PREFIX, caller_of
from commands.automation.oauth.models import SCOPES


class GrantAuthentication(BearerAuthentication):
    """An access token for the room in the URL, a JWT or an API key."""

    def caller_of(self, request: Request) -> Caller:
        token = bearer_token(request.META.get("HTTP_AUTHORIZATION"))
        if not token.startswith(ACCESS_PREFIX):
            return super().caller_of(request)
        context: Any = request.parser_context
        return caller_of(token, context["kwargs"]["chatroom_id"])


def challenge(request: HttpRequest, room_id: UUID, status: int) -> str:
    """The `WWW-Authenticate` of a 401 or 403 (RFC 6750), from which a client finds out how to sign in."""
    has_token = request.headers.get("Authorization", "").lower().startswith("bearer ")
    issuer = issuer_of(request)
    attributes = {
        "error": has_token and ("invalid_token" if status == 401 else "insufficient_scope"),
        "resource_metadata": issuer and f"{issuer}/{RESOURCE_METADATA_PATH}/{MCP_PATH}/{room_id}",
        "scope": " ".join(SCOPES),
    }
    return "Bearer " + ", ".join(f'{name}="{value}"' for name, value in attributes.items() if value)
