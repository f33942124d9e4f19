"""The channel layer: channels-redis's pub/sub layer, and two things that it does not tell.

It does not say when Redis has taken a subscription, nor that it has reconnected and may have missed messages.
"""

import asyncio
import logging
from collections.abc import Callable, Coroutine
from contextlib import suppress
from contextvars import Context
from typing import Any
from uuid import uuid4
from weakref import WeakSet

from channels.layers import get_channel_layer
from channels_redis.pubsub import RedisPubSubChannelLayer
from redis import RedisError
from redis.asyncio.connection import AbstractConnection
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from chatrooms.jobs.loops import per_loop
from chatrooms.jobs.shared_connection import shared_connection_class

logger = logging.getLogger(__name__)

PING_SECONDS = 15
RECONNECT_SECONDS = 0.25
ECHO_SECONDS = 0.05


class ChannelLayer(RedisPubSubChannelLayer):
    def __init__(self, address: str) -> None:
        host = {
            "address": address,
            "connection_class": shared_connection_class(address),
            "protocol": 2,
            # A read timeout would drop an idle subscription, and on Python 3.11 swallow cancellations.
            "socket_timeout": None,
            "socket_connect_timeout": 2,
            "health_check_interval": PING_SECONDS,
            "retry": Retry(NoBackoff(), 1),
            "redis_connect_func": _on_connect,
        }
        super().__init__(hosts=[host])
        logging.getLogger("channels_redis.pubsub").addFilter(_without_outage_traces)


async def _on_connect(connection: AbstractConnection) -> None:
    await connection.on_connect()
    subscriptions().note_connection(connection)


def _without_outage_traces(record: logging.LogRecord) -> bool:
    """While Redis is away the layer logs an error with a traceback every second."""
    if record.exc_info and isinstance(error := record.exc_info[1], RedisError):
        record.msg, record.args, record.exc_info = "Lost the event connection: %s", (error,), None
        record.levelno, record.levelname = logging.WARNING, "WARNING"
    return True


class Subscriptions:
    """The state of one event loop's connection to the layer."""

    def __init__(self) -> None:
        self.is_down = False
        self.on_gap: set[Callable[[], None]] = set()
        """Called once the subscriptions stand again after a reconnection."""
        self._connections: WeakSet[AbstractConnection] = WeakSet()
        self._tasks: set[asyncio.Task[None]] = set()
        self._next_round: asyncio.Task[None] | None = None
        self._one_round = asyncio.Lock()
        self._channel = ""
        self._echoes: dict[str, asyncio.Event] = {}

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        # A fresh context, so that the task does not keep its caller's request alive.
        task = asyncio.create_task(work, context=Context())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def note_connection(self, connection: AbstractConnection) -> None:
        # A loop that has only published has missed nothing.
        if self._channel and connection in self._connections:
            self.start(self._report_gap())
        self._connections.add(connection)

    async def _report_gap(self) -> None:
        await self.confirm()
        for tell in self.on_gap:
            tell()

    async def confirm(self) -> None:
        """Wait, through any outage, until Redis has every subscription made so far. Callers share a round trip."""
        self._next_round = self._next_round or self.start(self._round())
        await asyncio.shield(self._next_round)

    async def _round(self) -> None:
        async with self._one_round:
            self._next_round = None
            group = uuid4().hex
            while True:
                try:
                    await self._echo(group)
                except RedisError:
                    self.is_down = True
                    await asyncio.sleep(RECONNECT_SECONDS)
                else:
                    self.is_down = False
                    return

    async def _echo(self, group: str) -> None:
        """Redis takes subscriptions in order, so a message from the newest group vouches for the others."""
        layer = get_channel_layer()
        if not self._channel:
            self._channel = await layer.new_channel()
            self.start(self._hear_echoes())
        heard = asyncio.Event()
        self._echoes = {group: heard}
        await layer.group_add(group, self._channel)
        while not heard.is_set():
            await layer.group_send(group, {"type": "echo", "group": group})
            with suppress(TimeoutError):
                async with asyncio.timeout(ECHO_SECONDS):
                    await heard.wait()
        await layer.group_discard(group, self._channel)

    async def _hear_echoes(self) -> None:
        while True:
            message = await get_channel_layer().receive(self._channel)
            if heard := self._echoes.get(message["group"]):
                heard.set()


subscriptions = per_loop(Subscriptions)
