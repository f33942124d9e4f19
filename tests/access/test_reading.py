import pytest

from tests.access.sales import fails_if, set_rules
from tests.support.tables import column, ok, refused


def count(sheet, by, **query):
    return ok(by.get(f"{sheet.url}/records/count", query))["count"]


def export(sheet, by, **query):
    return b"".join(by.get(f"{sheet.url}/export", query).streaming_content).decode("utf-8-sig").splitlines()


def test_hidden_rows_are_in_no_list_count_search_or_export(sales):
    customers, rep = sales.customers, sales.rep
    assert customers.values("Name", rep) == ["Harbour Cafe"]
    assert count(customers, rep) == 1
    assert customers.rows(rep, search="bakery") == customers.rows(rep, where="$row.Credit > 10") == []
    assert len(export(customers, rep)) == 2
    assert count(customers, sales.accountant) == count(customers, sales.cast.owner) == 2


def test_a_hidden_record_answers_as_a_missing_one(sales):
    hidden, missing = (sales.rep.get(f"{sales.customers.url}/records/{id_}") for id_ in (sales.other, 999))
    assert (hidden.status_code, hidden.content) == (404, missing.content)


def test_a_link_to_a_hidden_record_is_empty(sales):
    orders, rep = sales.orders, sales.rep
    items = ok(orders.list(rep, labels=True))["items"]
    assert [(each["values"]["Customer"], each["labels"]["Customer"]) for each in items] == [
        (sales.own, "Harbour Cafe"),
        (None, None),
    ]
    assert orders.values("Item", rep, where="is_empty($row.Customer)") == ["flour"]
    for where in (f"$row.Customer.id = {sales.other}", "$row.Customer.Name = 'Hill Bakery'"):
        assert orders.rows(rep, where=where) == []
    assert orders.rows(rep, search="bakery") == []
    for order in ("-Customer", "-Customer.Name", "-Customer.Credit", "-Customer.id"):
        assert orders.all_ids(by=rep, order_by=order, limit=1) == [sales.own_order, sales.other_order]
    assert export(orders, rep) == ["Item,Customer,Price", "tea,Harbour Cafe,9", "flour,,7"]


def test_a_column_seen_in_no_row_is_like_one_that_does_not_exist(sales):
    orders, rep = sales.orders, sales.rep
    assert [each["name"] for each in ok(rep.get(orders.url))["columns"]] == ["Item", "Customer", "Price"]
    assert "Cost" not in orders.rows(rep)[0]
    assert orders.rows(rep, search="6") == []
    for name in ("Cost", orders.column_ids["Cost"]):
        refused(orders.list(rep, where=f"$row.{name} > 5"), 422, "unknown_column")
        refused(orders.list(rep, order_by=name), 422, "unknown_column")
        refused(orders.patch(sales.own_order, {name: 1}, rep), 422, "unknown_column")
    for slip in ("$row.Cots = 1", "cost = 1", "$cost = 1", "[$row].Cots = 1"):
        assert b"Cost" not in orders.list(rep, where=slip).content
    assert orders.values("Cost", sales.accountant) == [4, 6]


def test_a_hidden_cell_is_empty_to_filters_sorts_and_searches(sales):
    customers, rep = sales.customers, sales.rep
    own = {"read": "$row.Rep = $user"}
    ok(set_rules(customers, columns={"Name": own, "Credit": own, "Rep": own}))
    assert customers.values("Credit", rep, order_by="-Credit") == [10, None]
    assert customers.values("Note", rep, where="is_empty($row.Credit)") == ["pays late"]
    assert customers.values("Note", rep, where="first([$row]).Credit > 5") == ["pays early"]
    assert customers.rows(rep, search="bakery") == customers.rows(rep, search=sales.other_rep.username) == []
    assert customers.values("Name", rep, search="harbour") == ["Harbour Cafe"]
    assert sales.orders.rows(rep, search="bakery") == []
    labels = [each["labels"]["Customer"] for each in ok(sales.orders.list(rep, labels=True))["items"]]
    assert labels == ["Harbour Cafe", f"#{sales.other}"]


def test_formulas_that_read_hidden_cells_are_empty_unless_published(sales):
    orders = sales.orders
    ok(set_rules(sales.customers, columns={"Credit": {"read": "$row.Rep = $user"}}))
    formulas = {
        "Margin": "$row.Price - coalesce($row.Cost, 0)",
        "Twice": "coalesce($row.Margin, 1) * 2",
        "Trusted": "if($row.Customer.Credit > 100, 'yes', 'no')",
    }
    for name, expression in formulas.items():
        ok(orders.add_column(name, "computed", expression=expression), 201)
    ok(orders.add_column("Profitable", "computed", expression="$row.Margin > 2", publish=True), 201)
    shown = [[row[name] for name in (*formulas, "Profitable")] for row in orders.rows(sales.rep)]
    assert shown == [[None, None, "no", True], [None, None, None, False]]
    assert orders.rows(sales.rep, where="$row.Margin > 0 or $row.Trusted = 'yes'") == []
    assert "Cost" not in sales.rep.get(orders.url).content.decode()


def test_a_rollup_takes_only_visible_rows_unless_published(sales):
    customers, orders = sales.customers, sales.orders
    orders.add({"Item": "secret", "Customer": sales.own, "Price": 100, "Cost": 1})
    ok(set_rules(orders, read="$row.Price < 50", columns={"Cost": {"read": "false"}}))
    for name, summed, publish in (("Seen", "Price", False), ("All", "Price", True), ("Costs", "Cost", False)):
        rollup = {"table": "Orders", "link": "Customer", "function": "sum", "column": summed}
        ok(customers.add_column(name, "computed", rollup=rollup, publish=publish), 201)
    (row,) = customers.rows(sales.rep)
    assert (row["Seen"], row["All"], row["Costs"]) == (9, 109, None)


def test_a_rule_follows_links_on_the_whole_data(sales):
    ok(set_rules(sales.orders, read="$row.Customer.Note = 'pays late'"))
    assert sales.orders.values("Item", sales.rep) == ["flour"]


@pytest.mark.parametrize(
    "rule",
    ["$row.Rep = $user", "$row.Rep.name = $user.name", fails_if("$row.Credit > 100")],
    ids=["cheap", "costly", "failing"],
)
def test_a_hidden_value_raises_no_error(sales, rule):
    ok(set_rules(sales.customers, read=rule))
    probe = fails_if("$row.Credit > 100")
    assert sales.customers.list(where=probe).status_code == 413
    assert sales.customers.values("Name", sales.rep, where=probe) == ["Harbour Cafe"]
    assert len(export(sales.customers, sales.rep, where=probe)) == 2
    assert sales.orders.values("Item", sales.rep, where=fails_if("$row.Customer.Credit > 100")) == ["tea", "flour"]
    assert sales.customers.list(sales.rep, where=fails_if("$row.Credit = 10")).status_code == 413


@pytest.mark.parametrize(
    "rule",
    ["false", "$user.department = 'Sales'", "$row.Credit / 0 > 1", f"not ($row.id < 0 or {fails_if('true')})"],
    ids=["false", "empty", "no answer", "failing"],
)
def test_a_rule_that_is_empty_or_fails_means_no(sales, rule):
    ok(set_rules(sales.customers, read=rule))
    assert sales.customers.rows(sales.rep) == []


def test_leaving_a_group_takes_effect_at_once(sales):
    assert count(sales.customers, sales.accountant) == 2
    ok(sales.cast.owner.patch(f"{sales.cast.url}/groups/{sales.accounts}", {"user_ids": []}))
    assert count(sales.customers, sales.accountant) == 0


def test_a_hidden_autonumber_does_not_order_the_records(sales):
    tickets = sales.table("Tickets", column("Number", "autonumber", prefix="T-"), column("Open", "boolean"))
    ids = tickets.add(*({"Open": n != 11} for n in range(12)))
    ok(set_rules(tickets, columns={"Number": {"read": "$row.Open"}}))
    assert tickets.all_ids(by=sales.rep, order_by="-Number", limit=5) == [*reversed(ids[:11]), ids[11]]


def test_the_size_of_a_hidden_cell_raises_no_error(sales):
    """A list of whole records is limited by their size in bytes."""
    ok(set_rules(sales.customers, columns={"Note": {"read": "false"}}))
    ok(sales.customers.patch(sales.other, {"Note": "x" * 1500}))
    many = "count(map(range(1, 10000), [$row, $row, $row])) > 0"
    assert sales.customers.list(where=many).status_code == 413
    assert sales.customers.values("Name", sales.rep, where=many) == ["Harbour Cafe", "Hill Bakery"]


@pytest.mark.parametrize("empty", ["null", "$user.department = 'Sales'"])
def test_an_empty_branch_of_a_rule_means_no_only_where_it_is_taken(sales, empty):
    ok(set_rules(sales.customers, read=f"if($row.Rep = $user, true, {empty})"))
    assert sales.customers.values("Name", sales.rep) == ["Harbour Cafe"]


def test_a_repeated_filter_follows_the_readers_present_rights(sales):
    cast, where = sales.cast, "$row.Customer.Credit > 100"
    assert sales.orders.values("Item", sales.accountant, where=where) == ["flour"]
    sales.accountant.user.room_groups.clear()
    assert sales.orders.rows(sales.accountant, where=where) == []

    for sheet in (sales.customers, sales.orders):
        ok(cast.owner.delete(f"{sheet.url}/access"), 204)
    ok(cast.owner.patch(sales.customers.url, {"member_access": "none"}))
    head = cast.person("head", joined=True, role="company_manager")
    assert sales.orders.values("Item", head, where=where) == ["flour"]
    head.user.role = "member"
    head.user.save()
    refused(sales.orders.list(head, where=where), 403, "forbidden")
