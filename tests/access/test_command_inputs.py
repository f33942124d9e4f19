import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tests.access.commanding import CUSTOMER, run, save
from tests.support.tables import ok, refused

LINK = {"type": "link", "table": "Customers"}
MISSING = 999


@pytest.mark.parametrize(
    ("declared", "given"),
    [
        (LINK, lambda own, other: other),
        (LINK | {"where": "$row.Credit > 0"}, lambda own, other: other),
        ({"type": "list", "of": LINK}, lambda own, other: [own, other]),
        ({"type": "list", "fields": [CUSTOMER]}, lambda own, other: [{"customer": own}, {"customer": other}]),
    ],
)
def test_a_hidden_row_is_refused_as_a_missing_one_is(sales, declared, given):
    command = save(sales, inputs=[{"name": "chosen", **declared}])
    hidden, missing = (
        refused(run(sales.rep, command, chosen=given(sales.own, each)), 422, "invalid_inputs") | {"run_id": None}
        for each in (sales.other, MISSING)
    )
    assert hidden == missing
    ok(run(sales.rep, command, chosen=given(sales.own, sales.own)))
    ok(run(sales.accountant, command, chosen=given(sales.own, sales.other)))


def test_a_picker_offers_visible_rows_and_does_not_filter_by_a_hidden_one(sales, signed_in):
    order = {"name": "order", "type": "link", "table": "Orders", "where": "$input.customer.Credit > 0"}
    command, pages = save(sales, inputs=[CUSTOMER, order]), signed_in(sales.rep)

    def offered(name, customer=""):
        found = pages.get(f"{command['page']}/choices", {"input": name, "inputs.customer": customer})
        return [item["label"] for item in found.json()["items"]]

    assert offered("customer") == ["Harbour Cafe"]
    assert offered("order", sales.own) == ["tea", "flour"]
    assert offered("order", sales.other) == offered("order", MISSING) == []


def test_a_runs_inputs_do_not_name_a_hidden_row(sales, signed_in):
    command, pages = save(sales, inputs=[CUSTOMER]), signed_in(sales.rep)
    page = f"/rooms/{sales.cast.room.id}/runs/{ok(run(sales.rep, command, customer=sales.own))['run_id']}"
    assert "Harbour Cafe" in pages.get(page).content.decode()
    ok(sales.customers.patch(sales.own, {"Rep": str(sales.other_rep.id)}))
    assert "Harbour Cafe" not in pages.get(page).content.decode()


def test_a_row_that_was_hidden_while_the_run_waited_is_refused(sales):
    owner = sales.cast.owner
    sales.orders.gate(on=["insert"], approver_ids=[str(owner.id)])
    step = {"kind": "insert", "table": "Orders", "values": {"Item": "'jam'", "Customer": "$input.customer"}}
    waiting = ok(run(sales.rep, save(sales, inputs=[CUSTOMER], steps=[step]), customer=sales.own), 202)
    ok(sales.customers.patch(sales.own, {"Rep": str(sales.other_rep.id)}))
    owner.post(f"{sales.cast.url}/runs/{waiting['run_id']}/approve", {})
    assert ok(owner.get(f"{sales.cast.url}/runs/{waiting['run_id']}"))["status"] == "failed"
    assert "jam" not in sales.orders.values("Item")


def test_a_run_asks_for_nothing_more_where_there_are_no_rules(sales):
    command = save(sales, inputs=[CUSTOMER])

    def queries():
        ok(run(sales.rep, command, customer=sales.own))
        with CaptureQueriesContext(connection) as captured:
            ok(run(sales.rep, command, customer=sales.own))
        return len(captured)

    assert queries() > 1
    for table in (sales.customers, sales.orders):
        ok(sales.cast.owner.delete(f"{table.url}/access"), 204)
    assert queries() == 1
