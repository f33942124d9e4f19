"""Servers with a short context: the whole prompt arrives, or the request fails and says why."""

import json
import re

import pytest
from pydantic_ai.messages import BinaryContent, ImageUrl, ModelRequest, ToolReturnPart, UserPromptPart

from composer.llm import catalog
from composer.llm.calls.trial import try_model
from composer.llm.failures import ContextTooShort, ModelFailure, ReplyTooLong
from composer.llm.models import CatalogModel
from tests.composer.llm.asking import ask, choice
from tests.support.composer import Chat
from tests.support.model import MODEL_NAME, ScriptedModel, call, chunk, fail, raw, say

WORDS = "one two three four "


def tokens(value):
    return len(json.dumps(value)) // 4


def what_fits(request, context):
    """As Ollama does: the system prompt and the last message stay, and older messages go until the rest fits."""
    system = [each for each in request["messages"] if each["role"] == "system"]
    rest = request["messages"][len(system) :]
    while len(rest) > 1 and tokens([request["tools"], system, rest]) > context:
        rest.pop(0)
    return system + rest, min(context, tokens([request["tools"], system, rest]))


def word_for(messages):
    remembered = re.search(r"Remember the word \W+(\w+)", json.dumps(messages))
    return remembered[1] if remembered and messages[-1]["role"] == "tool" else "ready"


class Ollama(ScriptedModel):
    """Chat Completions in a context of 4,096 tokens, and Ollama's own route, in the form of version 0.24."""

    longest_context = 131_072
    has_own_route = True
    pieces = None

    def answer(self, request, exchange):
        if request.path == "/v1/chat/completions":
            usage = {"prompt_tokens": what_fits(request.json, 4096)[1], "completion_tokens": 1, "total_tokens": 1}
            first = chunk({"content": "Hi"}, system_fingerprint="fp_ollama")
            self._stream(raw(first, chunk({}, "stop"), chunk(usage=usage)), exchange)
        elif request.path == "/api/chat" and self.has_own_route:
            self._chat(request.json, exchange)
        else:
            exchange.send(404, b"404 page not found")

    def _chat(self, body, exchange):
        messages, read = what_fits(body, min(body["options"].get("num_ctx", 4096), self.longest_context))
        if read < tokens([body["tools"], body["messages"]]) - 2 and body.get("truncate") is False:
            return exchange.send(400, {"error": "the input length exceeds the context length"})
        tool_call = {"function": {"name": "report_ready", "arguments": {"word": word_for(messages)}}}
        pieces = self.pieces or [
            {"message": {"content": "", "thinking": "So"}},
            {"message": {"content": "A\u2028B", "tool_calls": [tool_call]}},
            {"message": {}, "done": True, "done_reason": "stop", "prompt_eval_count": read, "eval_count": 3},
        ]
        lines = "".join(json.dumps(piece, ensure_ascii=False) + "\n" for piece in pieces)
        return exchange.send(200, lines.encode(), {"Content-Type": "application/x-ndjson"})


@pytest.fixture
def ollama():
    with Ollama() as server:
        yield server


def entry(server):
    return CatalogModel(name="local", provider="openai", model="m", base_url=server.base_url)


def test_ollama_is_asked_over_its_own_route_for_a_context_that_holds_the_prompt(ollama):
    trial = try_model(entry(ollama))
    assert trial.ok, trial.message
    assert [request.path for request in ollama.received] == ["/v1/chat/completions", "/api/chat", "/api/chat"]
    last = ollama.requests[-1]
    assert (last["options"], last["truncate"], last["shift"]) == ({"num_ctx": 32_768}, False, False)
    _, _, called, result = last["messages"]
    assert (called["content"], called["thinking"], result["tool_name"]) == ("A\u2028B", "So", "report_ready")
    assert called["tool_calls"][0]["function"]["arguments"] == {"word": "ready"}


def test_ollamas_own_port_needs_no_first_try(ollama, monkeypatch):
    monkeypatch.setattr("composer.llm.providers.compatible.OLLAMA_PORT", ollama.server_port)
    reply = ask(choice(ollama.base_url, context_tokens=8192), settings={"temperature": 0.5, "max_tokens": 9})
    (request,) = ollama.requests
    assert request["options"] == {"num_ctx": 8192, "temperature": 0.5, "num_predict": 9}
    assert reply.usage.output_tokens == 3


def test_a_larger_prompt_gets_a_larger_context(ollama):
    ask(choice(ollama.base_url), ModelRequest.user_text_prompt(WORDS * 8000))
    assert ollama.requests[-1]["options"] == {"num_ctx": 65_536}


def test_a_model_too_small_for_the_prompt_is_named(ollama):
    ollama.longest_context = 8192
    trial = try_model(entry(ollama))
    assert (trial.ok, ContextTooShort.advice in trial.message) == (False, True)


def test_ollama_behind_a_proxy_that_hides_its_route_still_answers_but_not_a_cut_prompt(ollama):
    ollama.has_own_route = False
    assert ask(choice(ollama.base_url)).text == "Hi"
    with pytest.raises(ContextTooShort, match="read 4,096 tokens"):
        ask(choice(ollama.base_url), ModelRequest.user_text_prompt(WORDS * 2000))


@pytest.mark.parametrize(
    ("last", "failure", "words"),
    [
        ({"error": "out of memory"}, ModelFailure, "out of memory"),
        ({"message": {"content": "more"}}, ModelFailure, "cut off"),
        ({"done": True, "done_reason": "length"}, ReplyTooLong, "length"),
    ],
)
def test_an_unfinished_reply_from_ollama_fails(ollama, last, failure, words):
    ollama.pieces = [{"message": {"content": "Half"}}, last]
    with pytest.raises(failure, match=words):
        ask(choice(ollama.base_url))


def test_ollama_is_sent_an_image_as_data_and_never_loses_a_linked_one(ollama):
    ask(choice(ollama.base_url), ModelRequest([UserPromptPart(["See", BinaryContent(b"abc", media_type="image/png")])]))
    assert ollama.requests[-1]["messages"] == [{"role": "user", "content": "See", "images": ["YWJj"]}]
    with pytest.raises(ModelFailure, match="no links"):
        ask(choice(ollama.base_url), ModelRequest([UserPromptPart([ImageUrl(f"{ollama.url}/a.png")])]))


@pytest.mark.parametrize("reports_usage", [True, False])
@pytest.mark.parametrize(("context", "ok"), [(4096, False), (8192, False), (32_768, True)])
def test_the_trial_names_the_short_context_of_any_server(model, context, ok, reports_usage):
    def respond(request):
        messages, read = what_fits(request, context)
        return call("report_ready", {"word": word_for(messages)}, usage=(read, 1) if reports_usage else None)

    model.respond = respond
    trial = try_model(entry(model))
    assert (trial.ok, "context is" in trial.message) == (ok, not ok)


@pytest.mark.parametrize(("spare", "status"), [(50, "failed"), (5000, "answered")])
def test_a_turn_whose_second_prompt_loses_the_request_fails_and_says_why(cast, model, worker, spare, status):
    def respond(request):
        read = what_fits(request, what_fits(model.requests[0], 10**6)[1] + spare)[1]
        if len(model.requests) == 1:
            return call("write_draft", {"command": {"name": "Restock", "description": WORDS * 50}}, usage=(read, 1))
        return say("Done.", usage=(read, 1))

    model.respond = respond
    result = Chat(cast.owner, model).say("Restock a product")
    failure = {"error": "context_too_short", "message": ContextTooShort.advice} if status == "failed" else None
    assert (result["status"], result.get("failure")) == (status, failure)


def test_a_stated_context_is_trusted_over_a_server_that_counts_only_uncached_tokens(model):
    model.respond = lambda _: say("Fine", usage=(1200, 1))
    prompt = ModelRequest.user_text_prompt(WORDS * 2000)
    assert ask(choice(model.base_url, context_tokens=100_000), prompt).text == "Fine"
    with pytest.raises(ContextTooShort):
        ask(choice(model.base_url, context_tokens=4096), prompt)


def test_other_instructions_are_not_taken_for_a_cut(model):
    model.script(call("report_ready", usage=(5000, 1)), say("Fine", usage=(2500, 1)))
    request = ModelRequest.user_text_prompt("Go", instructions=WORDS * 1000)
    first = ask(choice(model.base_url), request)
    result = ToolReturnPart("report_ready", "Done", first.tool_calls[0].tool_call_id)
    assert ask(choice(model.base_url), request, first, ModelRequest([result], instructions=WORDS * 500)).text == "Fine"


@pytest.mark.parametrize(
    "words",
    [
        "request (4476 tokens) exceeds the available context size (4096 tokens), try increasing it",
        "This model's maximum context length is 4096 tokens. However, you requested 5000 tokens.",
    ],
)
def test_a_server_that_refuses_a_long_prompt_is_understood(model, words):
    model.script(fail(400, words))
    with pytest.raises(ContextTooShort, match="4096"):
        ask(choice(model.base_url))


def test_the_composer_keeps_its_conversation_within_a_stated_context(cast, model, worker):
    catalog.save_model(MODEL_NAME, "openai", MODEL_NAME, model.base_url, context_tokens=12_000)
    try:
        draft = call("write_draft", {"command": {"name": "Restock", "description": WORDS * 300}})
        assert Chat(cast.owner, model).say("The request", *[draft] * 8, "Done.")["status"] == "answered"
    finally:
        catalog.save_model(MODEL_NAME, "openai", MODEL_NAME, model.base_url, context_tokens=None)
    assert max(map(tokens, model.requests)) < 12_000
    assert {request["messages"][1]["content"] for request in model.requests} == {"The request"}
