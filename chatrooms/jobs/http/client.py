"""The one HTTP client for addresses that users supply.

The host is resolved as the socket opens, and the socket goes to the address that was checked,
so neither a redirect nor a second DNS answer leads to a private network. The transport is used
without a client around it: there is no cookie jar or proxy to share, and no URL is logged.
"""

import asyncio
import socket
from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import httpcore2
import httpx2
from django.conf import settings

from chatrooms.core.wording import lasting as _
from chatrooms.jobs.http.addresses import may_connect
from chatrooms.jobs.loops import per_loop

MAX_REDIRECTS = 3
CONNECT_SECONDS = 5
OWN_HEADERS = {"user-agent": "command-composer", "accept-encoding": "identity"}

# A slow name server ties up a thread, which must not be one that other work needs.
_resolvers = ThreadPoolExecutor(16, thread_name_prefix="resolver")
_lookups = per_loop(dict[str, asyncio.Future[list[str]]])


class OutboundError(Exception):
    """The request got no usable answer. The message holds no part of the URL, nor any header."""


class RefusedAddress(OutboundError):
    """The request was never sent, and sending it again would not help."""


@dataclass(frozen=True)
class Fetched:
    status: int
    headers: Mapping[str, str]
    body: bytes


class GuardedNetwork(httpcore2.AnyIOBackend):
    def __init__(self, only_public: bool = False) -> None:
        self.only_public = only_public

    async def connect_tcp(self, host: str, port: int, *_args: Any, **_options: Any) -> httpcore2.AsyncNetworkStream:
        allowed = () if self.only_public else settings.COMPOSER_ALLOWED_CALLBACK_HOSTS
        addresses = [a for a in await _resolve(host) if may_connect(host, a, port, allowed)]
        if not addresses:
            if self.only_public:
                raise RefusedAddress(_("The host has a private address."))
            raise RefusedAddress(_("The host has a private address and is not in COMPOSER_ALLOWED_CALLBACK_HOSTS."))
        for address in addresses:
            with suppress(httpcore2.ConnectError, httpcore2.ConnectTimeout):
                return await super().connect_tcp(address, port, CONNECT_SECONDS)
        raise OutboundError(_("Could not connect to the host."))


async def _resolve(host: str) -> list[str]:
    """Requests to one host share a lookup that is under way, so that it ties up only one thread."""
    lookups = _lookups()
    if host not in lookups:
        lookups[host] = asyncio.get_running_loop().run_in_executor(_resolvers, _addresses_of, host)
        lookups[host].add_done_callback(lambda _done: lookups.pop(host))
    if addresses := await asyncio.shield(lookups[host]):
        return addresses
    raise OutboundError(_("The host name could not be resolved."))


def _addresses_of(host: str) -> list[str]:
    try:
        return [str(answer[4][0]) for answer in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


class GuardedTransport(httpx2.AsyncHTTPTransport):
    def __init__(self, only_public: bool = False) -> None:
        # The base class has no argument for a network backend.
        self._pool = httpcore2.AsyncConnectionPool(
            ssl_context=httpx2.create_ssl_context(),
            max_connections=None,
            max_keepalive_connections=20,
            keepalive_expiry=4,
            network_backend=GuardedNetwork(only_public),
        )


_transport = per_loop(GuardedTransport)


def parse_url(url: str | httpx2.URL) -> httpx2.URL:
    with suppress(httpx2.InvalidURL):
        parsed = httpx2.URL(url)
        if parsed.scheme in ("http", "https") and parsed.host and 0 <= (parsed.port or 0) < 2**16:
            return parsed
    raise RefusedAddress(_("The URL must be a valid http or https URL."))


async def fetch(
    method: str,
    url: str,
    *,
    headers: Mapping[str, str] | None = None,
    content: bytes | None = None,
    timeout: float = 10.0,
    max_bytes: int = 1_000_000,
    truncate: bool = False,
) -> Fetched:
    """Make one request within a deadline. A longer answer is an error, unless `truncate`."""
    send = partial(_send, method.upper(), parse_url(url), headers or {}, content)
    return await _fetched(send, timeout, max_bytes, truncate)


async def fetch_public(url: str, *, timeout: float, max_bytes: int) -> Fetched:
    """GET an address that a stranger chose. It follows no redirect, and ignores the operator's list of hosts."""
    target = parse_url(url)
    request = httpx2.Request("GET", target, headers=_headers(target, {"accept": "application/json"}))
    async with GuardedTransport(only_public=True) as transport:
        return await _fetched(partial(transport.handle_async_request, request), timeout, max_bytes, truncate=False)


async def _fetched(
    send: Callable[[], Awaitable[httpx2.Response]], timeout: float, max_bytes: int, truncate: bool
) -> Fetched:
    try:
        async with asyncio.timeout(timeout):
            response = await send()
            body = await _read(response, max_bytes)
    except TimeoutError:
        raise OutboundError(_("No complete answer within {seconds} seconds.").format(seconds=f"{timeout:g}")) from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, UnicodeError) as error:
        # The library's message may quote a header.
        raise OutboundError(_("The request failed ({cause}).").format(cause=type(error).__name__)) from None
    if len(body) > max_bytes and not truncate:
        raise OutboundError(_("The answer is larger than {most} bytes.").format(most=f"{max_bytes:,}"))
    return Fetched(response.status_code, response.headers, body[:max_bytes])


async def _send(method: str, url: httpx2.URL, headers: Mapping[str, str], content: bytes | None) -> httpx2.Response:
    for _hop in range(MAX_REDIRECTS + 1):
        request = httpx2.Request(method, url, headers=_headers(url, headers), content=content)
        response = await _transport().handle_async_request(request)
        # Other redirects turn a POST into a GET, which would report a lost body as delivered.
        keeps_method = method in ("GET", "HEAD") or response.status_code in (307, 308)
        if not (response.has_redirect_location and keeps_method):
            return response
        await response.aclose()
        target = parse_url(url.join(response.headers["location"]))
        if (target.scheme, target.netloc) != (url.scheme, url.netloc):
            headers = {k: v for k, v in headers.items() if _is_shareable(k.lower())}
        url = target
    raise OutboundError(_("More than {most} redirects.").format(most=MAX_REDIRECTS))


def _is_shareable(header: str) -> bool:
    """Any other header may be a credential that was meant for the first host only."""
    return header == "content-type" or header.startswith("webhook-")


def _headers(url: httpx2.URL, given: Mapping[str, str]) -> httpx2.Headers:
    headers = httpx2.Headers(OWN_HEADERS, encoding="utf-8")
    if url.userinfo:
        credentials = b64encode(f"{url.username}:{url.password}".encode()).decode()
        headers["authorization"] = f"Basic {credentials}"
    for name, value in given.items():
        headers[name] = value
    return headers


async def _read(response: httpx2.Response, max_bytes: int) -> bytes:
    """The body, or as much of it as shows that it is too long."""
    body = bytearray()
    async with aclosing(response), aclosing(response.aiter_bytes()) as chunks:
        async for chunk in chunks:
            body += chunk
            if len(body) > max_bytes:
                break
    return bytes(body)
