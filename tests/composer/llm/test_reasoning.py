"""A model's thinking is kept out of its answer, and goes back to the servers that want it."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_ai.messages import ModelRequest, ModelResponse, ThinkingPart, ToolCallPart, ToolReturnPart

from composer.agent import window
from composer.llm import catalog
from composer.llm.providers.thinking import Delta, ThinkingFilter
from composer.threads.checkpoints import Entry
from tests.composer.llm.asking import ask, choice
from tests.support.model import ScriptedModel, chunk, raw, say


def texts(*pieces):
    return raw(*(chunk({"content": piece}) for piece in pieces))


@pytest.fixture
def new_model(model, spec):
    catalog.save_model(**spec | {"base_url": model.base_url})
    return lambda: catalog.named_model(spec["name"])


def test_text_before_a_lone_closing_tag_is_thinking_and_is_never_shown(model, new_model):
    for _ in range(2):
        model.script(texts("hmm", "</think>", "\n\n", "Hello."))
        deltas = []
        assert ask(new_model(), deltas=deltas).text == "Hello."
        assert deltas == [("reasoning", "hmm"), ("text", "Hello.")]
    assert new_model().thinks_in_text is True


def test_a_model_that_answered_plainly_is_streamed_from_then_on(model, new_model):
    model.script("Good day", say("So far", ending="cut"))
    deltas = []
    ask(new_model(), deltas=deltas)
    with pytest.raises(Exception, match="Connection"):
        ask(new_model(), deltas=deltas)
    assert [text for _, text in deltas] == ["Good ", "day", "So ", "far"]


def test_thinking_that_was_shown_as_text_is_withdrawn(model):
    model.script(texts("hmm", "</think>", "Hello."))
    deltas = []
    assert ask(choice(model.base_url), deltas=deltas).text == "Hello."
    assert deltas == [("text", "hmm"), ("retraction", ""), ("reasoning", "hmm"), ("text", "Hello.")]


@pytest.mark.parametrize(
    ("pieces", "answer"),
    [
        (["<think>", "hmm", "</think>", "Hello."], "Hello."),
        (["<thi", "nk>hmm</th", "ink>Hello."], "Hello."),
        (["hmm\n</think>\n\nHello."], "Hello."),
        (["Greet. ", "</think>", " Hello."], "Hello."),
        (["Use the ", "</think>", " tag."], "Use the </think> tag."),
        (["Close it with `", "</think>", "`."], "Close it with `</think>`."),
    ],
)
def test_tags_are_read_wherever_the_chunks_fall(model, new_model, pieces, answer):
    model.script(texts(*pieces))
    deltas = []
    assert ask(new_model(), deltas=deltas).text == answer
    assert "".join(text for kind, text in deltas if kind == "text") == answer


@given(
    st.sampled_from(["a<b\n</think>\n c</think>", "a </think>b", "a. </think>b", "</think>", "a</thin"]),
    st.sets(st.integers(1, 22)),
)
def test_how_text_is_split_changes_nothing(text, cuts):
    def read(pieces):
        thinking = ThinkingFilter(holds=True)
        deltas = [each for piece in pieces if piece for each in thinking.feed(Delta("text", piece))] + thinking.flush()
        return ["".join(each.text for each in deltas if each.kind == kind) for kind in ("reasoning", "text")]

    edges = [0, *sorted(cuts), None]
    assert read(text[start:end] for start, end in pairwise(edges)) == read([text])


def test_a_stream_that_drops_after_only_reasoning_is_asked_for_again(model):
    model.script(say("", reasoning="Let me see", ending="cut"), "Hello.")
    assert ask(choice(model.base_url), deltas=[]).text == "Hello."


def test_reasoning_details_go_back_unchanged_and_only_to_their_own_server(model):
    text = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
    sealed = {"type": "reasoning.encrypted", "data": "c2VhbGVk", "id": "r1", "index": 0, "new_field": [1]}
    pieces = [text | {"text": "Let "}, text | {"text": "me"}, text | {"signature": "sig"}, sealed]
    tool_call = {"index": 0, "id": "c", "function": {"name": "report_ready", "arguments": "{}"}}
    deltas = [{"reasoning": each.get("text"), "reasoning_details": [each]} for each in pieces]
    model.script(raw(*map(chunk, [*deltas, {"tool_calls": [tool_call]}])), "Done")
    stored = window.entry_for(ask(choice(model.base_url))).reply
    result = ModelRequest([ToolReturnPart("report_ready", "ok", "c")])
    history = ModelRequest.user_text_prompt("Hello"), window.read_reply(stored), result
    ask(choice(model.base_url), *history)
    assert model.requests[1]["messages"][1]["reasoning_details"] == [
        text | {"text": "Let me", "signature": "sig"},
        sealed,
    ]
    with ScriptedModel() as other:
        other.script("Done")
        ask(choice(other.base_url), *history)
        assert "reasoning_details" not in other.requests[0]["messages"][1]


@pytest.mark.parametrize(
    "large",
    [
        [ThinkingPart("hmm", signature="s" * 200_000), ToolCallPart("list_tables", {})],
        [ThinkingPart("hmm " * 50_000), ToolCallPart("list_tables", {})],
        [
            ToolCallPart(
                "list_tables", {}, provider_name="google", provider_details={"thought_signature": "s" * 200_000}
            )
        ],
        [ToolCallPart("write_draft", {"command": "x" * 70_000})],
    ],
    ids=["signature", "thinking", "call's signature", "call"],
)
def test_a_large_reply_does_not_evict_what_the_user_asked(large):
    said = [("user", "Restock a product"), ("assistant", "By its code?"), ("user", "Yes")]
    entries = [*(Entry(role=role, text=text) for role, text in said), window.entry_for(ModelResponse(large))]
    window.trim(entries)
    first, *_, reply, _ = window.model_messages(entries, "")
    assert (first.parts[0].content, reply.parts) == ("Restock a product", large)
