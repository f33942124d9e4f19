"""Setting rules, and working under them, in a browser."""

import pytest
from playwright.sync_api import expect

from tests.access.sales import set_rules
from tests.support.browser import look
from tests.support.tables import ok


@pytest.fixture
def open_table(cast, visit):
    def open_page(person, table, suffix="", **options):
        page = visit(person, f"/rooms/{cast.room.id}/tables/{table.id}{suffix}", **options)
        if not suffix:
            page.wait_for_selector("#grid[data-live]")
        return page

    return open_page


def cell(page, record, name):
    place = page.locator("[data-column] > button").all_inner_texts().index(name)
    return page.locator(f'tr[data-id="{record}"] td').nth(place)


def pick(page, label, person):
    page.get_by_role("combobox", name=label).fill(person.username)
    page.get_by_role("option", name=person.username).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def rules_of(table):
    return ok(table.by.get(f"{table.url}/access"))


def test_a_group_is_made_changed_by_two_and_kept_while_in_use(sales, visit):
    cast = sales.cast
    page = visit(cast.owner, f"/rooms/{cast.room.id}/groups")
    press(page, "New group")
    page.get_by_label("Group name").fill("Accounts")
    pick(page, "Person to add", sales.rep)
    press(page, "Save")
    expect(page.locator(".field-error")).to_contain_text("already has a group named Accounts")
    page.get_by_label("Group name").fill("Sales")
    look(page, "group")
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("The group “Sales” was made.")
    look(page, "groups")

    press(page, "Accounts")
    pick(page, "Person to add", sales.rep)
    ok(cast.owner.patch(f"{cast.url}/groups/{sales.accounts}", {"name": "Finance", "user_ids": [sales.other_rep.id]}))
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("The group “Finance” was saved.")
    saved = ok(cast.owner.get(f"{cast.url}/groups/{sales.accounts}"))
    assert set(saved["user_ids"]) == {str(sales.rep.id), str(sales.other_rep.id)}

    for name, answer in (("Finance", "is in use"), ("Sales", "was deleted")):
        press(page, f"Delete: {name}")
        page.locator("#confirm [value=yes]").press("Enter")
        expect(page.locator("#toasts")).to_contain_text(answer)


def test_rules_are_chosen_typed_and_checked_by_viewing_as(sales, open_table):
    page = open_table(sales.cast.owner, sales.orders, "/settings/access")
    press(page, "Change Who sees a record")
    page.get_by_label("Only certain people").check()
    expect(page.locator("#rule-meaning")).to_contain_text("Only the table’s managers")
    page.get_by_label("Customer › Rep").check()
    page.get_by_label("Everyone in the group “Accounts”").check()
    expect(page.locator("#rule-meaning")).to_contain_text("Everyone in the group “Accounts”")
    look(page, "rule")
    ok(set_rules(sales.orders, columns={"Cost": {"read": "in_group('Accounts')"}, "Item": {"write": "false"}}))
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("Saved: Who sees a record")
    assert rules_of(sales.orders)["read"] == "$row.Customer.Rep = $user or in_group('Accounts')"
    assert rules_of(sales.orders)["columns"]["Item"] == {"write": "false"}

    page.get_by_role("button", name="Who may change “Price”").press("Enter")
    page.locator("#rule").press_sequentially("$row.Prise < 9")
    expect(page.get_by_label("By a formula")).to_be_checked()
    expect(page.locator("#rule-meaning")).to_contain_text("Price")
    press(page, "Save")
    expect(page.locator(".field-error")).to_contain_text("Prise")
    look(page, "rule-faulty")
    page.locator("#rule").fill("$row.Price < 9 and $row.Customer.Rep = $user")
    expect(page.locator("#rule-meaning")).to_contain_text("Anyone, when Price is less than 9")
    press(page, "Save")
    expect(page.locator("#toasts")).to_contain_text("Saved: Who may change “Price”")
    page.get_by_label("What to tell someone").fill("Ask Accounts.")
    press(page, "Save message")
    expect(page.locator("#toasts")).not_to_contain_text("Price")
    look(page, "access")
    press(page, "Change Who sees a record")
    expect(page.get_by_label("Customer › Rep")).to_be_checked()
    press(page, "Cancel")
    assert rules_of(sales.orders)["message"] == "Ask Accounts."

    pick(page, "Person to view as", sales.rep)
    press(page, "View as")
    expect(page.locator(".viewing")).to_contain_text(f"Viewing as {sales.rep.username}")
    expect(page.locator("#count")).to_have_text("1 record")
    expect(page.locator("[data-column]")).to_have_text(["Item", "Customer", "Price"])
    look(page, "viewing")
    press(page, "Stop viewing")
    expect(page.locator("#count")).to_have_text("2 records")


def test_a_rule_that_two_change_is_asked_about_in_chinese(sales, open_table):
    ok(set_rules(sales.orders, read="$row.Customer.Rep = $user or $row.Price > 5", columns={"Cost": {"read": False}}))
    page = open_table(sales.cast.owner, sales.orders, "/settings/access", language="zh-hant", dark=True)
    look(page, "access-zh")
    page.locator(".list .button").first.click()
    page.locator("[name=who][value=some]").check()
    expect(page.locator("#rule-meaning")).not_to_contain_text("Price")
    look(page, "rule-zh")
    ok(set_rules(sales.orders, read="in_group('Accounts')"))
    page.locator("#dialog .primary").click()
    expect(page.locator("#conflicts")).to_contain_text("in_group('Accounts')")
    assert rules_of(sales.orders)["read"] == "in_group('Accounts')"


def test_locked_cells_and_records_say_why(sales, open_table):
    columns = {"Credit": {"write": "false"}, "Note": {"read": "$row.Credit > 100"}}
    ok(set_rules(sales.customers, write="$row.Rep = $user", columns=columns, message="Ask Accounts."))
    page = open_table(sales.rep, sales.customers)
    expect(page.locator("td[aria-readonly]")).to_have_count(2 + 4)
    for record, name in ((sales.other, "Name"), (sales.own, "Credit")):
        cell(page, record, name).click()
        page.keyboard.type("12")
        expect(page.locator("#entry.open")).to_have_count(0)
    expect(page.locator("#toasts .toast")).to_have_text(["Ask Accounts."])
    look(page, "locked-grid")

    press(page, f"Open record {sales.other}")
    expect(page.locator("[data-locked]")).to_have_text("Ask Accounts.")
    expect(page.locator("#dialog").locator("textarea, .primary")).to_have_count(0)
    look(page, "locked-record")
    page.keyboard.press("Escape")
    press(page, f"Open record {sales.own}")
    page.locator("#dialog").get_by_label("Name").fill("Harbour Bar")
    look(page, "partly-locked-record")
    press(page, "Save")
    expect(cell(page, sales.own, "Name")).to_have_text("Harbour Bar")
    assert ok(sales.cast.owner.get(f"{sales.customers.url}/records/{sales.own}"))["values"]["Note"] == "pays early"

    press(page, "Add record")
    expect(page.get_by_role("combobox", name="Rep")).to_have_value(sales.rep.username)


def test_a_change_that_the_rules_refuse_shows_their_message(sales, open_table):
    ok(set_rules(sales.orders, write="$row.Price < 100", message="Large orders go through Accounts."))
    page = open_table(sales.rep, sales.orders)
    cell(page, sales.own_order, "Price").click()
    page.keyboard.type("500\n")
    expect(page.locator("#toasts")).to_contain_text("Large orders go through Accounts.")
    expect(page.locator("#typing")).to_have_value("500")


def test_what_is_taken_away_leaves_the_open_page(sales, open_table):
    cast = sales.cast
    page = open_table(sales.accountant, sales.orders)
    press(page, f"Open record {sales.own_order}")
    page.locator("#dialog").get_by_label("Item").fill("green tea")
    ok(cast.owner.patch(f"{cast.url}/groups/{sales.accounts}", {"user_ids": []}))
    expect(page.locator("#dialog")).not_to_contain_text("Cost")
    expect(page.get_by_role("combobox", name="Customer")).to_have_value("")
    expect(page.locator("#grid")).not_to_contain_text("Harbour Cafe")
    expect(page.locator("#dialog").get_by_label("Item")).to_have_value("green tea")
    press(page, "Save")
    expect(page.locator("[data-column]")).to_have_text(["Item", "Customer", "Price"])
    saved = ok(cast.owner.get(f"{sales.orders.url}/records/{sales.own_order}"))["values"]
    assert saved == {"Item": "green tea", "Customer": sales.own, "Price": 9, "Cost": 4}

    page = open_table(sales.rep, sales.customers)
    press(page, f"Open record {sales.own}")
    expect(page.locator("#dialog")).to_contain_text("Harbour Cafe")
    ok(sales.customers.patch(sales.own, {"Rep": str(sales.other_rep.id)}))
    expect(page.locator("#toasts")).to_contain_text("you can no longer see it")
    expect(page.locator("body")).not_to_contain_text("Harbour Cafe")
    cast.owner.delete(f"/private/chatrooms/{cast.room.id}/members/{sales.rep.id}")
    expect(page.locator("body")).to_contain_text("You are not in this room.")
