"""Summarize and a dashboard, used carelessly in a browser."""

from playwright.sync_api import expect

from tests.support.browser import look
from tests.support.editing import lose_next_answer
from tests.support.summaries import MONTH, SALES, Shop, grouped
from tests.support.tables import ok


def test_hurried_choices_double_clicks_and_a_lost_answer_save_what_was_shown_once(cast, visit):
    shop = Shop(cast)
    page = visit(cast.member, f"{shop.pages}/tables/{shop.orders.id}/summarize")
    result, dialog = page.locator("#summary-result"), page.locator("#dialog")
    # Nothing waits for the page between these.
    page.get_by_role("combobox", name="Total", exact=True).select_option("sum")
    page.get_by_role("button", name="Add a group").click()
    page.locator("[name=total_name]").click()
    page.keyboard.type("Takings <i>", delay=15)
    page.keyboard.press("Enter")
    page.get_by_role("combobox", name="Group by").select_option(label="Status")
    page.locator("#limit").fill("0")
    expect(result).to_contain_text("must be a whole number")
    page.locator("#limit").fill("")
    expect(result.locator("strong")).to_have_text("Takings <i> by Status")
    page.get_by_role("button", name="Plain table").click()
    expect(result.locator("tfoot")).to_be_visible()
    page.reload()
    expect(result.locator("tfoot")).to_have_text("Total1,037.50")

    result.get_by_role("button", name="22.00").dblclick()
    expect(page.locator("#dialog-title")).to_have_text("2 records behind this figure")
    page.keyboard.press("Escape")
    result.get_by_role("button", name="Save").click()
    dialog.get_by_role("button", name="Save").dblclick()
    expect(page.get_by_role("link", name="Takings <i> by Status")).to_be_visible()

    result.get_by_role("button", name="Pin").click()
    dialog.get_by_label("Title").press("Enter")
    expect(dialog.get_by_label("The new dashboard’s name")).to_have_attribute("aria-invalid", "true")
    dialog.get_by_label("The new dashboard’s name").fill("Shop")
    lose_next_answer(page)
    dialog.get_by_label("Title").press("Enter")
    expect(page.locator(".toast.error")).to_be_visible()
    dialog.get_by_label("Title").press("Enter")
    expect(dialog).to_be_hidden()
    (view,), (board,) = (ok(cast.member.get(f"{cast.url}/{each}"))["items"] for each in ("views", "dashboards"))
    (tile,) = ok(cast.member.get(f"{cast.url}/dashboards/{board['id']}"))["tiles"]
    assert (tile["query"], tile["chart"]) == (view["query"], "table")

    page.get_by_role("link", name="Takings <i> by Status").click()
    page.get_by_role("link", name="Edit").click()
    page.get_by_role("combobox", name="Group by").select_option(label="Item")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="Takings <i> by Status")).to_be_visible()
    expect(page.locator(".figures tbody th")).to_have_text(["tea", "cake", "jam"])
    look(page, "view")


def test_an_open_dashboard_keeps_its_readers_place_recovers_and_prints_every_column(cast, visit):
    shop = Shop(cast)
    weeks = {"Item": "$row.Item", "Week": "start_of($row.Placed, 'week')"}
    tiles = [
        {"title": "Months", "query": grouped("Orders", MONTH, SALES)},
        {"title": "Weeks", "query": grouped("Orders", weeks, SALES | {"Units": "sum($rows.Qty)"}), "chart": "pivot"},
    ]
    body = {"name": "Shop", "shared": True, "tiles": tiles, "filters": [{"table": "Orders", "column": "Status"}]}
    board = ok(cast.owner.post(f"{cast.url}/dashboards", body), 201)
    page = visit(cast.member, f"{shop.pages}/dashboards/{board['id']}", dark=True)
    months, pivot = (page.get_by_role("region", name=name) for name in ("Months", "Weeks"))
    expect(page.locator("#dashboard[data-live]")).to_be_attached()
    months.get_by_text("Show the figures").click()
    pivot.locator(".figures").evaluate("table => table.scrollTo(200, 0)")
    ok(shop.orders.patch(2, {"Price": "120"}))
    expect(pivot.locator("tfoot")).to_contain_text("1,137.50")
    expect(months.get_by_role("button", name="1,137.50")).to_be_visible()
    expect(months.locator("summary")).to_be_focused()
    assert pivot.locator(".figures").evaluate("table => table.scrollLeft") == 200

    figures = sorted(pivot.locator("td").all_text_contents())
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    assert sorted(pivot.locator("td:visible").all_text_contents()) == figures
    assert max(pivot.locator("table:visible").evaluate_all("parts => parts.map(part => part.offsetWidth)")) < 720
    expect(page.get_by_role("link", name="Inbox")).to_be_hidden()
    page.emulate_media(media="screen")
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    expect(pivot.locator("table")).to_have_count(1)

    lose_next_answer(page)
    page.get_by_role("combobox", name="Status").select_option("open")
    expect(months.get_by_role("button", name="122", exact=True)).to_be_visible()

    ok(cast.owner.delete(shop.orders.column_url("Qty")), 204)
    expect(pivot).to_contain_text("deleted, or that you may not see")
    ok(cast.owner.delete(f"{cast.url}/dashboards/{board['id']}"), 204)
    expect(page.get_by_text("Dashboard not found.")).to_be_visible()
