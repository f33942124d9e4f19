"""The ASGI application for HTTP.

Django's own handler crosses between the event loop and a thread for each piece of middleware. Here a synchronous
view and all of its middleware take one crossing, and only async views, which wait, stay on the loop.
"""

import asyncio
import io
import logging
import os
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from typing import IO, Any, cast

from django.core.handlers.asgi import ASGIHandler, ASGIRequest
from django.http import HttpRequest, HttpResponseBase, StreamingHttpResponse

from chatrooms.core import patience
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.exceptions import full_disk
from chatrooms.core.fairness import foreground, past_obstacles, request_threads
from chatrooms.core.logs import logged_as
from chatrooms.core.storage.database import run_on
from chatrooms.core.storage.disk import is_disk_full
from chatrooms.core.web.pages.refusals import refuse_unread
from chatrooms.core.web.rest.responses import refusal_response
from config.serving.handlers import Handler
from config.serving.observation import observe, request_id_of
from config.serving.routes import Route, route_of

Receive = Callable[[], Awaitable[Mapping[str, Any]]]
Send = Callable[[Mapping[str, Any]], Awaitable[None]]
_REPEATABLE = ("writes_room", "runs_queries")

# An attempt that steps aside is not an error.
logging.getLogger("django.request").addFilter(lambda _record: not patience.will_be_repeated())


class _NoRoomForBody(Exception):
    pass


class _KeptBody:
    """Django closes a body once it has read it, but a request that steps aside is read again."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file

    def __getattr__(self, name: str) -> Any:
        return getattr(self.file, name)

    def close(self) -> None:
        pass


class HttpApplication(ASGIHandler):
    def __init__(self) -> None:
        self.handlers = {
            (is_api, is_async): Handler(is_api, is_async) for is_api in (True, False) for is_async in (True, False)
        }
        self.unfinished = 0
        """Requests to synchronous views, which a process that is shutting down waits for."""

    async def __call__(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        try:
            await self._serve(scope, receive, send)
        except _NoRoomForBody as lack:
            await self.send_response(_refused(scope, full_disk(lack)), send)

    async def read_body(self, receive: Receive) -> IO[bytes]:
        try:
            return await super().read_body(receive)
        except OSError as error:
            if is_disk_full(error):
                raise _NoRoomForBody from error
            raise

    def create_request(self, scope: Mapping[str, Any], body_file: IO[bytes]) -> Any:
        request, refusal = super().create_request(scope, body_file)
        # DRF takes a body without a stated length, such as a chunked one, to be empty.
        if request and "CONTENT_LENGTH" not in request.META and (length := body_file.seek(0, os.SEEK_END)):
            request.META["CONTENT_LENGTH"] = str(length)
            body_file.seek(0)
        if request:
            request.body_file = body_file  # type: ignore[attr-defined]
        return request, refusal

    async def _serve(self, scope: dict[str, Any], receive: Receive, send: Send) -> None:
        if route_of(scope["path"]).is_async:
            await self.handle(scope, receive, send)
            return
        self.unfinished += 1
        try:
            with await self.read_body(receive) as body:
                request, refusal = self.create_request(scope, cast(IO[bytes], _KeptBody(body)))
                await self.send_response(refusal if request is None else await self.run_get_response(request), send)
        finally:
            self.unfinished -= 1

    async def run_get_response(self, request: HttpRequest) -> HttpResponseBase:
        route = route_of(request.path_info)
        request_id = request_id_of(request)
        started = time.perf_counter()
        with logged_as(request_id=request_id):
            if route.is_async:
                vars(request)["serving_task"] = asyncio.current_task()
                response = await self.handlers[route.is_api, True].get_response_async(request)
            else:
                response = await self._respond_in_turn(route, request)
            response["X-Request-ID"] = request_id
            # Logged once the answer is on its way.
            seconds = time.perf_counter() - started
            asyncio.get_running_loop().call_soon(observe, route, request.method, response.status_code, seconds)
        return response

    async def send_response(self, response: Any, send: Send) -> None:
        if not response.streaming:
            response["Content-Length"] = len(response.content)
        elif not response.is_async:
            # Django would read a synchronous stream whole before sending any of it.
            response.streaming_content = self._pull(response)
        await super().send_response(response, send)

    async def _respond_in_turn(self, route: Route, request: HttpRequest) -> HttpResponseBase:
        async def attempt() -> HttpResponseBase:
            current = patience.attempt.get()
            fresh = self._afresh(request) if current and current.is_repeat else request
            async with route.place_for(fresh):
                with foreground:
                    return await run_on(request_threads, self._respond, route, fresh)

        try:
            return await (past_obstacles(attempt) if _can_be_repeated(route, request) else attempt())
        except Refusal as refusal:
            return _refused(cast(ASGIRequest, request).scope, refusal)

    def _afresh(self, request: Any) -> HttpRequest:
        request.body_file.seek(0)
        return cast(HttpRequest, self.create_request(request.scope, request.body_file)[0])

    def _respond(self, route: Route, request: HttpRequest) -> HttpResponseBase:
        try:
            return self.handlers[route.is_api, False].get_response(request)
        finally:
            request.close()

    def _pull(self, response: StreamingHttpResponse) -> AsyncIterator[bytes]:
        if file := getattr(response, "file_to_stream", None):
            chunks: Iterator[bytes] = iter(lambda: file.read(self.chunk_size), b"")
        else:
            chunks = iter(response)

        async def pull() -> AsyncIterator[bytes]:
            try:
                while (chunk := await run_on(request_threads, next, chunks, None)) is not None:
                    yield chunk
            finally:
                await run_on(request_threads, response.close)

        return pull()


def _refused(scope: Mapping[str, Any], refusal: Refusal) -> HttpResponseBase:
    route = route_of(scope["path"])
    response = refusal_response(refusal) if route.is_api else refuse_unread(ASGIRequest(scope, io.BytesIO()), refusal)
    for name, value in getattr(route.view, "constant_headers", {}).items():
        response[name] = value
    return response


def _can_be_repeated(route: Route, request: HttpRequest) -> bool:
    """A room's reads and its writes to tables. Other requests may save things that `patience` does not hear of."""
    if not route.match or "chatroom_id" not in route.match.kwargs:
        return False
    return request.method in ("GET", "HEAD") or any(getattr(route.view, mark, False) for mark in _REPEATABLE)
