"""Runs as server-sent events."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from functools import partial

from django.http import HttpRequest, StreamingHttpResponse

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.workflows import EXPECTED_WEBSOCKET
from chatrooms.core.storage.database import in_database
from chatrooms.core.web.rest import AsyncApiView, once, operation
from composer.workflows.api.base import WorkflowView
from composer.workflows.api.sse import EVENT_STREAM, KEEP_ALIVE, event_stream, pages_for
from composer.workflows.models import WorkflowRun
from composer.workflows.permissions import find_run
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ActorQuery, ChatRequest
from composer.workflows.storage.actors import find_actors_run
from composer.workflows.storage.following import Page


async def server_sent_events(pages: AsyncGenerator[Page, None]) -> AsyncIterator[bytes]:
    """Ends early for someone who has lost access. Reconnecting tells them why."""
    with suppress(Refusal):
        async with aclosing(pages):
            async for page in pages:
                yield b"".join([b"id: %d\ndata: %b\n\n" % event for event in page.numbered()]) or KEEP_ALIVE


def stream_of(view: WorkflowView, run: WorkflowRun, after: int = 0) -> StreamingHttpResponse:
    return event_stream(run, server_sent_events(pages_for(view.caller, run, after)))


def last_event_id(request: HttpRequest) -> int:
    text = request.headers.get("Last-Event-ID", "").strip() or "0"
    if not (text.isdecimal() and len(text) < 18):
        raise INVALID_REQUEST("Last-Event-ID must be the id of a frame.")
    return int(text)


def start_once(view: WorkflowView, start: Callable[[], WorkflowRun]) -> WorkflowRun:
    """A repeat under the same idempotency key gets the run that the first request started."""
    started: list[WorkflowRun] = []

    def start_new() -> str:
        started.append(start())
        return str(started[0].id)

    run_id = once(view, start_new)
    return started[0] if started else find_run(view.caller, run_id)


class ChatView(WorkflowView, AsyncApiView):
    @operation(media_type=EVENT_STREAM)
    async def post(self, body: ChatRequest) -> StreamingHttpResponse:
        """Start a workflow run and stream its frames"""
        return stream_of(self, await in_database(start_once, self, partial(start_run, self.caller, body)))


class EventsView(WorkflowView, AsyncApiView):
    @operation(media_type=EVENT_STREAM, headers={"Last-Event-ID": "Start after the frame with this id."})
    async def get(self, actor_id: str, query: ActorQuery) -> StreamingHttpResponse:
        """Replay a run's frames and follow it to its end"""
        run = await in_database(find_actors_run, self.caller, actor_id, query.run_id)
        return stream_of(self, run, last_event_id(self.http_request))


class SocketOnlyView(WorkflowView):
    def check_caller(self) -> None:
        """Needs no credential, since the answer is the same for everyone."""

    @operation(status=101)
    def get(self) -> None:
        """Start a workflow run over a WebSocket"""
        raise EXPECTED_WEBSOCKET("Expected a WebSocket request.")
