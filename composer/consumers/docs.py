"""The socket's contract as JSON, since OpenAPI cannot describe a WebSocket."""

import inspect
from functools import cache
from typing import Literal, get_args

from pydantic import BaseModel, Field

from chatrooms.core.schemas import Shape
from chatrooms.core.web import signatures
from composer import limits
from composer.frames import ClientFrame, Closing, ServerFrame
from composer.schemas import CLIENT_ID_PATTERN, Json, Mode

SOCKET_PATH = "ws/custom-tables/composer"


class FrameDoc(Shape):
    name: str
    description: str
    json_schema: Json


class CloseCodeDoc(Shape):
    error: str
    code: int
    description: str


class SocketDocs(Shape):
    url: str
    signature_route: str
    client_id_pattern: str
    modes: list[Mode] = Field(description="For `&mode=` in the address. The first is the default.")
    signature_idle_seconds: int
    signature_longest_seconds: int
    recheck_seconds: int
    heartbeat_seconds: int
    max_malformed_frames: int
    client_frames: list[FrameDoc]
    server_events: list[FrameDoc]
    close_codes: list[CloseCodeDoc]


@cache
def socket_docs() -> SocketDocs:
    return SocketDocs(
        url=f"/{SOCKET_PATH}?signature={{signature}}&client_id={{client_id}}",
        signature_route="POST /private/get_signature/{chatroom_id}",
        client_id_pattern=CLIENT_ID_PATTERN,
        modes=list(get_args(Mode)),
        signature_idle_seconds=int(signatures.IDLE_LIFETIME.total_seconds()),
        signature_longest_seconds=int(signatures.LONGEST_LIFETIME.total_seconds()),
        recheck_seconds=limits.RECHECK_SECONDS,
        heartbeat_seconds=limits.HEARTBEAT_SECONDS,
        max_malformed_frames=limits.MALFORMED_FRAMES,
        client_frames=[_document(frame, _client_name(frame), "validation") for frame in get_args(ClientFrame)],
        server_events=[
            _document(frame, frame.model_fields["event"].default, "serialization") for frame in get_args(ServerFrame)
        ],
        close_codes=[CloseCodeDoc(error=why.name, code=why.code, description=why.when) for why in Closing],
    )


def _client_name(frame: type[BaseModel]) -> str:
    ((key, field),) = frame.model_fields.items()
    return f"action:{get_args(field.annotation)[0]}" if key == "action" else key


def _document(frame: type[BaseModel], name: str, mode: Literal["validation", "serialization"]) -> FrameDoc:
    return FrameDoc(name=name, description=inspect.getdoc(frame) or "", json_schema=frame.model_json_schema(mode=mode))
