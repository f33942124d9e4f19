"""Loops that write the same rows again and again."""

import pytest
from django.db import transaction

from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import fetch_column
from commands.execution.running import execute_command
from tests.support.definitions import command, given, step
from tests.support.tables import ok, refused

ADD_ONE = {"Stock": "$row.Stock + 1"}


def loop(*steps, **definition):
    each = step("for_each", "n", in_="$input.items", steps=[*steps])
    return command(each, inputs=[given("items", "list", of="integer")], **definition)


def pages_read(relation):
    return fetch_column("SELECT pg_stat_get_xact_blocks_fetched(%s::regclass)", [relation])[0]


@pytest.mark.parametrize("through_a_call", [False, True])
def test_an_update_does_not_go_through_the_earlier_ones(cast, desk, through_a_call):
    write = step("update", table="Products", row=desk.a, values=ADD_ONE)
    if through_a_call:
        write = step("call", command=desk.save(command(write, name="Add one"))["id"])
    saved, access = desk.save(loop(write)), cast.owner.access
    relations = [room_snapshot(access).table("Products").relation, "writes_change"]
    with transaction.atomic():
        before = list(map(pages_read, relations))
        execute_command(access, saved["id"], {"items": [1] * 4000})
        in_table, in_log = (pages_read(each) - pages for each, pages in zip(relations, before, strict=True))
    # Going through the earlier versions each time would take twice as many pages in the table, and more in the log.
    assert 4000 < in_table < 4000 * 10 and in_log < 4000 * 25


def test_rows_written_in_turn_net_out_and_can_be_undone(cast, desk):
    steps = [
        step("update", "product", table="Products", row="$n", values=ADD_ONE),
        step("upsert", table="Orders", key=["Customer"], values={"Customer": "'a'", "Total": "$product.Stock"}),
    ]
    run = ok(desk.execute(desk.save(loop(*steps)), items=[desk.a, desk.b] * 300))
    assert [(effect["before"], effect["after"]) for effect in run["effects"]] == [
        ({"SKU": "A", "Stock": 10, "Unit price": "2.50"}, {"SKU": "A", "Stock": 310, "Unit price": "2.50"}),
        (None, {"Customer": "a", "Status": None, "Total": "305.00"}),
        ({"SKU": "B", "Stock": 5, "Unit price": "4.00"}, {"SKU": "B", "Stock": 305, "Unit price": "4.00"}),
    ]
    ok(cast.owner.post(f"{cast.url}/runs/{run['run_id']}/undo"))
    assert (desk.products.values("Stock"), desk.orders.rows()) == ([10, 5, 0], [])


def test_a_row_deleted_late_in_a_long_loop_is_not_found_again(desk):
    update, delete = (
        step("update", table="Products", row=desk.a, values=ADD_ONE),
        step("delete", table="Products", row=desk.a),
    )
    saved = desk.save(loop(update, step("if", condition="$n = 200", then=[delete])))
    assert refused(desk.execute(saved, items=list(range(202))), 409, "row_not_found")["step"] == "update"
    (effect,) = ok(desk.execute(saved, items=list(range(201))))["effects"]
    assert (effect["op"], effect["before"]["Stock"]) == ("delete", 10)
