import asyncio
from contextlib import AsyncExitStack

import pytest
import uvloop
from channels.layers import get_channel_layer
from django.db import transaction

from chatrooms.core.storage.database import in_database
from chatrooms.core.storage.redis import redis
from chatrooms.jobs.events import MAX_BACKLOG, group_of, publish, publish_async, publish_on_commit, subscribe
from tests.support.environment import VALKEY
from tests.support.program import wait_for


def subscribers(channel):
    return redis().pubsub_numsub(f"asgi__group__{group_of(channel)}")[0][1]


def test_messages_arrive_in_order_from_the_moment_of_subscribing(key):
    async def listen():
        publish(key, {"n": 0})
        async with subscribe(key) as listener:
            publish(key, {"n": 1}, {"n": 2})
            await publish_async(key, {"n": 3})
            return [await listener.next(5) for _ in range(3)] + [await listener.next(0.05)]

    assert asyncio.run(listen()) == [{"n": 1}, {"n": 2}, {"n": 3}, None]


def test_thousands_of_listeners_share_one_connection(key):
    async def listen():
        before = len(redis().client_list("pubsub"))
        async with AsyncExitStack() as stack:
            joining = (stack.enter_async_context(subscribe(f"{key}{n % 100}")) for n in range(3000))
            listeners = await asyncio.gather(*joining)
            assert len(redis().client_list("pubsub")) <= before + 1
            for n in range(100):
                publish(f"{key}{n}", {"n": n})
            return [(await listener.next(5))["n"] for listener in listeners]

    assert asyncio.run(listen()) == [n % 100 for n in range(3000)]


def test_the_last_listener_to_leave_unsubscribes(key):
    async def listen():
        async with subscribe(key), subscribe(key):
            during = subscribers(key)
        async with subscribe(f"{key}:later"):
            return during, subscribers(key)

    assert asyncio.run(listen()) == (1, 0)


def test_a_listener_is_told_of_a_gap_when_the_connection_comes_back(key):
    async def listen():
        async with subscribe(key) as listener, asyncio.timeout(10):
            redis().client_kill_filter(_type="pubsub")
            gap = await listener.next()
            publish(key, {"n": 1})
            return gap, await listener.next()

    assert asyncio.run(listen()) == (None, {"n": 1})


@pytest.mark.parametrize("turns", range(6))
def test_a_listener_that_joins_just_as_the_connection_is_lost_hears_what_follows(key, turns):
    async def hears(listener, topic):
        publish(topic, {"n": 1})
        while not (message := await listener.next()):
            pass
        return message

    async def listen():
        async with subscribe(key) as earlier, asyncio.timeout(10):
            redis().client_kill_filter(_type="pubsub")
            for _ in range(turns):
                await asyncio.sleep(0)
            async with subscribe(f"{key}:later") as later:
                assert await earlier.next() is None
                return await hears(earlier, key), await hears(later, f"{key}:later")

    assert uvloop.run(listen()) == ({"n": 1}, {"n": 1})


def test_a_slow_listener_gets_a_gap_instead_of_an_endless_backlog(key):
    async def listen():
        async with subscribe(key) as slow, subscribe(f"{key}:after") as after:
            publish(key, *[{"n": 0}] * MAX_BACKLOG)
            publish(key, {"n": 1})
            publish(f"{key}:after", {})
            await after.next(5)
            return await slow.next(5), await slow.next(5)

    assert asyncio.run(listen()) == (None, {"n": 1})


def test_nobody_hears_of_a_rolled_back_write(key):
    def write():
        with pytest.raises(ZeroDivisionError), transaction.atomic():
            publish_on_commit(key, {"kept": False})
            raise ZeroDivisionError
        with transaction.atomic():
            publish_on_commit(key, {"kept": True})

    async def listen():
        async with subscribe(key) as listener:
            await in_database(write)
            return await listener.next(5)

    assert asyncio.run(listen()) == {"kept": True}


def assert_stops_whenever_cancelled(start):
    """On Python 3.11, `wait_for` drops a cancellation that comes just as its send has finished."""

    async def cancel_after(turns):
        task = await start()
        for _ in range(turns):
            await asyncio.sleep(0)
        task.cancel()
        done, _ = await asyncio.wait([task], timeout=5)
        return bool(done)

    for turns in range(12):
        assert asyncio.run(cancel_after(turns)), f"a cancellation after {turns} turns of the loop was lost"


def test_publishing_never_swallows_a_cancellation(key):
    async def keep_publishing():
        while True:
            await publish_async(key, {})

    async def start():
        await publish_async(key, {})
        return asyncio.create_task(keep_publishing())

    assert_stops_whenever_cancelled(start)


def test_the_event_connection_lets_a_worker_exit_while_it_unsubscribes(key):
    async def leave_and_exit(turns):
        async with subscribe(key):
            pass
        for _ in range(turns):
            await asyncio.sleep(0)
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        return (await asyncio.wait(tasks, timeout=5))[1]

    for turns in range(12):
        assert not asyncio.run(leave_and_exit(turns)), f"a cancellation after {turns} turns of the loop was lost"


def test_any_channel_in_the_group_hears_an_event(key):
    async def listen():
        layer = get_channel_layer()
        channel = await layer.new_channel()
        await layer.group_add(group_of(key), channel)
        await asyncio.to_thread(wait_for, lambda: subscribers(key))
        publish(key, {"n": 1})
        return await asyncio.wait_for(layer.receive(channel), 5)

    assert asyncio.run(listen()) == {"type": "events", "json": b'[{"n":1}]'}


def test_listeners_that_are_cancelled_at_any_moment_leave_nothing_in_the_layer(key):
    async def stay():
        async with subscribe(key):
            await asyncio.Event().wait()

    async def come_and_go():
        layer = get_channel_layer()
        async with subscribe(f"{key}:first"), asyncio.timeout(10):
            before = set(layer.channels), set(layer.groups)
            for turns in range(40):
                task = asyncio.create_task(stay())
                for _ in range(turns):
                    await asyncio.sleep(0)
                task.cancel()
            async with subscribe(key):
                assert set(layer.channels) > before[0]
            while (set(layer.channels), set(layer.groups)) != before:
                await asyncio.sleep(0.01)

    asyncio.run(come_and_go())


def test_listeners_from_before_and_during_a_restart_of_redis_hear_a_gap_and_go_on(key):
    async def hear(listener):
        assert await listener.next() is None
        publish(key, {"n": 1})
        while not (message := await listener.next()):
            pass
        return message

    async def listen():
        async with AsyncExitStack() as stack, asyncio.timeout(30):
            before = await stack.enter_async_context(subscribe(key))
            VALKEY.kill()
            try:
                during = await stack.enter_async_context(subscribe(key))
                publish(key, {"n": 0})
            finally:
                await asyncio.to_thread(VALKEY.start)
            return await hear(during), await hear(before)

    assert asyncio.run(listen()) == ({"n": 1}, {"n": 1})
