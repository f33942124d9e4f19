"""Rooms of many commands, and what the worker does for webhooks and schedules."""

import asyncio
import time
from contextlib import contextmanager
from functools import partial
from threading import Thread

import psycopg

from tests.benchmarks import catalogue
from tests.benchmarks.product import Product
from tests.benchmarks.timing import median_seconds, seconds_of
from tests.benchmarks.wide import browser_of
from tests.support.definitions import command, given, step
from tests.support.program import Room, example

_SCHEDULES_IN_A_ROOM = 100
# Schedules are due once a minute at most, and setting up a thousand takes a good part of one.
_ALL_DUE_NOW = """
    WITH moved AS (UPDATE automation_schedule SET next_run_at = now() WHERE chatroom_id = ANY(%s::uuid[]) RETURNING id)
    UPDATE jobs_timer SET due_at = now(), arguments = jsonb_build_array(moved.id, now())
    FROM moved WHERE key = 'schedule:' || moved.id
"""
_SPREAD = """
    SELECT max(last_run_at) - min(last_run_at) FROM automation_schedule
    WHERE chatroom_id = ANY(%s::uuid[]) HAVING every(last_run_at IS NOT NULL)
"""


def many_commands(bench):
    for count in (50, 500):
        product = Product(bench.up)
        api, room, connection = product.api, product.room, product.connect()
        room.open_shop(products=1, stock=1)
        order = example("place-order.json") | {"agent_enabled": True}
        saves = [seconds_of(partial(room.add_command, order | {"name": f"Order {n}"})) for n in range(1, count)]
        add_column = partial(api.post, f"{room.table_url('Products')}/columns")
        connection.headers["Accept"] = "application/json, text/event-stream"
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        list_tools = partial(connection.send, "POST", f"/mcp/chatroom/{room.id}", request)
        list_tools()
        figures = {
            "save one more": sorted(saves[-9:])[4],
            "add a column": seconds_of(partial(add_column, {"name": "Note", "type": "text"})),
            "MCP list after that": seconds_of(list_tools),
            "again": median_seconds(list_tools),
            "REST list": median_seconds(partial(connection.send, "GET", f"{room.url}/commands?limit=1000")),
            "page": median_seconds(partial(browser_of(api), f"/rooms/{room.id}/commands")),
        }
        yield f"ms in a room of {count} commands", {what: 1000 * took for what, took in figures.items()}


def webhooks(bench):
    product = Product(bench.up)
    with _receiver() as (url, received):
        for count in (1_000, 10_000):
            insert = product.bulk_insert(f"watched {count}", list(catalogue.rows(count)))
            trigger = {"name": "Tell", "on": "created", "actions": [{"type": "webhook", "url": url}]}
            product.api.post(f"{product.room.table_url(f'watched {count}')}/triggers", trigger)
            received.clear()
            insert()
            seconds = seconds_of(partial(_wait_until, lambda count=count: len(received) >= count))
            yield f"webhooks/s sent for {count:,} rows", {"ours": count / seconds}


def schedules(bench):
    api = Product(bench.up).api
    for count in (100, 1_000):
        room_ids = [_room_of_schedules(api) for _ in range(count // _SCHEDULES_IN_A_ROOM)]
        with psycopg.connect(bench.database_url, autocommit=True) as database:
            database.execute(_ALL_DUE_NOW, [room_ids])
            while (spread := database.execute(_SPREAD, [room_ids]).fetchone()) is None:
                time.sleep(0.1)
        yield f"ms from first to last of {count:,} schedules due together", {"ours": 1000 * spread[0].total_seconds()}


def _room_of_schedules(api):
    room = Room(api)
    room.add_table({"name": "Log", "columns": [{"name": "Day", "type": "date"}]})
    log = step("insert", table="Log", values={"Day": "$input.day"})
    saved = room.add_command(command(log, name="Log", inputs=[given("day", "date")]))
    for _ in range(_SCHEDULES_IN_A_ROOM):
        api.post(
            f"{room.url}/schedules", {"command_id": saved["id"], "cron": "0 0 29 2 *", "inputs": {"day": "$today"}}
        )
    return room.id


def _wait_until(condition):
    while not condition():
        time.sleep(0.05)


@contextmanager
def _receiver():
    """The lightest that speaks HTTP, since it shares its cores with the sender. Gives its URL and the bodies."""
    received = []

    async def serve(reader, writer):
        try:
            while head := (await reader.readuntil(b"\r\n\r\n")).lower():
                received.append(await reader.readexactly(int(head.partition(b"content-length:")[2].split()[0])))
                writer.write(b"HTTP/1.1 204 No Content\r\n\r\n")
        except asyncio.IncompleteReadError:
            writer.close()

    loop = asyncio.new_event_loop()
    server = loop.run_until_complete(asyncio.start_server(serve, "127.0.0.1"))
    Thread(target=loop.run_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}", received
    loop.call_soon_threadsafe(server.close)
