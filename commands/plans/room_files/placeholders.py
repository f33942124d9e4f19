"""The places where a room file has `<REDACTED>` for a secret. Each has a name, such as `api_tools/Slack/url`."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from commands.saved_requests import REDACTED, REDACTED_BODY
from composer.room_files.references import joined
from composer.room_files.schemas import Object, RoomFile, by_place


@dataclass(frozen=True)
class _Place:
    holder: Object
    key: str
    api_tool: str
    """The API tool that the request names. A saved body is kept only while this stays the same."""


def fill_in(room: RoomFile, secrets: Mapping[str, Any]) -> None:
    places = _places(room)
    for name, value in secrets.items():
        if name not in places:
            raise INVALID_REQUEST(_("The file has no secret named {name}.").format(name=name), path="secrets")
        places[name].holder[places[name].key] = value


def missing_secrets(room: RoomFile, live: RoomFile) -> list[str]:
    """Those that `live` does not hold in the same place."""
    held = {(name.lower(), place.api_tool) for name, place in _places(live).items()}
    return [name for name, place in _places(room).items() if (name.lower(), place.api_tool) not in held]


def _places(room: RoomFile) -> dict[str, _Place]:
    places = {}
    for path, request in _requests(room):
        tool, headers = str(request.get("api_tool_id")), request.get("headers")
        if request.get("url") == REDACTED:
            places[joined(*path, "url")] = _Place(request, "url", tool)
        if isinstance(headers, dict):
            hidden = (name for name, value in headers.items() if value == REDACTED)
            places |= {joined(*path, "headers", name): _Place(headers, name, tool) for name in hidden}
        if request.get("body") == REDACTED_BODY:
            places[joined(*path, "body")] = _Place(request, "body", tool)
    return places


def _requests(room: RoomFile) -> Iterator[tuple[tuple[object, ...], Object]]:
    for tool in room.api_tools:
        yield ("api_tools", tool.name), vars(tool)
    for command in room.commands:
        callbacks = command.definition.get("callbacks")
        for callback in callbacks if isinstance(callbacks, list) else ():
            if isinstance(callback, dict):
                yield ("commands", command.name, callback.get("name")), callback
    for table in room.tables:
        for (name, place), trigger in by_place(table.triggers).items():
            for number, webhook in enumerate(webhooks_in(trigger.actions), start=1):
                yield ("triggers", table.name, name if place == 1 else f"{name} ({place})", number), webhook


def webhooks_in(actions: list[Object]) -> list[Object]:
    return [action for action in actions if action.get("type") == "webhook"]
