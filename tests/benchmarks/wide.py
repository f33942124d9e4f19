"""Each interface on a small input and on one ten times larger. Times are medians, in milliseconds."""

import json
import re
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial

import httpx
from websockets.sync.client import connect

from tests.benchmarks import catalogue
from tests.benchmarks.product import Product
from tests.benchmarks.timing import median_seconds, seconds_of
from tests.support.program import PASSWORD, Up

ORDER = {"customer": "c", "lines": [{"sku": "S1", "qty": 1}]}
INDEXED_READS = {
    "search": {"search": "54321"},
    "filter through a link": {"where": "$row.Shelf.Code = 'K77'"},
    "sort through a link": {"order_by": "-Shelf.Code"},
}


def browser_of(api):
    browser = httpx.Client(base_url=api.url, timeout=600, trust_env=False)
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', browser.get("/sign-in").text)[1]
    browser.post("/sign-in", data={"username": api.username, "password": PASSWORD, "csrfmiddlewaretoken": token})
    return lambda path, **query: browser.get(path, params=query, follow_redirects=True).raise_for_status()


def side_by_side(sizes, works_at, times=9):
    """`works_at(size)` prepares that size, and gives the actions to time by name."""
    timings = {}
    for size in sizes:
        for work, action in works_at(size).items():
            timings.setdefault(work, {})[f"at {size:,}:"] = median_seconds(action, times) * 1000
    for work, figures in timings.items():
        yield f"{work}, ms", figures


def _columns(count):
    return [{"name": f"C{number}", "type": ("text", "integer")[number % 2]} for number in range(count)]


def rooms(bench):
    product = Product(bench.up)
    product.open_shop()
    room, api, page, admin = product.room, product.api, browser_of(product.api), browser_of(product.operator)
    call = {"name": product.command["agent_tool_name"], "arguments": ORDER}

    def mcp(method, params):
        body = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        answer = api.post(f"/mcp/chatroom/{room.id}", body, headers={"Accept": "application/json, text/event-stream"})
        assert not answer["result"].get("isError"), answer

    def add_table():
        room.add_table({"name": f"Table {len(room.tables)}", "columns": _columns(10)})

    def with_tables(count):
        while len(room.tables) < count:
            add_table()
        return {
            "tables: list them": lambda: api.get(f"{room.url}/tables"),
            "tables: run a command": lambda: api.post(product.command["execute_path"], {"inputs": ORDER}),
            "tables: call it over MCP": lambda: mcp("tools/call", call),
            "tables: list the MCP tools": lambda: mcp("tools/list", {}),
            "tables: the chat page": lambda: page(f"/rooms/{room.id}"),
            "tables: the tables page": lambda: page(f"/rooms/{room.id}/tables"),
            "tables: the runs page": lambda: page(f"/rooms/{room.id}/runs"),
            "tables: the admin's rooms": lambda: admin("/admin/core/chatroom/"),
            "tables: add one": add_table,
        }

    def with_columns(count):
        name = f"Wide {count}"
        room.add_table({"name": name, "columns": _columns(count)})
        row = {f"C{number}": ("text", number)[number % 2] for number in range(count)}
        return {
            "columns: insert 100 records": lambda: room.insert(name, [row] * 100),
            "columns: read 100 records": lambda: api.http.get(f"{room.table_url(name)}/records").raise_for_status(),
            "columns: change one cell": lambda: api.call(
                "PATCH", f"{room.table_url(name)}/records/1", {"values": {"C0": str(time.time())}}
            ),
            "columns: the grid page": lambda: page(f"/rooms/{room.id}/tables/{room.tables[name]}"),
        }

    yield from side_by_side((25, 250), with_columns)
    yield from side_by_side((50, 500), with_tables)


def large_tables(bench):
    product = Product(bench.up)
    room, api, page = product.room, product.api, browser_of(product.api)
    at_first = {}

    def with_rows(count):
        parent, name = f"Shelves {count}", f"Items {count}"
        room.add_table({"name": parent, "columns": [{"name": "Code", "type": "text", "unique": True}]})
        room.insert(parent, [{"Code": f"K{number}"} for number in range(count // 100)])
        lines = (f"K{n % (count // 100)},item {n * 7919 % count},{n % 97}\n" for n in range(count))
        file = {"file": ("items.csv", "".join(["Shelf,Name,Qty\n", *lines]).encode())}
        link = json.dumps({"Shelf": {"type": "link", "table": parent, "key": "Code"}})
        room.tables[name] = api.post(f"{room.url}/tables/import", data={"name": name, "columns": link}, files=file)[
            "id"
        ]
        rollup = {"table": name, "link": "Shelf", "function": "sum", "column": "Qty"}
        api.post(f"{room.table_url(parent)}/columns", {"name": "Total", "type": "computed", "rollup": rollup})
        records = f"{room.table_url(name)}/records"
        reads = {}
        for work, query in INDEXED_READS.items():
            reads[f"rows: {work}"] = read = partial(api.get, records, **query)
            at_first.setdefault(f"rows: {work}, at first, ms", {})[f"at {count:,}:"] = seconds_of(read) * 1000
            # That asked the worker for an index.
            deadline = time.monotonic() + 30
            time.sleep(0.5)
            while seconds_of(read) > 0.02 and time.monotonic() < deadline:
                time.sleep(0.5)
        cursor = api.get(records, order_by="-Shelf.Code", limit=1000)["next_cursor"]
        return {
            **reads,
            "rows: a later page of that sort": lambda: api.get(records, order_by="-Shelf.Code", cursor=cursor),
            "rows: 100 rollups": lambda: api.get(f"{room.table_url(parent)}/records"),
            "rows: sort by a rollup": lambda: api.get(f"{room.table_url(parent)}/records", order_by="Total"),
            "rows: count": lambda: api.get(f"{records}/count"),
            "rows: the grid page": lambda: page(f"/rooms/{room.id}/tables/{room.tables[name]}"),
            "rows: export as CSV": lambda: api.http.get(f"{room.table_url(name)}/export").raise_for_status(),
        }

    yield from side_by_side((100_000, 1_000_000), with_rows, times=3)
    yield from at_first.items()


def sockets(bench):
    product = Product(bench.up)
    signature = product.api.post(f"/private/get_signature/{product.room.id}", {})["signature"]
    address = f"{bench.up.url.replace('http', 'ws')}/ws/custom-tables/composer?signature={signature}"
    web, held = bench.up.part("web"), []
    before = web.memory_info().rss
    with ExitStack() as cleanup:

        def open_one():
            held.append(cleanup.enter_context(connect(f"{address}&client_id=c{len(held)}", proxy=None)))
            held[-1].recv()

        def with_sockets(count):
            while len(held) < count:
                open_one()
            return {
                "idle sockets: ping one": lambda: (held[0].send('{"action": "ping"}'), held[0].recv()),
                "idle sockets: open one": open_one,
                "idle sockets: a REST read": lambda: product.api.get(f"{product.room.url}/tables"),
            }

        yield from side_by_side((100, 1000), with_sockets)
        yield "memory of 1,000 idle sockets, MB", {"ours": (web.memory_info().rss - before) / 2**20}


def neighbours(bench):
    quiet, busy, done = Product(bench.up), Product(bench.up), threading.Event()
    quiet.bulk_insert("read", list(catalogue.rows(1000)))()
    read = quiet.read_page("read")
    busy.open_shop()

    def reading():
        taken = [seconds_of(read) * 1000 for _ in range(300)]
        return {"ours": statistics.median(taken), "p99": statistics.quantiles(taken, n=100)[-1]}

    def keep_writing():
        connection, lines = busy.connect(), [{"sku": f"S{number + 1}", "qty": 1} for number in range(200)]
        while not done.is_set():
            connection.send("POST", busy.command["execute_path"], {"inputs": {"customer": "c", "lines": lines}})

    yield "a page, at rest, ms", reading()
    with ThreadPoolExecutor(30) as pool:
        writers = [pool.submit(keep_writing) for _ in range(30)]
        try:
            yield "a page, while 30 clients place 200-line orders next door, ms", reading()
        finally:
            done.set()
    assert [writer.result() for writer in writers] == [None] * 30


def start(bench):
    folder = bench.folder / "start"
    folder.mkdir()
    for occasion in ("the first time", "again"):
        up = Up(folder)
        try:
            yield f"`up` until ready, {occasion}, s", {"ours": seconds_of(up.start)}
        finally:
            up.stop()
