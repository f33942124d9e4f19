from tests.access.sales import set_rules
from tests.support.bulk import change, delete, update, upsert
from tests.support.tables import ok, refused

MISSING = 999


def test_a_hidden_record_is_refused_as_a_missing_one_is(sales):
    customers, rep = sales.customers, sales.rep
    for write in (
        lambda other: update(customers, change(sales.own, Note="x"), change(other, Note="x") | {"version": 9}, by=rep),
        lambda other: delete(customers, sales.own, other, by=rep),
    ):
        assert refused(write(sales.other), 404, "not_found") == refused(write(MISSING), 404, "not_found")
    assert customers.values("Note") == ["pays early", "pays late"]


def test_an_upsert_matches_no_hidden_row_and_no_hidden_column(sales):
    row = {"Name": "Hill Bakery", "Rep": str(sales.rep.id)}
    assert ok(upsert(sales.customers, "Name", row, by=sales.rep))["inserted"] == 1
    assert sales.customers.records()[sales.other]["Rep"] == str(sales.other_rep.id)
    hidden, unknown = (ok(upsert(sales.orders, key, {"Item": "x"}, by=sales.rep), 422) for key in ("Cost", "Cosh"))
    assert str(hidden).replace("Cost", "Cosh") == str(unknown)


def test_cells_that_are_left_out_are_kept_even_where_they_are_hidden_or_not_the_writers(sales):
    mine = "$row.Item = 'tea'"
    ok(set_rules(sales.orders, columns={"Cost": {"read": mine, "write": mine}, "Price": {"write": mine}}))
    changes = change(sales.own_order, Cost=5, Price=10, Customer=None), change(sales.other_order, Item="rye")
    done = ok(update(sales.orders, *changes, by=sales.rep))
    assert done["items"][1]["values"] == {"Item": "rye", "Customer": None, "Price": 7, "Cost": None}
    assert sales.orders.records()[sales.other_order] == {"Item": "rye", "Customer": sales.other, "Price": 7, "Cost": 6}
    forbidden = update(sales.orders, change(sales.own_order, Price=1), change(sales.other_order, Price=1), by=sales.rep)
    assert refused(forbidden, 403, "forbidden")["row"] == 2
