"""A step takes only a model's finished answer."""

import pytest

from tests.support.model import chunk, raw
from tests.support.workflows import step


@pytest.mark.parametrize(("reason", "words"), [("length", "limit of tokens"), ("content_filter", "withheld")])
def test_a_reply_that_was_ended_early_fails_its_step_by_name(chat, model, reason, words):
    model.script(raw(chunk({"content": "Half a"}), chunk({}, reason)))
    error = chat.run(step("ask", "llm_call")).error
    assert (f"'{reason}'" in error, words in error) == (True, True)


def test_thinking_before_a_lone_closing_tag_is_no_part_of_the_answer(chat, model):
    model.script(raw(*(chunk({"content": piece}) for piece in ("hmm", "</think>", "Hello."))))
    run = chat.run(step("ask", "llm_call"))
    assert run.output == "Hello."
    pieces = run.of_kind("TEXT_MESSAGE_CONTENT")
    assert [piece["delta"] for piece in pieces if piece["messageId"] == pieces[-1]["messageId"]] == ["Hello."]
