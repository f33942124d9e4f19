"""Each provider's own wire format, from a server on loopback."""

import json
import subprocess
import sys

import pytest

from composer.llm import catalog
from composer.llm.providers import BUILDERS
from composer.llm.trial import try_model
from tests.support.model import chunk
from tests.support.program import PROJECT

CALL = {"name": "report_ready"}
ANTHROPIC = [
    {
        "type": "message_start",
        "message": {
            "id": "m",
            "type": "message",
            "role": "assistant",
            "model": "m",
            "content": [],
            "usage": {"input_tokens": 9, "output_tokens": 1},
        },
    },
    {"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "t", "input": {}, **CALL}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": '{"word": "x"}'}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"output_tokens": 4}},
    {"type": "message_stop"},
]
GOOGLE_CONTENT = {"role": "model", "parts": [{"functionCall": {"args": {"word": "x"}, **CALL}}]}
GOOGLE = [{"candidates": [{"content": GOOGLE_CONTENT, "finishReason": "STOP"}]}]
OPENAI_CALL = {"type": "function_call", "id": "f", "call_id": "c", "arguments": "", **CALL}
OPENAI_RESPONSE = {"id": "r", "object": "response", "created_at": 1, "model": "m", "output": []}
OPENAI = [
    {"type": "response.created", "response": {**OPENAI_RESPONSE, "status": "in_progress"}},
    {"type": "response.output_item.added", "output_index": 0, "item": OPENAI_CALL},
    {"type": "response.function_call_arguments.delta", "output_index": 0, "item_id": "f", "delta": '{"word": "x"}'},
    {"type": "response.completed", "response": {**OPENAI_RESPONSE, "status": "completed"}},
]


def event_stream(events):
    named = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
    return "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(named, events, strict=True)).encode()


@pytest.mark.parametrize(
    ("provider", "name", "events", "key_header"),
    [
        ("anthropic", "claude-sonnet-4-6", ANTHROPIC, "authorization"),
        ("google", "gemini-3.5-flash-lite", GOOGLE, "x-goog-api-key"),
    ],
)
def test_a_provider_is_retried_and_calls_a_tool(receiver, spec, provider, name, events, key_header):
    receiver.answers.append((503, {"error": {"message": "Overloaded", "code": 503}}))
    receiver.answers.append((200, event_stream(events), {"Content-Type": "text/event-stream"}))
    catalog.save_model(**spec | {"provider": provider, "model": name, "base_url": receiver.url})
    trial = try_model(spec["name"])
    assert trial.ok, trial.message
    assert [request.headers[key_header].split()[-1] for request in receiver.received] == ["sk-marker"] * 2


GOOGLE_UNFINISHED = [{"candidates": [{"content": GOOGLE_CONTENT}]}]
COMPATIBLE_CALL = {"index": 0, "id": "c", "type": "function", "function": {"arguments": '{"word": "x"}', **CALL}}
COMPATIBLE = [
    {"id": "c", "created": 1, "model": "m", **each}
    for each in (chunk({"tool_calls": [COMPATIBLE_CALL]}), chunk({}, "tool_calls"))
]


@pytest.mark.parametrize(
    ("provider", "name", "unfinished", "whole"),
    [
        ("anthropic", "claude-sonnet-4-6", ANTHROPIC[:-2], ANTHROPIC),
        ("google", "gemini-3.5-flash-lite", GOOGLE_UNFINISHED, GOOGLE),
        ("openai", "m", COMPATIBLE[:-1], COMPATIBLE),
    ],
)
def test_a_stream_that_closes_in_good_order_but_early_is_no_reply(receiver, spec, provider, name, unfinished, whole):
    for events in unfinished, whole:
        receiver.answers.append((200, event_stream(events), {"Content-Type": "text/event-stream"}))
    catalog.save_model(**spec | {"provider": provider, "model": name, "base_url": receiver.url})
    trial = try_model(spec["name"])
    assert (trial.ok, len(receiver.received)) == (True, 2), trial.message


def test_openai_itself_is_asked_over_the_responses_api(receiver, spec, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", receiver.url)
    entry = catalog.save_model(**spec)
    assert BUILDERS["openai"](catalog.choice_of(entry), None).base_url.startswith(receiver.url)
    receiver.answers.append((200, event_stream(OPENAI), {"Content-Type": "text/event-stream"}))
    trial = try_model(spec["name"])
    assert trial.ok, trial.message
    assert receiver.received[0].path == "/responses"


def test_the_web_process_imports_no_model_library():
    script = (
        "import sys, django; django.setup(); import config.urls;"
        "print(sorted({'pydantic_ai', 'openai', 'anthropic', 'google.genai', 'mcp'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=PROJECT, capture_output=True, text=True)
    assert result.stdout.strip() == "[]", result.stderr
