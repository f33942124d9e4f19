"""Each provider's own wire format, from a server on loopback."""

import json
import subprocess
import sys

import pytest

from composer.llm.calls import errors
from composer.llm.failures import ModelFailure, ModelTooSlow, ReplyFiltered, ReplyTooLong
from tests.composer.llm.asking import ask, choice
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


GOOGLE_UNFINISHED = [{"candidates": [{"content": GOOGLE_CONTENT}]}]
COMPATIBLE_CALL = {"index": 0, "id": "c", "type": "function", "function": {"arguments": '{"word": "x"}', **CALL}}
COMPATIBLE = [
    {"id": "c", "created": 1, "model": "m", **each}
    for each in (chunk({"tool_calls": [COMPATIBLE_CALL]}), chunk({}, "tool_calls"))
]
# Each wire format's settings, a whole reply, and one that stops short.
WIRES = {
    "anthropic": ({"provider": "anthropic", "model": "claude-sonnet-4-6"}, ANTHROPIC, ANTHROPIC[:-2]),
    "google": ({"provider": "google", "model": "gemini-3.5-flash-lite"}, GOOGLE, GOOGLE_UNFINISHED),
    "responses": ({"api": "responses"}, OPENAI, OPENAI[:-1]),
    "chat": ({}, COMPATIBLE, COMPATIBLE[:-1]),
}


def streamed(events):
    return 200, event_stream(events), {"Content-Type": "text/event-stream"}


def ask_over(wire, receiver, *answers, **settings):
    receiver.answers.extend(answers)
    return ask(choice(receiver.url, **WIRES[wire][0], **settings), timeout=60)


@pytest.mark.parametrize("wire", WIRES)
def test_a_provider_is_retried_and_calls_a_tool(receiver, wire):
    overloaded = 503, {"error": {"message": "Overloaded", "code": 503}}
    reply = ask_over(wire, receiver, overloaded, streamed(WIRES[wire][1]), api_key="sk-marker")
    assert [call.args_as_dict() for call in reply.tool_calls] == [{"word": "x"}]
    key_header = "x-goog-api-key" if wire == "google" else "authorization"
    assert [request.headers[key_header].split()[-1] for request in receiver.received] == ["sk-marker"] * 2


@pytest.mark.parametrize("wire", WIRES)
def test_a_stream_that_closes_in_good_order_but_early_is_no_reply(receiver, wire):
    _, whole, unfinished = WIRES[wire]
    assert ask_over(wire, receiver, streamed(unfinished), streamed(whole)).tool_calls
    assert len(receiver.received) == 2


def ending_with(wire, reason):
    if wire == "anthropic":
        return [*ANTHROPIC[:-2], ANTHROPIC[-2] | {"delta": {"stop_reason": reason}}, ANTHROPIC[-1]]
    if wire == "google":
        return [*GOOGLE_UNFINISHED, {"candidates": [{"finishReason": reason}]}]
    if wire == "responses":
        response = {**OPENAI_RESPONSE, "status": "incomplete", "incomplete_details": {"reason": reason}}
        return [*OPENAI[:-1], {"type": "response.incomplete", "response": response}]
    return [COMPATIBLE[0], COMPATIBLE[1] | {"choices": [{"index": 0, "finish_reason": reason}]}]


@pytest.mark.parametrize(
    ("wire", "reason", "failure"),
    [
        ("chat", "length", ReplyTooLong),
        ("chat", "model_length", ReplyTooLong),
        ("chat", "content_filter", ReplyFiltered),
        ("chat", "insufficient_system_resource", ModelFailure),
        ("anthropic", "max_tokens", ReplyTooLong),
        ("anthropic", "refusal", ReplyFiltered),
        ("google", "MAX_TOKENS", ReplyTooLong),
        ("google", "SAFETY", ReplyFiltered),
        ("google", "RECITATION", ReplyFiltered),
        ("google", "MALFORMED_FUNCTION_CALL", ModelFailure),
        ("google", "OTHER", ModelFailure),
        ("responses", "max_output_tokens", ReplyTooLong),
        ("responses", "content_filter", ReplyFiltered),
    ],
)
def test_a_reply_that_was_ended_early_fails_by_name(receiver, wire, reason, failure):
    with pytest.raises(ModelFailure, match=reason) as raised:
        ask_over(wire, receiver, *[streamed(ending_with(wire, reason))] * 3)
    assert (raised.type, len(receiver.received)) == (failure, 3 if failure is ModelFailure else 1)


def test_a_prompt_that_gemini_blocks_fails_by_name(receiver):
    with pytest.raises(ReplyFiltered, match="PROHIBITED_CONTENT"):
        ask_over("google", receiver, streamed([{"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}]))


@pytest.mark.parametrize("wire", WIRES)
def test_a_models_own_time_limit_is_also_how_long_it_may_be_silent(receiver, wire):
    def late(_, exchange):
        receiver.pause(1.5)
        exchange.send(*streamed(WIRES[wire][1]))

    assert ask_over(wire, receiver, late, streamed(WIRES[wire][1]), timeout_seconds=1).tool_calls
    assert len(receiver.received) == 2


def test_a_model_is_given_its_own_time_and_a_local_one_more(receiver):
    receiver.answers.append(lambda *_: receiver.pause(30))
    with pytest.raises(ModelTooSlow):
        ask(choice(receiver.url, timeout_seconds=1))
    limits = [(each.reply_seconds, each.silence_seconds) for each in map(choice, (receiver.url, None))]
    assert limits == [(900, 900), (300, 180)]


def test_an_overloaded_provider_is_given_half_a_minute(receiver, monkeypatch):
    monkeypatch.undo()
    pauses = []

    def noted(error, attempt):
        pauses.append(errors.pause_after(error, attempt))
        return pauses[-1] and 0.01

    monkeypatch.setattr("composer.llm.calls.asking.pause_after", noted)
    overloaded = 529, {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
    assert ask_over("anthropic", receiver, *[overloaded] * 4, streamed(ANTHROPIC)).tool_calls
    assert pauses == pytest.approx([2, 4, 8, 16], rel=0.25)


def test_a_pause_that_would_outlast_the_deadline_is_not_begun(receiver):
    receiver.answers.append((429, {"error": {"message": "Slow down"}}, {"Retry-After": 20}))
    with pytest.raises(ModelFailure, match="Slow down"):
        ask(choice(receiver.url), timeout=10)


@pytest.mark.parametrize(
    ("name", "api", "is_own_service", "path", "limit"),
    [
        ("gpt-4.1", "", True, "/responses", "max_output_tokens"),
        ("gpt-4.1", "chat_completions", True, "/chat/completions", "max_completion_tokens"),
        ("gpt-6-sol", "", False, "/responses", "max_output_tokens"),
        ("gpt-6-sol", "chat_completions", False, "/chat/completions", "max_completion_tokens"),
        ("gpt-5-mini", "", False, "/chat/completions", "max_completion_tokens"),
        ("our-deployment", "responses", False, "/responses", "max_output_tokens"),
        ("qwen3", "", False, "/chat/completions", "max_tokens"),
    ],
)
def test_openais_api_is_chosen_and_nothing_is_stored_there(
    receiver, monkeypatch, name, api, is_own_service, path, limit
):
    monkeypatch.setenv("OPENAI_BASE_URL", receiver.url)
    receiver.answers.append(streamed(OPENAI if path == "/responses" else COMPATIBLE))
    entry = choice(None if is_own_service else receiver.url, model=name, api=api)
    assert ask(entry, settings={"max_tokens": 99}).tool_calls
    (request,) = receiver.received
    assert (request.path, {key: request.json[key] for key in request.json if key.startswith("max_")}) == (
        path,
        {limit: 99},
    )
    assert request.json.get("store") is (False if path == "/responses" else None)


def test_models_are_asked_without_the_older_httpx(receiver):
    receiver.answers.extend(streamed(whole) for _, whole, _ in WIRES.values())
    script = (
        "import sys, django; sys.modules['httpx'] = None; django.setup()\n"
        "from tests.composer.llm.asking import ask, choice\n"
        f"for wire in {[settings for settings, *_ in WIRES.values()]}:\n"
        f"    print(len(ask(choice({receiver.url!r}, **wire)).tool_calls))"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=PROJECT, capture_output=True, text=True)
    assert result.stdout.split() == ["1"] * 4, result.stderr


def test_the_web_process_imports_no_model_library():
    script = (
        "import sys, django; django.setup(); import config.urls;"
        "print(sorted({'pydantic_ai', 'openai', 'anthropic', 'google.genai', 'mcp'} & set(sys.modules)))"
    )
    result = subprocess.run([sys.executable, "-c", script], cwd=PROJECT, capture_output=True, text=True)
    assert result.stdout.strip() == "[]", result.stderr
