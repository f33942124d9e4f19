"""Live events between processes. Nothing is replayed: the truth stays in the publisher's rows."""

import logging
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import orjson
from django.db import transaction
from redis import RedisError

from chatrooms.core.storage.redis import async_redis, redis
from chatrooms.jobs.fanout import Fanout, Listener
from chatrooms.jobs.loops import per_loop

__all__ = ["Listener", "publish", "publish_async", "publish_on_commit", "subscribe"]

logger = logging.getLogger(__name__)

_fanout = per_loop(Fanout)


def _topic(channel: str) -> str:
    return f"events:{channel}"


def publish(channel: str, *messages: Mapping[str, Any]) -> None:
    try:
        redis().publish(_topic(channel), orjson.dumps(messages, default=str))
    except RedisError as error:
        logger.warning("Could not publish to %s: %s", channel, error)


def publish_on_commit(channel: str, *messages: Mapping[str, Any]) -> None:
    transaction.on_commit(lambda: publish(channel, *messages))


async def publish_async(channel: str, *messages: Mapping[str, Any]) -> None:
    try:
        await async_redis().publish(_topic(channel), orjson.dumps(messages, default=str))
    except RedisError as error:
        logger.warning("Could not publish to %s: %s", channel, error)


@asynccontextmanager
async def subscribe(channel: str) -> AsyncIterator[Listener]:
    """Hear everything published from now on. Subscribe first, then read the stored state."""
    fanout, topic, listener = _fanout(), _topic(channel), Listener()
    try:
        await fanout.add(topic, listener)
        yield listener
    finally:
        fanout.remove(topic, listener)
