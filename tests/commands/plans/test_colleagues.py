"""A preview and its colleagues' work."""

from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from commands.plans.applying import rehearsed
from commands.plans.examples import try_command
from tests.commands.plans.planning import SHOP, apply, on
from tests.commands.plans.room_files.rooms import run, sheet_in
from tests.support.tables import column, ok


def test_people_read_and_write_while_a_plan_that_alters_their_tables_is_being_tried(cast):
    ok(apply(cast, SHOP), 201)
    orders = sheet_in(cast, "Orders")
    plan = on("Sales", column("Code", "integer"), {"name": "Email", "remove": True}, was="Orders", records=[{"Qty": 1}])
    plan["tables"].append({"name": "Loans", "columns": [column("Item", "link", table="Products")]})

    def work():
        try:
            ok(run(cast, "Place order", product=1, qty=5))
            orders.add({"Email": "new@example.com"})
            return orders.values("No")
        finally:
            connection.close()

    with ThreadPoolExecutor() as threads, rehearsed(cast.owner.access, plan) as planned:
        assert try_command(planned, "Place order", {"product": 1, "qty": 5}).status == "succeeded"
        assert threads.submit(work).result(timeout=10) == ["SO-1", "SO-2", "SO-3", "SO-4"]
    assert list(orders.records()) == [1, 2, 3, 4]
    assert orders.values("Code")[0] == "007"
