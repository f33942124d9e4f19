"""Live events between processes, over the channel layer. Nothing is replayed: the truth stays in the publisher's rows.

Each topic is a group, in which the listeners of one event loop share a channel. Sockets, streams, long polls and
workers all listen so.
"""

import asyncio
import logging
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from functools import cache
from hashlib import sha1
from threading import Thread
from typing import Any

import orjson
import uvloop
from channels.layers import get_channel_layer
from django.db import transaction
from redis import RedisError

from chatrooms.core.storage.redis import ANSWER_SECONDS
from chatrooms.jobs.flag import Flag
from chatrooms.jobs.layer import subscriptions
from chatrooms.jobs.loops import per_loop

logger = logging.getLogger(__name__)

Message = dict[str, Any]

MAX_BACKLOG = 10_000


def group_of(topic: str) -> str:
    """A group's name must be short and plain, while a topic can hold a caller's client id."""
    return sha1(topic.encode(), usedforsecurity=False).hexdigest()


async def publish_async(topic: str, *messages: Mapping[str, Any]) -> None:
    await _send(topic, orjson.dumps(messages, default=str))


def publish(topic: str, *messages: Mapping[str, Any]) -> None:
    asyncio.run_coroutine_threadsafe(_send(topic, orjson.dumps(messages, default=str)), _publishing_loop()).result()


def publish_on_commit(topic: str, *messages: Mapping[str, Any]) -> None:
    transaction.on_commit(lambda: publish(topic, *messages))


async def _send(topic: str, messages: bytes) -> None:
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            await get_channel_layer().group_send(group_of(topic), {"type": "events", "json": messages})
    except (RedisError, TimeoutError) as error:
        logger.warning("Could not publish to %s: %r", topic, error)


@cache
def _publishing_loop() -> asyncio.AbstractEventLoop:
    """On our own threads, `async_to_sync` opens a loop and a connection for each message: 1 to 4 ms against 0.1."""
    loop = uvloop.new_event_loop()
    Thread(target=loop.run_forever, name="publishing", daemon=True).start()
    return loop


class Listener:
    """The layer's own queues have no limit, so messages wait here instead."""

    def __init__(self) -> None:
        self._backlog: deque[Message | None] = deque()
        self._arrived = Flag()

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


class Bell(Listener):
    """Keeps no messages, and needs no task: `ring` is called whenever some come or may have been missed."""

    def __init__(self, ring: Callable[[], None]) -> None:
        super().__init__()
        self._ring = ring

    def deliver(self, messages: list[Message | None]) -> None:
        self._ring()


@asynccontextmanager
async def subscribe(topic: str, listener: Listener | None = None) -> AsyncIterator[Listener]:
    """Hear everything published from now on. Subscribe first, then read the stored state.

    If Redis is away this goes on without it, and the listener is told of a gap when it is back.
    A topic's listeners get the same messages, so none may change them.
    """
    memberships, listener = _memberships(), listener or Listener()
    membership = memberships.get(topic) or memberships.setdefault(topic, _Membership(group_of(topic)))
    membership.listeners.add(listener)
    try:
        await membership.wait_until_joined()
        yield listener
    finally:
        membership.listeners.remove(listener)
        if not membership.listeners:
            memberships.pop(topic).leave()


class _Membership:
    """A channel in a group. A task of its own joins and leaves, so that no cancellation leaves half done."""

    def __init__(self, group: str) -> None:
        self.listeners: set[Listener] = set()
        self._group = group
        self._layer = get_channel_layer()
        self._subscriptions = subscriptions()
        self._may_go_on = Flag()
        self._leaving = Flag()
        self._task = self._subscriptions.start(self._belong())

    async def wait_until_joined(self) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(0 if self._subscriptions.is_down else ANSWER_SECONDS):
                await self._may_go_on.wait()
        self._may_go_on.set()

    def leave(self) -> None:
        self._leaving.set()

    async def _belong(self) -> None:
        channel = await self._join()
        relay = asyncio.create_task(self._relay(channel))
        try:
            await self._subscriptions.confirm()
            if self._may_go_on.is_set:
                self._report_gap()
            self._may_go_on.set()
            self._subscriptions.on_gap.add(self._report_gap)
            await self._leaving.wait()
            self._subscriptions.on_gap.discard(self._report_gap)
            with suppress(RedisError):
                await self._layer.group_discard(self._group, channel)
        finally:
            # The layer forgets a channel when its `receive` is cancelled.
            relay.cancel()

    async def _join(self) -> str:
        channel = ""
        if self._subscriptions.is_down:
            await self._subscriptions.confirm()
        while True:
            try:
                channel = channel or await self._layer.new_channel()
                await self._layer.group_add(self._group, channel)
                return channel
            except RedisError:
                self._may_go_on.set()
                await self._subscriptions.confirm()

    async def _relay(self, channel: str) -> None:
        while True:
            self._deliver(orjson.loads((await self._layer.receive(channel))["json"]))

    def _report_gap(self) -> None:
        self._deliver([None])

    def _deliver(self, messages: list[Message | None]) -> None:
        for listener in self.listeners:
            listener.deliver(messages)


_memberships = per_loop(dict[str, _Membership])
