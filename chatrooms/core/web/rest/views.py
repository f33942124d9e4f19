import asyncio
from collections.abc import Callable
from typing import Any, cast

from django.http import HttpRequest, HttpResponseBase
from rest_framework.exceptions import MethodNotAllowed
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from chatrooms.core.auth.credentials import Caller, KeyScope
from chatrooms.core.errors import Refusal
from chatrooms.core.fairness import hold_open
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import in_database
from chatrooms.core.web.policies.permissions import (
    HasAcceptedCredential,
    HasActiveAccount,
    HasRoomAccess,
    HasSmallBody,
    IsOperator,
    KeyAllowsMethod,
)


class RestView(APIView):
    """The base of every REST route. `REST_FRAMEWORK` names its policies."""

    http_method_names = ["get", "post", "put", "patch", "delete"]

    http_request: HttpRequest
    """Django's own request, which `request` wraps."""
    body_media_type = "application/json"
    """For OpenAPI, how a `documented_body` is sent."""
    error_shape: Any = None
    """For OpenAPI, what `refuse` answers when it is overridden."""
    protocol_error_shape: Any = None
    """For OpenAPI, the errors of a protocol that the route speaks, besides the usual ones."""
    writes_room = False
    """Requests other than GET wait their turn in the room's queue of writes."""
    runs_queries = False
    """Its requests may run long, so they leave one of the room's places for reads to other requests."""
    is_query: Callable[[HttpRequest], bool] | None = None
    """On a route that `writes_room`, picks out the requests that only run a query, and so must hold up no write."""
    checks_password = False
    """They wait in the queue of sign-ins."""

    @property
    def handler(self) -> Callable[..., Any]:
        return cast(Callable[..., Any], getattr(self, str(self.http_request.method).lower()))

    def initialize_request(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Request:
        self.http_request, self.format_kwarg = request, None
        return super().initialize_request(request, *args, **kwargs)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        if self.http_request.method not in self.allowed_methods:
            raise MethodNotAllowed(str(request.method))
        self.check_caller()

    def check_caller(self) -> None:
        """Throttles come before permissions, so that a refused request counts and a throttled one runs no query."""
        self.perform_authentication(self.request)
        self.check_throttles(self.request)
        self.check_permissions(self.request)

    def refuse(self, refusal: Refusal) -> Response:
        return Response({"detail": refusal.detail}, refusal.status)

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response = super().finalize_response(request, response, *args, **kwargs)
        if isinstance(response, Response):
            response.render()
            # The context refers back to the response, which would keep a large body until the next collection.
            response.renderer_context = {}  # type: ignore[attr-defined]
        return response


class PublicView(RestView):
    """A route that takes no credential."""

    authentication_classes = ()
    throttle_classes = ()
    permission_classes = (HasSmallBody,)


class ApiView(RestView):
    """A route for any signed-in caller."""

    user: User
    """Set on every view but a `RoomView`, whose `access` says as much."""

    api_keys = True
    scoped_keys = False
    """Let in a key that has the right scope, even though `api_keys` is false."""
    reading_scopes: tuple[KeyScope, ...] = ("manage",)
    """A key that has scopes needs one of these to GET, and one of `writing_scopes` for any other method."""
    writing_scopes: tuple[KeyScope, ...] = ("manage",)
    checks_key_limits = False
    """Let limited API keys in, because the service applies their limits through `room_access(self.caller, …)`."""
    jwt_required_message = "Custom-table command routes require JWT authentication"

    @property
    def caller(self) -> Caller:
        return cast(Caller, self.request.auth)


class RootView(ApiView):
    """A route for operators."""

    api_keys = False
    jwt_required_message = "Operator routes require JWT authentication"
    permission_classes = (HasAcceptedCredential, HasActiveAccount, IsOperator)


class RoomView(ApiView):
    """A route for the members and managers of the room in its URL."""

    access: RoomAccess
    permission_classes = (HasAcceptedCredential, HasRoomAccess, KeyAllowsMethod)


class AsyncApiView(ApiView):
    """For streams and long polls, which wait without a thread or a connection."""

    async def dispatch(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponseBase:  # type: ignore[override]
        self.request = self.initialize_request(request)
        self.headers = self.default_response_headers
        try:
            await in_database(self.initial, self.request)
            # The server's task goes on to send the response. Behind synchronous middleware, it is not this one.
            hold_open(self.caller.user_id, getattr(request, "serving_task", None) or asyncio.current_task())
            response = await self.handler(self.request, **kwargs)
        except Exception as error:
            response = self.handle_exception(error)
        return self.finalize_response(self.request, response)


class AsyncRoomView(AsyncApiView, RoomView):
    pass
