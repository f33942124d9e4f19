"""A Redis connection that several tasks can use, as the channel layer's reader and subscribers do.

redis-py lets each of them reconnect, and takes a socket for connected before its handshake has ended. Then one task
reads the replies that another is waiting for.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from redis.asyncio.connection import AbstractConnection, Connection, parse_url


class _Shared(AbstractConnection):
    """While one task opens or closes it, the others wait."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._changing = asyncio.Lock()
        self._changer: asyncio.Task[Any] | None = None

    @asynccontextmanager
    async def _alone(self) -> AsyncIterator[None]:
        if self._changer is asyncio.current_task():
            yield
            return
        async with self._changing:
            self._changer = asyncio.current_task()
            try:
                yield
            finally:
                self._changer = None

    async def _settled(self) -> None:
        if self._changing.locked():
            async with self._alone():
                pass

    async def connect_check_health(self, *arguments: Any, **options: Any) -> None:
        async with self._alone():
            await super().connect_check_health(*arguments, **options)

    async def disconnect(self, *arguments: Any, **options: Any) -> None:
        async with self._alone():
            await super().disconnect(*arguments, **options)

    async def send_packed_command(self, *arguments: Any, **options: Any) -> None:
        await self._settled()
        await super().send_packed_command(*arguments, **options)

    async def read_response(self, *arguments: Any, **options: Any) -> Any:
        await self._settled()
        return await super().read_response(*arguments, **options)


def shared_connection_class(address: str) -> type[AbstractConnection]:
    """For TCP, TLS or a Unix socket, as the address says."""
    return type("SharedConnection", (_Shared, parse_url(address).get("connection_class", Connection)), {})
