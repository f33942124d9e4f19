"""This process's Redis clients. Callers wait for a pooled connection rather than fail when all are in use."""

import asyncio
from functools import cache
from weakref import WeakKeyDictionary

from django.conf import settings
from redis import BlockingConnectionPool, Redis
from redis import asyncio as aioredis
from redis.asyncio.retry import Retry as AsyncRetry
from redis.backoff import NoBackoff
from redis.retry import Retry

_POOL = {"max_connections": 32, "timeout": 10, "socket_timeout": 10, "socket_connect_timeout": 2}
_async_clients: WeakKeyDictionary[asyncio.AbstractEventLoop, aioredis.Redis] = WeakKeyDictionary()


@cache
def redis() -> Redis:
    # One retry replaces a connection that a restart of the server left dead.
    return Redis.from_pool(BlockingConnectionPool.from_url(settings.REDIS_URL, retry=Retry(NoBackoff(), 1), **_POOL))


def async_redis() -> aioredis.Redis:
    loop = asyncio.get_running_loop()
    if loop not in _async_clients:
        pool = aioredis.BlockingConnectionPool.from_url(settings.REDIS_URL, retry=AsyncRetry(NoBackoff(), 1), **_POOL)
        _async_clients[loop] = aioredis.Redis.from_pool(pool)
    return _async_clients[loop]
