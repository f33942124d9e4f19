"""Templates, the card and History in a browser."""

from playwright.sync_api import expect

from tests.commands.plans.planning import SHOP, apply, on
from tests.commands.plans.room_files.rooms import sheet_in
from tests.support.browser import look
from tests.support.slow import held_back
from tests.support.tables import column, ok


def row(page, text):
    return page.locator("summary", has_text=text)


def test_a_new_room_starts_from_a_template_that_was_tried_first(cast, visit):
    page = visit(cast.owner, "/rooms")
    page.get_by_role("button", name="New room").first.click()
    page.get_by_label("Name", exact=True).fill("Tea shop")
    page.get_by_label("Stock and orders").check()
    look(page, "new-room")
    page.get_by_role("button", name="Create room").click()
    expect(row(page, "6 commands")).to_be_visible()
    look(page, "template")

    row(page, "6 commands").click()
    row(page, "Add the command Place an order").click()
    page.get_by_role("button", name="Try it Place an order").click()
    page.get_by_role("combobox", name="Product").fill("teap")
    page.get_by_role("option", name="Teapot (sample)").click()
    page.get_by_label("Quantity").fill("4")
    page.get_by_role("button", name="Try", exact=True).click()
    expect(page.get_by_text("Only 3 of Teapot (sample) left.")).to_be_visible()
    page.get_by_label("Quantity").fill("5")
    expect(page.get_by_text("Only 3 of")).to_be_hidden()
    with held_back(page, page.url + "/**", page.get_by_role("button", name="Try", exact=True).click):
        page.get_by_label("Quantity").fill("2")
    expect(page.locator(".htmx-request")).to_have_count(0)
    expect(page.locator(".plan-trial .preview")).to_be_empty()
    page.get_by_label("Quantity").press("Enter")
    expect(page.locator(".plan-trial")).to_contain_text("70.00")
    look(page, "template-trial")

    page.get_by_role("button", name="Use this template").dblclick()
    expect(page.get_by_text("This room has 12 sample records")).to_be_visible()
    look(page, "samples")
    page.get_by_role("button", name="Remove the sample records").click()
    expect(page.get_by_text("Removed 12 sample records.")).to_be_visible()
    page.locator("#sidebar .prominent").click()
    page.get_by_role("link", name="History").click()
    expect(page.locator(".plan-history h2")).to_have_text(["Remove the sample records", "Stock and orders"])
    for title in ("Remove the sample records", "Stock and orders"):
        page.get_by_role("listitem").filter(has_text=title).get_by_role("button", name="Undo").click()
        page.get_by_role("dialog").get_by_role("button", name="Undo").click()
        expect(page.get_by_role("listitem").filter(has_text=title)).to_contain_text("Undone by")
    page.goto(page.url.replace("history", "tables"))
    expect(page.get_by_role("heading", name="No tables yet")).to_be_visible()


def test_history_says_what_an_undo_would_do_or_what_is_in_its_way(cast, visit):
    ok(apply(cast, SHOP | {"title": "Open the shop"}), 201)
    columns = [column("Status"), {"name": "Code", "type": "integer"}, {"name": "Email", "remove": True}]
    ok(apply(cast, on("Orders", *columns, member_access="none") | {"title": "Tidy <b>orders</b>"}), 201)
    ok(sheet_in(cast, "Products").change("Stock", name="In stock"))
    member = visit(cast.member, f"/rooms/{cast.room.id}/history")
    expect(member.get_by_text("Rename the column Stock of Products to In stock")).to_be_visible()
    expect(member.get_by_role("main")).not_to_contain_text("Orders")
    expect(member.get_by_role("button", name="Undo")).to_have_count(0)

    page = visit(cast.owner, f"/rooms/{cast.room.id}/history")
    expect(page.get_by_role("heading", name="Tidy <b>orders</b>")).to_be_visible()
    row(page, "Change the column Code").click()
    look(page, "history")
    page.get_by_role("button", name="Undo").first.click()
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("Check these first")
    look(page, "undo")
    ok(sheet_in(cast, "Orders").patch(1, {"Status": "sent"}))
    dialog.get_by_role("button", name="Undo").click()
    expect(dialog).to_contain_text("Someone has since written to Orders.Status.")
    look(page, "undo-refused")
    assert sheet_in(cast, "Orders").values("Status") == ["sent", None]
