"""Schema changes while a saved command uses the tables."""

import json
from pathlib import Path

import pytest

from chatrooms.tables.reads.indexes import existing_indexes
from chatrooms.tables.schema.loading import room_snapshot
from tests.support.definitions import command, given
from tests.support.tables import Sheet, column, ok, refused

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def store(cast):
    specs = json.loads((EXAMPLES / "place-order.tables.json").read_text())
    products, orders, _ = (Sheet(cast, spec["name"], spec["columns"]) for spec in specs)
    products.add({"SKU": "A", "Stock": 9, "Unit price": "1.50"})
    command = ok(cast.owner.post(f"{cast.url}/commands", json.loads((EXAMPLES / "place-order.json").read_text())), 201)

    def order():
        inputs = {"customer": "C", "lines": [{"sku": "A", "qty": 2}]}
        return ok(cast.member.post(f"{cast.url}/commands/{command['id']}/execute", {"inputs": inputs}))["output"]

    return products, orders, order


def test_a_command_runs_on_through_renames_new_columns_and_wider_types(cast, store):
    products, orders, order = store
    order()
    ok(products.change("Stock", name="庫存", type="decimal"))
    order()
    ok(cast.owner.patch(products.url, {"name": "Goods"}))
    ok(orders.add_column("No", "autonumber"), 201)
    assert order()["total"] == "3.00"
    assert (products.values("庫存"), orders.values("No")) == (["3.00"], ["1", "2", "3"])


def test_a_change_that_would_break_a_command_names_it(cast, store):
    products, orders, order = store
    for response in (
        products.change("Stock", type="text"),
        cast.owner.delete(products.column_url("SKU")),
        orders.change("Status", options=["shipped"]),
        orders.add_column("Needed", required=True),
    ):
        assert [each["name"] for each in refused(response, 409, "in_use")["dependents"]] == ["Place order"]
    assert order()["total"] == "3.00"


def test_a_command_that_looks_through_a_link_gets_the_linked_column_indexed(cast, sheet):
    ada, bob = sheet("Customers", column("Name")).fill("Name", ["Ada", "Bob"])
    first, _, _, last = sheet("Orders", column("Customer", "link", table="Customers")).fill(
        "Customer", [ada, bob, None, ada]
    )
    find = {"kind": "find", "name": "orders", "table": "Orders", "where": "$row.Customer.Name = $input.name"}
    request = command(find, inputs=[given("name", "text")], output={"ids": "$orders.id"})
    saved = ok(cast.owner.post(f"{cast.url}/commands", request), 201)
    run = ok(cast.owner.post(f"{cast.url}/commands/{saved['id']}/execute", {"inputs": {"name": "Ada"}}))
    assert run["output"] == {"ids": [first, last]}
    customers = room_snapshot(cast.owner.access).table("Customers")
    assert f"{customers.column('Name').id}_lookup" in existing_indexes(customers)
