"""A chatroom's MCP server. It is stateless, so each request gets its own and any process can answer."""

import asyncio
from collections.abc import Mapping
from typing import Any

import orjson
from django.http import HttpRequest, HttpResponse
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from chatrooms.core import json
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.errors.exceptions import as_refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.storage.database import in_database
from commands.automation.mcp.tools import AgentToolOut, explain_refusal, list_agent_tools
from commands.execution.running import execute_agent_tool

# A bulk write's thousand effects would crowd out the rest of a model's context.
SHOWN_EFFECTS = 20
# Most clients set their headers once for all calls, so a call can carry its own key.
KEY_IN_META = "idempotencyKey"
INSTRUCTIONS = (
    "Each tool is a saved operation on a team's tables. It does all of its work or none of it. "
    "A status of pending_approval means that a person will decide: do not call the tool again for it."
)


def _result_schema(output: dict[str, Any]) -> dict[str, Any]:
    properties = {
        "run_id": {"type": "string"},
        "status": {"enum": ["succeeded", "pending_approval"]},
        "output": {"anyOf": [output, {"type": "null"}]},
        "effects": {"type": "array", "items": {"type": "object"}, "description": f"The first {SHOWN_EFFECTS} changes."},
        "effect_count": {"type": "integer"},
    }
    return {"type": "object", "properties": properties, "required": ["run_id", "status"]}


def _described(tool: AgentToolOut) -> types.Tool:
    return types.Tool(
        name=tool.name,
        title=tool.title,
        description=tool.description,
        input_schema=_plain(tool.input_schema),
        output_schema=_plain(_result_schema(tool.output_schema)),
        annotations=types.ToolAnnotations(read_only_hint=tool.read_only, idempotent_hint=tool.read_only),
    )


def _plain(value: Any) -> Any:
    """The library would write a Decimal as a string, even where a schema needs a number."""
    return orjson.loads(json.dumps(value))


def _call(access: RoomAccess, name: str, request_body: bytes, header_key: str | None) -> types.CallToolResult:
    try:
        # The library has read the arguments too, but through floats.
        params = json.loads(request_body)["params"]
        key = (params.get("_meta") or {}).get(KEY_IN_META, header_key)
        result = execute_agent_tool(access, name, params.get("arguments") or {}, idempotency_key=key, source="agent")
    except Exception as error:
        refusal = as_refusal(error)
        if refusal is None:
            raise
        return types.CallToolResult(content=[_text(explain_refusal(refusal))], is_error=True)
    content = _plain(result.model_copy(update={"effects": result.effects[:SHOWN_EFFECTS]}))
    return types.CallToolResult(content=[_text(content)], structured_content=content)


def _text(value: Any) -> types.TextContent:
    return types.TextContent(type="text", text=json.dumps(value).decode())


def _server(access: RoomAccess, request_body: bytes, header_key: str | None) -> Server[Any]:
    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(tools=[_described(tool) for tool in await in_database(list_agent_tools, access)])

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        return await in_database(_call, access, params.name, request_body, header_key)

    return Server(
        "command-composer",
        title=access.room_name,
        instructions=INSTRUCTIONS,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # Our schemas map no parameter to a header, so a call need not list the tools to check that.
        get_tool_input_schema=lambda _name: None,
    )


async def answer(access: RoomAccess, request: HttpRequest, header_key: str | None) -> HttpResponse:
    """Pass a request that Django has read and authenticated to the library's ASGI transport."""
    # The library would refuse this in plain text, which no client expects.
    if not request.headers.get("Content-Type", "").lower().startswith("application/json"):
        raise INVALID_REQUEST("Send one JSON-RPC message, with the Content-Type application/json.")
    headers = [(name.lower().encode(), value.encode("latin-1")) for name, value in request.headers.items()]
    scope = {"type": "http", "method": "POST", "path": request.path, "query_string": b"", "headers": headers}
    incoming: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
    incoming.put_nowait({"type": "http.request", "body": request.body})
    response = HttpResponse()

    async def send(message: Mapping[str, Any]) -> None:
        if message["type"] == "http.response.start":
            response.status_code = message["status"]
            for name, value in message["headers"]:
                response[name.decode()] = value.decode("latin-1")
        else:
            response.write(message.get("body", b""))

    transport = StreamableHTTPSessionManager(
        _server(access, request.body, header_key), json_response=True, stateless=True
    )
    async with transport.run():
        await transport.handle_request(scope, incoming.get, send)
    return response
