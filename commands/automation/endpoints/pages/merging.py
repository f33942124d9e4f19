"""Keeping what a colleague saved to a form or webhook while its page was open."""

from typing import Any

from django.http import HttpRequest
from django.utils.translation import gettext as _

from chatrooms.core.web.merging import Part, State
from chatrooms.core.web.pages.editing import merged, opened_state, secret_digest, value_text
from commands.automation.endpoints.permissions import find_endpoint
from commands.automation.endpoints.schemas import EndpointOut, EndpointSpec, SignatureSpec

_CHOICES = "choices."


def shown_state(saved: EndpointOut) -> State:
    """What the page showed. A secret and a long sample are there as digests."""
    choices = {path: [each.id for each in records] for path, records in saved.choices.items()}
    secret = find_endpoint(saved.command_id, saved.id).sealed_secret
    return _state(saved, choices) | {"secret": secret_digest(secret)}


def merged_spec(request: HttpRequest, spec: EndpointSpec, saved: EndpointOut) -> EndpointSpec:
    """`saved` must have been read under the room's lock."""
    mine, current = _state(spec, spec.choices), shown_state(saved)
    secret = spec.signature and spec.signature.secret
    if secret:
        mine["secret"] = secret_digest(secret)
    paths = {_CHOICES + path: path for path in spec.choices}
    none_ticked: dict[str, Any] = {key: [] for key in paths}
    opened = opened_state(request)
    parts = _parts() | {key: Part(path, "members") for key, path in paths.items()}
    fields = merged(request, mine, none_ticked | dict(current), parts, opened=opened and none_ticked | dict(opened))
    fields["choices"] = {path: fields.pop(key) for key, path in paths.items()}
    fields["sample"] = spec.sample if fields["sample"] == mine["sample"] else saved.sample
    secret = secret if fields.pop("secret", None) == mine.get("secret") else None
    fields["signature"] = fields["signature"] and SignatureSpec(**fields["signature"], secret=secret)
    return spec.model_copy(update=fields)


def _state(endpoint: EndpointOut | EndpointSpec, choices: dict[str, list[int]]) -> dict[str, Any]:
    state = {
        key: getattr(endpoint, key) for key in ("name", "show_output", "description", "thanks", "inputs", "dedupe")
    }
    state["signature"] = endpoint.signature and endpoint.signature.model_dump(exclude={"secret"})
    state["left_out"] = sorted(endpoint.left_out)
    state["sample"] = secret_digest(endpoint.sample)
    return state | {_CHOICES + path: sorted(ids) for path, ids in choices.items()}


def _parts() -> dict[str, Part]:
    return {
        "name": Part(_("Name")),
        "show_output": Part(_("Show the command’s output to whoever sends it")),
        "description": Part(_("Text above the form")),
        "thanks": Part(_("Text once it is sent")),
        "left_out": Part(_("It asks for"), "members"),
        "inputs": Part(_("Inputs"), "nested"),
        "dedupe": Part(_("What tells one call from another")),
        "signature": Part(
            _("Signature"), show=lambda signature: value_text([*filter(None, (signature or {}).values())])
        ),
        "secret": Part(_("Secret"), show=lambda _digest: _("(a saved secret, which is never shown)")),
        "sample": Part(_("A sample body"), show=lambda _digest: _("A sample body")),
    }
