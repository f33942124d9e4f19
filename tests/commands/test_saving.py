import pytest

from chatrooms.tables.reads.indexes import existing_indexes
from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.catalog import find_command
from commands.authoring.saving import check_save
from commands.models import Command
from tests.commands.desk import example
from tests.commands.test_running import ORDER
from tests.support.definitions import command, given, step
from tests.support.tables import ok, refused


def constant(value, name="Inner", **keys):
    return command(name=name, output={"x": value}, **keys)


def calling(callee, name="Outer", **keys):
    return command(step("call", "c", command=callee), name=name, output={"x": "$c.x + 1"}, **keys)


def test_a_command_reads_back_as_it_was_written(desk, cast):
    saved = desk.save(example("place-order"))
    assert saved | example("place-order") == saved == ok(cast.member.get(desk.url_of(saved))) | {"can_edit": True}
    assert list(saved["definition"]["steps"][0]["values"]) == ["Customer", "Status", "Total"]
    assert (saved["revision"], saved["agent_tool_name"]) == (1, "place_order")
    assert saved["table_ids"] == sorted([desk.products.id, desk.orders.id, desk.lines.id])


def test_renames_show_and_break_nothing(desk, cast):
    saved = desk.save(example("place-order"))
    ok(desk.products.change("Stock", name="庫存 數量"))
    ok(cast.owner.patch(desk.products.url, {"name": "商品"}))
    _, check, update, _ = ok(cast.owner.get(desk.url_of(saved)))["definition"]["steps"][1]["steps"]
    assert check["message"] == "Only {$product.[庫存 數量]} left of {$product.SKU}"
    assert (update["table"], update["values"]) == ("商品", {"庫存 數量": "$row.[庫存 數量] - $line.qty"})
    assert ok(desk.execute(saved, **ORDER))["output"]["total"] == "9.00"


def test_a_table_change_recompiles_a_command_or_is_refused(desk, cast):
    saved = desk.save(example("place-order"))
    ok(desk.execute(saved, **ORDER))
    for breaking in (
        desk.products.change("Stock", type="text"),
        desk.orders.change("Status", options=["shipped", "cancelled", "other"]),
        cast.owner.delete(desk.lines.column_url("Qty")),
    ):
        assert breaking.status_code == 409
    assert refused(breaking, 409, "in_use")["dependents"][0]["name"] == "Place order"
    ok(desk.products.change("Stock", type="decimal"))
    ok(desk.orders.add_column("No", "autonumber"), 201)
    ok(desk.execute(saved, **ORDER))
    assert (desk.products.values("Stock")[0], desk.orders.values("No")) == ("6.00", ["1", "2"])
    ok(cast.owner.delete(desk.url_of(saved)), 204)
    ok(cast.owner.delete(desk.lines.column_url("Qty")), 204)


def test_a_column_that_is_looked_up_by_gets_an_index(desk, cast):
    desk.save(command(step("find", "o", table="Orders", where="$row.Customer = $input.who"), inputs=[given("who")]))
    orders = room_snapshot(cast.owner.access).table("Orders")
    assert f"{orders.column('Customer').id}_lookup" in existing_indexes(orders)


@pytest.mark.parametrize("other", ["$row.SKU = 'A'", "$row.[Unit price] = 1"])
def test_a_counter_is_not_indexed_when_another_column_finds_its_row(desk, cast, other):
    desk.save(command(step("update", table="Products", where=f"{other} and $row.Stock > 0", values={"Stock": 0})))
    products = room_snapshot(cast.owner.access).table("Products")
    assert not any(name.startswith(products.column("Stock").id) for name in existing_indexes(products))


def test_replacing_adds_a_revision_and_refuses_a_stale_one(desk, cast):
    saved = desk.save(constant(1) | {"agent_enabled": True})
    url, second = desk.url_of(saved), constant(2, name="Renamed") | {"agent_enabled": True}
    ok(desk.execute(saved))
    replaced = ok(cast.owner.put(url, second, headers={"If-Match": '"1"'}))
    assert (replaced["revision"], replaced["agent_tool_name"]) == (2, "inner")
    refused(cast.owner.put(url, constant(3), headers={"If-Match": "1"}), 409, "stale_version")
    assert ok(desk.execute(saved))["output"] == {"x": 2}
    assert [each["definition"]["output"] for each in ok(cast.owner.get(f"{url}/revisions"))["items"]] == [
        {"x": 2},
        {"x": 1},
    ]


def test_a_name_is_free_again_once_its_command_is_deleted(desk, cast):
    saved = desk.save(constant(1))
    refused(cast.owner.post(desk.url, constant(1, name="INNER")), 409, "name_conflict")
    ok(cast.owner.delete(desk.url_of(saved)), 204)
    refused(desk.execute(saved), 404, "not_found")
    assert [each["id"] for each in ok(cast.owner.get(desk.url))["items"]] == []
    desk.save(constant(1))


def test_tool_names_are_ascii_and_distinct(desk, cast):
    names = [
        desk.save(constant(1, name=name) | {"agent_enabled": True})["agent_tool_name"]
        for name in ("a b", "a-b", "出貨", "進貨")
    ]
    assert names[:2] == ["a_b", "a_b_2"] and len(set(names)) == 4 and all(name.isascii() for name in names)
    assert find_command(cast.member.access, names[2]).name == "出貨"


def test_the_list_is_paged_by_name_and_hides_others_private_commands(desk, cast):
    for name in "cab":
        desk.save(constant(1, name=name))
    desk.save(constant(1, name="aa", visibility="private"))
    page = ok(cast.member.get(desk.url, {"limit": 2}))
    rest = ok(cast.member.get(desk.url, {"cursor": page["next_cursor"]}))
    assert [each["name"] for each in page["items"] + rest["items"]] == ["a", "b", "c"]


def test_check_save_writes_nothing(desk, cast):
    assert check_save(cast.owner.access, constant(1)).report.valid
    assert not Command.objects.filter(chatroom=cast.room).exists()


def test_a_caller_follows_its_callee(desk, cast):
    inner = desk.save(constant(1))
    desk.save(calling("Inner", name="Middle"))
    outer = desk.save(calling("Middle"))
    assert ok(desk.execute(outer))["output"] == {"x": 3}
    add = step("insert", "o", table="Orders", values={"Customer": "'Ada'"})
    ok(cast.owner.put(desk.url_of(inner), command(add, name="Core", output={"x": "$o.id + 10"})))
    assert ok(desk.execute(outer))["output"] == {"x": 13}
    shown = {each["name"]: each for each in ok(cast.owner.get(desk.url))["items"]}
    assert shown["Middle"]["definition"]["steps"][0]["command"] == "Core"
    assert (shown["Outer"]["table_ids"], shown["Outer"]["read_only"]) == ([desk.orders.id], False)


def test_a_callee_cannot_break_or_leave_its_callers(desk, cast):
    url = desk.url_of(desk.save(constant(1)))
    desk.save(calling("Inner"), by=cast.member)
    for change in (
        cast.owner.put(url, constant("'a'")),
        cast.owner.put(url, constant(1, visibility="private")),
        cast.owner.delete(url),
    ):
        assert [each["name"] for each in refused(change, 409, "in_use")["dependents"]] == ["Outer"]


@pytest.mark.parametrize("callee", ["Inner", "Outer"])
def test_a_cycle_is_refused_at_save(desk, cast, callee):
    inner = desk.save(constant(1))
    desk.save(calling("Inner"))
    detail = refused(cast.owner.put(desk.url_of(inner), calling(callee, name="Inner")), 422, "invalid_command")
    assert [each["error"] for each in detail["errors"]] == ["call_cycle"]


def test_a_call_is_checked_and_fails_as_one_with_its_caller(desk, cast):
    desk.save(example("place-order"))
    desk.save(constant(1, visibility="private"))
    assert desk.errors(calling("Inner"), by=cast.member) == [("steps[0].command", "unknown_command")]
    assert desk.errors(command(step("call", command="Place order", inputs={"custmer": "'a'", "lines": "[1]"}))) == [
        ("steps[0].inputs.custmer", "unknown_input"),
        ("steps[0].inputs.lines", "type_mismatch"),
        ("steps[0].inputs", "missing_input"),
    ]
    lines = {"from": "['A']", "fields": {"sku": "$item", "qty": 6}}
    order = step("call", command="Place order", inputs={"customer": "'Ada'", "lines": lines})
    assert desk.errors(command(order), by=cast.member) == [("steps[0].command", "forbidden")]
    detail = refused(desk.execute(desk.save(command(order, order))), 409, "assertion_failed")
    assert (detail["message"], detail["path"]) == ("Only 4 left of A", "definition.steps[1]")
    assert desk.orders.rows() == []


def test_an_approval_runs_the_revision_that_was_requested(desk, cast):
    def adding(who):
        return command(step("insert", table="Orders", values={"Customer": who}))

    saved = desk.save(adding("'first'"))
    ok(cast.owner.put(f"{desk.orders.url}/approval", {"approver_ids": [str(cast.owner.id)], "on": ["insert"]}))
    run_id = ok(desk.execute(saved, by=cast.member), 202)["run_id"]
    ok(cast.owner.put(desk.url_of(saved), adding("'second'")))
    ok(cast.owner.post(f"{cast.url}/runs/{run_id}/approve", {}))
    assert desk.orders.values("Customer") == ["first"]
