"""The MCP tools that describe tables, search records and run queries."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from chatrooms.core import json
from chatrooms.tables.schema.loading import room_snapshot
from commands.automation.mcp.read_tools import LARGEST_ANSWER_BYTES, LARGEST_CALL_BYTES, READ_TOOLS
from tests.access.sales import Sales
from tests.bad_input.careless import RAW_JSON
from tests.composer.llm.test_tool_schemas import assert_portable
from tests.support.agents import ACCEPT, answer_in, call_tool, refusal_in, tools_of
from tests.support.program import wait_for
from tests.support.slow_reads import slow_to_read
from tests.support.tables import Sheet, column

VALID = {
    "describe-tables": {"table": "Items"},
    "search-records": {"text": "a", "table": "Items"},
    "run-query": {"query": {"from": "Items"}, "cursor": None, "page_size": 1},
    "explain-queries": {},
}


def test_only_a_key_that_names_read_gets_them(cast, shop):
    command = shop.log_command()["agent_tool_name"]
    for bearer in (
        cast.owner,
        *(cast.owner.api_key(**each) for each in ({}, {"read_only": True}, {"scopes": ["run"]})),
    ):
        assert tools_of(cast, bearer).keys() <= {command}
        for name, arguments in VALID.items():
            assert refusal_in(call_tool(cast, bearer, name, **arguments))["error"] == "forbidden"
    assert tools_of(cast, cast.owner.api_key(scopes=["run", "read"])).keys() == {command, *VALID}
    reader = cast.owner.api_key(scopes=["read"])
    assert tools_of(cast, reader).keys() == VALID.keys()
    for name, tool in tools_of(cast, reader).items():
        assert_portable(tool["inputSchema"])
        assert tool["annotations"]["readOnlyHint"]
        assert answer_in(call_tool(cast, reader, name, **VALID[name]))
    assert refusal_in(call_tool(cast, reader, command, note="a"))["error"] == "forbidden"
    assert shop.rows(shop.log) == []


def test_they_see_what_the_keys_owner_sees(cast):
    sales = Sales(cast)
    Sheet(cast, "Wages", [column("Name")], member_access="none").add({"Name": "Harbour master"})
    key = sales.rep.api_key(scopes=["read"])

    def ask(tool, **arguments):
        return answer_in(call_tool(cast, key, tool, **arguments))

    tables = {table["name"]: table["columns"] for table in ask("describe-tables")["tables"]}
    assert tables.keys() == {"Customers", "Orders"}
    assert tables["Orders"] == [
        {"name": "Item", "type": "text"},
        {"name": "Customer", "type": "link", "links_to": "Customers"},
        {"name": "Price", "type": "integer"},
    ]
    for where in ({}, {"table": "Customers"}):
        (found,) = ask("search-records", text="harbour", **where)["records"]
        assert (found["table"], found["id"], found["label"]) == ("Customers", sales.own, "Harbour Cafe")
        assert ask("search-records", text="bakery", **where)["records"] == []
    orders = ask("run-query", query={"from": "Orders", "where": "$row.Item = 'tea'"})
    assert (orders["rows"], orders["labels"]) == ([["tea", sales.own, 9]], [[None, "Harbour Cafe", None]])
    for tool, arguments in (
        ("describe-tables", {"table": "Wages"}),
        ("search-records", {"table": "Wages", "text": "Harbour"}),
        ("run-query", {"query": {"from": "Wages"}}),
    ):
        assert refusal_in(call_tool(cast, key, tool, **arguments))["error"] in ("forbidden", "invalid_query")


def test_long_results_come_in_pages_that_fit_and_miss_nothing(cast):
    notes = Sheet(cast, "Notes", [column("Text")])
    ids = notes.add(*({"Text": f"note {'x' * 3900}"} for _ in range(60)))
    key, seen, cursor = cast.owner.api_key(scopes=["read"]), [], ""
    while cursor is not None:
        page = answer_in(call_tool(cast, key, "run-query", query={"from": "Notes"}, cursor=cursor))
        assert len(json.dumps(page)) <= LARGEST_ANSWER_BYTES
        seen, cursor = seen + [record["id"] for record in page["records"]], page["next_cursor"]
    assert seen == ids
    for where in ({}, {"table": "Notes"}):
        assert answer_in(call_tool(cast, key, "search-records", text="note", **where))["more_in"] == ["Notes"]
    joined = {"from": "Notes", "group_by": [], "select": [{"name": "All", "value": "$rows.Text"}]}
    assert "One row" in refusal_in(call_tool(cast, key, "run-query", query=joined))["message"]


def test_a_faulty_call_is_refused_in_words_that_a_model_can_use(cast, shop):
    key = cast.owner.api_key(scopes=["read"])
    refusal = refusal_in(call_tool(cast, key, "run-query", query={"from": "Items", "where": "$row.Nmae = 'a'"}))
    assert (refusal["errors"][0]["path"], "Name" in refusal["errors"][0]["hint"]) == ("query.where", True)
    padded = {"from": "Items", "where": " " * LARGEST_CALL_BYTES}
    assert refusal_in(call_tool(cast, key, "run-query", query=padded))["error"] == "too_large"


@pytest.mark.parametrize("name", [name for name in READ_TOOLS if VALID[name]])
def test_careless_arguments_are_never_a_fault(cast, shop, name):
    key = cast.owner.api_key(scopes=["read"])
    for field in VALID[name]:
        params = {"name": name, "arguments": VALID[name] | {field: "HOLE"}}
        request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        for raw in RAW_JSON:
            response = key.post(f"/mcp/chatroom/{cast.room.id}", request.replace(b'"HOLE"', raw), headers=ACCEPT)
            assert response.status_code == 400 or "result" in response.json(), (field, raw[:40], response.text)


def test_slow_queries_hold_up_no_write(cast, shop, server):
    command, agent = shop.log_command(), cast.owner.api_key(scopes=["run", "read"]).http(server)
    shop.add(Name="Tea")

    def call(name, **arguments):
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        return answer_in(agent.post(f"/mcp/chatroom/{cast.room.id}", json=request, headers=ACCEPT))

    with ThreadPoolExecutor(4) as clients, slow_to_read(room_snapshot(cast.owner.access).table("Items")) as brake:
        queries = [clients.submit(call, "run-query", query={"from": "Items", "limit": n}) for n in range(1, 5)]
        wait_for(lambda: brake.execute("SELECT count(*) FROM pg_locks WHERE NOT granted").fetchone()[0] >= 3)
        assert call(command["agent_tool_name"], note="meanwhile")["status"] == "succeeded"
        assert not any(query.done() for query in queries)
        brake.rollback()
        assert [len(query.result()["rows"]) for query in queries] == [1] * 4
