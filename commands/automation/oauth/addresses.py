"""The addresses of the protocol: our own, each room's as a resource, and those that a client may be sent back to."""

import re
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest

MCP_PATH = "mcp/chatroom"
RESOURCE_METADATA_PATH = ".well-known/oauth-protected-resource"

_LOOPBACK = re.compile(r"(https?://(?:localhost|127\.0\.0\.1|\[::1\]))(?::\d{1,5})?(?=[/?]|$)")
# Narrower than a URL, so that the host which the consent page names is the one that a browser goes to.
_HTTPS = re.compile(r"https://[A-Za-z0-9](?:[A-Za-z0-9.-]{0,252})(?::\d{1,5})?(?=[/?]|$)")
# RFC 8252 has an app name its scheme after its domain, and a few editors do not. Any other scheme could be one that
# runs a script, or that opens another browser at any site.
_APP_SCHEME = re.compile(
    r"(?:[a-z][a-z0-9-]{0,62}(?:\.[a-z0-9-]{1,63}){1,8}|cursor|vscode(?:-insiders)?|windsurf):(?=/)"
)
_PATH_AND_QUERY = re.compile(r"(?:[\w\-.~!$&'()*+,;=:@/?]|%[0-9A-Fa-f]{2}){0,1000}", re.ASCII)


def issuer_of(request: HttpRequest) -> str:
    """The public address, unless the client came by loopback: it refuses metadata that names another than it used."""
    try:
        used = f"{request.scheme}://{request.get_host()}"
    except DisallowedHost:
        return settings.COMPOSER_PUBLIC_URL
    return used if is_loopback(used) else settings.COMPOSER_PUBLIC_URL or used


def resource_of(request: HttpRequest, room_id: UUID) -> str:
    return f"{issuer_of(request)}/{MCP_PATH}/{room_id}"


def room_named_by(request: HttpRequest, resource: str) -> UUID | None:
    try:
        room_id = UUID(resource.removesuffix("/")[-36:])
    except ValueError:
        return None
    return room_id if resource.removesuffix("/").lower() == resource_of(request, room_id).lower() else None


def is_loopback(address: str) -> bool:
    return bool(_LOOPBACK.match(address))


def is_https(address: str) -> bool:
    """With no credentials and no fragment."""
    return _is_whole(_HTTPS, address)


def may_redirect_to(address: str) -> bool:
    return any(_is_whole(origin, address) for origin in (_HTTPS, _LOOPBACK, _APP_SCHEME))


def is_on_this_computer(address: str) -> bool:
    return is_loopback(address) or bool(_APP_SCHEME.match(address))


def destination_of(address: str) -> str:
    """What decides who gets a redirect. After an app's own scheme, a host means nothing and could mislead."""
    found = _APP_SCHEME.match(address)
    return f"{found[0]}//" if found else urlsplit(address).netloc


def _is_whole(origin: re.Pattern[str], address: str) -> bool:
    found = origin.match(address)
    return bool(found and address.isascii() and _PATH_AND_QUERY.fullmatch(address, found.end()))


def is_same_redirect(registered: str, asked: str) -> bool:
    """Exactly, but for a loopback port, which a desktop program is given only when it starts (RFC 8252)."""
    return may_redirect_to(asked) and _without_loopback_port(registered) == _without_loopback_port(asked)


def _without_loopback_port(address: str) -> str:
    found = _LOOPBACK.match(address)
    return found[1] + address[found.end() :] if found else address
