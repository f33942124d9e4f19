"""An HTTP request that a user saved. Its URL, header values and body are secrets."""

import re
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import urlsplit

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.auth.encryption import seal, unseal
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.automation import UNRESTORABLE_SECRET
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.wording import Wording, at_path

REDACTED = "<REDACTED>"
REDACTED_BODY = {"redacted": REDACTED}
MAX_HEADERS = 50
MAX_BYTES = 64 * 1024

_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_SET_WHEN_SENDING = re.compile("host|connection|content-length|transfer-encoding|webhook-.*", re.IGNORECASE)
_UNRESTORABLE = Wording("callback '{name}' redacted {part} requires an existing live value").for_people(
    lambda **_values: _("A hidden address, header or body has no saved value for this site. Type it in, or remove it.")
)


@dataclass(frozen=True)
class SavedRequest:
    """`url` is None where an API tool supplies it."""

    url: str | None = field(repr=False)
    method: str = "POST"
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    body: Any = field(default=None, repr=False)

    def seal(self) -> str:
        return seal(json.dumps(vars(self)).decode())

    @classmethod
    def unseal(cls, sealed: str) -> "SavedRequest":
        return cls(**json.loads(unseal(sealed)))

    @property
    def host(self) -> str:
        return urlsplit(self.url or "").hostname or ""

    def redacted(self) -> "SavedRequest":
        body = None if self.body is None else dict(REDACTED_BODY)
        return SavedRequest(self.url and REDACTED, self.method, dict.fromkeys(self.headers, REDACTED), body)

    def problems(self) -> list[tuple[str, str]]:
        """Why it could not be sent, as keys and messages that quote no secret. Placeholders pass."""
        found = []
        if self.url is not None and self.url != REDACTED and _origin(self.url) is None:
            found.append(("url", _("The URL must be a whole http or https URL, without spaces.")))
        if len(self.headers) > MAX_HEADERS:
            found.append(("headers", _("A request can have at most {most} headers.").format(most=MAX_HEADERS)))
        for name, value in self.headers.items():
            if not _HEADER_NAME.fullmatch(name) or _SET_WHEN_SENDING.fullmatch(name):
                found.append(("headers", _("'{name}' is not a header that can be set.").format(name=name[:100])))
            elif not value.isprintable() or value != value.strip():
                found.append(
                    ("headers", _("The value of {name} must be one line, with no space around it.").format(name=name))
                )
        if len(json.dumps(vars(self))) > MAX_BYTES:
            found.append(("body", _("A saved request can be at most {size} KB.").format(size=MAX_BYTES // 1024)))
        return found

    def restored(self, name: str, live: "SavedRequest | None") -> "SavedRequest":
        """With each placeholder's value taken from `live`. No secret follows the URL to another origin."""
        url = self.url
        if url == REDACTED:
            if live is None or live.url is None:
                raise _unrestorable(name, "url")
            url = live.url
        if live is None or _origin(url or "") != _origin(live.url or ""):
            live = SavedRequest(url)
        stored = {header.lower(): value for header, value in live.headers.items()}
        headers = {
            header: _restored(name, f"header '{header}'", value, stored.get(header.lower()))
            for header, value in self.headers.items()
        }
        if self.body == REDACTED_BODY:
            return SavedRequest(url, self.method, headers, _restored(name, "body", REDACTED, live.body))
        return SavedRequest(url, self.method, headers, _restored(name, "body value", self.body, live.body))

    def renewed_by(self, newer: "SavedRequest") -> "SavedRequest":
        """With the URL and header values that have replaced its own, if both requests go to one origin."""
        if _origin(self.url or "") != _origin(newer.url or ""):
            return self
        values = {name.lower(): value for name, value in newer.headers.items()}
        headers = {name: values.get(name.lower(), value) for name, value in self.headers.items()}
        return replace(self, url=newer.url, headers=headers)

    def with_body(self, body: Any) -> "SavedRequest":
        """An object is laid over the saved one, key by key. Anything else but None replaces it."""
        if isinstance(body, dict) and isinstance(self.body, dict):
            body = self.body | body
        return self if body is None else replace(self, body=body)


def accept_request(name: str, given: SavedRequest, live: SavedRequest | None) -> SavedRequest:
    """The request to store, or a refusal."""
    for key, message in given.problems():
        raise INVALID_REQUEST(at_path(name, message), path=key)
    return given.restored(name, live)


def _origin(url: str) -> tuple[str, str, int] | None:
    """None for a URL that cannot be requested."""
    try:
        parts = urlsplit(url)
        port = parts.port or {"http": 80, "https": 443}.get(parts.scheme, 0)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname or " " in url or not url.isprintable():
        return None
    return parts.scheme, parts.hostname, port


def _restored(name: str, part: str, given: Any, live: Any) -> Any:
    if isinstance(given, dict):
        members = live if isinstance(live, dict) else {}
        return {key: _restored(name, part, value, members.get(key)) for key, value in given.items()}
    if isinstance(given, list):
        items = dict(enumerate(live)) if isinstance(live, list) else {}
        return [_restored(name, part, value, items.get(position)) for position, value in enumerate(given)]
    if given == REDACTED and live is None:
        raise _unrestorable(name, part)
    return live if given == REDACTED else given


def _unrestorable(name: str, part: str) -> Refusal:
    return UNRESTORABLE_SECRET(_UNRESTORABLE(name=name, part=part))
