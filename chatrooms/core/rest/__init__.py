"""DRF views whose validation and OpenAPI description follow from their methods' annotations."""

from chatrooms.core.idempotency.answers import once
from chatrooms.core.rest.operation import operation
from chatrooms.core.rest.responses import RawJson, Reply, json_response
from chatrooms.core.rest.views import ApiView, AsyncApiView, AsyncRoomView, PublicView, RoomView, RootView
from chatrooms.core.shapes import Listing, Paging, Shape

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
    "RoomView",
    "RootView",
    "Shape",
    "json_response",
    "once",
    "operation",
]
