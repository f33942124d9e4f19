"""A page under a row rule, beside the same page with that filter typed by hand."""

import json
import time
from functools import partial
from urllib.parse import urlencode

import orjson
import psycopg

from tests.benchmarks.product import Product
from tests.benchmarks.timing import Connection, in_turns, seconds_of
from tests.support.program import wait_for

ROWS = 1_000_000
REPS = 20
RULES = {
    "own rows": "$row.Rep = $user",
    "own rows or a group": "$row.Rep = $user or in_group('Accounts')",
    "through a link": "$row.Customer.Rep = $user",
    "through a link or a group": "$row.Customer.Rep = $user or in_group('Accounts')",
}
ORDERS = {"unsorted": {}, "sorted": {"order_by": "-Amount"}}


def access_rules(bench):
    """Each rep has a twentieth of the table. One is bound by the rule. Another moderates the table, and so is not."""
    product = Product(bench.up)
    room, api = product.room, product.api
    bound, exempt, *_ = reps = [product.operator.new_user(api.company_id, "member") for _ in range(REPS)]
    _add_orders(room, reps)
    table = room.table_url("Orders")
    for rep in (bound, exempt):
        api.post(f"/private/chatrooms/{room.id}/members", {"user_id": rep.id})
    api.post(f"{table}/moderators", {"user_id": exempt.id})
    api.post(f"{room.url}/groups", {"name": "Accounts", "user_ids": [api.id]})

    def reading(rep, **query):
        return partial(Connection(bench.up.url, rep.token).send, "GET", f"{table}/records?{urlencode(query)}")

    for name, rule in RULES.items():
        api.put(f"{table}/access", {"read": rule})
        # Someone outside the group would type only the first part, which is the quicker filter.
        typed = rule.partition(" or ")[0]
        for order, query in ORDERS.items():
            reads = {"ours": reading(bound, **query), "by hand": reading(exempt, **query, where=typed)}
            page = orjson.loads(reads["ours"]())["items"]
            wait_for_indexes(bench)
            expected = api.get(f"{table}/records", **query, where=typed.replace("$user", f"'{bound.id}'"))["items"]
            assert len(page) == 100 and page == expected
            seconds = in_turns({side: partial(seconds_of, read) for side, read in reads.items()}, rounds=101)
            yield f"a page of {ROWS:,}, {name}, {order}, ms", {side: each * 1000 for side, each in seconds.items()}


def _add_orders(room, reps):
    customers = ROWS // 100
    columns = [{"name": "Code", "type": "text", "unique": True}, {"name": "Rep", "type": "user"}]
    room.add_table({"name": "Customers", "columns": columns, "member_access": "read"})
    room.insert("Customers", [{"Code": f"K{n}", "Rep": reps[n % REPS].id} for n in range(customers)])
    lines = (f"K{n % customers},{reps[n % REPS].username},item {n},{n * 7919 % 100_003}\n" for n in range(ROWS))
    file = {"file": ("orders.csv", "".join(["Customer,Rep,Item,Amount\n", *lines]).encode())}
    types = {"Customer": {"type": "link", "table": "Customers", "key": "Code"}, "Rep": {"type": "user"}}
    fields = {"name": "Orders", "columns": json.dumps(types)}
    room.tables["Orders"] = room.api.post(f"{room.url}/tables/import", data=fields, files=file)["id"]
    room.api.call("PATCH", room.table_url("Orders"), {"member_access": "read"})


def wait_for_indexes(bench):
    """Slow reads ask the worker for them. It holds an advisory lock while it builds."""
    time.sleep(1)
    # To wait inside a statement would deadlock, since a concurrent build waits for open statements.
    is_free = "SELECT pg_try_advisory_xact_lock(hashtextextended('build indexes', 0))"
    with psycopg.connect(bench.database_url, autocommit=True) as connection:
        wait_for(lambda: connection.execute(is_free).fetchone()[0], seconds=300)
