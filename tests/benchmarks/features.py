"""The ways of looking at records, on a table and on one ten times larger. A write before each empties the cache."""

import random
import statistics
from datetime import date, timedelta
from urllib.parse import urlsplit

import httpx

from tests.benchmarks.access import wait_for_indexes
from tests.benchmarks.product import Product
from tests.benchmarks.timing import seconds_of
from tests.benchmarks.wide import browser_of
from tests.support.definitions import command, given, step
from tests.support.forms import Page

SIZES = (30_000, 300_000)
STATUSES = ["New", "Packed", "Sent", "Paid"]
ORDERS = [
    {"name": "Reference", "type": "text"},
    {"name": "Customer", "type": "link", "table": "Customers"},
    {"name": "Status", "type": "select", "options": STATUSES},
    {"name": "Placed", "type": "date"},
    {"name": "Total", "type": "decimal"},
]
SALES = [{"name": "Sales", "value": "sum($rows.Total)"}]
BY_MONTH = {
    "from": "Orders",
    "group_by": [{"name": "Month", "value": "start_of($row.Placed, 'month')"}],
    "select": SALES,
}
BY_CUSTOMER = {"from": "Orders", "group_by": [{"name": "Customer", "value": "$row.Customer"}], "select": SALES}


def features(bench):
    timings = {}
    for size in SIZES:
        product = Product(bench.up)
        _fill(product.room, size)
        works = _works(product)
        for work in [*works.values()] * 2:
            work()
        wait_for_indexes(bench)
        for name, work in works.items():
            took = statistics.median(_after_a_write(product.room, work) for _ in range(7))
            timings.setdefault(name, {})[f"at {size:,}:"] = took * 1000
    for name, figures in timings.items():
        yield f"{name}, ms", figures


def _after_a_write(room, work):
    room.api.post(f"{room.table_url('Orders')}/records", {"values": {"Reference": "New", "Customer": 1}})
    return seconds_of(work)


def _fill(room, size):
    dice, customers = random.Random(size), size // 30
    room.add_table({"name": "Customers", "columns": [{"name": "Name", "type": "text"}]})
    room.add_table({"name": "Orders", "columns": ORDERS})
    room.insert("Customers", [{"Name": f"Customer {number}"} for number in range(customers)])

    def order(number):
        return {
            "Reference": f"R{number * 7919 % 10**7:07}",
            "Customer": dice.randrange(customers) + 1,
            "Status": dice.choice(STATUSES),
            "Placed": str(date.today() - timedelta(dice.randrange(1000))),
            "Total": f"{dice.randrange(100, 10**5) / 100:.2f}",
        }

    for first in range(0, size, 10_000):
        room.insert("Orders", map(order, range(first, first + 10_000)))


def _works(product):
    room, api, page = product.room, product.api, browser_of(product.api)
    pages = f"/rooms/{room.id}"
    orders, customers = (f"{pages}/tables/{room.tables[name]}" for name in ("Orders", "Customers"))

    def view(kind, by):
        body = {"name": kind, "query": {"from": "Orders", "order_by": ["-Placed"]}, "layout": {"kind": kind, "by": by}}
        return f"{pages}/views/{api.post(f'{room.url}/views', body)['id']}"

    board, calendar = view("board", "Status"), view("calendar", "Placed")
    best = BY_CUSTOMER | {"order_by": ["-Sales"], "limit": 10}
    tiles = [{"title": "Months", "query": BY_MONTH}, {"title": "Best customers", "query": best}]
    dashboard = api.post(f"{room.url}/dashboards", {"name": "Sales", "tiles": tiles})
    tile_paths = [f"dashboards/{dashboard['id']}/tiles/{tile['id']}" for tile in dashboard["tiles"]]
    key = api.post("/private/api-keys", {"name": "Agent", "scopes": ["read"]})["key"]
    agent = {"Accept": "application/json, text/event-stream", "Authorization": f"Bearer {key}"}

    def mcp(name, **arguments):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        assert not api.post(f"/mcp/chatroom/{room.id}", body, headers=agent)["result"].get("isError")

    def export(format):
        api.http.post(f"{room.url}/query/export", json={"query": BY_CUSTOMER, "format": format}).raise_for_status()

    return {
        "the grid": lambda: page(orders),
        "a record's page, with its related records": lambda: page(f"{customers}/records/7/page"),
        "a board": lambda: page(board),
        "a calendar": lambda: page(calendar),
        "Summarize": lambda: page(f"{orders}/summarize"),
        "a dashboard's two tiles": lambda: [page(f"{pages}/{path}") for path in tile_paths],
        "Ctrl-K": lambda: page(f"{pages}/jump/records", q="R0007919"),
        "sales by month over REST": lambda: api.post(f"{room.url}/query", {"query": BY_MONTH}),
        "the same over MCP": lambda: mcp("run-query", query=BY_MONTH),
        "a search over MCP": lambda: mcp("search-records", text="R0007919"),
        "sales by customer as CSV": lambda: export("csv"),
        "the same as XLSX": lambda: export("xlsx"),
        "open and send a public form": _form_sender(product),
        "the room's OpenAPI document": lambda: api.get(f"{room.url}/openapi.json"),
        "the storage page": lambda: page(f"{pages}/storage"),
    }


def _form_sender(product):
    room, visitor = product.room, httpx.Client(base_url=product.up.url, trust_env=False)
    adding = step("insert", "order", table="Orders", values={"Reference": "$input.reference"})
    saved = room.add_command(command(adding, name="Order", inputs=[given("reference")]))
    path = urlsplit(product.api.post(f"{room.url}/commands/{saved['id']}/endpoints", {"kind": "form"})["url"]).path

    def send():
        fields = Page(visitor.get(path).raise_for_status().text, path).forms[0].fields
        assert visitor.post(path, data=fields | {"inputs.reference": "By form"}).status_code in (200, 303)

    return send
