"""What is sent takes turns as Mistral's template and Gemini demand."""

from hypothesis import given
from hypothesis import strategies as st
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart, ToolReturnPart

from composer.llm.calls.history import alternating
from tests.composer.llm.asking import ask, choice
from tests.composer.llm.test_providers import GOOGLE, streamed
from tests.support.composer import Chat
from tests.support.model import call, fail


def history(kinds):
    for number, kind in enumerate(["user", *kinds, "user"]):
        text = f"<{number}>"
        if kind == "user":
            yield ModelRequest.user_text_prompt(text)
        elif kind == "call":
            yield ModelResponse([ToolCallPart("report_ready", {}, f"call{number}")])
            yield ModelRequest([ToolReturnPart("report_ready", text, f"call{number}")])
        else:
            yield ModelResponse([TextPart(text if kind == "text" else "")])


@given(st.lists(st.sampled_from(["user", "text", "call", "empty"]), max_size=8))
def test_any_history_alternates_and_keeps_its_words_in_order(kinds):
    turns = alternating(list(history(kinds)))
    assert [turn.kind for turn in turns] == [*["request", "response"] * (len(turns) // 2), "request"]
    assert all(len(turn.parts) == 1 for turn in turns[::2])
    assert all(turn.text or turn.tool_calls for turn in turns[1::2])
    places = [str(turns).index(f"<{n}>") for n, kind in enumerate(["user", *kinds, "user"]) if kind != "empty"]
    assert places == sorted(places)


def test_writing_again_after_failed_turns_keeps_the_roles_in_turn(cast, model, worker):
    chat = Chat(cast.owner, model)
    chat.say("One", fail(400))
    chat.say("Two", call("list_tables"), fail(400))
    assert chat.say("Three", "Done.")["status"] == "answered"
    _, *sent = model.requests[-1]["messages"]
    assert [message["role"] for message in sent] == ["user", "assistant", "tool", "assistant", "user"]
    assert (sent[0]["content"], sent[-1]["content"]) == ("One\n\nTwo", "Three")


def test_gemini_is_sent_turns_that_alternate(receiver):
    receiver.answers.append(streamed(GOOGLE))
    gemini = choice(receiver.url, provider="google", model="gemini-3.5-flash-lite")
    ask(gemini, *history(["user", "text", "text", "call"]))
    assert [turn["role"] for turn in receiver.received[0].json["contents"]] == [
        "user",
        "model",
        "user",
        "model",
        "user",
    ]
