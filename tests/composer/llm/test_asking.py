import asyncio

import pytest
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat.chat_completion_chunk import ChoiceDeltaToolCall
from pydantic_ai.messages import ModelRequest
from pydantic_ai.tools import ToolDefinition

from chatrooms.core.errors import Refusal
from composer.llm import catalog
from composer.llm.calls.asking import ask_model
from composer.llm.failures import ModelFailure
from composer.llm.models import Usage
from composer.llm.providers.compatible import CallNumbering
from composer.llm.quotas import COMPOSER_CATEGORY, Payer, set_quota
from tests.support.model import MODEL_NAME, call, chunk, fail, hang, raw, say

TOOLS = [ToolDefinition(name=name) for name in ("validate_draft", "save_command")]


@pytest.fixture
def ask(cast, model):
    def ask(deltas=None, times=1, **options):
        async def on_delta(delta):
            deltas.append((delta.kind, delta.text))

        if deltas is not None:
            options["on_delta"] = on_delta
        options |= {"payer": Payer.of(cast.owner.access), "category": COMPOSER_CATEGORY, "tools": TOOLS}
        choice = catalog.pinned_model(catalog.COMPOSER_JOB)
        messages = [ModelRequest.user_text_prompt("Hello there")]

        async def all_at_once():
            asks = (ask_model(choice, messages, **options) for _ in range(times))
            return await asyncio.gather(*asks)

        return asyncio.run(all_at_once())[0]

    return ask


@pytest.fixture
def usage(cast):
    totals = Usage.objects.filter(scope_id=cast.owner.id)
    return lambda: totals.values_list("requests", "input_tokens", "output_tokens").first()


def piece(**fields):
    function = {key: fields.pop(key) for key in ("name", "arguments") if key in fields}
    return chunk({"tool_calls": [{**fields, "function": function}]})


def called(reply):
    return [(part.tool_name, part.args_as_dict()) for part in reply.tool_calls]


def test_text_and_reasoning_are_streamed_and_paid_for(ask, model, usage):
    model.script(say("Good day", reasoning="Greet", usage=(120, 7)))
    deltas = []
    assert ask(deltas).text == "Good day"
    assert deltas == [("reasoning", "Greet"), ("text", "Good "), ("text", "day")]
    assert usage() == (1, 120, 7)


@pytest.mark.parametrize("index", [{}, {"index": 0}])
def test_calls_with_different_ids_are_separate_whatever_their_index(ask, model, index):
    model.script(
        raw(
            piece(id="a", name="validate_draft", arguments='{"x"', **index),
            piece(arguments=": 1}", **index),
            piece(id="b", name="save_command", arguments="{}", **index),
        )
    )
    reply = ask()
    assert called(reply) == [("validate_draft", {"x": 1}), ("save_command", {})]
    assert [part.tool_call_id for part in reply.tool_calls] == ["a", "b"]


def test_calls_that_share_an_id_or_have_none_get_their_own(ask, model):
    starts = [{"id": "same"}, {"id": "same"}, {}]
    model.script(raw(*(piece(index=n, name="save_command", **s) for n, s in enumerate(starts))))
    assert len({part.tool_call_id for part in ask().tool_calls}) == 3


@given(
    sizes=st.lists(st.integers(1, 4), min_size=1, max_size=5),
    indexing=st.sampled_from(["true", "zero", "none"]),
    repeats=st.sampled_from([(), ("id",), ("id", "name")]),
)
def test_pieces_join_their_own_call_in_every_dialect(sizes, indexing, repeats):
    numbering = CallNumbering()
    for number, size in enumerate(sizes):
        for position in range(size):
            sent = ("id", "name") if position == 0 else repeats
            part = ChoiceDeltaToolCall.construct(
                index={"true": number, "zero": 0, "none": None}[indexing],
                id=f"call{number}" if "id" in sent else None,
                function={"name": "tool" if "name" in sent else None},
            )
            numbering.renumber(part)
            assert (part.index, part.function.name) == (number, None if position else "tool")


def test_chunks_without_choices_are_fine_and_their_usage_counts(ask, model, usage):
    total = {"prompt_tokens": 31, "completion_tokens": 4, "total_tokens": 35}
    model.script(raw(chunk(), chunk({"content": "Hi"}, "stop", usage=total), chunk(usage=total)))
    assert ask().text == "Hi"
    assert usage() == (1, 31, 4)


@pytest.mark.parametrize("arguments", ["", " "])
def test_empty_arguments_are_an_empty_object(ask, model, arguments):
    model.script(call("save_command", arguments))
    assert ask().tool_calls[0].args == {}


def test_text_that_postgresql_cannot_store_is_replaced(ask, model):
    model.script(say("a\0b\ud800"))
    assert ask().text == "a\ufffdb\ufffd"


def test_a_server_that_reports_no_usage_is_charged_an_estimate(ask, model, usage):
    model.script(say("x" * 400, usage=None))
    ask()
    requests, sent, received = usage()
    assert (requests, sent > 0, received) == (1, True, 100)


def test_passing_failures_are_retried(ask, model, usage):
    model.script(fail(429), fail(503), "At last")
    assert ask().text == "At last"
    assert usage() == (1, 10, 5)


@pytest.mark.parametrize(("status", "requests"), [(500, 3), (529, 5), (400, 1), (401, 1)])
def test_retries_end_and_refusals_get_none(ask, model, status, requests):
    model.respond = lambda _: fail(status, "the reason")
    with pytest.raises(ModelFailure, match=f"HTTP {status}.*the reason"):
        ask()
    assert len(model.requests) == requests


def test_a_reply_cut_off_after_text_was_shown_fails_and_is_charged(ask, model, usage):
    model.script(say("Half a", ending="cut"), "Again")
    with pytest.raises(ModelFailure):
        ask([])
    assert (len(model.requests), usage()[0]) == (1, 1)


def test_a_reply_cut_off_before_anything_was_shown_is_asked_for_again(ask, model):
    model.script(call("validate_draft", ending="cut"), call("save_command"))
    assert called(ask([])) == [("save_command", {})]


@pytest.mark.parametrize("reply", [hang(), say("Half a", ending="hang")])
def test_a_silent_server_meets_the_deadline(ask, model, reply):
    model.script(reply)
    with pytest.raises(ModelFailure, match=r"No complete reply in 0\.5 s"):
        ask(timeout=0.5)


@pytest.mark.parametrize(
    "pieces",
    [
        [chunk({"content": "x" * 700_000})] * 3,
        [piece(index=0, id="a", name="save_command"), *[piece(index=0, arguments="x" * 700_000)] * 3],
        [piece(index=number, id=f"call-{number}", name="save_command") for number in range(501)],
    ],
    ids=["text", "arguments", "calls"],
)
def test_a_reply_that_never_ends_is_stopped(ask, model, pieces):
    model.script(raw(*pieces, ending="hang"))
    with pytest.raises(ModelFailure, match="The reply is over"):
        ask(timeout=30)


def test_the_callers_own_error_is_not_blamed_on_the_model(ask, model):
    async def on_delta(_):
        raise KeyError("mine")

    model.script("Hello")
    with pytest.raises(KeyError):
        ask(on_delta=on_delta)


def test_a_failure_never_quotes_the_key(ask, model):
    catalog.save_model(MODEL_NAME, "openai", MODEL_NAME, model.base_url, api_key="sk-marker")
    model.script(fail(401, "Wrong key sk-marker"))
    with pytest.raises(ModelFailure, match="Wrong key <REDACTED>"):
        ask()
    assert model.received[0].headers["authorization"] == "Bearer sk-marker"


def test_the_environments_key_is_not_sent_to_a_server_that_has_none(ask, model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-marker")
    model.script("Hello")
    ask()
    assert "sk-marker" not in str(model.received[0].headers)


def test_a_spent_quota_stops_the_next_request(ask, model, cast):
    set_quota("chatroom", cast.room.id, COMPOSER_CATEGORY, 15)
    model.script("One", "Two")
    ask()
    with pytest.raises(Refusal) as refusal:
        ask()
    assert (refusal.value.status, len(model.requests)) == (403, 1)
    assert refusal.value.detail == (
        "Budget exceeded for chatroom category=custom_table_composer (15/15 tokens this month)"
    )


def test_two_hundred_requests_wait_at_once_and_all_are_counted(ask, model, usage):
    def once_all_have_arrived(_):
        model.wait_for(200)
        return "Done"

    model.respond = once_all_have_arrived
    ask(times=200)
    assert usage() == (200, 2000, 1000)
