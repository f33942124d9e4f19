"""The shapes of `callbacks` and `triggers`, and their checking. No message here repeats a secret."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal

from django.utils.translation import gettext as _
from pydantic import Field

from chatrooms.expressions import did_you_mean
from chatrooms.tables.writes.requests import Event
from commands.language.compiling.context import Site
from commands.language.parts import Part
from commands.saved_requests import SavedRequest

PLACEHOLDER = re.compile(r"\$(?P<holder>input|output|run)\.(?P<name>.+)")


class Callback(Part):
    """An HTTP request. A body string that is exactly `$input.x`, `$output.x` or `$run.id` is filled in."""

    name: str = Field(min_length=1, max_length=100)
    url: str | None = Field(None, max_length=4000)
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "POST"
    headers: dict[str, str] = {}
    body: Any = None
    api_tool_id: str | None = None

    @property
    def request(self) -> SavedRequest:
        return SavedRequest(self.url, self.method, self.headers, self.body)


class Trigger(Part):
    on: Event
    callback: str


def check_callbacks(
    site: Site, callbacks: Sequence[object], triggers: Sequence[object], outputs: Collection[str]
) -> dict[str, Site]:
    """Gives the place of each callback that names an API tool, with that tool's id as its key."""
    places: dict[str, Site] = {}
    tools = {}
    for index, raw in enumerate(callbacks):
        place = site.at("callbacks", index)
        if callback := place.read(Callback, raw):
            if places.setdefault(callback.name, place) is not place:
                place.at("name").error(
                    "duplicate_name",
                    _("There is already a callback named '{callback}'.").format(callback=callback.name),
                )
            _check_request(place, callback)
            _check_body(place.at("body"), callback.body, outputs)
            if callback.api_tool_id is not None:
                tools[callback.api_tool_id] = place.at("api_tool_id")
    _check_triggers(site, triggers, places)
    return tools


def _check_request(site: Site, callback: Callback) -> None:
    if (callback.url is None) == (callback.api_tool_id is None):
        site.error("invalid_shape", _("A callback needs either 'url' or 'api_tool_id'."))
    elif callback.url is None:
        for key in sorted({"method", "headers"} & callback.model_fields_set):
            site.at(key).error("unknown_key", _("An API tool has its own '{key}'.").format(key=key))
    for key, message in callback.request.problems():
        site.at(key).error("invalid_callback", message)


def _check_body(site: Site, body: Any, outputs: Collection[str]) -> None:
    if isinstance(body, dict | list):
        for child in body.values() if isinstance(body, dict) else body:
            _check_body(site, child, outputs)
    elif isinstance(body, str) and (found := PLACEHOLDER.fullmatch(body)):
        holder, name = found["holder"], found["name"]
        known = {"input": site.frame.inputs, "output": outputs, "run": ("id",)}[holder]
        if name not in known:
            site.error(
                "unknown_field",
                _("${holder} has no field '{name}'.").format(holder=holder, name=name),
                did_you_mean(name, known),
            )
        elif holder == "input":
            site.frame.ledger.inputs_read.add(name)


def _check_triggers(site: Site, triggers: Sequence[object], callbacks: Mapping[str, Site]) -> None:
    wired = set()
    for index, raw in enumerate(triggers):
        place = site.at("triggers", index)
        if trigger := place.read(Trigger, raw):
            if trigger.callback not in callbacks:
                hint = did_you_mean(trigger.callback, callbacks) or _("Add it to definition.callbacks.")
                place.at("callback").error(
                    "unknown_callback", _("There is no callback '{callback}'.").format(callback=trigger.callback), hint
                )
            wired.add(trigger.callback)
    for name, place in callbacks.items():
        if name not in wired:
            message = _("No trigger sends '{name}'.").format(name=name)
            place.advise("unused_callback", message, _("Name it as the `callback` of one of the `triggers`."))
