from django.db import connection
from django.test.utils import CaptureQueriesContext

from commands.execution.running import execute_command
from tests.commands.desk import example
from tests.support.definitions import command, given, step
from tests.support.tables import ok, refused

ORDER = {"customer": "Ada", "lines": [{"sku": "A", "qty": 2}, {"sku": "B", "qty": 1}]}


def test_an_order_takes_stock_and_reports_its_effects(desk):
    result = ok(desk.execute(desk.save(example("place-order")), **ORDER))
    assert result["output"] == {"order_id": 1, "total": "9.00"}
    assert [(each["table"], each["op"]) for each in result["effects"]] == [
        ("Orders", "insert"),
        ("Products", "update"),
        ("Order lines", "insert"),
        ("Products", "update"),
        ("Order lines", "insert"),
    ]
    assert desk.products.values("Stock") == [8, 4, 0]


def test_a_refused_order_changes_nothing_and_names_its_step(desk):
    lines = [{"sku": "A", "qty": 2}, {"sku": "B", "qty": 6}]
    detail = refused(
        desk.execute(desk.save(example("place-order")), customer="Ada", lines=lines), 409, "assertion_failed"
    )
    assert (detail["message"], detail["path"]) == ("Only 5 left of B", "definition.steps[1].steps[1]")
    assert desk.products.values("Stock") == [10, 5, 0]
    assert desk.orders.rows() == []


def test_dry_runs_give_the_real_result_and_leave_no_trace(desk, cast):
    saved = desk.save(example("place-order"))
    of_saved = ok(cast.owner.post(f"{desk.url_of(saved)}/dry-run", {"inputs": ORDER}))
    of_draft = ok(desk.attempt(example("place-order"), **ORDER))
    assert desk.orders.rows() == []
    assert ok(cast.owner.get(f"{cast.url}/runs", {"command_id": saved["id"]}))["items"] == []
    assert of_saved == of_draft == ok(desk.execute(saved, **ORDER)) | {"run_id": None}


def test_a_run_of_a_cached_command_is_one_query(desk, cast):
    saved = desk.save(example("place-order"))
    ok(desk.execute(saved, **ORDER))
    access = cast.owner.access
    with CaptureQueriesContext(connection) as queries:
        execute_command(access, saved["id"], ORDER)
    assert len(queries) == 1


def test_version_1_is_run_by_the_same_engine(desk):
    saved = desk.save(example("add-products.v1"))
    assert saved["definition"] == example("add-products.v1")["definition"]
    ok(desk.execute(saved, items=[{"sku": "D", "price": "1.25"}, {"sku": "E", "price": 3}]))
    assert desk.products.rows()[3:] == [
        {"SKU": "D", "Stock": 0, "Unit price": "1.25"},
        {"SKU": "E", "Stock": 0, "Unit price": "3.00"},
    ]
    detail = refused(desk.execute(saved, items=[{"sku": "D", "price": 1}]), 409, "constraint_violation")
    assert detail["path"] == "definition.actions[0]"


def test_a_command_without_writes_is_read_only(desk):
    lookup = step("get", "p", table="Products", where="$row.SKU = $input.sku")
    saved = desk.save(command(lookup, inputs=[given("sku")], output={"stock": "$p.Stock", "id": "$p"}))
    assert saved["read_only"]
    assert list(ok(desk.execute(saved, sku="B"))["output"].items()) == [("stock", 5), ("id", desk.b)]
