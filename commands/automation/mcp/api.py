import asyncio
from typing import Any, Literal

from django.db import connection
from django.http import HttpResponse
from pydantic import BaseModel, Field
from rest_framework.response import Response

from chatrooms.core.auth.credentials import KeyScope
from chatrooms.core.web.rest import Listing, Reply, RoomView, operation
from chatrooms.tables.writes.schemas import Pending, RunResult
from commands.automation.mcp.read_tools import calls_read_tool
from commands.automation.mcp.tools import AgentToolOut, list_agent_tools
from commands.automation.oauth.authentication import GrantAuthentication, challenge
from commands.automation.oauth.cors import OpenToAnyOrigin
from commands.automation.schemas import AgentCall
from commands.execution.running import execute_agent_tool


class AgentView(RoomView):
    """A read-only key may POST here: the run itself refuses a command that writes."""

    reading_scopes = ("run",)
    writing_scopes: tuple[KeyScope, ...] = ("run",)
    checks_key_limits = True
    writes_room = True


class AgentToolsView(AgentView):
    @operation(Listing[AgentToolOut])
    def get(self) -> Listing[AgentToolOut]:
        """List the room's agent_enabled commands, with JSON Schemas of their inputs and output."""
        return Listing(items=list_agent_tools(self.access))


class AgentToolView(AgentView):
    @operation(RunResult, also={202: Pending})
    def post(self, agent_tool_name: str, body: AgentCall, idempotency_key: str | None) -> Reply:
        """Run an agent_enabled command by its tool name."""
        result = execute_agent_tool(
            self.access, agent_tool_name, body.inputs, idempotency_key=idempotency_key, source="agent"
        )
        return Reply(result, result.http_status)


class JsonRpcRequest(BaseModel):
    jsonrpc: Literal["2.0"]
    id: int | str | None = Field(None, description="A notification has none.")
    method: str = Field(examples=["tools/list"])
    params: dict[str, Any] = {}


class JsonRpcAnswer(BaseModel):
    """It has `result` or `error`."""

    jsonrpc: Literal["2.0"]
    id: int | str | None = None
    result: dict[str, Any] | None = None
    error: dict[str, Any] | None = None


class McpView(OpenToAnyOrigin, AgentView):
    authentication_classes = (GrantAuthentication,)
    protocol_error_shape = JsonRpcAnswer
    writing_scopes = ("run", "read")
    is_query = staticmethod(calls_read_tool)

    @operation(JsonRpcAnswer, also={202: None}, documented_body=JsonRpcRequest)
    def post(self, idempotency_key: str | None) -> HttpResponse:
        """Speak MCP over streamable HTTP.

        The tools are the room's agent_enabled commands. A credential that names the scope `read` also gets
        tools that describe tables, search records and run queries.
        """
        # Imported here so that only a web process that serves agents pays for the library.
        from commands.automation.mcp.server import Exchange, answer

        # The view is synchronous so that it waits in the room's queue. Its queries run on other threads.
        connection.close()
        return asyncio.run(answer(Exchange(self.caller, self.access, self.http_request, idempotency_key)))

    def handle_exception(self, exc: Exception) -> Response:
        response = super().handle_exception(exc)
        if (status := response.status_code) in (401, 403):
            response["WWW-Authenticate"] = challenge(self.http_request, self.kwargs["chatroom_id"], status)
        return response
