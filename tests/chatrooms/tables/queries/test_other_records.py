"""`related`, `matching`, `lookup` and `records` wherever an expression is saved."""

import pytest

from chatrooms.core.errors import Refusal
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.queries.naming import shown
from chatrooms.tables.reads.indexes import existing_indexes
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.sql import execute
from commands.execution.once import run_once
from tests.access.sales import Sales, set_rules
from tests.chatrooms.tables.queries.store import Store
from tests.chatrooms.tables.queries.writing import query, rows_of
from tests.support.definitions import command, step
from tests.support.tables import column, ok, refused


@pytest.fixture
def store(cast):
    return Store(cast)


def test_a_formula_follows_renames_and_keeps_what_it_reads(store):
    written = (
        "sum(matching('Orders', 'Code', $row.Name).Qty) + count(related($row, 'Gifts.To')) + count(records('Gifts'))"
    )
    ok(store.customers.add_column("Score", "computed", expression=written), 201)
    table = Reader(store.owner.access).table(store.orders.id)
    assert f"{table.column('Code').id}_lookup" in existing_indexes(table)
    ok(store.owner.patch(store.orders.url, {"name": "Buyer's orders"}))
    ok(store.orders.change("Code", name="Key"))
    refused(store.owner.delete(store.orders.column_url("Key")), 409, "in_use")
    refused(store.owner.delete(store.gifts.column_url("To")), 409, "in_use")
    refused(store.owner.delete(store.gifts.url), 409, "in_use")
    ok(store.owner.delete(store.gifts.column_url("From")), 204)
    renamed = written.replace("'Orders', 'Code'", "'Buyer''s orders', 'Key'").replace("Gifts.To", "Gifts")
    assert store.customers.describe("Score")["expression"] == renamed
    assert store.customers.values("Score") == [5, 4, 1]


def test_a_formula_looks_across_its_tables_records_as_a_query_does(store):
    formulas = {
        "Place": "rank($row.Amount)",
        "Balance": "running_total($row.Amount, $row.Day, $row.Customer)",
        "Gap": "date_diff($row.Day, previous($row.Day, $row.Day), 'day')",
        "Before": "previous($row, -$row.Day).Code",
        "Part": "100 * share($row.Amount)",
        "Nested": "row_number(running_total($row.Qty, -$row.id), $row.Customer.Country)",
    }
    expected = rows_of(store.owner, query("Orders", **formulas))
    for name, expression in formulas.items():
        ok(store.orders.add_column(name, "computed", expression=expression), 201)
    assert rows_of(store.owner, query("Orders", **{name: f"$row.{name}" for name in formulas})) == expected
    assert store.orders.values("Balance") == ["10.00", "45.00", "35.00", "20.00"]
    assert rows_of(store.owner, query("Customers", "any(related($row, 'Orders'), $item.Place = 4)", n="$row.Name")) == [
        ("Ann",)
    ]
    ok(set_rules(store.orders, read="$row.Code != 'Bo'", columns={"Day": {"read": "$row.Amount < 30"}}))
    assert store.orders.values("Place", store.cast.member) == [3, 1, 2]
    assert store.orders.values("Gap", store.cast.member) == [None] * 3


def test_a_large_table_is_totalled_before_its_links_are_followed(store):
    store.orders.add(*({"Customer": 1 + number % 3, "Qty": 1} for number in range(60)))
    execute(f"ANALYZE {Reader(store.owner.access).table(store.orders.id).relation}")
    written = query("Orders", by={"c": "$row.Customer.Country"}, n="count($rows)", q="sum($rows.Qty)")
    assert compile_query(written, Reader(store.owner.access)).sql.count("GROUP BY") == 2
    assert rows_of(store.owner, written) == [("USA", 43, 46), (None, 21, 22)]


def test_fill_goes_by_the_period_of_a_formula_or_an_inner_query(store):
    ok(store.orders.add_column("Month", "computed", expression="start_of($row.Day, 'month')"), 201)
    inner = query("Orders", by={"Month": "start_of($row.Day, 'month')"})
    for source in ("Orders", inner):
        months = rows_of(store.owner, query(source, by={"m": ("$row.Month", True)}))
        assert [day.month for (day,) in months] == [1, 2, 3, 4, 5]


def test_steps_that_run_once_total_only_what_their_runner_sees(store):
    ok(set_rules(store.orders, read="$row.Code != 'Bo'", columns={"Qty": {"read": "$row.Amount < 30"}}))
    steps = [
        step("find", "all", table="Orders"),
        step("query", "q", query=query("Orders", by={}, n="count($rows)", qty="sum($rows.Qty)")),
        step("query", "each", query=query("Orders")),
        step("assert", that=False, message="{count($all)} {sum($all.Qty)} {$q.n} {$q.qty} {sum($each.Qty)}"),
    ]
    with pytest.raises(Refusal, match=r"^3 4 3 4 4$"):
        run_once(store.cast.member.access, "Try", {"steps": steps}, {})


def test_a_stored_query_keeps_its_meaning_when_names_change(store):
    written = query("Orders", order="-Amount Customer.Name", Twice="$row.Qty * 2", More="$row.Twice + 1")
    stored, before = compile_query(written, Reader(store.owner.access)).stored, rows_of(store.owner, written)
    assert shown(stored, Reader(store.owner.access).snapshot) == written
    ok(store.orders.change("Amount", name="Twice"))
    ok(store.customers.change("Name", name="Full name"))
    named = shown(stored, Reader(store.owner.access).snapshot)
    assert named["order_by"][1] == "Customer.[Full name]"
    assert rows_of(store.owner, stored) == rows_of(store.owner, named) == before


def test_a_rule_can_read_other_tables(store, sheet):
    staff, member = sheet("Staff", column("Person", "user"), column("Country")), store.cast.member
    rule = "any(matching('Staff', 'Country', $row.Country), $item.Person = $user)"
    rule += " and not is_empty(related($row, 'Orders'))"
    ok(set_rules(store.customers, read=rule))
    assert store.customers.values("Name", member) == []
    staff.add({"Person": str(member.id), "Country": "USA"})
    assert store.customers.values("Name", member) == ["Ann", "Bo"]
    ok(set_rules(store.customers, read="is_empty(records('Staff'))"))
    refused(store.owner.delete(staff.url), 409, "in_use")


def test_a_formula_takes_only_what_its_reader_sees(cast):
    sales = Sales(cast)
    formulas = {
        "Buyers": "count(records('Customers'))",
        "Costs": "sum(related($row.Customer, 'Orders').Cost)",
        "Same cost": "count(matching('Orders', 'Cost', 4))",
    }
    for name, expression in formulas.items():
        ok(sales.orders.add_column(name, "computed", expression=expression), 201)
    for person, expected in ((sales.rep, [1, None, None]), (sales.accountant, [2, 4, 1])):
        assert [sales.orders.rows(person)[0][name] for name in formulas] == expected


def test_what_runs_with_no_table_in_view_can_name_none(store):
    member, url = store.cast.member, f"{store.cast.url}/commands"
    request = command(step("let", "x", value="$input.n"), inputs=[{"name": "n", "type": "integer"}])
    saved = ok(member.post(url, request), 201)
    peek = "count(records('Secrets'))"
    refused(member.put(f"{url}/{saved['id']}", request | {"run_if": f"{peek} > 0"}), 403, "forbidden")
    schedule = {"cron": "0 9 * * *", "inputs": {"n": peek}, "command_id": saved["id"]}
    [error] = refused(member.post(f"{store.cast.url}/schedules", schedule), 422, "invalid_automation")["errors"]
    assert error["error"] == "forbidden"
    refused(member.post(url, command(step("let", "x", value=peek))), 403, "forbidden")
