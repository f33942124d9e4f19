import pytest

from chatrooms.tables.schema.loading import room_snapshot
from commands.authoring.checking import check_request
from commands.authoring.descriptions import describe_checked
from tests.access.commanding import ACCOUNTS, CUSTOMER, request, save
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


def step(kind, name, **keys):
    return {"kind": kind, "name": name, **keys}


def customers(where, kind="find", name="found", **keys):
    return step(kind, name, table="Customers", where=where, **keys)


def telling(recipient):
    return {"kind": "notify", "recipients": [recipient], "message": "{join($found.Name, ' ')}"}


MINE = customers("$row.Credit > 0 and $user = $row.Rep")
ONE = customers("$row.Rep = $user", "get", "one", order_by=[], optional=True)
THEIRS = step("find", "orders", table="Orders", where="$row.Customer = $one")
ANY = step("get", "any", table="Customers", order_by=["-id"])
NO = step("let", "x", value="false")
HIDDEN, COSTS = ["Customers"], ["Orders.Cost"]
PROOFS = [
    ([MINE], "$found.Name", None, []),
    ([MINE], {"from": "$found", "fields": ["Name"]}, None, []),
    ([MINE, step("let", "x", value="$found")], "$x.Name", None, []),
    ([MINE, telling("$user")], "true", None, []),
    ([ONE, THEIRS], "$orders.Customer.Name", None, []),
    ([customers(f"{ACCOUNTS} or $row.Rep = $user")], "$found.Name", None, []),
    ([ANY], "$any.Name & $input.order.Cost", f"{ACCOUNTS} and $user.role = 'member'", []),
    ([step("call", "x", command="Name", inputs={"customer": "$input.customer"})], "$x.name", None, []),
    ([ANY], "$any.Name", f"{ACCOUNTS} or $user.role = 'member'", HIDDEN),
    ([ANY], "$any.Name", f"not {ACCOUNTS}", HIDDEN),
    ([customers("$row.Rep = $user or $row.Credit > 0")], "$found.Name", None, HIDDEN),
    ([customers("$row.Rep != $user")], "$found.Name", None, HIDDEN),
    ([customers("$row.Rep = $row.Rep")], "$found.Name", None, HIDDEN),
    ([MINE, telling("$input.order.Customer.Rep")], "true", None, HIDDEN),
    ([MINE, ANY], "$any.Name & count($found)", None, HIDDEN),
    ([ONE], "$one.Name & count(records('Customers'))", None, HIDDEN),
    ([customers(ACCOUNTS, "get", "one", order_by=[], optional=True)], "$one.Name & $input.order.Cost", None, COSTS),
    ([ONE, step("let", "x", value="$one"), step("set", "x", value="$input.order.Customer")], "$x.Name", None, HIDDEN),
    ([], "coalesce($input.order.Customer, $input.customer).Name", None, HIDDEN),
    ([step("call", "x", command="Name", inputs={"customer": "$input.order.Customer"})], "$x.name", None, HIDDEN),
    ([{"kind": "call", "command": "Say", "inputs": {"n": "$input.order.Cost"}}], "true", None, COSTS),
    (
        [NO, step("if", None, condition="$input.order.Cost > 5", then=[step("set", "x", value="true")])],
        "$x",
        None,
        COSTS,
    ),
    ([step("insert", "x", table="Orders", values={"Price": "$input.order.Cost"})], "$x.Price", None, COSTS),
]


def test_the_warning_is_left_out_only_where_the_runner_passes_the_rule(sales):
    save(sales, "Name", inputs=[CUSTOMER], output={"name": "$input.customer.Name"})
    saying = {"kind": "assert", "that": "false", "message": "{$input.n}"}
    save(sales, "Say", inputs=[{"name": "n", "type": "integer", "required": False}], steps=[saying])
    for steps, output, run_if, revealed in PROOFS:
        draft = request(inputs=[ORDER, CUSTOMER], steps=steps, output={"answer": output}, run_if=run_if)
        checked = check_request(sales.cast.owner.access, room_snapshot(sales.cast.owner.access), draft, None)
        words = describe_checked(sales.cast.owner.access, checked.require_valid(), "en", None)
        assert words.revealed == revealed, (steps, output, run_if)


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
