"""A command's output keeps its declared order, at every level, wherever it is seen."""

import json
import re

import pytest

from tests.commands.automation.shop import ok
from tests.support.workflows import Chat, step

# PostgreSQL would put the shortest keys first.
OUTPUT = {
    "customers": {
        "from": "$found",
        "fields": {
            "customerID": "$item.id",
            "companyName": "$item.Name",
            "city": "'Bern'",
            "orders": {"from": "[1]", "fields": {"quantity": "$item", "no": "2"}},
        },
    },
    "lines": "$input.lines",
    "n": "count($found)",
}
DECLARED = ["customers", "customerID", "companyName", "city", "orders", "quantity", "no", "lines", "product", "at", "n"]
INPUTS = {"lines": [{"at": 1, "product": "tea"}]}


def keys_of(value):
    if isinstance(value, list):
        return keys_of(value[0])
    return [key for name, held in value.items() for key in (name, *keys_of(held))] if isinstance(value, dict) else []


def save(shop, **more):
    fields = [{"name": "product", "type": "text"}, {"name": "at", "type": "integer"}]
    steps = [{"kind": "insert", "table": "Log", "values": {}}, {"kind": "find", "name": "found", "table": "Items"}]
    shop.add(Name="Alfreds")
    return shop.command("Report", [{"name": "lines", "type": "list", "fields": fields}], steps, output=OUTPUT, **more)


@pytest.fixture
def command(shop):
    return save(shop)


def test_over_rest(cast, shop, command):
    def post(path):
        return ok(cast.owner.post(path, {"inputs": INPUTS}, headers={"Idempotency-Key": "k"}))

    first = post(command["execute_path"])
    seen = {
        "first": first,
        "repeat": post(command["execute_path"]),
        "dry run": post(f"{shop.url}/commands/{command['id']}/dry-run"),
        "agent tool": post(f"/private/agent_tools/{cast.room.id}/{command['agent_tool_name']}"),
        "run": ok(cast.owner.get(f"{shop.url}/runs/{first['run_id']}")),
        "log": ok(cast.owner.get(f"{shop.url}/runs"))["items"][0],
    }
    assert {way: keys_of(answer["output"]) for way, answer in seen.items()} == dict.fromkeys(seen, DECLARED)


def test_after_an_approval(cast, shop, command):
    ok(cast.owner.put(f"{shop.log['url']}/approval", {"approver_ids": [cast.manager.id]}))
    run_id = ok(cast.owner.post(command["execute_path"], {"inputs": INPUTS}), 202)["run_id"]
    assert keys_of(ok(cast.manager.post(f"{shop.url}/runs/{run_id}/approve"))["output"]) == DECLARED


def test_over_mcp(cast, command):
    params = {"name": command["agent_tool_name"], "arguments": INPUTS}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
    accept = {"Accept": "application/json, text/event-stream"}
    result = ok(cast.owner.post(f"/mcp/chatroom/{cast.room.id}", request, headers=accept))["result"]
    assert keys_of(result["structuredContent"]["output"]) == DECLARED
    assert keys_of(json.loads(result["content"][0]["text"])["output"]) == DECLARED


def test_on_pages(cast, command, signed_in):
    browser, room = signed_in(cast.owner), f"/rooms/{cast.room.id}"
    form = {"inputs.lines[0]#": "", "inputs.lines[0].product": "tea", "inputs.lines[0].at": "1"}
    result = browser.post(f"{room}/commands/{command['id']}/run", form).text
    run_id = ok(cast.owner.get(f"{cast.url}/runs"))["items"][0]["id"]
    expected = ["Customers", "CustomerID", "CompanyName", "City", "Orders", "Lines", "Product", "At", "N"]
    for page in (result, browser.get(f"{room}/runs/{run_id}").text.partition("<h2>Output")[2]):
        assert re.findall(r'<(?:dt|th scope="col")>(\w+)<', page)[: len(expected)] == expected


def test_in_a_callback(cast, shop, receiver, worker):
    triggers = [{"on": "succeeded", "callback": "erp"}]
    command = save(shop, callbacks=[{"name": "erp", "url": receiver.url}], triggers=triggers)
    ok(cast.owner.post(command["execute_path"], {"inputs": INPUTS}))
    assert keys_of(json.loads(receiver.wait_for(1)[0].body)["data"]["output"]) == DECLARED


def test_in_a_workflow(cast, command, server, worker):
    run = step("report", "command", command="Report", inputs=INPUTS, confirm=False)
    frames = list(Chat(cast.owner, server).run(run, chatroomId=str(cast.room.id)))
    assert keys_of(json.loads(frames[-1]["result"]["output"])) == DECLARED
