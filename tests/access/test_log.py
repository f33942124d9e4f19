import pytest
from django.urls import reverse

from chatrooms.tables.writes.models import Approval
from tests.access.sales import set_rules
from tests.support.tables import ok
from tests.support.writing import Script, run_url


def history(sheet, record_id, by, **query):
    return ok(by.get(f"{sheet.url}/records/{record_id}/history", query))


def steps(sheet, record_id, by, name):
    items = history(sheet, record_id, by)["items"]
    return [(each["op"], *((each[side] or {}).get(name) for side in ("before", "after"))) for each in items]


@pytest.mark.parametrize("options", [{}, {"dry_run": True}, {"idempotency_key": "k"}])
def test_a_command_writes_everything_and_shows_only_what_can_be_seen(sales, options):
    script = Script(
        """UPDATE <Customers> SET <Customers.Note> = 'billed';
        UPDATE <Orders> SET <Orders.Cost> = 1, <Orders.Price> = 9;"""
    )
    for _time in range(2 if "idempotency_key" in options else 1):
        result = script.run(sales.rep, **options)
        assert [(each.table, each.record_id) for each in result.effects] == [
            ("Customers", sales.own),
            ("Orders", sales.other_order),
        ]
        assert result.effect_count == 2
        assert result.effects[1].before == {"Item": "flour", "Customer": None, "Price": 7}
    assert sales.orders.values("Cost") == ([4, 6] if "dry_run" in options else [1, 1])


def test_pages_of_effects_have_no_gaps_where_rows_are_hidden(sales):
    sales.customers.add(*[{"Rep": str(sales.rep.id)}, {}, {}] * 4)
    run_id = Script("UPDATE <Customers> SET <Customers.Note> = 'billed';").run(sales.rep).run_id
    url = f"{sales.cast.url}/runs/{run_id}/effects"
    first = ok(sales.rep.get(url, {"limit": 3}))
    assert first["next_cursor"] == "3"
    rest = ok(sales.rep.get(url, {"cursor": "3"}))
    assert [each["record_id"] for each in first["items"] + rest["items"]] == sales.customers.all_ids(by=sales.rep)


def test_a_large_insert_loses_the_records_that_are_hidden_since(sales):
    made = sales.customers.bulk([{"Rep": str(sales.rep.id)}] * 150, sales.rep)
    first, second = (item["id"] for item in made.json()["items"][:2])
    ok(sales.customers.patch(first, {"Rep": None}))
    run = ok(sales.rep.get(run_url(sales.cast, made)))
    assert (run["effect_count"], run["effects"][0]["record_id"]) == (149, second)
    assert steps(sales.customers, second, sales.rep, "Rep") == [("insert", None, str(sales.rep.id))]


def test_history_follows_a_record_that_changes_hands(sales):
    customers, rep = sales.customers, sales.rep
    missing = history(customers, 999, rep)
    assert history(customers, sales.other, rep) == missing
    ok(customers.patch(sales.other, {"Rep": str(rep.id), "Note": "new rep"}))
    ok(customers.patch(sales.other, {"Note": "calls"}))
    assert steps(customers, sales.other, rep, "Note") == [("update", "new rep", "calls"), ("insert", None, "new rep")]
    assert history(customers, sales.other, sales.other_rep) == missing
    ok(sales.orders.delete(sales.other_order), 204)
    ok(customers.delete(sales.other), 204)
    assert steps(customers, sales.other, rep, "Note")[0] == ("delete", "calls", None)
    assert history(customers, sales.other, sales.other_rep) == missing


def test_a_change_to_hidden_cells_alone_is_not_in_the_history(sales):
    for cost in (1, 2):
        ok(sales.orders.patch(sales.own_order, {"Cost": cost}))
    page = history(sales.orders, sales.own_order, sales.rep, limit=1)
    assert [each["after"] for each in page["items"]] == [{"Item": "tea", "Customer": sales.own, "Price": 9}]
    assert page["next_cursor"] is None
    assert len(history(sales.orders, sales.own_order, sales.accountant)["items"]) == 3


def test_a_cell_that_is_hidden_now_has_no_past(sales):
    ok(set_rules(sales.orders, columns={"Cost": {"read": "$row.Item = 'tea'"}}))
    assert steps(sales.orders, sales.own_order, sales.rep, "Cost") == [("insert", None, 4)]
    ok(sales.orders.patch(sales.own_order, {"Item": "jam"}))
    assert steps(sales.orders, sales.own_order, sales.rep, "Cost") == [("update", None, None), ("insert", None, None)]


def test_images_from_before_a_change_of_type_can_be_read(sales):
    for record_id in (sales.own, sales.other):
        ok(sales.customers.patch(record_id, {"Note": "5"}))
    ok(sales.customers.change("Note", type="integer"))
    assert steps(sales.customers, sales.own, sales.rep, "Note")[0] == ("update", "pays early", "5")


def test_an_edit_s_inputs_are_hidden_with_its_record(sales):
    url = run_url(sales.cast, sales.customers.patch(sales.own, {"Note": "calls"}, sales.rep))
    assert list(ok(sales.rep.get(url))["inputs"]["values"].values()) == ["calls"]
    ok(sales.customers.patch(sales.own, {"Rep": None}))
    run = ok(sales.rep.get(url))
    assert (run["inputs"]["values"], run["effects"], run["can_undo"]) == ({}, [], False)
    assert b"calls" not in sales.rep.get(f"{sales.cast.url}/runs").content


def test_an_approver_sees_gated_rows_less_the_hidden_columns(sales, client):
    customers, rep = sales.customers, sales.rep
    ok(set_rules(customers, read="$row.Rep = $user", columns={"Credit": {"read": "false"}}))
    customers.gate(approver_ids=[str(rep.id)])
    url = run_url(sales.cast, customers.patch(sales.other, {"Credit": 7654321, "Note": "calls"}))
    run = ok(rep.get(url))
    assert run["effects"][0]["after"] == {"Name": "Hill Bakery", "Rep": str(sales.other_rep.id), "Note": "calls"}
    assert run["inputs"]["values"] == {customers.column_ids["Note"]: "calls"}
    assert run["hides_columns"]
    assert run["approval"]["fingerprint"] != Approval.objects.get(run_id=run["id"]).fingerprint
    client.force_login(rep.user)
    for name in ("writes:approval-card", "writes:run"):
        page = client.get(reverse(name, args=[sales.cast.room.id, run["id"]])).content.decode()
        assert "Some columns are hidden from you" in page
        assert "Hill Bakery" in page
        assert "7654321" not in page
    assert ok(rep.post(f"{url}/approve", {"fingerprint": run["approval"]["fingerprint"]}))["effects"] == []
    assert customers.values("Credit")[1] == 7654321


def test_deleting_a_hidden_column_does_not_show_an_approver_its_value(sales):
    sales.orders.gate(approver_ids=[str(sales.rep.id)])
    url = run_url(sales.cast, sales.orders.patch(sales.own_order, {"Cost": 7654321, "Price": 8}))
    ok(sales.cast.owner.delete(sales.orders.column_url("Cost")), 204)
    assert list(ok(sales.rep.get(url))["inputs"]["values"].values()) == [8]
