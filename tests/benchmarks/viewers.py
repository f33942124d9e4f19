"""What open pages that follow a busy table cost the rest of their room, and how soon they show a write."""

import multiprocessing
import os
import statistics
import time
import uuid
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle

import orjson

from tests.benchmarks import database
from tests.benchmarks.open_pages import MARK, Board, Conversation, Dashboard, Grid, keep_open
from tests.benchmarks.product import Product
from tests.benchmarks.timing import Connection, seconds_of
from tests.support.definitions import command, given, step
from tests.support.program import program

LINES = int(os.environ.get("BENCH_ROWS", 1_000_000))
_WRITES_A_SECOND = 20
_SECONDS = 8
_STATES = ["open", "packed", "shipped"]
# Through REST, hashing their passwords would take longer than the benchmark.
_SIGN_IN = """
import json, uuid
from django.test import Client
from chatrooms.core.models import Membership, User
sessions = {{}}
for number in range({count}):
    role = "member" if number % 10 else "company_manager"
    user = User.objects.create_user(uuid.uuid4().hex, company_id="{company}", role=role)
    Membership.objects.create(chatroom_id="{room}", user=user)
    (client := Client()).force_login(user)
    sessions[str(user.id)] = client.session.session_key
print(json.dumps(sessions))
"""


class _Room:
    """A tenth of its people are managers. Three more write, through a command."""

    def __init__(self, bench, people):
        self.bench, product = bench, Product(bench.up)
        self.api, self.room, self.path = product.api, product.room, f"/rooms/{product.room.id}"
        self.clerks = [product.api, *(product.operator.new_user(self.api.company_id) for _ in range(2))]
        script = _SIGN_IN.format(count=people + 1, company=self.api.company_id, room=self.room.id)
        made = program("shell", "-v", "0", "-c", script, **bench.up.environment | bench.up.addresses)
        assert made.returncode == 0, made.stderr
        self.sessions = orjson.loads(made.stdout)
        self.other_session = self.sessions.popitem()[1]
        self.table("Notes", Text={"type": "text"})
        self.room.insert("Notes", [{"Text": f"Note {number}"} for number in range(100)])

    def table(self, name, **columns):
        self.room.add_table({"name": name, "columns": [{"name": each, **spec} for each, spec in columns.items()]})

    def ids(self, table):
        return {each["name"]: each["id"] for each in self.api.get(self.room.table_url(table))["columns"]}

    def page_of(self, table):
        return f"{self.path}/tables/{self.room.tables[table]}"

    def other_page(self, seconds):
        """The times of a page that nobody writes to, opened over and over."""
        times, path, end = [], self.page_of("Notes"), time.monotonic() + seconds
        other = Connection(self.bench.up.url, "")
        other.headers = {"Cookie": f"sessionid={self.other_session}"}
        while time.monotonic() < end:
            times.append(seconds_of(lambda: other.send("GET", path)))
            time.sleep(0.02)
        return times

    def write(self, path, inputs_of, seconds):
        """Gives each write's number and the time at which it was sent."""
        connections = cycle([Connection(self.bench.up.url, each.token) for each in self.clerks])
        writes, start = [], time.time()
        for number in range(1, seconds * _WRITES_A_SECOND + 1):
            time.sleep(max(0, start + number / _WRITES_A_SECOND - time.time()))
            writes.append((number, time.time()))
            next(connections).send("POST", path, {"inputs": inputs_of(number)})
        return writes

    @contextmanager
    def opened(self, pages):
        spawning = multiprocessing.get_context("spawn")
        ours, theirs = spawning.Pipe()
        process = spawning.Process(target=keep_open, args=(self.bench.up.url, pages, theirs), daemon=True)
        process.start()
        theirs.close()
        assert ours.recv() == "live"
        yield
        ours.send("end")
        pages[:] = ours.recv()
        process.join()

    def measure(self, work, pages, path, inputs_of, sees=lambda page, number: True, lingering=4):
        self.other_page(1)
        idle = self.other_page(2)
        with self.opened(pages), ThreadPoolExecutor(1) as thread:
            time.sleep(2)
            writing = thread.submit(self.write, path, inputs_of, _SECONDS)
            busy = self.other_page(_SECONDS)
            writes = writing.result()
            time.sleep(lingering)
        figures = {
            "idle ms": 1000 * statistics.median(idle),
            "median over idle": statistics.median(busy) / statistics.median(idle),
            "mean over idle": statistics.mean(busy) / statistics.mean(idle),
            "longest ms": 1000 * max(busy),
            "writes a second": (len(writes) - 1) / (writes[-1][1] - writes[0][1]),
        }
        yield f"another page, {work}", figures
        lags = defaultdict(list)
        for page in pages:
            lags[type(page).__name__.lower()] += page.lags([each for each in writes if sees(page, each[0])])
        for kind, each in lags.items():
            shown = [1000 * lag for lag in each if lag is not None] or [float("inf")]
            figures = {"median": statistics.median(shown), "longest": max(shown), "not yet shown": each.count(None)}
            yield f"  ms until a {kind} shows a write", figures


def _orders(bench, work, rule, lingering):
    room = _Room(bench, 200)
    api, url, reps = room.api, room.room.url, list(room.sessions)
    number, state = {"type": "integer"}, {"type": "select", "options": _STATES}
    room.table("Orders", Customer={"type": "text"}, Number=number, State=state, Rep={"type": "user"}, Cost=number)
    rows = [{"Customer": f"Shop {n}", "Number": n, "State": _STATES[n % 3], "Rep": reps[n % 200]} for n in range(5000)]
    room.room.insert("Orders", rows)
    api.post(f"{url}/groups", {"name": "Accounts", "user_ids": reps[::7]})
    rules = {"read": rule, "columns": {"Cost": {"read": "in_group('Accounts')"}}}
    api.put(f"{room.room.table_url('Orders')}/access", rules)
    values = {"Customer": "'New'", "Number": "$input.number", "State": "'open'", "Rep": "$input.rep"}
    inputs = [given("number", "integer"), given("rep", "user")]
    saved = room.room.add_command(command(step("insert", table="Orders", values=values), inputs=inputs))
    for count in range(30):
        api.post(f"{url}/messages", {"text": f"Has order {count} been sent?"})

    def tile(chart, value, *groups):
        group_by = [{"name": each, "value": f"$row.{each}"} for each in groups]
        return {
            "query": {"from": "Orders", "group_by": group_by, "select": [{"name": "N", "value": value}]},
            "chart": chart,
        }

    tiles = [tile("auto", "max($rows.Number)"), tile("auto", "count($rows)"), tile("bar", "count($rows)", "State")]
    dashboard = api.post(f"{url}/dashboards", {"name": "Sales", "shared": True, "tiles": tiles})
    view = {"query": {"from": "Orders", "order_by": ["-Number"]}, "layout": {"kind": "board", "by": "State"}}
    board = api.post(f"{url}/views", {"name": "Board", "shared": True, **view})
    ids = room.ids("Orders")
    newest = f"sort=-{ids['Number']}"
    addresses = (newest, f"{newest}&column={ids['State']}&op=is&value=open", f"{newest}&group={ids['State']}")
    kinds = [
        *[(Grid, room.page_of("Orders"), each) for each in (*addresses, newest, newest)],
        *[(Dashboard, f"{room.path}/dashboards/{dashboard['id']}", "")] * 2,
        *[(Conversation, f"{room.path}/messages", "")] * 2,
        (Board, f"{room.path}/views/{board['id']}", f"{newest}&view={board['id']}"),
    ]
    places = {session: place for place, session in enumerate(room.sessions.values())}
    pages = [
        kind(path, session, address)
        for session, place in places.items()
        for kind, path, address in [kinds[place // 20]]
    ]

    def sees(page, number):
        return not rule or places[page.session] % 10 == 0 or places[page.session] == number * 37 % 200

    def inputs_of(number):
        return {"number": MARK + number, "rep": reps[number * 37 % 200]}

    yield from room.measure(work, pages, saved["execute_path"], inputs_of, sees, lingering)


def viewers(bench):
    yield from _orders(bench, "while 200 follow 20 writes a second", None, lingering=3)


def viewers_of_own_rows(bench):
    yield from _orders(bench, "while 200 follow, each seeing only their own rows", "$row.Rep = $user", lingering=10)


def viewers_of_a_rollup(bench):
    room = _Room(bench, 10)
    room.table("Orders", Customer={"type": "text"})
    room.table("Lines", Order={"type": "link", "table": "Orders"}, Qty={"type": "integer"})
    room.room.insert("Orders", [{"Customer": f"Shop {number}"} for number in range(5000)])
    ids, lines = room.ids("Lines"), uuid.UUID(room.room.tables["Lines"])
    table = f"co_{uuid.UUID(room.api.company_id).hex}.tbl_{lines.hex}"
    filling = f"SELECT n % 4999 + 2, n % 9 FROM generate_series(1, {LINES}) n UNION ALL SELECT 1, {MARK}"
    database.execute(bench.database_url, f"INSERT INTO {table} ({ids['Order']}, {ids['Qty']}) {filling}")
    database.execute(bench.database_url, f"VACUUM ANALYZE {table}")
    rollup = {"table": "Lines", "link": "Order", "function": "sum", "column": "Qty"}
    room.api.post(f"{room.room.table_url('Orders')}/columns", {"name": "Total", "type": "computed", "rollup": rollup})
    add = step("insert", table="Lines", values={"Order": "$input.order", "Qty": "1"})
    saved = room.room.add_command(command(add, inputs=[given("order", "link", table="Orders")]))
    address = f"sort=-{room.ids('Orders')['Total']}"
    pages = [Grid(room.page_of("Orders"), session, address) for session in room.sessions.values()]
    work = f"while 10 grids sort by a rollup of {LINES:,} lines"
    yield from room.measure(work, pages, saved["execute_path"], lambda _number: {"order": 1})


BENCHMARKS = (viewers, viewers_of_own_rows, viewers_of_a_rollup)
