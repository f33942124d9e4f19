"""What a long job costs the others in its room. BENCH_ROWS replaces the 500,000 rows."""

import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from uuid import UUID

import psycopg

from tests.benchmarks import catalogue
from tests.benchmarks.product import Product
from tests.benchmarks.timing import in_turns, median_seconds, seconds_of
from tests.support.definitions import command, given, step
from tests.support.program import wait_for

ROWS = int(os.environ.get("BENCH_ROWS", 500_000))
_WAITERS = 8
_HOLDER = "SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND mode = 'ExclusiveLock' AND granted"
_csv_file = cache(catalogue.csv_file)


class _Room:
    def __init__(self, bench):
        self.product = product = Product(bench.up)
        self.api, self.url, self.file = product.api, product.room.url, _csv_file(ROWS)
        product.import_file("Large", self.file)()
        product.room.add_table({"name": "Notes", "columns": [{"name": "name", "type": "text"}]})
        self.database = bench.cleanup.enter_context(psycopg.connect(bench.database_url, autocommit=True))
        self.large = product.room.table_url("Large")

    def reader(self, table):
        return partial(self.product.connect().send, "GET", f"{self.product.room.table_url(table)}/records?limit=1")

    def writer(self, table):
        path = f"{self.product.room.table_url(table)}/records"
        return partial(self.product.connect().send, "POST", path, {"values": {"name": "a"}})

    def send(self, method, path, body):
        return self.product.connect().send(method, path, body)

    def is_held(self):
        return bool(self.database.execute(_HOLDER).rowcount)

    def slow_command(self, scans):
        """Each scan reads the whole table."""
        scan = step("update", table="Large", where="$row.stock + $n < 0", optional=True, values={"name": "'none'"})
        steps = step("for_each", "n", in_="$input.items", steps=[scan])
        saved = self.product.room.add_command(command(steps, inputs=[given("items", "list", of="integer")]))
        return saved, {"inputs": {"items": list(range(scans))}}


def _ratios(room, job, actions, waiters=()):
    """For each action, its median and its mean while the job runs, over its median before."""
    idle = {name: median_seconds(action, times=51, warm_up=5) for name, action in actions.items()}
    during = {name: [] for name in actions}
    with ThreadPoolExecutor(1 + len(waiters)) as threads:
        running = threads.submit(job)
        wait_for(lambda: not waiters or running.done() or room.is_held())
        waiting = [threads.submit(waiter) for waiter in waiters]
        while not running.done():
            for name, action in actions.items():
                during[name].append(seconds_of(action))
        for each in (running, *waiting):
            each.result()
    figures = {f"{name} over idle": statistics.median(during[name]) / idle[name] for name in actions}
    figures |= {f"{name} mean": statistics.mean(during[name]) / idle[name] for name in actions}
    return figures | {"longest ms": 1000 * max(map(max, during.values()))}


def behind_long_jobs(bench):
    room = _Room(bench)
    saved, body = room.slow_command(min(200, 40_000_000 // ROWS))
    stock = next(each["id"] for each in room.api.get(room.large)["columns"] if each["name"] == "stock")
    jobs = {
        "a long command": partial(room.send, "POST", saved["execute_path"], body),
        "a type change": partial(room.send, "PATCH", f"{room.large}/columns/{stock}", {"type": "decimal"}),
    }
    for name, job in jobs.items():
        waiters = [make("Large") for make in (room.reader, room.writer) for _ in range(_WAITERS)]
        actions = {"read": room.reader("Notes"), "write": room.writer("Notes")}
        yield f"another table, during {name} with waiters", _ratios(room, job, actions, waiters)


def during_previews(bench):
    room = _Room(bench)
    plan = {"plan": {"tables": [{"name": "Large", "columns": [{"name": "stock", "type": "text"}]}]}}
    jobs = {
        "an import": partial(room.api.post, f"{room.large}/import", data={"preview": "true"}, files=room.file),
        "a plan": partial(room.send, "POST", f"{room.url}/plans/preview", plan),
    }
    for name, job in jobs.items():
        yield f"the same table, during the preview of {name}", _ratios(room, job, {"write": room.writer("Large")})


def behind_dry_run(bench):
    room = _Room(bench)
    saved, body = room.slow_command(min(10_000, 500_000_000 // ROWS))
    write = room.writer("Large")
    with ThreadPoolExecutor(1) as thread:
        trial = thread.submit(room.send, "POST", f"{room.url}/commands/{saved['id']}/dry-run", body)
        wait_for(lambda: trial.done() or room.is_held())
        seconds = seconds_of(write)
    assert "gave_way" in str(trial.exception())
    yield "ms that a write waits behind a slow dry run", {"ours": 1000 * seconds}


def import_lock(bench):
    room = _Room(bench)
    name = f"tbl_{UUID(room.product.room.tables['Large']).hex}"
    found = "SELECT oid::regclass::text FROM pg_class WHERE relname = %s"
    (table,) = room.database.execute(found, [name]).fetchone()
    room.database.execute(f"CREATE TEMP TABLE staged AS TABLE {table}")
    room.database.execute(f"CREATE TABLE bare (LIKE {table} INCLUDING ALL); INSERT INTO bare TABLE {table}")

    def bare():
        room.database.execute(f"UPDATE staged SET id = id + {ROWS}")
        room.database.execute("VACUUM FULL staged")
        return 1000 * seconds_of(lambda: room.database.execute("INSERT INTO bare TABLE staged"))

    def ours():
        held = []
        with ThreadPoolExecutor(1) as thread:
            importing = thread.submit(room.api.post, f"{room.large}/import", files=room.file)
            while not importing.done():
                held += [time.perf_counter()] if room.is_held() else []
                time.sleep(0.005)
        assert importing.result()["inserted"] == ROWS
        return 1000 * (held[-1] - held[0])

    figures = in_turns({"ours": ours, "floor": bare}, rounds=3)
    room.database.execute("DROP TABLE bare, staged")
    yield f"ms that an import of {ROWS:,} rows holds its lock", figures
