from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest
from django.db import connection

from chatrooms.tables.changes import hooks
from chatrooms.tables.changes.dependencies import set_dependencies
from tests.support.tables import column, ok, refused


def test_a_rename_keeps_values_and_shows_in_expressions(sheet):
    table = sheet("T", column("Qty", "integer"), column("Double", "computed", expression="$row.Qty * 2"))
    table.add({"Qty": 4})
    ok(table.change("Qty", name="訂購 數量"))
    assert table.rows() == [{"訂購 數量": 4, "Double": 8}]
    assert table.describe("Double")["expression"] == "$row.[訂購 數量] * 2"


@pytest.mark.parametrize(
    ("before", "values", "patch", "expected"),
    [
        ({}, [" 12", "1.5", None], {"type": "decimal"}, ["12.00", "1.50", None]),
        ({}, ["Yes", "false"], {"type": "boolean"}, [True, False]),
        ({}, ["2026-03-01"], {"type": "datetime"}, ["2026-03-01T00:00:00+00:00"]),
        ({}, ["b", "a", "b"], {"type": "select"}, ["b", "a", "b"]),
        ({}, ["a, b", "c"], {"type": "multi_select"}, [["a", "b"], ["c"]]),
        ({"type": "decimal"}, ["3.00"], {"type": "integer"}, [3]),
        ({"type": "decimal"}, ["3.25"], {"scale": 4}, ["3.2500"]),
        ({"type": "integer", "unique": True, "required": True}, [7], {"type": "text"}, ["7"]),
        ({"type": "datetime"}, ["2026-03-01T00:00"], {"type": "date"}, ["2026-03-01"]),
        ({"type": "select", "options": ["a, b"]}, ["a, b"], {"type": "multi_select"}, [["a, b"]]),
        ({"type": "multi_select", "options": ["a, b"]}, [["a, b"]], {"type": "select"}, ["a, b"]),
        ({"type": "select", "options": ["a", "b"]}, ["a", "b"], {"rename_options": {"a": "c"}}, ["c", "b"]),
        ({"type": "multi_select", "options": ["a", "b"]}, [["a", "b"]], {"rename_options": {"a": "c"}}, [["c", "b"]]),
        ({}, [None, None], {"type": "autonumber"}, ["1", "2"]),
        ({}, [None], {"type": "computed", "expression": "1 + 1"}, [2]),
        ({}, [None], {"type": "attachment"}, [None]),
    ],
)
def test_a_type_change_converts_every_value(sheet, before, values, patch, expected):
    table = sheet("T", column("A", **before))
    table.fill("A", values)
    ok(table.change("A", **patch))
    assert table.values("A") == expected


@pytest.mark.parametrize(
    ("before", "values", "patch"),
    [
        ({}, ["12", "about 5"], {"type": "decimal"}),
        ({"type": "decimal"}, ["1.00", "1.25"], {"type": "integer"}),
        ({"type": "decimal"}, ["1.20", "1.25"], {"scale": 1}),
        ({"type": "datetime"}, ["2026-03-01T00:00:00+00:00", "2026-03-01T09:00:00+00:00"], {"type": "date"}),
        ({"type": "select", "options": ["a", "b"]}, ["a", "b"], {"options": ["a"]}),
        ({}, ["a", None], {"required": True}),
        ({}, [None, "a"], {"type": "computed", "expression": "1"}),
        ({}, [None, "a"], {"type": "user"}),
    ],
)
def test_a_change_that_would_lose_a_value_names_its_record(sheet, before, values, patch):
    table = sheet("T", column("A", **before))
    ids = table.fill("A", values)
    described = table.describe("A")
    detail = refused(table.change("A", **patch), 409, "conversion_failed")
    assert [row["record_id"] for row in detail["rows"]] == [ids[1]]
    assert f"#{ids[1]}" in detail["message"]
    assert (table.values("A"), table.describe("A")) == (values, described)


def test_a_type_change_keeps_the_default_and_the_rules(sheet):
    table = sheet("T", column("A", default="5", unique=True))
    assert ok(table.change("A", type="integer"))["default"] == 5
    assert ok(table.write({}), 201)["values"] == {"A": 5}
    refused(table.write({"A": 5}), 409, "constraint_violation")
    ok(table.change("A", unique=False))
    ok(table.write({"A": 5}), 201)


def test_a_computed_column_can_be_frozen(sheet):
    table = sheet("T", column("A", "integer"), column("B", "computed", expression="$row.A / 4"))
    table.add({"A": 1})
    ok(table.change("B", type="decimal"))
    table.add({"A": 2, "B": "9"})
    assert table.values("B") == ["0.25", "9.00"]


def test_keys_become_links_and_links_become_labels(cast, sheet):
    products = sheet("Products", column("Name"), column("SKU", unique=True))
    tea, rice = products.add({"Name": "Tea", "SKU": "T1"}, {"Name": "Rice", "SKU": "R1"})
    lines = sheet("Lines", column("Product"))
    *_, stray = lines.fill("Product", ["R1", " T1", None, "X9"])
    detail = refused(lines.change("Product", type="link", table="Products"), 409, "conversion_failed")
    assert detail["rows"] == [{"record_id": stray, "value": "X9"}]
    cast.owner.delete(f"{lines.url}/records/{stray}")
    ok(lines.change("Product", type="link", table="Products"))
    assert lines.values("Product") == [rice, tea, None]
    refused(cast.owner.delete(f"{products.url}/records/{tea}"), 409, "constraint_violation")
    ok(lines.change("Product", type="text"))
    assert lines.values("Product") == ["Rice", "Tea", None]
    ok(cast.owner.delete(products.url), 204)


def test_a_key_that_two_records_share_is_refused(sheet):
    sheet("Products", column("Name")).fill("Name", ["Tea", "Tea"])
    lines = sheet("Lines", column("Product"))
    lines.fill("Product", ["Tea"])
    refused(lines.change("Product", type="link", table="Products", key="Name"), 409, "conversion_failed")


def test_keys_can_link_within_their_own_table(sheet):
    staff = sheet("Staff", column("No", "integer"), column("Boss", "integer"))
    _, boss = staff.add({"No": 20, "Boss": 10}, {"No": 10})
    ok(staff.change("Boss", type="link", table="Staff"))
    assert staff.values("Boss") == [boss, None]


def test_user_names_become_users(cast, sheet):
    table = sheet("T", column("Who"))
    table.fill("Who", [cast.member.username])
    ok(table.change("Who", type="user"))
    assert table.values("Who") == [str(cast.member.id)]


def test_a_required_column_needs_a_default_for_existing_records(sheet):
    table = sheet("T", column("A"))
    table.add({})
    refused(table.add_column("B", required=True), 409, "conversion_failed")
    ok(table.add_column("B", required=True, default="x"), 201)
    assert table.values("B") == ["x"]


def test_a_column_can_be_moved(sheet):
    table = sheet("T", *map(column, "ABC"))
    table.add({})
    ok(table.change("C", position=0))
    ok(table.add_column("D"), 201)
    assert list(table.rows()[0]) == ["C", "A", "B", "D"]


def test_what_a_computed_column_reads_is_in_use(cast, sheet):
    table = sheet("T", column("Qty", "integer"), column("Double", "computed", expression="$row.Qty * 2"))
    for response in (cast.owner.delete(table.column_url("Qty")), table.change("Qty", type="date")):
        assert [each["name"] for each in refused(response, 409, "in_use")["dependents"]] == ["T.Double"]
    assert table.describe("Qty")["type"] == "integer"
    ok(table.change("Qty", type="decimal"))
    assert table.describe("Double")["value_type"] == "decimal"


def test_a_linked_table_is_in_use(cast, sheet):
    products = sheet("Products", column("Similar", "link", table="Products"))
    lines = sheet("Lines", column("Product", "link", table="Products"))
    assert "Lines.Product" in refused(cast.owner.delete(products.url), 409, "in_use")["message"]
    ok(cast.owner.delete(lines.url), 204)
    ok(cast.owner.delete(products.url), 204)


def test_dependents_are_recompiled_through_computed_columns(cast, sheet, monkeypatch):
    products = sheet("Products", column("Price", "integer"))
    price = column("Price", "computed", expression="$row.Product.Price")
    lines = sheet("Lines", column("Product", "link", table="Products"), price)
    set_dependencies(cast.room.id, "report", cast.room.id, "Sales", column_ids=[lines.describe("Price")["id"]])

    def recompile(snapshot, owner_ids):
        return owner_ids if snapshot.table("Products").column("Price").type == "text" else []

    monkeypatch.setitem(hooks.recompilers, "report", recompile)
    ok(products.change("Price", type="decimal"))
    dependents = refused(products.change("Price", type="text"), 409, "in_use")["dependents"]
    assert dependents == [{"kind": "report", "id": str(cast.room.id), "name": "Sales"}]


def test_reads_and_writes_go_on_while_a_type_changes(sheet):
    table = sheet("T", column("A", "integer"), column("B", "integer"))
    table.fill("A", range(50))
    stop = Event()

    def keep_going(request):
        statuses = set()
        while not stop.is_set():
            statuses.add(request().status_code)
        connection.close()
        return statuses

    with ThreadPoolExecutor(2) as pool:
        reads = pool.submit(keep_going, lambda: table.list(order_by="A", limit=5))
        writes = pool.submit(keep_going, lambda: table.write({"B": 1}))
        try:
            for type in ("text", "decimal") * 3:
                ok(table.change("A", type=type))
        finally:
            stop.set()
    assert (reads.result(), writes.result()) == ({200}, {201})


def test_a_formula_for_a_column_that_takes_none_is_refused_by_name(sheet):
    table = sheet("T", column("Size", "select", options=["S"]))
    assert "`expression`" in refused(table.change("Size", expression="1"), 422, "invalid_column")["message"]
