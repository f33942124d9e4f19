"""The memory of `up` with its services, as the sum of each process's proportional share (PSS)."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import orjson
import psutil

from tests.benchmarks import catalogue
from tests.benchmarks.product import Product
from tests.benchmarks.timing import rate
from tests.support.program import Up

LARGE_BODIES = 6


def memory(bench):
    """In an installation of its own, since the other benchmarks would leave their tables in PostgreSQL's buffers."""
    (folder := bench.folder / "memory").mkdir()
    with Up(folder) as up:
        time.sleep(3)
        yield "memory at rest, MB (PSS)", _shares(up)
        _burst(Product(up))
        yield "memory just after a burst, MB (PSS)", _shares(up)
        time.sleep(60)
        yield "memory a minute later, MB (PSS)", _shares(up)


def _burst(product):
    """Orders from 16 clients, an import of 100,000 rows, and six bulk inserts of 15 MB at once."""
    product.open_shop()
    rate(product.connect, product.place_order, clients=16, seconds=3)
    product.import_file("imported", catalogue.csv_file(100_000))()
    rows = [row | {"name": row["name"].ljust(1450, "x")} for row in catalogue.rows(10_000)]
    assert 15e6 < len(orjson.dumps(rows)) < 16e6
    inserts = [product.bulk_insert(f"bulk {number}", rows) for number in range(LARGE_BODIES)]
    with ThreadPoolExecutor(LARGE_BODIES) as pool:
        list(pool.map(lambda insert: insert(), inserts))


def _shares(up):
    shares = {}
    for process in up.family():
        with suppress(psutil.NoSuchProcess):
            name = next((word for word in ("up", "web", "worker") if word in process.cmdline()), process.name())
            shares[name] = shares.get(name, 0) + process.memory_full_info().pss / 2**20
    return {"ours": sum(shares.values()), **shares}
