import asyncio
from decimal import Decimal

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from commands.automation.mcp.tools import list_agent_tools
from tests.commands.automation.shop import ok
from tests.support.agents import ACCEPT, call_tool, refusal_in


@pytest.fixture
def commands(shop):
    find = {"kind": "find", "name": "entries", "table": "Log"}
    return {
        "write": shop.log_command(),
        "read": shop.command("Count log", [], [find], output={"entries": "count($entries)"}),
        "hidden": shop.log_command("Hidden", agent_enabled=False),
    }


@pytest.fixture
def mcp(cast, server):
    """Runs a coroutine function with the official client."""

    def run(bearer, work, mode="auto"):
        async def session():
            async with httpx2.AsyncClient(headers=bearer.headers, trust_env=False, timeout=60) as http:
                transport = streamable_http_client(f"{server.url}/mcp/chatroom/{cast.room.id}", http_client=http)
                async with Client(transport, mode=mode) as client:
                    return await work(client)

        return asyncio.run(session())

    return run


def rest(cast, command):
    return f"/private/agent_tools/{cast.room.id}/{command['agent_tool_name']}"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_official_client_lists_and_calls_commands(cast, shop, commands, mcp, mode):
    async def work(client):
        tools = {tool.title: tool for tool in (await client.list_tools()).tools}
        return tools, await client.call_tool(tools["Write log"].name, {"note": "hello", "amount": 1.1})

    tools, result = mcp(cast.member.api_key(), work, mode)
    assert {title: tool.annotations.read_only_hint for title, tool in tools.items()} == {
        "Write log": False,
        "Count log": True,
    }
    assert tools["Write log"].input_schema["required"] == ["note"]
    assert set(tools["Write log"].output_schema["properties"]["output"]["anyOf"][0]["properties"]) == {"id", "amount"}
    assert (result.is_error, result.structured_content["output"]) == (False, {"id": 1, "amount": "1.10"})
    assert shop.rows(shop.log) == [{"Note": "hello", "Amount": "1.10", "Who": str(cast.member.id)}]


def test_a_run_that_waits_for_approval_fits_the_output_schema(cast, shop, commands, mcp):
    ok(cast.owner.put(f"{shop.log['url']}/approval", {"approver_ids": [cast.owner.id], "on": ["insert"]}))
    result = mcp(cast.member, lambda client: client.call_tool(commands["write"]["agent_tool_name"], {"note": "a"}))
    assert (result.is_error, result.structured_content["status"]) == (False, "pending_approval")


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [({"note": "bad"}, "assertion_failed", "That note is bad"), ({"nite": "a"}, "invalid_inputs", "nite")],
)
def test_a_refusal_tells_the_model_what_to_do(cast, commands, arguments, error, words):
    refusal = refusal_in(call_tool(cast, cast.member, commands["write"]["agent_tool_name"], **arguments))
    assert (refusal["error"], words in refusal["message"]) == (error, True)
    assert refusal["advice"].startswith("Nothing was changed. ")


def test_numbers_never_pass_through_a_float(cast, shop, commands):
    ok(
        call_tool(
            cast, cast.member, commands["write"]["agent_tool_name"], note="a", amount=Decimal("9007199254740993.01")
        )
    )
    assert shop.rows(shop.log)[0]["Amount"] == "9007199254740993.01"


def test_a_command_that_is_not_agent_enabled_is_out_of_reach(cast, commands):
    for name in commands["hidden"]["id"], "Hidden", "hidden":
        assert refusal_in(call_tool(cast, cast.owner, name, note="a"))["error"] == "not_found"
        ok(cast.owner.post(rest(cast, {"agent_tool_name": name}), {"inputs": {"note": "a"}}), 404)


def test_a_read_only_key_is_offered_and_allowed_only_reads(cast, shop, commands, mcp):
    key = cast.owner.api_key(read_only=True, chatroom_id=cast.room.id)
    assert [tool.title for tool in mcp(key, lambda client: client.list_tools()).tools] == ["Count log"]
    assert ok(key.post(rest(cast, commands["read"])))["output"] == {"entries": 0}
    ok(key.post(rest(cast, commands["write"]), {"inputs": {"note": "a"}}), 403)
    assert refusal_in(call_tool(cast, key, commands["write"]["agent_tool_name"], note="a"))["error"] == "forbidden"
    assert shop.rows(shop.log) == []


def test_the_room_check_comes_first(cast):
    callers = cast.anonymous, cast.colleague, cast.outsider
    assert [call_tool(cast, caller, "any").status_code for caller in callers] == [401, 403, 404]


@pytest.mark.parametrize("body", [b" ", b"[]", b"{", b'{"jsonrpc": "2.0", "id": 1}', b"\xff", b"[" * 5000])
def test_a_malformed_message_is_a_client_error(cast, body):
    ok(cast.member.post(f"/mcp/chatroom/{cast.room.id}", body, headers=ACCEPT), 400)


def test_rest_gives_what_execute_gives_and_honours_idempotency(cast, shop, commands):
    key, body, headers = cast.member.api_key(), {"inputs": {"note": "a"}}, {"Idempotency-Key": "k"}
    first = ok(key.post(rest(cast, commands["write"]), body, headers=headers))
    assert ok(key.post(rest(cast, commands["write"]), body, headers=headers)) == first
    assert ok(cast.member.post(commands["write"]["execute_path"], body, headers=headers)) == first
    assert len(shop.rows(shop.log)) == 1


def test_rest_lists_the_tools(cast, commands):
    listed = ok(cast.member.api_key().get(f"/private/agent_tools/{cast.room.id}"))["items"]
    assert {tool["name"] for tool in listed} == {commands[kind]["agent_tool_name"] for kind in ("read", "write")}


def test_a_message_that_is_not_sent_as_json_is_refused_in_json(cast):
    assert ok(cast.owner.upload(f"/mcp/chatroom/{cast.room.id}", {}), 422)["detail"]["error"] == "invalid_request"


def test_a_message_that_is_too_long_is_refused_in_json(cast, commands):
    response = call_tool(cast, cast.member.api_key(), commands["write"]["agent_tool_name"], note="a" * 5 * 2**20)
    assert ok(response, 413)["detail"]["error"] == "too_large"


def test_listing_takes_one_query_for_any_number_of_tools(cast, shop, commands, django_assert_num_queries):
    shop.log_command("Private", visibility="private")
    access = cast.member.access
    with django_assert_num_queries(1):
        assert [tool.title for tool in list_agent_tools(access)] == ["Count log", "Write log"]
    assert len(list_agent_tools(cast.owner.access)) == 3
