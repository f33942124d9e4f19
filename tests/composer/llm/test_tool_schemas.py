"""Commands are offered as tools in the part of JSON Schema that every server takes."""

import re

import pytest

from tests.commands.automation.shop import ok
from tests.support.model import call
from tests.support.workflows import Chat, step

LINES = [{"name": "數量", "type": "integer", "min": 1}, {"name": "price", "type": "decimal", "required": False}]
INPUTS = [
    {"name": "code", "type": "text", "pattern": r"[A-Z]\d+", "max": 5000},
    {"name": "明細", "type": "list", "fields": LINES},
    {"name": "day", "type": "date", "required": False},
    {"name": "size", "type": "select", "options": ["S", "M"], "required": False, "default": "M"},
    {"name": "town", "type": "select", "options": [f"T{n}" for n in range(150)], "required": False},
    {"name": "n" * 70, "type": "boolean", "required": False},
]


@pytest.fixture
def command(cast):
    ok(cast.owner.post(f"{cast.url}/tables", {"name": "Log", "columns": [{"name": "Note", "type": "text"}]}))
    steps = [{"kind": "find", "name": "entries", "table": "Log"}]
    definition = {"version": 2, "inputs": INPUTS, "steps": steps, "output": {"lines": "$input.明細"}}
    request = {"name": "Quote", "visibility": "chatroom", "agent_enabled": True, "definition": definition}
    return ok(cast.owner.post(f"{cast.url}/commands", request))


def assert_portable(schema):
    assert set(schema) <= {"type", "description", "enum", "items", "properties", "required"}
    assert schema["type"] in ("object", "array", "string", "integer", "boolean")
    assert len(schema.get("enum", ())) <= 100
    assert None not in schema.get("enum", ())
    assert set(schema.get("required", ())) <= set(schema.get("properties", ()))
    for name, each in schema.get("properties", {}).items():
        assert re.fullmatch(r"[a-zA-Z0-9_]{1,64}", name)
        assert_portable(each)
    if schema["type"] == "array":
        assert_portable(schema["items"])


def arguments_for(schema, code="A1"):
    """Finds each input as a model would, by its description."""
    (lines,) = (name for name, each in schema["properties"].items() if "明細" in each.get("description", ""))
    (quantity,) = schema["properties"][lines]["items"]["required"]
    return {"code": code, lines: [{quantity: 2}]}


def test_mcp_offers_a_portable_schema_that_tells_the_rules_which_still_hold(cast, command):
    def rpc(method, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        headers = {"Accept": "application/json, text/event-stream"}
        return ok(cast.owner.post(f"/mcp/chatroom/{cast.room.id}", request, headers=headers))["result"]

    schema = rpc("tools/list")["tools"][0]["inputSchema"]
    assert_portable(schema)
    assert r"[A-Z]\d+" in schema["properties"]["code"]["description"]
    assert '"T149"' in schema["properties"]["town"]["description"]
    assert schema["properties"]["size"] == {"type": "string", "enum": ["S", "M"], "description": 'Default: "M".'}
    for arguments in arguments_for(schema), {"code": "A1", "明細": [{"數量": 2}], "day": None}:
        assert (
            rpc("tools/call", name="quote", arguments=arguments)["structuredContent"]["output"]["lines"][0]["數量"] == 2
        )
    assert rpc("tools/call", name="quote", arguments=arguments_for(schema, code="no"))["isError"]


def test_a_workflow_role_is_offered_the_same_and_can_call_it(cast, server, worker, model, command):
    def respond(request):
        last = request["messages"][-1]
        (tool,) = request["tools"]
        return (
            last["content"] if last["role"] == "tool" else call("quote", arguments_for(tool["function"]["parameters"]))
        )

    model.respond = respond
    run = Chat(cast.owner, server).run(step("ask", "llm_call"), chatroomId=str(cast.room.id))
    assert '"數量":2' in run.output
    offered = model.requests[0]["tools"][0]["function"]
    assert_portable(offered["parameters"])
    assert "strict" not in offered
