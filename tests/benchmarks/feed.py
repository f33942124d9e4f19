"""A page of the change feed, from a small log and from one of 1,000,000 changes."""

from functools import partial

from tests.benchmarks import database
from tests.benchmarks.product import Product
from tests.benchmarks.timing import in_turns, seconds_of
from tests.support.definitions import command, step

PAGE = 100

# Copies of the room's last run, which changed an order and its customer.
_FILL = """
    CREATE TEMP TABLE copied AS SELECT * FROM writes_run WHERE room_id = '{room}' ORDER BY number DESC LIMIT 1;
    CREATE TEMP TABLE places AS SELECT nextval('writes_run_number') AS number FROM generate_series(1, {runs});
    INSERT INTO writes_change (run_number, table_id, record_id, position, before, after)
    SELECT places.number, table_id, CASE position WHEN 1 THEN 1 + places.number % {orders} ELSE record_id END,
           position, before, after
    FROM places, writes_change WHERE run_number = (SELECT number FROM copied);
    INSERT INTO writes_run (id, number, room_id, user_id, kind, title, source, depth, table_ids, status, inputs,
                            requested_at, finished_at)
    SELECT gen_random_uuid(), places.number, room_id, user_id, kind, title, source, depth, table_ids, status, inputs,
           requested_at, finished_at
    FROM places, copied;
    ANALYZE writes_run, writes_change
"""


class _Room:
    """`rep` sees an order through a rule that follows its link, to a customer whom every run changes."""

    def __init__(self, bench, changes, orders=1000):
        product = Product(bench.up)
        api, room = product.api, product.room
        rep = product.operator.new_user(api.company_id, "member")
        api.post(f"/private/chatrooms/{room.id}/members", {"user_id": rep.id})
        total = {"name": "Total", "type": "integer"}
        room.add_table({"name": "Customers", "columns": [{"name": "Rep", "type": "user"}, total]})
        link = {"name": "Customer", "type": "link", "table": "Customers"}
        room.add_table({"name": "Orders", "columns": [link, total]})
        api.put(f"{room.table_url('Orders')}/access", {"read": "$row.Customer.Rep = $user"})
        room.insert("Customers", [{"Rep": rep.id}])
        room.insert("Orders", [{"Customer": 1}] * orders)
        steps = [
            step("update", table=name, where="$row.id = 1", values={"Total": 1}) for name in ("Orders", "Customers")
        ]
        api.post(room.add_command(command(*steps))["execute_path"], {"inputs": {}})
        feeds = {"": partial(api.get, f"{room.url}/changes"), ", under a rule": partial(rep.get, f"{room.url}/changes")}
        self.pages = {}

        def mark(place, count):
            for who, feed in feeds.items():
                self.pages[place + who] = partial(_read, feed, feed(cursor="now")["cursor"], count)

        def fill(count):
            database.execute(bench.database_url, _FILL.format(room=room.id, runs=count // 2, orders=orders))

        mark("the first page", PAGE)
        fill(changes - PAGE)
        mark("the last page", PAGE)
        fill(PAGE)
        mark("nothing new", 0)


def _read(feed, cursor, count):
    assert len(feed(cursor=cursor, limit=PAGE)["items"]) == count


def feed(bench):
    rooms = {size: _Room(bench, size) for size in (1000, 1_000_000)}
    for page in rooms[1000].pages:
        measures = {f"at {size:,}:": partial(seconds_of, room.pages[page]) for size, room in rooms.items()}
        yield f"{page}, ms", {size: each * 1000 for size, each in in_turns(measures, 21).items()}
