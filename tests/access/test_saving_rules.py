from tests.access.sales import set_rules
from tests.support.tables import ok, refused


def test_rules_follow_renames_of_columns_and_groups(sales):
    owner = sales.cast.owner
    ok(sales.customers.change("Rep", name="Sales rep"))
    ok(owner.patch(f"{sales.cast.url}/groups/{sales.accounts}", {"name": "Bob's books"}))
    assert ok(owner.get(f"{sales.customers.url}/access")) == {
        "read": "$row.[Sales rep] = $user or in_group('Bob''s books')",
        "write": "$row.[Sales rep] = $user",
        "columns": {},
    }
    assert len(sales.customers.rows(sales.accountant)) == 2


def test_a_faulty_rule_is_refused_with_every_problem(sales):
    columns = {"Nmae": {"read": "true"}, "Note": {"write": "$row.Credit"}}
    refusal = refused(set_rules(sales.customers, read="in_group('Acounts')", columns=columns), 422, "invalid_rule")
    assert [(each["path"], each["error"]) for each in refusal["errors"]] == [
        ("read", "unknown_group"),
        ("columns.Nmae", "unknown_column"),
        ("columns.Note.write", "type_mismatch"),
    ]
    assert "Accounts" in refusal["errors"][0]["hint"]
    assert len(sales.customers.rows(sales.rep)) == 1


def test_saving_takes_managing_every_table_that_a_rule_reaches(sales):
    refused(set_rules(sales.orders, sales.rep, read="true"), 403, "forbidden")
    ok(sales.cast.owner.post(f"{sales.orders.url}/moderators", {"user_id": str(sales.rep.id)}), 201)
    refused(set_rules(sales.orders, sales.rep, read="$row.Customer.Credit > 10"), 403, "forbidden")
    ok(set_rules(sales.orders, sales.rep, read="$row.Price > 1"))


def test_what_a_rule_uses_cannot_be_deleted_or_retyped(sales):
    owner, group = sales.cast.owner, f"{sales.cast.url}/groups/{sales.accounts}"
    refused(owner.delete(sales.customers.column_url("Rep")), 409, "in_use")
    refused(sales.customers.change("Rep", type="text"), 409, "in_use")
    assert [each["name"] for each in refused(owner.delete(group), 409, "in_use")["dependents"]] == [
        "Customers",
        "Orders.Cost",
    ]
    for sheet in (sales.customers, sales.orders):
        ok(owner.delete(f"{sheet.url}/access"), 204)
    ok(owner.delete(group), 204)
    assert len(sales.customers.rows(sales.rep)) == 2


def test_a_column_made_again_inherits_nothing_and_a_restored_one_stays_hidden(sales):
    owner, orders, old = sales.cast.owner, sales.orders, sales.orders.column_url("Cost")
    ok(owner.delete(old), 204)
    ok(orders.add_column("Cost", "integer"), 201)
    assert orders.values("Cost", sales.rep) == [None, None]
    ok(owner.delete(orders.column_url("Cost")), 204)
    ok(owner.delete(f"{sales.customers.url}/access"), 204)
    ok(owner.delete(f"{sales.cast.url}/groups/{sales.accounts}"), 204)
    ok(owner.post(f"{old}/restore"))
    assert "Cost" not in orders.rows(sales.accountant)[0]
    assert ok(owner.get(f"{orders.url}/access"))["columns"] == {"Cost": {"read": "false"}}


def test_only_managers_keep_groups_and_only_of_the_rooms_people(sales):
    groups, cast = f"{sales.cast.url}/groups", sales.cast
    refused(sales.rep.get(groups), 403, "forbidden")
    refused(sales.rep.patch(f"{groups}/{sales.accounts}", {"user_ids": [str(sales.rep.id)]}), 403, "forbidden")
    refused(cast.owner.post(groups, {"name": "Accounts"}), 409, "name_conflict")
    refused(cast.owner.post(groups, {"name": "Guests", "user_ids": [str(cast.outsider.id)]}), 422, "invalid_request")
    assert [group["name"] for group in ok(cast.owner.get(groups))["items"]] == ["Accounts"]
