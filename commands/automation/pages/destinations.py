"""Where a webhook or a callback is sent: an address of its own, or one of the room's API tools."""

from typing import Any

from django.http import QueryDict
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from commands.automation.webhooks.api_tools import api_tools_of
from commands.saved_requests import REDACTED

_OWN_REQUEST = ("url", "method", "headers")


def tool_names(access: RoomAccess) -> dict[str, str]:
    """Maps ids to names. Only managers may name an API tool."""
    tools = api_tools_of(access).values_list("id", "name") if access.is_manager else ()
    return {str(tool_id): name for tool_id, name in tools}


def with_destination(sender: dict[str, Any], form: QueryDict, prefix: str = "") -> dict[str, Any]:
    """An empty address keeps the saved one, which the form does not show."""
    if tool_id := form.get(f"{prefix}api_tool_id"):
        if tool_id == sender.get("api_tool_id"):
            return sender
        # The saved body is a secret of the old destination.
        return _without(sender, *_OWN_REQUEST, "body") | {"api_tool_id": tool_id}
    if sender.get("api_tool_id"):
        sender = _without(sender, "api_tool_id", "body")
    url = form.get(f"{prefix}url", "").strip()
    return sender | ({"url": url} if url else {})


def _without(sender: dict[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in sender.items() if key not in keys}


def destination_in_words(sender: dict[str, Any], tools: dict[str, str]) -> str:
    if tool_id := sender.get("api_tool_id"):
        return tools.get(tool_id) or _("An API tool")
    url = sender.get("url")
    return url if url and REDACTED not in url else _("(a saved secret, which is never shown)")
