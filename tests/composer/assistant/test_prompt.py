"""The assistant's requests: their size, what can be cached, and each provider's wire format."""

import json

import pytest

from composer.agent.roles import ASSISTANT
from composer.llm import catalog
from composer.llm.models import JobPin
from tests.composer.llm.test_providers import WIRES, streamed
from tests.support.assistant import Assistant, count_of
from tests.support.cast import Cast
from tests.support.model import chunk
from tests.support.tables import Sheet, column

# SmolLM2's tokenizer, which is a wasteful one, makes a token of each 3.5 bytes of this prompt.
MOST_BYTES = 9_000 * 3.4


def test_the_first_prompt_for_ten_tables_is_small_and_mostly_the_same_for_everyone(cast, shop, owner, model):
    for number in range(7):
        Sheet(cast, f"Other table {number}", [column(f"Column {each}") for each in "ABCDEFGH"])
    owner.say("Hello", "Hello.")
    Assistant(Cast().member, model).say("Hi", "Hi.")
    full, empty = (json.dumps([each["tools"], each["messages"]], ensure_ascii=False) for each in model.requests)
    assert "Other table 6" in full and len(full.encode()) < MOST_BYTES
    assert empty.startswith(full[: int(0.85 * len(full))])


def calling(part, name, arguments):
    """A wire format's sample reply, with another call in it."""
    if part == "report_ready":
        return name
    if part in ({"word": "x"}, '{"word": "x"}'):
        return arguments if isinstance(part, dict) else json.dumps(arguments)
    if isinstance(part, dict):
        return {key: calling(each, name, arguments) for key, each in part.items()}
    return [calling(each, name, arguments) for each in part] if isinstance(part, list) else part


def reply_over(wire, name, arguments):
    if wire != "ollama":
        return streamed(calling(WIRES[wire][1], name, arguments))
    message = {"content": "", "tool_calls": [{"function": {"name": name, "arguments": arguments}}]}
    return 200, json.dumps({"message": message, "done": True, "done_reason": "stop"}).encode() + b"\n"


def objects_in(part):
    if isinstance(part, dict):
        yield part
    for each in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        yield from objects_in(each)


@pytest.mark.parametrize("wire", [*WIRES, "ollama"])
def test_the_tools_work_over_each_wire_format(cast, shop, worker, receiver, request, wire):
    settings = {"provider": "openai", "model": "m", **(WIRES[wire][0] if wire in WIRES else {})}
    catalog.save_model(wire, base_url=f"{receiver.url}/v1", api_key="key", **settings)
    catalog.pin_model(catalog.COMPOSER_JOB, wire)
    request.addfinalizer(JobPin.objects.all().delete)
    if wire == "ollama":
        receiver.answers.append(streamed([chunk({"content": "Hi"}, "stop", system_fingerprint="fp_ollama")]))
    assistant = Assistant(cast.owner)

    def does(name, **arguments):
        receiver.answers.append(reply_over(wire, name, arguments))
        return assistant.say("Go on.")

    sale = {"customer": "ALFKI", "product": "Chai", "qty": 2}
    assert does("run_command", command="Sell", inputs=sale)["status"] == "awaiting_approval"
    assert assistant.decide()["status"] == "applied"
    assert does("ask", query=count_of("Sales", "$row.Qty = 2"))["answers"][0]["rows"] == [[1]]

    sent = receiver.received[-1].json
    offered = {
        each["name"]: each
        for each in objects_in(sent["tools"])
        if isinstance(each.get("description"), str) and "name" in each
    }
    assert set(offered) == {tool.name for tool in ASSISTANT.tools}
    # An object with no listed keys must not be narrowed to an empty one.
    (query,) = (each["query"] for each in objects_in(offered["ask"]) if "query" in each)
    assert query["type"] == "object" and query.get("additionalProperties", True) and not offered["ask"].get("strict")
    assert all(text in json.dumps(sent) for text in ("ALFKI", "It waits for the user", "The user approved card 1"))
