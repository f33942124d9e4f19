"""The product's main job over REST: import a spreadsheet, describe a command, approve it, run it."""

from tests.support.model import calls

SELL = {
    "name": "Sell",
    "visibility": "chatroom",
    "agent_enabled": True,
    "definition": {
        "version": 2,
        "inputs": [{"name": "item", "type": "text"}, {"name": "qty", "type": "integer", "min": 1}],
        "steps": [
            {"kind": "get", "name": "found", "table": "Stock", "where": "$row.Item = $input.item"},
            {"kind": "assert", "that": "$found.Qty >= $input.qty", "message": "Only {$found.Qty} left"},
            {"kind": "update", "table": "Stock", "row": "$found", "values": {"Qty": "$row.Qty - $input.qty"}},
        ],
    },
}


def import_stock(room):
    file = {"file": ("Stock.csv", b"Item,Qty\nTea,39\nRice,5\n")}
    room.tables["Stock"] = room.api.post(f"{room.url}/tables/import", files=file)["id"]


def drafts_sell(**options):
    preview = ("preview_example", {"inputs": {"item": "Tea", "qty": 9}})
    return calls(("write_draft", {"command": SELL}), preview, ("save_command", {}), **options)


def start_turn(room, **body):
    return room.api.post(f"{room.url}/commands/composer/chat", {"client_id": "tab", **body})["poll_path"]


def turn(room, **body):
    return room.api.get(start_turn(room, **body) + "&wait_seconds=60")["result"]


def approve_and_sell(room):
    saved = turn(room, resume={"decision": "approve"})["saved"]
    room.api.post(saved["execute_path"], {"inputs": {"item": "Tea", "qty": 9}})
    assert room.records("Stock")[0]["Qty"] == 30


def do_main_job(room, model):
    import_stock(room)
    model.script(drafts_sell())
    assert turn(room, message="sell something, and refuse when stock is short")["status"] == "awaiting_approval"
    approve_and_sell(room)
