"""Orders, loading and reading, beside the floor and Directus. Each function yields (work, figures) pairs."""

import time

from tests.benchmarks import catalogue, database
from tests.benchmarks.timing import median_seconds, rate, seconds_of


def memory(bench):
    time.sleep(3)
    shares = {}
    for process in bench.up.family():
        name = next((word for word in ("up", "web", "worker") if word in process.cmdline()), process.name())
        shares[name] = shares.get(name, 0) + process.memory_full_info().pss / 2**20
    yield "memory at rest, MB (PSS)", {"ours": sum(shares.values()), **shares}


def orders(bench):
    floor = database.Floor(bench.database_url)
    for side in bench.sides.values():
        side.open_shop()
    for clients in (1, 16):
        rates = {
            name: rate(side.connect, side.place_order, clients, bench.seconds) for name, side in bench.sides.items()
        }
        yield f"orders/s through REST, {clients} client(s)", {**rates, "floor": floor.rate(clients, bench.seconds)}


def bulk(bench):
    rows = list(catalogue.rows(10_000))
    rates = {name: len(rows) / median_seconds(side.bulk_insert("bulk", rows), 3) for name, side in bench.sides.items()}
    yield "bulk insert of 10,000, rows/s", rates


def imports(bench):
    file = catalogue.csv_file(100_000)
    sides = bench.sides.items()
    yield "import of 100,000, rows/s", {name: 10**5 / seconds_of(side.import_file("big", file)) for name, side in sides}
    if bench.directus:
        database.execute(bench.directus_url, "ANALYZE")
    yield "pages/s of 100 from 100,000", {name: _pages_a_second(side.read_page("big")) for name, side in sides}
    seconds = seconds_of(bench.product.import_file("huge", catalogue.csv_file(1_000_000)))
    yield "import of 1,000,000, rows/s", {"ours": 10**6 / seconds}
    yield "pages/s of 100 from 1,000,000", {"ours": _pages_a_second(bench.product.read_page("huge"))}


def _pages_a_second(read):
    assert len(read()) == 100
    return 1 / median_seconds(read, times=100, warm_up=100)
