import asyncio
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.request import Request
from rest_framework.views import APIView

from chatrooms.core.allowances import hold_open, request_rate
from chatrooms.core.auth.credentials import Caller, authenticate
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN, JWT_REQUIRED, METHOD_NOT_ALLOWED, TOO_LARGE
from chatrooms.core.errors.exceptions import as_refusal
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.storage.database import in_database
from chatrooms.core.web.rest.responses import refusal_response

LARGEST_PUBLIC_BODY_BYTES = 64 * 2**10


class PublicView(APIView):
    """A route that takes no credential."""

    http_method_names = ["get", "post", "put", "patch", "delete"]
    parser_classes = ()
    renderer_classes = ()

    error_shape: Any = None
    """For OpenAPI, what `refuse` answers when it is overridden."""
    protocol_error_shape: Any = None
    """For OpenAPI, the errors of a protocol that the route speaks, besides the usual ones."""
    writes_room = False
    """Requests other than GET wait their turn in the room's queue of writes."""
    checks_password = False
    """They wait in the queue of sign-ins."""

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        if request.method not in self.allowed_methods:
            raise MethodNotAllowed(str(request.method))
        self.check_caller()

    def check_caller(self) -> None:
        """Anyone at all may call, so nobody may make it read much."""
        if len(self.request._request.body) > LARGEST_PUBLIC_BODY_BYTES:
            raise TOO_LARGE(f"Without a credential, a body can have at most {LARGEST_PUBLIC_BODY_BYTES:,} bytes.")

    def handle_exception(self, exc: Exception) -> Any:
        refusal = METHOD_NOT_ALLOWED(str(exc)) if isinstance(exc, MethodNotAllowed) else as_refusal(exc)
        if refusal is None:
            raise exc
        response = self.refuse(refusal)
        for name, value in refusal.headers.items():
            response[name] = value
        return response

    def refuse(self, refusal: Refusal) -> HttpResponseBase:
        return refusal_response(refusal)


class ApiView(PublicView):
    """A route for any signed-in caller."""

    caller: Caller
    user: User
    """Set on every view but a `RoomView`, whose `access` says as much."""

    api_keys = True
    checks_key_limits = False
    """Let limited API keys in, because the service applies their limits through `room_access(self.caller, …)`."""
    jwt_required_message = "Custom-table command routes require JWT authentication"

    def check_caller(self) -> None:
        self.caller = authenticate(self.request.META.get("HTTP_AUTHORIZATION"))
        request_rate.count(self.caller.user_id)
        if self.caller.via_api_key and not self.api_keys:
            raise JWT_REQUIRED(self.jwt_required_message)
        self.check_account()
        if self.caller.read_only and self.request.method != "GET" and not self.checks_key_limits:
            raise FORBIDDEN("This API key is read-only.")

    def check_account(self) -> None:
        self.user = self.caller.load_user()
        if self.caller.only_room_id and not self.checks_key_limits:
            raise FORBIDDEN("This API key is limited to one chatroom.")


class RootView(ApiView):
    """A route for operators."""

    api_keys = False
    jwt_required_message = "Operator routes require JWT authentication"

    def check_account(self) -> None:
        super().check_account()
        if not self.user.is_superuser:
            raise FORBIDDEN("Only an operator can do that.")


class RoomView(ApiView):
    """A route for the members and managers of the chatroom in its URL."""

    access: RoomAccess

    def check_account(self) -> None:
        self.access = room_access(self.caller, self.kwargs["chatroom_id"])


class AsyncApiView(ApiView):
    """For streams and long polls, which wait without a thread or a connection."""

    async def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        self.request = self.initialize_request(request)
        self.headers = self.default_response_headers
        try:
            await in_database(self.initial, self.request)
            # The same task goes on to send the response, however long that streams.
            hold_open(self.caller.user_id, asyncio.current_task())
            response = await getattr(self, str(request.method).lower())(self.request, **kwargs)
        except Exception as error:
            response = self.handle_exception(error)
        return self.finalize_response(self.request, response)


class AsyncRoomView(AsyncApiView, RoomView):
    pass
