"""Queries over REST, beside SQL written by hand and sent straight to PostgreSQL, on the same tables."""

import uuid
from decimal import Decimal
from functools import partial
from itertools import count

import orjson
import psycopg

from tests.benchmarks.access import wait_for_indexes
from tests.benchmarks.product import Product
from tests.benchmarks.query_shapes import SHAPES
from tests.benchmarks.timing import in_turns, median_seconds, seconds_of

ORDERS, LINES = 200_000, 1_000_000


def _random(seed, below):
    return f"abs(hashint8extended(n, {seed})) % {below}"


def _link(table, rows):
    return {"type": "link", "table": table}, rows


_TEXT, _MONEY = {"type": "text"}, {"type": "decimal", "scale": 2}
# Each table's size, and each column's type and its value in the row `n`.
TABLES = {
    "Categories": (8, {"Name": (_TEXT, "'Category ' || n")}),
    "Products": (1_000, {"Name": (_TEXT, "'Product ' || n"), "Category": _link("Categories", f"1 + {_random(1, 8)}")}),
    "Customers": (20_000, {"Name": (_TEXT, "'Customer ' || n"), "Country": (_TEXT, f"'Country ' || {_random(2, 20)}")}),
    "Orders": (
        ORDERS,
        {
            "Customer": _link("Customers", f"1 + {_random(3, 20_000)}"),
            "Placed": ({"type": "date"}, f"date '2024-01-01' + ((n - 1) * 1096 / {ORDERS})::integer"),
            "Freight": (_MONEY, f"{_random(4, 10_000)} / 100.0"),
        },
    ),
    "Lines": (
        LINES,
        {
            "Order": _link("Orders", f"1 + (n - 1) / {LINES // ORDERS}"),
            "Product": _link("Products", f"1 + {_random(5, 1_000)}"),
            "Qty": ({"type": "integer"}, f"1 + {_random(6, 20)}"),
            "Price": (_MONEY, f"(100 + {_random(7, 20_000)}) / 100.0"),
        },
    ),
}


def queries(bench):
    """Each first time names a column anew, so that neither its SQL nor its result has been kept."""
    product = Product(bench.up)
    send = partial(product.connect().send, "POST", f"{product.room.url}/query")
    with psycopg.connect(bench.database_url, autocommit=True, options="-c jit=off") as database:
        load(product, database)
        for shape in SHAPES.values():
            send({"query": shape.query})
        wait_for_indexes(bench)
        for name, shape in SHAPES.items():
            again = partial(send, orjson.dumps({"query": shape.query}))
            by_hand = {sql: partial(_fetch, database, sql) for sql in shape.by_hand}
            rows = _comparable(orjson.loads(again())["rows"])
            assert rows and all(rows == _comparable(fetch()) for fetch in by_hand.values()), name
            bodies = map(partial(_renamed, shape.query), count())
            sides = {"ours": lambda bodies=bodies: send(next(bodies)), **by_hand}
            seconds = in_turns({side: partial(seconds_of, ask) for side, ask in sides.items()})
            figures = {"ours": seconds.pop("ours"), "by hand": min(seconds.values())}
            figures["asked again"] = median_seconds(again, times=101)
            yield f"{name}, ms", {side: each * 1000 for side, each in figures.items()}


def load(product, database):
    """The records go straight into the tables. The SQL by hand reads them through views with plain names."""
    room = product.room
    database.execute("SET session_replication_role = replica")  # No link needs checking.
    for name, (size, columns) in TABLES.items():
        room.add_table({"name": name, "columns": [{"name": each, **spec} for each, (spec, _) in columns.items()]})
        ids = {each["name"]: each["id"] for each in room.api.get(room.table_url(name))["columns"]}
        table = f"co_{uuid.UUID(product.api.company_id).hex}.tbl_{uuid.UUID(room.tables[name]).hex}"
        values = ", ".join(value for _, value in columns.values())
        numbers = f"generate_series(1::bigint, {size}) n"
        database.execute(f"INSERT INTO {table} ({', '.join(ids.values())}) SELECT {values} FROM {numbers}")
        database.execute(f"VACUUM ANALYZE {table}")
        plain = ", ".join(f"{id_} AS {each.replace('Order', 'order_id')}" for each, id_ in ids.items())
        database.execute(f"CREATE TEMPORARY VIEW {name} AS SELECT id, {plain} FROM {table}")


def _fetch(database, sql):
    return database.execute(sql, prepare=False).fetchall()


def _renamed(query, number):
    """The same query with another name for its first selected column."""
    name = query["select"][0]["name"]
    text = orjson.dumps({key: value for key, value in query.items() if key != "from"}).decode()
    for written in (f'"{name}"', f'"-{name}"'):
        text = text.replace(written, f'{written[:-1]}{number}"')
    if "group_by" in query:
        text = text.replace(f"$row.{name}", f"$row.{name}{number}")
    return {"query": {"from": query["from"], **orjson.loads(text)}}


def _comparable(rows):
    def cell(value):
        text = str(value)
        return Decimal(text) if text.replace(".", "").isdigit() else text

    return [[cell(value) for value in row] for row in rows]
