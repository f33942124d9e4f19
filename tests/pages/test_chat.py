"""The chat page, where it needs no browser."""

import re

import pytest

from tests.support.composer import Chat, make_shop, restock, to_card
from tests.support.model import calls


@pytest.fixture
def chat(cast, model, worker):
    return Chat(cast.owner, model, "web")


def with_note(**declaration):
    command = restock()
    command["definition"]["inputs"].append({"name": "note", **declaration})
    return command


@pytest.mark.parametrize("note", ["soon", 10**30, ["a"]], ids=str)
def test_the_card_opens_when_the_example_no_longer_fits_the_draft(cast, chat, signed_in, note):
    make_shop(cast)
    first = {str: {"type": "text"}, int: {"type": "decimal"}, list: {"type": "list", "of": "text"}}[type(note)]
    for later in {"type": "datetime"}, {"type": "user"}, {"type": "link", "table": "Products"}, {"type": "date"}:
        reply = calls(
            ("write_draft", {"command": with_note(**first)}),
            ("preview_example", {"inputs": {"sku": "A1", "qty": 1, "note": note}}),
            ("write_draft", {"command": with_note(**later)}),
            ("save_command", {}),
        )
        assert chat.say("Restock", reply)["example"]["dry_run"]["error"]["error"] == "invalid_inputs"
        assert 'id="approval"' in signed_in(cast.owner).get(f"/rooms/{cast.room.id}").text


def test_the_card_opens_when_its_table_has_gone(cast, chat, signed_in):
    lines = make_shop(cast)["Order lines"]
    reply = calls(
        ("write_draft", {"command": with_note(type="link", table="Order lines")}),
        ("preview_example", {"inputs": {"sku": "A1", "qty": 1, "note": 1}}),
        ("save_command", {}),
    )
    assert chat.say("Restock", reply)["status"] == "awaiting_approval"
    assert cast.owner.delete(f"{cast.url}/tables/{lines['id']}").status_code == 204
    assert 'id="approval"' in signed_in(cast.owner).get(f"/rooms/{cast.room.id}").text


def test_a_new_card_shows_its_turns_dry_run_and_a_reload_makes_another(cast, chat, signed_in):
    products = make_shop(cast)["Products"]
    chat.say("Restock", to_card(restock(), {"sku": "A1", "qty": 1}))
    cast.owner.patch(f"{cast.url}/tables/{products['id']}/records/1", {"values": {"Stock": 50}})
    pages = (signed_in(cast.owner).get(f"/rooms/{cast.room.id}{path}").text for path in ("/chat/transcript", ""))
    assert [re.findall(r"<ins>(.*?)</ins>", html) for html in pages] == [["11"], ["51"]]
