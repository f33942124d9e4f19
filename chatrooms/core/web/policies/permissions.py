"""Who may call a route. Each class raises a refusal that names the cause, and they run in the order listed."""

from typing import Any

from rest_framework.permissions import BasePermission
from rest_framework.request import Request

from chatrooms.core.errors.common import FORBIDDEN, JWT_REQUIRED, TOO_LARGE
from chatrooms.core.permissions import room_access

LARGEST_PUBLIC_BODY_BYTES = 64 * 2**10


class HasSmallBody(BasePermission):
    """Anyone can call a public route, so it reads only a small body."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if len(request.body) > LARGEST_PUBLIC_BODY_BYTES:
            raise TOO_LARGE(f"Without a credential, a body can have at most {LARGEST_PUBLIC_BODY_BYTES:,} bytes.")
        return True


class HasAcceptedCredential(BasePermission):
    """Refuses an API key where the view takes none, or where the key's scopes do not reach."""

    def has_permission(self, request: Request, view: Any) -> bool:
        caller = view.caller
        if caller.via_api_key and not (view.api_keys or (view.scoped_keys and caller.scopes)):
            raise JWT_REQUIRED(view.jwt_required_message)
        caller.require_scope(*(view.reading_scopes if request.method == "GET" else view.writing_scopes))
        return True


class HasActiveAccount(BasePermission):
    """For routes outside a room. It sets `view.user`."""

    def has_permission(self, request: Request, view: Any) -> bool:
        view.user = view.caller.load_user()
        if view.caller.only_room_id and not view.checks_key_limits:
            raise FORBIDDEN("This API key is limited to one room.")
        return True


class HasRoomAccess(BasePermission):
    """Checks the account and the room in the URL with one query. It sets `view.access`."""

    def has_permission(self, request: Request, view: Any) -> bool:
        view.access = room_access(view.caller, view.kwargs["chatroom_id"])
        return True


class IsOperator(BasePermission):
    """List it after `HasActiveAccount`."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if not view.user.is_superuser:
            raise FORBIDDEN("Only an operator can do that.")
        return True


class KeyAllowsMethod(BasePermission):
    """A read-only API key can only GET."""

    def has_permission(self, request: Request, view: Any) -> bool:
        if view.caller.read_only and request.method != "GET" and not view.checks_key_limits:
            raise FORBIDDEN("This API key is read-only.")
        return True
