"""One Redis subscription connection, shared by all the listeners of an event loop."""

import asyncio
import logging
from collections import deque
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field
from typing import Any

import orjson
from django.conf import settings
from redis import RedisError
from redis.asyncio import ConnectionPool
from redis.asyncio.connection import AbstractConnection

logger = logging.getLogger(__name__)

Message = dict[str, Any]

MAX_BACKLOG = 10_000
SUBSCRIBE_SECONDS = 2
PING_SECONDS = 15
RECONNECT_SECONDS = 0.25


class Listener:
    def __init__(self) -> None:
        self._backlog: deque[Message | None] = deque()
        self._arrived = asyncio.Event()
        self.listening = False

    async def next(self, timeout: float | None = None) -> Message | None:
        """The next message, or None after the timeout or where some may have been missed."""
        if not self._backlog:
            self._arrived.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(timeout):
                    await self._arrived.wait()
        return self._backlog.popleft() if self._backlog else None

    def discard_backlog(self) -> None:
        """For listeners to whom any number of messages only means "look again"."""
        self._backlog.clear()

    def deliver(self, messages: list[Message | None]) -> None:
        if len(self._backlog) >= MAX_BACKLOG:
            self._backlog = deque([None])
        self._backlog.extend(messages)
        self._arrived.set()


@dataclass
class Topic:
    listeners: set[Listener] = field(default_factory=set)
    confirmed: asyncio.Event = field(default_factory=asyncio.Event)


class Fanout:
    def __init__(self) -> None:
        self._topics: dict[str, Topic] = {}
        self._commands: asyncio.Queue[tuple[str, ...]] = asyncio.Queue()
        self._down = False
        # A fresh context, so that the task does not keep the first listener's request alive.
        self._task = asyncio.create_task(self._stay_connected(), context=Context())

    async def add(self, name: str, listener: Listener) -> None:
        if name not in self._topics:
            self._topics[name] = Topic()
            self._commands.put_nowait(("SUBSCRIBE", name))
        topic = self._topics[name]
        topic.listeners.add(listener)
        if not self._down:
            with suppress(TimeoutError):
                async with asyncio.timeout(SUBSCRIBE_SECONDS):
                    await topic.confirmed.wait()
        listener.listening = True

    def remove(self, name: str, listener: Listener) -> None:
        listeners = self._topics[name].listeners
        listeners.discard(listener)
        if not listeners:
            del self._topics[name]
            self._commands.put_nowait(("UNSUBSCRIBE", name))

    async def _stay_connected(self) -> None:
        # Under protocol 2 a message is an ordinary reply. A `socket_timeout` would swallow cancellations.
        pool = ConnectionPool.from_url(settings.REDIS_URL, protocol=2, socket_timeout=None)
        while True:
            connection = pool.make_connection()
            try:
                async with asyncio.timeout(PING_SECONDS):
                    await connection.connect()
                await self._serve(connection)
            except* (RedisError, OSError) as errors:
                if not self._down:
                    logger.warning("Lost the event connection: %s", errors.exceptions[0])
                self._down = True
            finally:
                await connection.disconnect(nowait=True)
            self._commands = asyncio.Queue()
            await asyncio.sleep(RECONNECT_SECONDS)

    async def _serve(self, connection: AbstractConnection) -> None:
        self._down = False
        self._commands = asyncio.Queue()
        if self._topics:
            self._commands.put_nowait(("SUBSCRIBE", *self._topics))
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._write(connection))
            while True:
                # The pings keep an idle read alive.
                async with asyncio.timeout(2 * PING_SECONDS):
                    self._dispatch(await connection.read_response())

    async def _write(self, connection: AbstractConnection) -> None:
        while True:
            command: tuple[str, ...] = ("PING",)
            with suppress(TimeoutError):
                async with asyncio.timeout(PING_SECONDS):
                    command = await self._commands.get()
            await connection.send_command(*command)

    def _dispatch(self, reply: Any) -> None:
        match reply:
            case [b"message", name, payload] if topic := self._topics.get(name.decode()):
                messages = orjson.loads(payload)
                for listener in topic.listeners:
                    listener.deliver(messages)
            case [b"subscribe", name, _] if topic := self._topics.get(name.decode()):
                topic.confirmed.set()
                # Whoever was listening before this confirmation was not really subscribed.
                for listener in topic.listeners:
                    if listener.listening:
                        listener.deliver([None])
