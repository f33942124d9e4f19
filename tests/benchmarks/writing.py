"""The write path: the compiled function beside the floor, and large undos, logs and triggers."""

import json
import time
from functools import partial

import orjson
import psycopg

from tests.benchmarks import catalogue, database
from tests.benchmarks.product import Product
from tests.benchmarks.timing import Connection, in_turns, median_seconds, seconds_of
from tests.support.program import EXAMPLES

# The last run's row has everything that the function's call needs but the schema version.
_LAST_CALL = """
    SELECT (SELECT 'programs.' || proname FROM pg_proc WHERE proname ^@ ('run_' || replace(command_id::text, '-', ''))),
           to_jsonb(run) - 'requested_at' || jsonb_build_object('schema_version', schema_version, 'row_limit', 100000)
    FROM writes_run run JOIN core_chatroom room ON room.id = room_id WHERE room_id = %s ORDER BY number DESC LIMIT 1
"""
_COPIES_OF_A_RUN = """
    INSERT INTO writes_run (id, number, room_id, user_id, kind, title, source, depth, table_ids, status, inputs,
                            requested_at, finished_at)
    SELECT gen_random_uuid(), nextval('writes_run_number'), room_id, user_id, kind, title, source, depth, table_ids,
           status, inputs, requested_at, finished_at
    FROM (SELECT * FROM writes_run WHERE room_id = '{room}' ORDER BY number LIMIT 1) run, generate_series(1, 1000000);
    ANALYZE writes_run
"""


def function(bench):
    product = Product(bench.up)
    product.open_shop()
    product.api.post(product.command["execute_path"], {"inputs": {"customer": "c", "lines": [{"sku": "S1", "qty": 1}]}})
    with psycopg.connect(bench.database_url, autocommit=True) as connection:
        connection.execute("ANALYZE")
        name, call = connection.execute(_LAST_CALL, [product.room.id]).fetchone()
    call = json.dumps({key: value for key, value in call.items() if key not in ("finished_at", "output")})
    opening = f"{name}('{call}'::jsonb || jsonb_build_object('id', gen_random_uuid(), 'inputs', "
    script = (EXAMPLES / "place-order.floor.pgbench").read_text()
    script = script.replace("place_order('c', ", f"{opening}jsonb_build_object('customer', 'c', 'lines', ")
    path = bench.folder / "function.pgbench"
    path.write_text(script.replace(");", ")), NULL);"))
    floor = database.Floor(bench.database_url)
    for clients in (1, 16):
        ours = partial(database.pgbench, bench.database_url, path, clients, bench.seconds)
        figures = in_turns({"ours": ours, "floor": partial(floor.rate, clients, bench.seconds)})
        yield f"orders/s inside the database, {clients} client(s)", figures


def undo(bench):
    product = Product(bench.up)
    runs = f"{product.room.url}/runs"
    for count in (10_000, 100_000):
        product.import_file(f"rows {count}", catalogue.csv_file(count))()
        for what in ("inserts", "deletes"):
            last = product.api.get(runs, limit=1)["items"][0]["id"]
            seconds = seconds_of(lambda last=last: product.api.post(f"{runs}/{last}/undo"))
            yield f"undo of {count:,} {what}, rows/s", {"ours": count / seconds}


def run_log(bench):
    """The moderator's only run is the oldest, and no run has failed."""
    product = Product(bench.up)
    product.open_shop()
    api, room = product.api, product.room
    moderator = product.operator.new_user(api.company_id, role="member")
    api.post(f"/private/chatrooms/{room.id}/members", {"user_id": moderator.id})
    api.post(f"{room.table_url('Orders')}/moderators", {"user_id": moderator.id})
    room.insert("Orders", [{"Customer": "c"}])
    database.execute(bench.database_url, _COPIES_OF_A_RUN.format(room=room.id))
    views = {"all": (api, "", 100), "failed": (api, "&status=failed", 0), "a moderator's": (moderator, "", 1)}
    figures = {}
    for name, (viewer, filters, count) in views.items():
        read = partial(Connection(bench.up.url, viewer.token).send, "GET", f"{room.url}/runs?limit=100{filters}")
        assert len(orjson.loads(read())["items"]) == count
        figures[name] = 1000 * median_seconds(read, times=20)
    yield "ms for a page of 100 from a log of 1,000,000 runs", figures


def trigger(bench):
    product = Product(bench.up)
    room = product.room
    room.add_table({"name": "Log", "columns": [{"name": "SKU", "type": "text"}]})
    steps = [{"kind": "insert", "table": "Log", "values": {"SKU": "$input.sku"}}]
    definition = {"version": 2, "inputs": [{"name": "sku", "type": "text"}], "steps": steps}
    command = room.add_command(
        {"name": "Log", "visibility": "chatroom", "agent_enabled": False, "definition": definition}
    )
    action = {"type": "invoke_command", "command_id": command["id"], "inputs": {"sku": "$row.sku"}}
    logged = 0
    for count in (1_000, 10_000):
        insert = product.bulk_insert(f"watched {count}", list(catalogue.rows(count)))
        product.api.post(
            f"{room.table_url(f'watched {count}')}/triggers", {"name": "Log", "on": "created", "actions": [action]}
        )
        yield f"bulk insert of {count:,} under a trigger, rows/s", {"ours": count / seconds_of(insert)}
        logged += count
        seconds = seconds_of(partial(_wait_for_records, room, "Log", logged))
        yield f"commands/s invoked by those {count:,} rows", {"ours": count / seconds}


def _wait_for_records(room, table, count):
    while room.api.get(f"{room.table_url(table)}/records/count")["count"] < count:
        time.sleep(0.1)
