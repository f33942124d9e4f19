"""Jobs for the real worker to run. Each leaves its trace in a Redis list."""

import asyncio
import os

from django.db import connection

from chatrooms.core.storage.redis import async_redis, redis
from chatrooms.jobs.leases import Lease, LeaseLost, hold


def note(trace, text):
    redis().rpush(trace, text)


def note_from_database(trace):
    with connection.cursor() as cursor:
        cursor.execute("SELECT 'queried'")
        note(trace, cursor.fetchone()[0])


def explode(secret):
    raise RuntimeError("a scripted fault")


def fail_once(trace):
    if redis().rpush(trace, "tried") == 1:
        raise RuntimeError("a scripted fault")


async def wait_under_lease(trace, key, fence, seconds):
    try:
        async with hold(Lease(key, fence)):
            await async_redis().rpush(trace, f"started {os.getpid()}")
            await asyncio.sleep(seconds)
    except LeaseLost:
        await async_redis().rpush(trace, "lost")
    else:
        await async_redis().rpush(trace, "finished")


async def wait_for_word(trace):
    """Returns a record's value, or fails with one."""
    await async_redis().rpush(trace, "started")
    while not (word := await async_redis().get(f"{trace}:word")):
        await asyncio.sleep(0.05)
    value = "-".join(["record", "value"])
    if word == b"fail":
        raise ValueError(value)
    return value
