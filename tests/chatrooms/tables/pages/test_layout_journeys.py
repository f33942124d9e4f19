from playwright.sync_api import expect

from tests.chatrooms.tables.pages.test_grid import cell
from tests.support.browser import look
from tests.support.tables import column


def heading(page, name):
    return page.locator(f'[data-column] > button[title="{name}"]')


def choose(page, name, *items):
    heading(page, name).click()
    for item in items:
        page.locator(".menu:popover-open").get_by_role("button", name=item, exact=True).click()


def expect_first_columns(page, *names):
    expect(page.locator(f"[data-column]:nth-child(-n+{len(names) + 1}) > button")).to_have_text(list(names))


def drag(page, start, right):
    box = start.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y, steps=4)
    page.mouse.up()


def test_a_member_lays_out_the_columns_and_finds_them_so_again(cast, shop, open_table):
    page = open_table(shop, person=cast.member)
    width = page.locator("[data-column]").first.bounding_box()["width"]
    drag(page, page.locator(".resizer").first, -40)
    drag(page, heading(page, "Status"), -280)
    expect_first_columns(page, "Status", "Name", "Stock")
    expect(page.locator("#column-menu")).to_be_hidden()
    heading(page, "Name").focus()
    for key in ("Alt+ArrowLeft", "Shift+ArrowRight"):
        page.keyboard.press(key)
    expect_first_columns(page, "Name", "Status", "Stock")
    expect(heading(page, "Name")).to_be_focused()
    choose(page, "Supplier", "Hide column")
    choose(page, "Name", "Freeze up to this column")
    choose(page, "Stock", "Show a total…", "Sum")
    expect(page.locator("tfoot")).to_contain_text("Sum 43")
    page.get_by_role("button", name="Layout").click()
    page.locator("#layout-panel").get_by_label("Organic").uncheck()
    expect_first_columns(page, "Name", "Status", "Stock", "Price")
    look(page, "layout-panel")
    page.keyboard.press("Escape")

    # The sort dialog and the chip that undoes it both keep the layout, and so does the table's bare address.
    page.get_by_role("button", name="Sort", exact=True).click()
    page.get_by_label("Sort by").select_option(label="Stock")
    page.get_by_role("button", name="Apply").click()
    page.wait_for_selector("[aria-sort]")
    choose(page, "Price", "Move left")
    expect_first_columns(page, "Name", "Status", "Price", "Stock")
    with page.expect_navigation():
        page.get_by_role("link", name="Remove: Stock").click()
    for arrive in (page.reload, lambda: page.goto(page.url.partition("?")[0])):
        arrive()
        expect_first_columns(page, "Name", "Status", "Price", "Stock")
        expect(cell(page, 1, "Stock")).to_have_text("39")
        expect(page.locator("#hidden-count")).to_have_text("2 hidden")
        assert page.locator("[data-column]").first.bounding_box()["width"] == width - 40 + 16
    left = cell(page, 1, "Name").bounding_box()["x"]
    cell(page, 1, "Value").scroll_into_view_if_needed()
    assert cell(page, 1, "Status").bounding_box()["x"] < left == cell(page, 1, "Name").bounding_box()["x"]

    choose(page, "Status", "Group by this column")
    expect(page.locator("tr.group")).to_have_count(3)
    shop.add({"Name": "Salt", "Status": "Low", "Stock": 6})
    expect(page.locator("tr.group").first).to_have_text("Low2 recordsSum 10")
    expect(page.locator("tfoot")).to_contain_text("Sum 49")
    look(page, "layout-groups")
    page.get_by_role("button", name="Layout").click()
    page.get_by_role("button", name="Reset the columns").click()
    expect_first_columns(page, "Name", "Stock", "Status", "Supplier")
    expect(page.locator("tfoot")).to_have_count(0)
    assert list(shop.rows()[0])[:3] == ["Name", "Stock", "Status"]


def test_a_long_table_is_scrolled_from_either_end_with_few_rows_in_the_page(sheet, open_table):
    table = sheet("Long", column("N", "integer"), column("Part", "integer"))
    table.generate(1230, N="n", Part="(n - 1) / 500")
    page = open_table(table, f"?group={table.column_ids['Part']}")
    page.get_by_role("button", name="Go to the last record").click()
    expect(cell(page, 1230, "N")).to_be_in_viewport()
    expect(page.locator("tr[data-id]")).to_have_count(100)
    for first in range(1131, 1, -100):
        page.evaluate("document.getElementById('scroller').scrollTop = 0")
        cell(page, max(first - 100, 1), "N").wait_for()
        expect(cell(page, first, "N")).to_be_in_viewport()
        ids = page.locator("tr[data-id]").evaluate_all("rows => rows.map(row => Number(row.dataset.id))")
        assert ids == list(range(ids[0], ids[-1] + 1))
        assert len(ids) <= 600
    expect(page.locator("tr.group:visible")).to_have_text(["0500 records", "1500 records"])
    choose(page, "Part", "Move left")
    expect_first_columns(page, "Part", "N")
    choose(page, "Part", "Move here for everyone")
    page.wait_for_selector('[data-home="0"] > [title="Part"]')
    assert list(table.rows(limit=1)[0]) == ["Part", "N"]


def test_a_column_is_given_a_format_and_is_still_edited_by_its_exact_value(shop, open_table):
    shop.patch(1, {"Name": "tea.example/oolong", "Price": "1234.56"})
    page = open_table(shop)
    choose(page, "Price", "Edit column")
    expect(page.get_by_label("Currency symbol")).to_be_hidden()
    page.get_by_label("Show numbers as").select_option(label="Money")
    page.get_by_label("Currency symbol").fill("NT$")
    page.get_by_label("Round the display").fill("0")
    look(page, "format-dialog")
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    choose(page, "Name", "Edit column")
    expect(page.get_by_label("Show numbers as")).to_be_hidden()
    page.get_by_label("Show web and email addresses as links").check()
    with page.expect_navigation():
        page.get_by_role("button", name="Save", exact=True).click()
    expect(page.locator("#grid td a[target]")).to_have_attribute("href", "https://tea.example/oolong")
    expect(cell(page, 1, "Price")).to_have_text("NT$1,235")
    page.wait_for_selector("#grid[data-live]")
    cell(page, 1, "Price").click()
    for key in ("Enter", "End", "Backspace", "9", "Enter"):
        page.keyboard.press(key)
    choose(page, "Price", "Show a total…", "Sum")
    expect(page.locator("tfoot")).to_contain_text("Sum NT$1,238")
    expect(page.locator("#grid[data-saving]")).to_have_count(0)
    assert shop.values("Price")[0] == "1234.59"
    look(page, "format-grid")
