"""Sends a saved request, signed, through the guarded client."""

from collections.abc import Callable, Sequence
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from django.utils.translation import gettext_noop

from chatrooms.core import json
from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import Wording
from chatrooms.jobs.http.client import Fetched, OutboundError, RefusedAddress, fetch
from chatrooms.jobs.outbox.handlers import GiveUp, Message, Retry
from commands.automation.webhooks.signing import active_secrets, signature_headers
from commands.saved_requests import SavedRequest

_SKIPPED = Wording(gettext_noop("Skipped: it has since been removed or turned off."))

DELIVERY_SECONDS = 15
GONE = 410
SKIPPED = _SKIPPED()

Prepare = Callable[[Message], SavedRequest | None]
"""Gives a delivery's request, or None when whatever queued it has since been removed."""


def or_event(request: SavedRequest, event: dict[str, Any]) -> SavedRequest:
    """A request with no body of its own describes the event. A GET does not, as that would put records in a URL."""
    return request.with_body(event) if request.body is None and request.method != "GET" else request


async def send(request: SavedRequest, signing_secrets: Sequence[str], delivery_id: str, **limits: Any) -> Fetched:
    url, content, headers = request.url or "", b"", {}
    if request.method == "GET":
        url = _with_query(url, request.body)
    elif isinstance(request.body, str):
        content, headers = request.body.encode(), {"content-type": "text/plain; charset=utf-8"}
    elif request.body is not None:
        content, headers = json.dumps(request.body), {"content-type": "application/json"}
    headers |= {name.lower(): value for name, value in request.headers.items()}
    headers |= signature_headers(signing_secrets, delivery_id, content)
    return await fetch(request.method, url, headers=headers, content=content or None, **limits)


def _with_query(url: str, body: Any) -> str:
    """A GET has no body, so an object's members are added to its query. Those already there stay."""
    if not isinstance(body, dict):
        return url
    parts = urlsplit(url)
    saved = parse_qs(parts.query, keep_blank_values=True)
    added = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in body.items()
        if name not in saved
    }
    return parts._replace(query="&".join(filter(None, (parts.query, urlencode(added))))).geturl()


async def deliver(message: Message, prepare: Prepare) -> str:
    """One attempt at an outbox message. What it returns or raises shows in the run log."""
    request, signing_secrets = await in_database(lambda: (prepare(message), active_secrets(message.room_id)))
    if request is None:
        return SKIPPED
    try:
        # Only the status matters. A short answer is read so that its connection can be used again.
        answer = await send(
            request, signing_secrets, str(message.id), timeout=DELIVERY_SECONDS, max_bytes=4096, truncate=True
        )
    except RefusedAddress as error:
        raise GiveUp(str(error)) from None
    except OutboundError as error:
        raise Retry(str(error)) from None
    result = f"HTTP {answer.status}"
    if not 200 <= answer.status < 300:
        raise GiveUp(result) if answer.status == GONE else Retry(result)
    return result
