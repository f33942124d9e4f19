"""This process's Redis clients. Callers wait for a pooled connection rather than fail when all are in use."""

import asyncio
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

from django.conf import settings
from redis import BlockingConnectionPool, Redis
from redis import asyncio as aioredis
from redis.asyncio.retry import Retry as AsyncRetry
from redis.backoff import NoBackoff
from redis.exceptions import TimeoutError as RedisTimeout
from redis.retry import Retry

ANSWER_SECONDS = 10

_POOL = {"max_connections": 32, "timeout": ANSWER_SECONDS, "socket_connect_timeout": 2}
_async_clients: WeakKeyDictionary[asyncio.AbstractEventLoop, aioredis.Redis] = WeakKeyDictionary()


@cache
def redis(retries: int = 1) -> Redis:
    """A retry replaces a connection that has died unnoticed. It also repeats a command whose answer was lost."""
    retry = Retry(NoBackoff(), retries)
    pool = BlockingConnectionPool.from_url(settings.REDIS_URL, retry=retry, socket_timeout=ANSWER_SECONDS, **_POOL)
    return Redis.from_pool(pool)


def count_within(key: str, seconds: int) -> int:
    """Add one to a count that all processes share, and that starts again this long after its first."""
    with redis().pipeline() as pipeline:
        pipeline.incr(key)
        pipeline.expire(key, seconds, nx=True)
        return int(pipeline.execute()[0])


class _CancellableRedis(aioredis.Redis):
    """Under a `socket_timeout` redis-py sends through `wait_for`, which on Python 3.11 can swallow a cancellation."""

    async def execute_command(self, *args: Any, **options: Any) -> Any:
        try:
            async with asyncio.timeout(ANSWER_SECONDS):
                return await super().execute_command(*args, **options)
        except TimeoutError:
            raise RedisTimeout(f"No answer in {ANSWER_SECONDS} s.") from None


def async_redis() -> aioredis.Redis:
    loop = asyncio.get_running_loop()
    if loop not in _async_clients:
        retry = AsyncRetry(NoBackoff(), 1)
        pool = aioredis.BlockingConnectionPool.from_url(settings.REDIS_URL, retry=retry, socket_timeout=None, **_POOL)
        _async_clients[loop] = _CancellableRedis.from_pool(pool)
    return _async_clients[loop]
