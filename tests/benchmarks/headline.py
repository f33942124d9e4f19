"""Orders, loading and reading, beside the floor and Directus. Each function yields (work, figures) pairs."""

import time
from functools import partial

import psycopg

from tests.benchmarks import catalogue, database
from tests.benchmarks.timing import in_turns, median_seconds, rate, seconds_of


def orders(bench):
    floor = database.Floor(bench.database_url)
    for side in bench.sides.values():
        side.open_shop()
    for clients in (1, 16):
        measures = {
            name: partial(rate, side.connect, side.place_order, clients, bench.seconds)
            for name, side in bench.sides.items()
        }
        measures["floor"] = partial(floor.rate, clients, bench.seconds)
        yield f"orders/s through REST, {clients} client(s)", in_turns(measures)


def bulk(bench):
    rows = list(catalogue.rows(10_000))
    seconds = in_turns(
        {name: partial(seconds_of, side.bulk_insert("bulk", rows)) for name, side in bench.sides.items()}
    )
    yield "bulk insert of 10,000, rows/s", {name: len(rows) / each for name, each in seconds.items()}


def imports(bench):
    file = catalogue.csv_file(100_000)
    sides = bench.sides.items()
    yield "import of 100,000, rows/s", {name: 10**5 / seconds_of(side.import_file("big", file)) for name, side in sides}
    if bench.directus:
        database.execute(bench.directus_url, "ANALYZE")
    yield from _pages_with_no_index(bench, {name: side.read_page("big") for name, side in sides})
    yield from _pages("100,000", {name: side.read_page("big") for name, side in sides}, pause=3)
    seconds = seconds_of(bench.product.import_file("huge", catalogue.csv_file(1_000_000)))
    yield "import of 1,000,000, rows/s", {"ours": 10**6 / seconds}
    yield from _pages("1,000,000", {"ours": bench.product.read_page("huge")}, pause=8)


def _pages_with_no_index(bench, reads):
    """The worker builds none while its lock is taken, and is asked again ten seconds after it was last."""
    with psycopg.connect(bench.database_url) as holder:
        holder.execute("SELECT pg_advisory_xact_lock(hashtextextended('build indexes', 0))")
        seconds = in_turns({name: partial(seconds_of, read) for name, read in reads.items()}, rounds=51)
        time.sleep(11)
    yield "pages/s of 100 from 100,000, with no index", {name: 1 / each for name, each in seconds.items()}


def _pages(size, reads, pause):
    """The first slow reads have the worker build an index, so both the first reads and the later ones are timed."""
    assert {len(read()) for read in reads.values()} == {100}
    seconds = in_turns({name: partial(seconds_of, read) for name, read in reads.items()})
    yield f"pages/s of 100 from {size}, while the index is built", {name: 1 / each for name, each in seconds.items()}
    time.sleep(pause)
    later = {name: 1 / median_seconds(read, times=100, warm_up=50) for name, read in reads.items()}
    yield f"pages/s of 100 from {size}, {pause} s later", later
