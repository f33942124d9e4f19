import pytest

from tests.access.commanding import CUSTOMER, request, save
from tests.support.tables import ok, refused

ORDER = {"name": "order", "type": "link", "table": "Orders"}
COST = {"kind": "let", "name": "cost", "value": "$input.order.Cost"}
EVERYONE = {"kind": "find", "name": "all", "table": "Customers"}
ADDING = {"kind": "for_each", "in": "[1]", "steps": [{"kind": "set", "name": "sum", "value": "$sum + $cost"}]}


@pytest.mark.parametrize(
    ("steps", "output", "revealed"),
    [
        ([], "$input.order.Price", []),
        ([], "$input.customer.Name", []),
        ([COST], "true", []),
        ([{"kind": "insert", "name": "new", "table": "Orders", "values": {"Cost": "$input.order.Cost"}}], "$new", []),
        ([], "$input.order.Cost", ["Orders.Cost"]),
        ([], "$input.order.Customer.Name", ["Customers"]),
        ([COST, {"kind": "let", "name": "sum", "value": 0}, ADDING], "$sum", ["Orders.Cost"]),
        ([EVERYONE], "count($all)", ["Customers"]),
        ([COST, {"kind": "assert", "that": "true", "message": "It costs {$cost}"}], "true", ["Orders.Cost"]),
        ([{"kind": "call", "name": "inner", "command": "Count"}], "$inner.count", ["Customers"]),
        ([{"kind": "call", "command": "Count"}], "true", []),
    ],
)
def test_the_words_say_what_a_runner_can_be_shown(sales, steps, output, revealed):
    save(sales, "Count", steps=[EVERYONE], output={"count": "count($all)"})
    url = save(sales, inputs=[ORDER, CUSTOMER], steps=steps, output={"answer": output})["url"]
    assert ok(sales.cast.owner.get(f"{url}/words"))["revealed"] == revealed
    words = ok(sales.rep.get(f"{url}/words"))
    assert (words["reveals"], words["revealed"]) == (bool(revealed), [])


def test_a_formula_is_no_way_into_a_table_with_rules(sales):
    ok(sales.cast.owner.post(f"{sales.orders.url}/moderators", {"user_id": str(sales.rep.id)}), 201)
    sales.orders.add_column("Their note", "computed", expression="$row.Customer.Note")
    sales.orders.add_column("Their name", "computed", expression="$row.Customer.Name", publish=True)

    def attempt(field):
        draft = request(inputs=[ORDER], output={"seen": f"$input.order.{field}"})
        return sales.rep.post(
            f"{sales.cast.url}/commands/dry-run", {"command": draft, "inputs": {"order": sales.other_order}}
        )

    refused(attempt("Customer.Note"), 403, "forbidden")
    refused(attempt("[Their note]"), 403, "forbidden")
    assert ok(attempt("[Their name]"))["output"] == {"seen": "Hill Bakery"}
