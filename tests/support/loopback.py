"""HTTP servers on loopback that record what they are sent: the base of models and receivers."""

import json
import threading
from collections import deque
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


@dataclass
class Received:
    method: str
    path: str
    headers: dict  # names in lower case
    body: bytes

    @cached_property
    def json(self):
        return json.loads(self.body)


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        self.close_connection = True
        length = int(self.headers.get("Content-Length", 0))
        body = self.rfile.read(length)
        if len(body) < length:
            # Its sender was killed halfway.
            return
        headers = {name.lower(): value for name, value in self.headers.items()}
        request = Received(self.command, self.path, headers, body)
        self.server.record(request)
        with suppress(ConnectionError):
            self.server.answer(request, self)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = serve

    def start(self, status, headers):
        self.send_response(status)
        for name, value in {**headers, "Connection": "close"}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def send(self, status, body=b"", headers=None):
        if not isinstance(body, bytes):
            body = json.dumps(body).encode()
        own = {"Content-Type": "application/json", "Content-Length": len(body)}
        self.start(status, {**own, **(headers or {})})
        self.wfile.write(body)

    def start_chunks(self, headers):
        self.start(200, {**headers, "Transfer-Encoding": "chunked"})

    def send_chunk(self, data):
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def log_message(self, *arguments):
        pass


class LoopbackServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, host="127.0.0.1", port=0):
        super().__init__((host, port), Exchange)
        self.url = f"http://{host}:{self.server_port}"
        self.received = []
        self._arrival = threading.Condition()
        self._closed = threading.Event()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self._closed.set()
        self.shutdown()
        self.server_close()

    def record(self, request):
        with self._arrival:
            self.received.append(request)
            self._arrival.notify_all()

    def wait_for(self, count, timeout=30):
        with self._arrival:
            arrived = self._arrival.wait_for(lambda: len(self.received) >= count, timeout)
        assert arrived, f"{len(self.received)} of {count} requests arrived"
        return list(self.received)

    def pause(self, seconds, gate=None):
        """Wait for the time and the gate. False if the server closed meanwhile."""
        self._closed.wait(seconds)
        while gate is not None and not self._closed.is_set() and not gate.wait(0.2):
            pass
        return not self._closed.is_set()


class Receiver(LoopbackServer):
    """Answers 200, after any queued answers: `(status, body, headers)` or `fn(request, exchange)`."""

    def __init__(self, host="127.0.0.1", port=0):
        super().__init__(host, port)
        self.answers = deque()

    def answer(self, request, exchange):
        try:
            answer = self.answers.popleft()
        except IndexError:
            answer = (200, {"ok": True})
        if callable(answer):
            answer(request, exchange)
        else:
            exchange.send(*answer)


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server
