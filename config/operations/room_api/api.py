from typing import Any

from pydantic import Field

from chatrooms.core.schemas import Shape
from chatrooms.core.web.rest import RoomView, operation
from config.operations.room_api.document import room_document


class RoomDocument(Shape):
    openapi: str = Field(examples=["3.1.0"])
    info: dict[str, str]
    paths: dict[str, Any]
    components: dict[str, Any]


class RoomDocumentView(RoomView):
    reading_scopes = ("run", "read", "write")
    # Its path alone would give it the id of the general document.
    operation_id = "get_room_openapi_json"

    @operation(RoomDocument)
    def get(self) -> dict[str, Any]:
        """The room's own OpenAPI document, with the records and commands that I may use"""
        return room_document(self.caller, self.access)
