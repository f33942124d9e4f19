from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.composer import ORDER, created, to_card
from tests.support.program import example

SELL = {
    "name": "Sell",
    "visibility": "chatroom",
    "agent_enabled": False,
    "definition": {
        "version": 2,
        "inputs": [{"name": "product", "type": "text"}, {"name": "qty", "type": "integer", "min": 1}],
        "steps": [
            {"kind": "get", "name": "product", "table": "products", "where": "$row.productName = $input.product"},
            {
                "kind": "assert",
                "that": "$product.unitsInStock >= $input.qty",
                "message": "Only {$product.unitsInStock} of {$product.productName} left",
            },
            {
                "kind": "update",
                "table": "products",
                "row": "$product",
                "values": {"unitsInStock": "$row.unitsInStock - $input.qty"},
            },
        ],
    },
}


def test_a_spreadsheet_becomes_a_command_that_sells_chai(cast, chat, model, shared_data):
    file = SimpleUploadedFile("products.csv", (shared_data / "northwind" / "products.csv").read_bytes())
    table = created(cast.owner.upload(f"{cast.url}/tables/import", {"file": file}))

    def chai_in_stock():
        page = cast.owner.get(f"{cast.url}/tables/{table['id']}/records", {"where": "$row.productName = 'Chai'"})
        return page.json()["items"][0]["values"]["unitsInStock"]

    nine = {"product": "Chai", "qty": 9}
    card = chat.say("sell some of a product, and refuse when stock is short", to_card(SELL, nine))
    assert "unitsInStock" in model.requests[0]["messages"][0]["content"]
    assert "Chai" not in str(model.requests[0])
    (effect,) = card["example"]["dry_run"]["effects"]
    assert (effect["before"]["unitsInStock"], effect["after"]["unitsInStock"], chai_in_stock()) == (39, 30, 39)

    path = chat.approve()["saved"]["execute_path"]
    assert cast.member.post(path, {"inputs": nine}).status_code == 200
    refused = cast.member.post(path, {"inputs": {"product": "Chai", "qty": 31}})
    assert (refused.status_code, refused.json()["detail"]["message"]) == (409, "Only 30 of Chai left")
    assert (chai_in_stock(), len(model.requests)) == (30, 1)


def test_one_reply_reaches_the_card_and_approving_asks_no_model(cast, chat, model, shop):
    command = example("place-order.json")
    result = chat.say("Place an order", to_card(command, ORDER, text="Here it is."))
    card = result["pending_approval"]
    assert (result["status"], result["assistant_message"]) == ("awaiting_approval", "Here it is.")
    assert (result["draft"], result["validation"]["valid"], result["saved"]) == (command, True, None)
    assert (card["name"], card["visibility"], card["agent_enabled"]) == ("Place order", "chatroom", True)
    assert sorted(card["table_ids"]) == sorted(table["id"] for table in shop.values())
    assert chat.history()["pending_approval"] == card
    assert chat.commands() == []

    result = chat.approve()
    (stored,) = chat.commands()
    assert (result["status"], result["pending_approval"], len(model.requests)) == ("saved", None, 1)
    assert result["saved"] == {
        "command_id": stored["id"],
        "name": "Place order",
        "visibility": "chatroom",
        "agent_enabled": True,
        "agent_tool_name": card["agent_tool_name"],
        "execute_path": f"{cast.url}/commands/{stored['id']}/execute",
    }
    assert card["agent_tool_name"] == stored["agent_tool_name"] is not None
    assert cast.member.post(stored["execute_path"], {"inputs": ORDER}).json()["output"]["total"] == "5.00"
    assert (chat.history()["messages"], chat.history()["draft"]) == ([], None)
