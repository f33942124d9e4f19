from playwright.sync_api import expect

from tests.support.browser import check_accessibility, screenshot
from tests.support.program import wait_for
from tests.support.tables import column, ok


def cell(page, record, name):
    place = page.locator("[data-column] > button").all_inner_texts().index(name)
    return page.locator(f'tr[data-id="{record}"] td').nth(place)


def names(page):
    return page.locator("#grid tbody td:first-of-type")


def test_values_are_typed_in_place_and_undone(shop, open_table):
    page = open_table(shop)
    expect(page.locator("#count")).to_have_text("3 records")
    check_accessibility(page)
    screenshot(page, "grid")
    cell(page, 1, "Name").click()
    page.keyboard.press("ArrowRight")
    page.keyboard.type("30\n7\n")
    expect(cell(page, 2, "Value")).to_have_text("24.50")
    assert shop.values("Stock") == [30, 7, None]
    page.keyboard.press("Control+z")
    expect(cell(page, 2, "Stock")).to_have_text("4")
    page.keyboard.type("many\n")
    expect(page.get_by_text("Stock must be a whole number.")).to_be_visible()
    expect(page.locator("#typing")).to_have_value("many")
    page.keyboard.press("Escape")
    expect(cell(page, 2, "Stock")).to_contain_class("current")
    page.keyboard.press("Delete")
    wait_for(lambda: shop.values("Stock") == [30, None, None])


def test_choices_links_ticks_and_dates_are_edited_in_place(cast, shop, open_table):
    page = open_table(shop)
    cell(page, 3, "Status").dblclick()
    expect(page.get_by_role("option", selected=True)).to_have_text("Paused")
    page.keyboard.press("Escape")
    cell(page, 1, "Status").dblclick()
    expect(page.get_by_role("option", name="Paused")).to_be_visible()
    screenshot(page, "grid-choice")
    page.get_by_role("option", name="Low").click()
    expect(cell(page, 1, "Status")).to_have_text("Low")
    page.keyboard.press("ArrowRight")
    page.keyboard.type("riv")
    expect(page.get_by_role("option")).to_have_text(["River Mill"])
    page.keyboard.press("Enter")
    expect(cell(page, 1, "Supplier")).to_have_text("River Mill")
    cell(page, 1, "Organic").locator(".tick").click()
    cell(page, 1, "Tags").dblclick()
    page.locator("#editor").get_by_label("Gift").check()
    check_accessibility(page)
    cell(page, 1, "Checked").dblclick()
    page.keyboard.type("2026-03-01 9:30")
    page.keyboard.press("Enter")
    expect(cell(page, 1, "Checked")).to_have_text("2026-03-01 09:30")
    expect(cell(page, 1, "Tags")).to_have_text("Gift")
    screenshot(page, "grid-right")
    assert shop.values("Organic")[0] is False


def test_what_someone_else_writes_appears_without_losing_an_edit(cast, shop, open_table):
    page = open_table(shop)
    cell(page, 1, "Name").click()
    page.keyboard.type("Half typed")
    shop.add({"Name": "Honey"})
    expect(names(page)).to_have_text(["Oolong", "Rice", "台灣鳳梨酥", "Honey"])
    expect(page.locator("#count")).to_have_text("4 records")
    ok(shop.add_column("Origin"), 201)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Origin")).to_be_attached()
    assert shop.values("Name")[0] == "Half typed"


def test_records_are_searched_filtered_sorted_and_exported(shop, open_table):
    page = open_table(shop)
    page.get_by_label("Search records").fill("鳳梨")
    expect(names(page)).to_have_text(["台灣鳳梨酥"])
    page.get_by_label("Search records").fill("nothing like it")
    page.get_by_role("link", name="Show all records").click()
    page.get_by_role("button", name="Filter", exact=True).click()
    page.get_by_label("Column", exact=True).select_option(label="Stock")
    page.get_by_label("Condition", exact=True).select_option(label="is more than")
    page.get_by_role("button", name="Add a condition").click()
    expect(page.get_by_label("Value", exact=True)).to_have_count(2)
    page.get_by_label("Value", exact=True).first.fill("lots")
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Stock must be a number")).to_be_visible()
    page.get_by_label("Value", exact=True).first.fill("1")
    check_accessibility(page)
    screenshot(page, "filter")
    page.get_by_role("button", name="Apply").click()
    expect(names(page)).to_have_text(["Oolong", "Rice"])
    page.wait_for_selector("#grid[data-live]")
    page.get_by_role("button", name="Supplier", exact=True).click()
    page.get_by_role("button", name="Sort descending").click()
    expect(names(page)).to_have_text(["Rice", "Oolong"])
    expect(page.get_by_role("button", name="Supplier", exact=True)).to_be_focused()
    screenshot(page, "grid-filtered")
    page.get_by_role("button", name="More").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export as CSV").click()
    lines = download.value.path().read_text(encoding="utf-8-sig").splitlines()
    assert [line.split(",")[0] for line in lines] == ["Name", "Rice", "Oolong"]
    page.get_by_role("link", name="Remove: Stock is more than 1").click()
    expect(names(page)).to_have_count(3)


def test_a_long_table_loads_as_it_is_scrolled_and_stays_live(cast, sheet, open_table):
    table = sheet("Long", column("N", "integer"))
    table.generate(5000, N="n")
    page = open_table(table)
    expect(names(page)).to_have_count(100)
    for last in (100, 200, 300):
        cell(page, last, "N").scroll_into_view_if_needed()
    for record in (1, 300):
        cast.owner.patch(f"{table.url}/records/{record}", {"values": {"N": -record}})
    expect(cell(page, 300, "N")).to_have_text("-300")
    expect(cell(page, 300, "N")).to_be_in_viewport()
    cell(page, 1, "N").scroll_into_view_if_needed()
    expect(cell(page, 1, "N")).to_have_text("-1")


def test_a_record_is_added_with_a_file_changed_and_deleted(cast, shop, open_table):
    page = open_table(shop)
    dialog = page.locator("#dialog")
    page.get_by_role("button", name="Add record").click()
    dialog.get_by_role("button", name="Add", exact=True).click()
    expect(dialog.get_by_text("Name is required.")).to_be_visible()
    dialog.get_by_label("Name").fill("Honey")
    dialog.get_by_label("Photos").set_input_files({"name": "jar.png", "mimeType": "image/png", "buffer": b"png"})
    dialog.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("button", name="Open record 4").click()
    with page.expect_download() as download:
        dialog.get_by_role("link", name="jar.png").click()
    assert download.value.path().read_bytes() == b"png"
    check_accessibility(page)
    screenshot(page, "record")

    cast.manager.patch(f"{shop.url}/records/4", {"values": {"Stock": 12}})
    dialog.get_by_label("Price").fill("2")
    dialog.get_by_role("button", name="Save").click()
    expect(cell(page, 4, "Value")).to_have_text("24.00")

    page.get_by_role("button", name="Open record 4").click()
    dialog.get_by_role("tab", name="History").click()
    expect(dialog.locator("ins")).to_have_text(["2.00", "12"])
    check_accessibility(page)
    screenshot(page, "history")
    dialog.get_by_role("tab", name="Details").click()
    dialog.get_by_role("button", name="Delete record").click()
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(names(page)).to_have_count(3)
    page.get_by_role("button", name="Undo").click()
    expect(names(page)).to_have_count(4)


def test_columns_are_added_changed_deleted_and_restored(shop, open_table):
    page = open_table(shop)
    dialog = page.locator("#dialog")

    def from_menu(name, action):
        page.wait_for_selector("#grid[data-live]")
        page.get_by_role("button", name=name, exact=True).click()
        page.get_by_role("button", name=action).click()

    page.get_by_role("button", name="Add column").click()
    dialog.get_by_label("Column name").fill("Double")
    dialog.get_by_label("Type").select_option(label="Formula")
    dialog.get_by_role("button", name="Insert column").click()
    dialog.get_by_role("button", name="Stock").click()
    page.keyboard.type(" * 2")
    check_accessibility(page)
    screenshot(page, "column-formula")
    with page.expect_navigation():
        dialog.get_by_role("button", name="Add", exact=True).click()
    expect(cell(page, 1, "Double")).to_have_text("78")

    from_menu("Status", "Edit column")
    dialog.get_by_label("Option", exact=True).first.fill("Selling")
    screenshot(page, "column-options")
    with page.expect_navigation():
        dialog.get_by_role("button", name="Save").click()
    expect(cell(page, 1, "Status")).to_have_text("Selling")

    from_menu("Status", "Edit column")
    dialog.get_by_label("Type").select_option(label="Date")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_role("alert")).to_contain_text("#1 (Selling)")
    dialog.get_by_role("button", name="Cancel").click()

    from_menu("Status", "Delete column")
    with page.expect_navigation():
        page.locator("#confirm").get_by_role("button", name="Delete column").click()
    page.get_by_role("button", name="More").click()
    page.get_by_role("link", name="Deleted items").click()
    screenshot(page, "deleted")
    page.get_by_role("button", name="Restore Status").click()
    expect(page.get_by_role("gridcell", name="Selling")).to_be_visible()


def test_a_reader_on_a_phone_sees_text_as_text_and_cannot_edit(cast, shop, open_table):
    script = '"><img src=x onerror=alert(1)><script>alert(1)</script>'
    ok(shop.change("Stock", name=script))
    ok(shop.change("Status", rename_options={"Low": script}))
    ok(cast.owner.patch(f"{shop.url}/records/2", {"values": {"Name": script}}))
    page = open_table(shop, person=cast.member, language="zh-hant", narrow=True, dark=True)
    expect(page.locator("#grid").get_by_text(script)).to_have_count(3)
    check_accessibility(page)
    screenshot(page, "grid-reader-zh")
    cell(page, 2, "Name").dblclick()
    expect(page.locator("#dialog").get_by_role("tab", name="異動紀錄")).to_be_visible()
    expect(page.locator("#dialog textarea, #dialog img, #grid img")).to_have_count(0)
    check_accessibility(page)


def test_in_chinese_records_are_sorted_and_a_cell_is_copied(shop, open_table):
    page = open_table(shop, language="zh-hant")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    cell(page, 1, "Price").click()
    for key in ("Control+c", "ArrowDown", "ArrowDown", "Control+v"):
        page.keyboard.press(key)
    expect(cell(page, 3, "Price")).to_have_text("18.00")
    page.get_by_role("button", name="排序", exact=True).click()
    page.get_by_label("排序依據").select_option(label="Price")
    page.get_by_label("其次依據").first.select_option(label="Code")
    page.get_by_label("方向").nth(1).select_option(label="遞減")
    check_accessibility(page)
    screenshot(page, "sort-zh")
    page.get_by_role("button", name="套用").click()
    expect(names(page)).to_have_text(["Rice", "台灣鳳梨酥", "Oolong"])
    page.get_by_role("button", name="新增資料列").first.click()
    expect(page.get_by_role("heading", name="新增資料列")).to_be_visible()
    screenshot(page, "new-record-zh")
    page.goto(page.url.split("?")[0] + "/settings")
    screenshot(page, "settings-zh")
