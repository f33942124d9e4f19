"""The places where a room file has `<REDACTED>` for a secret. Each has a name, such as `api_tools/Slack/url`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from commands.plans.engine.entries import Entry
from commands.plans.references import Directory, by_place, joined, parts_of
from commands.plans.schemas import Object
from commands.saved_requests import REDACTED, REDACTED_BODY


@dataclass(frozen=True)
class _Place:
    holder: Object
    key: str
    api_tool: str
    """The API tool that the request names. A saved body is kept only while this stays the same."""


def fill_in(entries: list[Entry], secrets: Mapping[str, Any]) -> None:
    places = {name: place for entry, path in _paths(entries) for name, place in _places(entry, path, entry.given)}
    for name, value in secrets.items():
        if name not in places:
            raise INVALID_REQUEST(_("The file has no secret named {name}.").format(name=name), path="secrets")
        places[name].holder[places[name].key] = value


def missing_secrets(entries: list[Entry], directory: Directory) -> list[str]:
    """The secrets that the room does not already hold in the same place."""
    missing = []
    for entry, path in _paths(entries):
        old = directory.with_references(entry.old.value) if entry.old else {}
        held = {(name.lower(), place.api_tool) for name, place in _places(entry, path, old)}
        missing += [n for n, place in _places(entry, path, entry.given) if (n.lower(), place.api_tool) not in held]
    return missing


def secret_in_words(name: str) -> str:
    section, *parts = parts_of(name)
    if section == "api_tools":
        tool, *place = parts
        holder = _("the API tool “{tool}”").format(tool=tool)
    elif section == "commands":
        command, callback, *place = parts
        holder = _("the callback “{callback}” of the command “{command}”").format(callback=callback, command=command)
    else:
        table, trigger, number, *place = parts
        holder = _("webhook {number} of the trigger “{trigger}” in “{table}”")
        holder = holder.format(number=number, trigger=trigger, table=table)
    wordings = {
        "url": _("Web address for {holder}"),
        "headers": _("Header “{header}” for {holder}"),
        "body": _("Body for {holder}"),
    }
    return wordings[place[0]].format(holder=holder, header=place[-1])


def _paths(entries: list[Entry]) -> Iterator[tuple[Entry, tuple[str, ...]]]:
    kept = [entry for entry in entries if not entry.remove]
    for kind in ("api_tool", "command"):
        yield from ((entry, (entry.part.section, entry.name)) for entry in kept if entry.part.kind == kind)
    triggers = [entry for entry in kept if entry.part.kind == "trigger"]
    for (_both, place), entry in by_place(triggers, lambda entry: entry.label).items():
        table = entry.table.name if entry.table else ""
        yield entry, ("triggers", table, entry.name if place == 1 else f"{entry.name} ({place})")


def _places(entry: Entry, path: tuple[str, ...], value: Object) -> Iterator[tuple[str, _Place]]:
    for within, request in _requests(entry.part.kind, value):
        at, tool, headers = (*path, *within), str(request.get("api_tool_id")), request.get("headers")
        if request.get("url") == REDACTED:
            yield joined(*at, "url"), _Place(request, "url", tool)
        for name in [name for name, each in headers.items() if each == REDACTED] if isinstance(headers, dict) else ():
            yield joined(*at, "headers", name), _Place(request["headers"], name, tool)
        if request.get("body") == REDACTED_BODY:
            yield joined(*at, "body"), _Place(request, "body", tool)


def _requests(kind: str, value: Object) -> Iterable[tuple[tuple[object, ...], Object]]:
    if kind == "api_tool":
        return [((), value)]
    if kind == "command":
        definition = value.get("definition")
        callbacks = _objects(definition.get("callbacks") if isinstance(definition, dict) else None)
        return [((callback.get("name"),), callback) for callback in callbacks]
    webhooks = (action for action in _objects(value.get("actions")) if action.get("type") == "webhook")
    return [((number,), webhook) for number, webhook in enumerate(webhooks, start=1)]


def _objects(items: Any) -> list[Object]:
    return [each for each in items if isinstance(each, dict)] if isinstance(items, list) else []
