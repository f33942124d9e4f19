"""A clerk's work on an order, by keyboard, while a colleague changes it."""

from playwright.sync_api import expect

from tests.chatrooms.tables.pages.test_cell_journeys import paste, press, type_across
from tests.chatrooms.tables.pages.test_grid import cell
from tests.support.browser import look
from tests.support.tables import ok


def activate(page, name):
    page.get_by_role("button", name=name, exact=True).press("Enter")


def test_an_order_is_found_given_lines_shipped_and_printed(cast, trade, open_table):
    page = open_table(trade.lines, person=cast.member)
    cell(page, 3, "Item").click()
    press(page, "ArrowDown")
    paste(page, "10249\tTea\t2\t3\n10249\tRice\t1.5\t4")
    expect(page.locator("tr[data-id='5'] .current")).to_have_text("10249")

    # No pause: these keys must reach the box, and not the selected cell.
    press(page, "Control+k")
    page.keyboard.type("10249\n")
    expect(page.get_by_role("heading", level=1)).to_have_text("10249")
    totals = page.locator(".related tfoot td")
    expect(totals).to_have_text(["", "16", "179.40"])

    activate(page, "Add record")
    expect(page.get_by_role("textbox", name="Item")).to_be_focused()
    type_across(page, "Salt", "0.3")
    page.keyboard.type("2\n")
    expect(totals).to_have_text(["", "18", "180.00"])
    expect(page.get_by_role("button", name="Add record")).to_be_focused()
    assert trade.lines.values("Order")[2:] == [2, 2, 2, 2]

    activate(page, "Ship")
    expect(page.get_by_role("textbox", name="Carrier")).to_be_focused()
    page.keyboard.type("Van\n")
    expect(page.get_by_role("link", name="Open record")).to_have_attribute(
        "href", f"{trade.orders.page}/records/2/page"
    )
    press(page, "Escape")
    facts = page.locator("#record-facts")
    expect(facts).to_contain_text("Van")
    ok(trade.orders.patch(2, {"Freight": "77"}))
    expect(facts).to_contain_text("77.00")
    look(page, "record-page")

    page.emulate_media(media="print")
    assert " ".join(page.locator("body").inner_text().split()).endswith("Salt 0.30 2 0.60 Total 18 180.00")
    page.emulate_media(media="screen")
    ok(cast.owner.put(f"{trade.lines.url}/access", {"read": "$row.Item != 'Salt'"}))
    expect(totals).to_have_text(["", "16", "179.40"])

    page.get_by_role("button", name="Edit", exact=True).click()
    expect(page.get_by_role("dialog")).to_be_visible()
    ok(cast.owner.put(f"{trade.orders.url}/access", {"read": "$row.Freight < 70"}))
    expect(page.get_by_text("That record was deleted, or you can no longer see it.")).to_be_visible()
    assert not [text for text in ("10249", "77.00", "Rice") if text in page.content()]
    ok(trade.orders.patch(2, {"Freight": "7"}))
    expect(page.get_by_role("heading", level=1)).to_have_text("10249")
    expect(totals).to_have_text(["", "16", "179.40"])

    page.get_by_role("textbox", name="Write a comment").fill("Leave it at the door")
    press(page, "Enter")
    expect(page.locator(".talk-message")).to_have_count(1)
    page.goto(trade.orders.page)
    page.locator("tr[data-id='2'] button").first.click()
    page.get_by_role("tab", name="Comments").click()
    page.get_by_role("textbox", name="Write a comment").fill("Done")
    press(page, "Enter")
    expect(page.locator("#dialog .talk-message .talk-text")).to_have_text(["Leave it at the door", "Done"])
    look(page, "record-comments")


def test_a_command_runs_on_selected_rows_and_a_deleted_table_closes(cast, trade, open_table):
    page = open_table(trade.orders, person=cast.member)
    cell(page, 1, "Day").click()
    press(page, "Shift+Space", "Shift+ArrowDown", "Shift+ArrowDown")
    activate(page, "Ship")
    page.get_by_role("textbox", name="Carrier").fill("Van")
    page.get_by_role("button", name="Run", exact=True).dblclick()
    expect(page.get_by_text("Done for 2 of 3. Refused: 1.")).to_be_visible()
    assert trade.orders.values("Carrier") == ["Van", "Van", "Post"]

    page = open_table(trade.lines, person=cast.member)
    ok(cast.owner.delete(trade.lines.url), 204)
    expect(page.get_by_role("heading", level=1)).to_have_text("Page not found")
