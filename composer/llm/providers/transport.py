"""The base of transports that adapt one server's HTTP for the library."""

from collections.abc import AsyncIterator

import httpx2

_ENCODING_HEADERS = ("content-encoding", "content-length", "transfer-encoding")


class Pooled(httpx2.AsyncBaseTransport):
    """Sends through a shared client, which holds the connections and honours the proxy variables."""

    def __init__(self, pool: httpx2.AsyncClient) -> None:
        self.pool = pool

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        response = await self.pool.send(request, stream=True)
        return with_body(response, response.aiter_bytes())


def with_body(response: httpx2.Response, body: AsyncIterator[bytes]) -> httpx2.Response:
    """The response with another, unencoded body. Closing it closes the original."""
    headers = [(name, value) for name, value in response.headers.multi_items() if name not in _ENCODING_HEADERS]
    return httpx2.Response(response.status_code, headers=headers, stream=_Body(response, body))


class _Body(httpx2.AsyncByteStream):
    def __init__(self, source: httpx2.Response, pieces: AsyncIterator[bytes]) -> None:
        self._source = source
        self._pieces = pieces

    def __aiter__(self) -> AsyncIterator[bytes]:
        return self._pieces

    async def aclose(self) -> None:
        await self._source.aclose()


async def lines(response: httpx2.Response) -> AsyncIterator[bytes]:
    """Lines with their endings. `aiter_lines` would also split at U+2028, which JSON strings may hold."""
    pending = bytearray()
    async for piece in response.aiter_bytes():
        *whole, rest = piece.split(b"\n")
        for line in whole:
            yield bytes(pending) + line + b"\n"
            pending.clear()
        pending += rest
    if pending:
        yield bytes(pending)
