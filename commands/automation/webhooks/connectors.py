"""The API tools that a manager has opened to workflows. A workflow chooses what to send, never where."""

from dataclasses import dataclass, field
from typing import Any

from django.db.models import QuerySet

from chatrooms.core.permissions import RoomAccess
from chatrooms.jobs.http.client import Fetched
from commands.automation.models import ApiTool
from commands.automation.schemas import ConnectorOut
from commands.automation.webhooks.sending import send
from commands.automation.webhooks.signing import active_secrets
from commands.saved_requests import SavedRequest


@dataclass(frozen=True)
class Connector:
    name: str
    request: SavedRequest = field(repr=False)
    signing_secrets: tuple[str, ...] = field(repr=False)

    @property
    def method(self) -> str:
        return self.request.method


def _open_tools(access: RoomAccess) -> QuerySet[ApiTool]:
    return ApiTool.objects.filter(chatroom=access.room_id, open_to_workflows=True).order_by("name")


def list_connectors(access: RoomAccess) -> list[ConnectorOut]:
    return [
        ConnectorOut(
            id=tool.id,
            name=tool.name,
            description=tool.description,
            method=SavedRequest.unseal(tool.sealed_request).method,
        )
        for tool in _open_tools(access)
    ]


def find_connector(access: RoomAccess, name_or_id: str) -> Connector | None:
    """Find a tool by name, ignoring case unless two names differ only by case."""
    access.require_writable()
    tools = [tool for tool in _open_tools(access) if name_or_id.casefold() in (tool.name.casefold(), str(tool.id))]
    tool = min(tools, key=lambda tool: tool.name != name_or_id, default=None)
    if tool is None:
        return None
    return Connector(tool.name, SavedRequest.unseal(tool.sealed_request), active_secrets(access.room_id))


async def call_connector(connector: Connector, body: Any, *, delivery_id: str, timeout: float = 30.0) -> Fetched:
    return await send(_adding(connector.request, body), connector.signing_secrets, delivery_id, timeout=timeout)


def _adding(request: SavedRequest, body: Any) -> SavedRequest:
    """Add a workflow's body to the saved request. Saved values win, since any member can write a workflow."""
    if request.body is None:
        return request.with_body(body)
    if body is None or not isinstance(request.body, dict):
        return request
    return request.with_body((body if isinstance(body, dict) else {"input": body}) | request.body)
