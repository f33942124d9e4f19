"""Runs as server-sent events."""

from collections.abc import AsyncIterator
from contextlib import aclosing
from urllib.parse import quote
from uuid import UUID

from django.http import HttpRequest, StreamingHttpResponse

from chatrooms.core.database import in_database
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.workflows import EXPECTED_WEBSOCKET
from chatrooms.core.rest import AsyncApiView, operation
from composer.workflows.api.base import WorkflowView
from composer.workflows.following import follow
from composer.workflows.models import WorkflowRun
from composer.workflows.shapes import ChatRequest
from composer.workflows.starting import start_run
from composer.workflows.visibility import find_run

EVENT_STREAM = "text/event-stream"


async def server_sent_events(run_id: UUID, after: int) -> AsyncIterator[bytes]:
    async with aclosing(follow(run_id, after)) as pages:
        async for page in pages:
            yield b"".join([b"id: %d\ndata: %b\n\n" % event for event in page.numbered()]) or b": keep-alive\n\n"


def stream_of(run: WorkflowRun, after: int = 0) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        server_sent_events(run.id, after),
        content_type=f"{EVENT_STREAM}; charset=utf-8",
        headers={
            "Cache-Control": "no-store",
            "Pragma": "no-cache",
            "X-Accel-Buffering": "no",
            "X-Correlation-Id": quote(run.command_id),
        },
    )


def last_event_id(request: HttpRequest) -> int:
    text = request.headers.get("Last-Event-ID", "").strip() or "0"
    if not (text.isdecimal() and len(text) < 18):
        raise INVALID_REQUEST("Last-Event-ID must be the id of a frame.")
    return int(text)


class ChatView(WorkflowView, AsyncApiView):
    @operation(media_type=EVENT_STREAM)
    async def post(self, body: ChatRequest) -> StreamingHttpResponse:
        """Start a workflow run and stream its frames"""
        return stream_of(await in_database(start_run, self.caller, body))


class EventsView(WorkflowView, AsyncApiView):
    @operation(media_type=EVENT_STREAM, headers={"Last-Event-ID": "Start after the frame with this id."})
    async def get(self, actor_id: str) -> StreamingHttpResponse:
        """Replay a run's frames and follow it to its end"""
        return stream_of(await in_database(find_run, self.caller, actor_id), last_event_id(self.request._request))


class SocketOnlyView(WorkflowView):
    def check_caller(self) -> None:
        """The answer is the same for everyone."""

    @operation(status=101)
    def get(self) -> None:
        """Start a workflow run over a WebSocket"""
        raise EXPECTED_WEBSOCKET("Expected a WebSocket request.")
