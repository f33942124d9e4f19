"""daphne, with bounded memory for uploads and downloads, and a drain on SIGTERM."""

import asyncio
import io
import signal
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from http.client import responses
from typing import IO, Any

from config.serving.reactor import event_loop  # isort: skip  (daphne would install a reactor of its own)
from daphne.http_protocol import HTTPFactory, WebRequest
from daphne.server import Server
from django.conf import settings
from django.http import HttpHeaders, HttpRequest, parse_cookie

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.exceptions import body_too_large, full_disk
from chatrooms.core.startup import settle_process
from chatrooms.core.storage.disk import is_disk_full
from chatrooms.core.web.pages.refusals import refuse_unread
from config.serving.http import HttpApplication

DRAIN_SECONDS = 35
_CHUNK = 256 * 1024


class BoundedRequest(WebRequest):
    """Refuses a body as soon as it is known to be too large, or not to fit, and leaves a large one on disk."""

    refused = False
    is_answering = False
    content: IO[bytes]

    def __init__(self, channel: Any, queued: bool) -> None:
        # Twisted would parse a form, files included, in memory and on the event loop.
        super().__init__(channel, queued, parsePOSTFormSubmission=False)

    def gotLength(self, length: int | None) -> None:
        is_upload = (self.getHeader(b"content-type") or b"").startswith(b"multipart/form-data")
        self.limit = settings.LARGEST_UPLOAD_BYTES if is_upload else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        with self._storing():
            super().gotLength(length)
            self._check_size(length or 0)

    def handleContentChunk(self, data: bytes) -> None:
        if self.refused:
            return
        with self._storing():
            super().handleContentChunk(data)
            self.content.flush()
            self._check_size(self.content.tell())

    def setResponseCode(self, code: int, message: bytes | None = None) -> None:
        """Twisted has no phrase for 422 and some others."""
        super().setResponseCode(code, message or responses.get(code, "").encode())

    def process(self) -> None:
        if self.refused:
            self.transport.loseConnection()
        else:
            super().process()

    def handle_reply(self, message: dict[str, Any]) -> None:
        self.is_answering = True
        super().handle_reply(message)

    def handle_exception(self, exception: Exception) -> None:
        if not self.is_answering:
            super().handle_exception(exception)
        elif self.channel and not self.finished:
            # daphne would start a second response, and that error would end its clearing up of connections for good.
            self.channel.transport.abortConnection()

    def _check_size(self, size: int) -> None:
        if size > self.limit:
            self._refuse(body_too_large(self.limit))

    @contextmanager
    def _storing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not is_disk_full(error):
                raise
            self._refuse(full_disk(error))

    def _headers_alone(self) -> HttpRequest:
        request = HttpRequest()
        for name, values in self.requestHeaders.getAllRawHeaders():
            request.META[HttpHeaders.to_wsgi_name(name.decode("latin-1"))] = values[-1].decode("latin-1")
        request.COOKIES = parse_cookie(request.META.get("HTTP_COOKIE", ""))
        return request

    def _refuse(self, refusal: Refusal) -> None:
        self.refused = True
        # Closing frees the space at once, even if the last bytes cannot be written.
        if self.content:
            with suppress(OSError):
                self.content.close()
        self.content = io.BytesIO()
        self.requestHeaders.removeHeader(b"expect")
        response = refuse_unread(self._headers_alone(), refusal)
        response["Content-Length"] = len(response.content)
        response["Connection"] = "close"
        self.transport.write(f"HTTP/1.1 {refusal.status} {response.reason_phrase}\r\n".encode() + response.serialize())
        # Closing at once would reset the connection before a client that is still sending reads the answer.
        event_loop.call_later(5, self.transport.loseConnection)


class BoundedFactory(HTTPFactory):
    def buildProtocol(self, addr: Any) -> Any:
        protocol = super().buildProtocol(addr)
        protocol.requestFactory = BoundedRequest
        return protocol

    def log(self, request: Any) -> None:
        """Twisted's access line is formatted only to be thrown away."""


class PacedInbox(asyncio.Queue[dict[str, Any]]):
    """Stops reading a socket while its frames wait to be answered. daphne would queue any number of them."""

    def __init__(self, protocol: Any) -> None:
        super().__init__()
        self.protocol = protocol
        self.paused = False

    def put_nowait(self, item: dict[str, Any]) -> None:
        super().put_nowait(item)
        if item["type"] == "websocket.receive" and self.qsize() > 1 and not self.paused:
            self.paused = True
            self.protocol.transport.pauseProducing()

    def get_nowait(self) -> dict[str, Any]:
        item = super().get_nowait()
        if self.paused and self.empty():
            self.paused = False
            self.protocol.transport.resumeProducing()
        return item


class WebServer(Server):
    def __init__(self, application: Any, http_application: HttpApplication, host: str, port: int) -> None:
        behind_proxy = bool(settings.COMPOSER_PUBLIC_URL)
        interface = host.replace(":", r"\:")
        super().__init__(
            application,
            endpoints=[f"tcp:port={port}:interface={interface}:backlog=1024"],
            signal_handlers=False,
            request_buffer_size=_CHUNK,
            websocket_timeout=-1,
            websocket_max_message_size=settings.LARGEST_FRAME_BYTES,
            websocket_max_frame_size=settings.LARGEST_FRAME_BYTES,
            proxy_forwarded_address_header="X-Forwarded-For" if behind_proxy else None,
            proxy_forwarded_proto_header="X-Forwarded-Proto" if behind_proxy else None,
            ready_callable=self._ready,
        )
        self.http_application = http_application
        self.ports: list[Any] = []

    @property
    def http_factory(self) -> HTTPFactory:
        return self._http_factory

    @http_factory.setter
    def http_factory(self, _: HTTPFactory) -> None:
        """daphne has no option for the factory that it makes in `run`."""
        self._http_factory = BoundedFactory(self)

    def listen_success(self, port: Any) -> None:
        self.ports.append(port)
        super().listen_success(port)

    def create_application(self, protocol: Any, scope: dict[str, Any]) -> Any:
        messages: asyncio.Queue[dict[str, Any]]
        receive: Callable[[], Awaitable[dict[str, Any]]]
        if self.proxy_forwarded_address_header:
            scope["client"] = _address_from_proxy(scope["headers"]) or scope["client"]
        if scope["type"] == "websocket":
            messages = PacedInbox(protocol)
            receive = messages.get
        elif isinstance(protocol.content, io.BytesIO):
            return super().create_application(protocol, scope)
        else:
            # daphne would queue the whole of a body that Twisted has kept on disk.
            body, protocol.content = protocol.content, io.BytesIO()
            messages = asyncio.Queue()
            receive = partial(_receive_from, body, messages.get)
        call = self.application(scope, receive, partial(self.handle_reply, protocol))
        self.connections[protocol]["application_instance"] = event_loop.create_task(call)
        return messages

    async def handle_reply(self, protocol: Any, message: dict[str, Any]) -> None:
        if message["type"] == "websocket.close" and protocol.state == protocol.STATE_OPEN:
            # By default the connection is reset within a second, and a client loses the frames it has yet to read.
            protocol.closeHandshakeTimeout = 60
            # daphne's own way of closing refuses the standard codes other than 1000.
            protocol.sendCloseFrame(code=message.get("code") or 1000, reasonUtf8=message.get("reason", "").encode())
            return
        await super().handle_reply(protocol, message)
        if message.get("more_body") or message["type"] == "websocket.send":
            await _drained(protocol.transport)

    def kill_all_applications(self) -> Any:
        # daphne expects each connection to have an application, but one that has finished has none.
        for details in self.connections.values():
            if "application_instance" not in details:
                details["application_instance"] = event_loop.create_future()
        return super().kill_all_applications()

    def _ready(self) -> None:
        settle_process()
        for number in (signal.SIGTERM, signal.SIGINT):
            event_loop.add_signal_handler(number, lambda: event_loop.create_task(self._drain()))

    async def _drain(self) -> None:
        for port in self.ports:
            port.stopListening()
        deadline = time.monotonic() + DRAIN_SECONDS
        while self.http_application.unfinished and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        await asyncio.sleep(0.1)
        self.stop()


def _address_from_proxy(headers: list[tuple[bytes, bytes]]) -> tuple[str, int] | None:
    """The last forwarded address, which our proxy wrote. daphne takes the first, which a visitor can make up."""
    forwarded = b",".join(value for name, value in headers if name == b"x-forwarded-for")
    address = forwarded.rpartition(b",")[2].strip()
    return (address.decode("latin-1"), 0) if address else None


async def _drained(transport: Any) -> None:
    """daphne would buffer whatever a slow client has not yet read."""
    started = time.monotonic()
    while transport and transport.connected and transport.producerPaused:
        # A quick client catches up within a few turns of the loop, and must not be made to sleep.
        waited = time.monotonic() - started
        await asyncio.sleep(0 if waited < 0.001 else min(waited / 4, 1))


async def _receive_from(body: IO[bytes], afterwards: Callable[[], Awaitable[dict[str, Any]]]) -> dict[str, Any]:
    if not body.closed:
        if chunk := body.read(_CHUNK):
            await asyncio.sleep(0)
            return {"type": "http.request", "body": chunk, "more_body": True}
        body.close()
    return await afterwards()
