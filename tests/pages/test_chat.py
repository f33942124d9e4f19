"""The chat page, where it needs no browser."""

import pytest

from tests.support.composer import Chat, make_shop, restock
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
