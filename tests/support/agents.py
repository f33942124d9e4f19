"""What an agent sends to a room's MCP server."""

import json

ACCEPT = {"Accept": "application/json, text/event-stream"}


def send(cast, bearer, method, **params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    return bearer.post(f"/mcp/chatroom/{cast.room.id}", request, headers=ACCEPT)


def call_tool(cast, bearer, tool, /, **arguments):
    return send(cast, bearer, "tools/call", name=tool, arguments=arguments)


def _result(response):
    assert response.status_code == 200, response.content
    return response.json()["result"]


def tools_of(cast, bearer):
    return {tool["name"]: tool for tool in _result(send(cast, bearer, "tools/list"))["tools"]}


def answer_in(response):
    result = _result(response)
    assert not result.get("isError"), result
    return result["structuredContent"]


def refusal_in(response):
    result = _result(response)
    assert result["isError"]
    return json.loads(result["content"][0]["text"])
