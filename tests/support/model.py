"""A scripted Chat Completions server, and the `model` fixture that pins it for both jobs."""

import json
import re
import threading
import uuid
from collections import deque
from contextlib import contextmanager
from dataclasses import dataclass, field

import pytest

from tests.support.loopback import LoopbackServer

MODEL_NAME = "scripted"


@dataclass
class Reply:
    text: str = ""
    reasoning: str | None = None
    tool_calls: list = field(default_factory=list)  # (name, arguments as a dict or raw text)
    chunks: list | None = None  # sent as they are, in place of the above
    status: int = 200
    headers: dict = field(default_factory=dict)
    usage: tuple | None = (10, 5)  # prompt and completion tokens
    delay: float = 0  # seconds before the first byte
    gate: threading.Event | None = None  # nothing is sent until it is set
    ending: str = "done"  # or "cut" or "hang", once the content is out


def say(text, **options):
    return Reply(text=text, **options)


def call(name, arguments=None, **options):
    return calls((name, {} if arguments is None else arguments), **options)


def calls(*tool_calls, **options):
    return Reply(tool_calls=list(tool_calls), **options)


def passing_the_trial():
    return [call("report_ready", {"word": word}) for word in ("ready", "lantern")]


def fail(status=500, message="scripted failure", **options):
    return Reply(status=status, text=message, **options)


def hang():
    return Reply(gate=threading.Event())


def raw(*chunks, **options):
    return Reply(chunks=list(chunks), **options)


def chunk(delta=None, finish_reason=None, **top_level):
    """One stream chunk. Without a delta it has no choices."""
    choices = [] if delta is None else [{"index": 0, "delta": delta, "finish_reason": finish_reason}]
    return {"choices": choices, **top_level}


def _envelope(kind):
    return {"id": "chatcmpl-scripted", "object": kind, "created": 1, "model": MODEL_NAME}


def _usage(reply):
    if reply.usage is None:
        return None
    prompt, completion = reply.usage
    return {"prompt_tokens": prompt, "completion_tokens": completion, "total_tokens": sum(reply.usage)}


def _tool_calls(reply):
    return [
        {
            "id": f"call_{uuid.uuid4().hex[:12]}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            },
        }
        for name, arguments in reply.tool_calls
    ]


def _finish_reason(reply):
    return "tool_calls" if reply.tool_calls else "stop"


def _pieces(text):
    """A word at a time, up to 20 pieces."""
    words = re.findall(r"\S+\s*|\s+", text or "")
    return words if len(words) <= 20 else [*words[:19], "".join(words[19:])]


def _chunks(reply):
    if reply.chunks is not None:
        yield from reply.chunks
        return
    yield chunk({"role": "assistant"})
    yield from (chunk({"reasoning_content": piece}) for piece in _pieces(reply.reasoning))
    yield from (chunk({"content": piece}) for piece in _pieces(reply.text))
    for index, tool_call in enumerate(_tool_calls(reply)):
        name, arguments = tool_call["function"].values()
        half = len(arguments) // 2
        first = {**tool_call, "function": {"name": name, "arguments": arguments[:half]}}
        for part in first, {"function": {"arguments": arguments[half:]}}:
            yield chunk({"tool_calls": [{"index": index, **part}]})
    if reply.ending == "done":
        yield chunk({}, _finish_reason(reply))
        yield chunk(usage=_usage(reply))


def _completion(reply):
    message = {"role": "assistant", "content": reply.text or None}
    if reply.reasoning:
        message["reasoning_content"] = reply.reasoning
    if reply.tool_calls:
        message["tool_calls"] = _tool_calls(reply)
    choice = {"index": 0, "message": message, "finish_reason": _finish_reason(reply)}
    return {**_envelope("chat.completion"), "choices": [choice], "usage": _usage(reply)}


class ScriptedModel(LoopbackServer):
    """Answers with the scripted replies in order, then with `respond(request)`, then with 400."""

    def __init__(self, port=0):
        super().__init__(port=port)
        self.base_url = f"{self.url}/v1"
        self.respond = None
        self._replies = deque()

    @property
    def requests(self):
        return [request.json for request in self.received]

    def script(self, *replies):
        self._replies.extend(replies)

    def wait_for_requests(self, count, timeout=30):
        return [request.json for request in self.wait_for(count, timeout)]

    def _next_reply(self, body):
        try:
            reply = self._replies.popleft()
        except IndexError:
            reply = self.respond(body) if self.respond else fail(400, "no reply was scripted")
        return say(reply) if isinstance(reply, str) else reply

    def answer(self, request, exchange):
        reply = self._next_reply(request.json)
        if not self.pause(reply.delay, reply.gate):
            return
        if reply.status != 200:
            exchange.send(reply.status, {"error": {"message": reply.text}}, reply.headers)
        elif not request.json.get("stream"):
            exchange.send(200, _completion(reply))
        else:
            self._stream(reply, exchange)

    def _stream(self, reply, exchange):
        exchange.start_chunks({"Content-Type": "text/event-stream"})
        for item in _chunks(reply):
            if not isinstance(item, str):
                item = json.dumps({**_envelope("chat.completion.chunk"), **item})
            exchange.send_chunk(f"data: {item}\n\n".encode())
        if reply.ending == "hang":
            self.pause(0, threading.Event())
        if reply.ending == "done":
            exchange.send_chunk(b"data: [DONE]\n\n")
            exchange.send_chunk(b"")


@contextmanager
def pinned_model():
    from composer.llm import catalog
    from composer.llm.models import CatalogModel, JobPin

    with ScriptedModel() as server:
        catalog.save_model(MODEL_NAME, "openai", MODEL_NAME, server.base_url, api_key="")
        # As for a model that has answered before, so that its first reply is streamed too.
        CatalogModel.objects.filter(name=MODEL_NAME).update(thinks_in_text=False)
        for job in catalog.JOBS:
            catalog.pin_model(job, MODEL_NAME)
        yield server
        JobPin.objects.all().delete()


@pytest.fixture
def model():
    """A new server for each test, so that a job left over from another cannot take its replies."""
    with pinned_model() as server:
        yield server
