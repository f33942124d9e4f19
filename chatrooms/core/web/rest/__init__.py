"""DRF views whose validation and OpenAPI description follow from their methods' annotations."""

from chatrooms.core.schemas import Listing, Paging, Shape
from chatrooms.core.web.idempotency.answers import once
from chatrooms.core.web.policies.renderers import RawJson
from chatrooms.core.web.rest.operation import operation
from chatrooms.core.web.rest.responses import Reply
from chatrooms.core.web.rest.views import ApiView, AsyncApiView, AsyncRoomView, PublicView, RestView, RoomView, RootView

ROOM = "private/module/custom_tables/chatroom/<uuid:chatroom_id>"

__all__ = [
    "ROOM",
    "ApiView",
    "AsyncApiView",
    "AsyncRoomView",
    "Listing",
    "Paging",
    "PublicView",
    "RawJson",
    "Reply",
    "RestView",
    "RoomView",
    "RootView",
    "Shape",
    "once",
    "operation",
]
