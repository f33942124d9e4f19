"""Typing, selecting and pasting in the grid, with real key events."""

import random

from playwright.sync_api import expect

from tests.chatrooms.tables.pages.test_grid import cell, names
from tests.support.browser import look, screenshot
from tests.support.tables import column, ok


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("#grid:is([data-saving], [data-behind]), #grid [data-draft]")).to_have_count(0)


def paste(page, text):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    press(page, "Control+v")


def copied(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    press(page, "Control+c")
    return page.evaluate("navigator.clipboard.readText()")


def told(page, text):
    expect(page.locator("#toasts")).to_contain_text(text)


def compose(page, stages, text):
    """As an input method does: each key is marked as its own, and the last one, Enter, picks the characters."""
    session = page.context.new_cdp_session(page)
    for stage in stages:
        session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Process", "windowsVirtualKeyCode": 229})
        session.send("Input.imeSetComposition", {"text": stage, "selectionStart": 1, "selectionEnd": 1})
    if not text:
        return session.send("Input.imeSetComposition", {"text": "", "selectionStart": 0, "selectionEnd": 0})
    session.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    return session.send("Input.insertText", {"text": text})


def lose_answer(route):
    route.fetch()
    route.fulfill(status=503, headers={"X-Refusal": "busy"}, json={"message": "No answer came."})


def type_across(page, *texts):
    for text in texts:
        page.keyboard.type(text)
        press(page, "Tab")


def test_a_quick_typist_and_an_input_method_lose_nothing(cast, shop, open_table):
    ok(shop.change("Status", options=["On sale", "Low", "Paused", "缺貨"]))
    page = open_table(shop)
    cell(page, 1, "Name").click()
    type_across(page, "Green tea", "1,200", "paus", "riv", "no", "$4.50", "gift, new", cast.member.username)
    page.keyboard.type("12/25/2026\n")
    compose(page, ["ㄨ", "烏", "烏ㄌ"], "烏龍")
    compose(page, ["ㄔ"], "茶")
    press(page, "Tab")
    compose(page, ["ㄅ"], "")
    press(page, "Tab")
    compose(page, ["ㄑ", "缺"], "缺貨")
    press(page, "Tab")
    page.keyboard.type("hill\n")
    saved(page)
    first, second, _third = shop.rows()
    assert [*first.values()][:6] == ["Green tea", 1200, "Paused", 2, False, "4.50"]
    assert (sorted(first["Tags"]), first["Buyer"], first["Due"]) == (["Gift", "New"], str(cast.member.id), "2026-12-25")
    assert [*second.values()][:4] == ["烏龍茶", 4, "缺貨", 1]

    cell(page, 2, "Due").click()
    page.keyboard.type("2026-12-25\n3/4/2026\n")
    told(page, "#3 › Due was not saved. Due can be read in more than one way")
    expect(page.locator("#typing")).to_have_value("3/4/2026")
    look(page, "cell-date-refused")
    press(page, "Escape")
    saved(page)
    assert shop.values("Due") == ["2026-12-25", "2026-12-25", "2026-03-01"]

    # The refusal comes when the typist is already in the next cell.
    held = []
    page.route("**/records/1", lambda route: held.append(route), times=1)
    cell(page, 1, "Stock").click()
    with page.expect_request("**/records/1"):
        page.keyboard.type("many\n5")
    expect(page.locator("#typing")).to_have_value("5")
    held[0].continue_()
    expect(cell(page, 1, "Stock")).to_have_attribute("aria-invalid", "true")
    page.keyboard.type("0\n")
    expect(cell(page, 2, "Stock")).to_have_text("50")
    expect(cell(page, 1, "Stock")).to_have_attribute("data-draft", "many")
    screenshot(page, "cell-refused")
    press(page, "ArrowUp", "ArrowUp", "Escape")
    saved(page)
    assert shop.values("Stock") == [1200, 50, None]

    # Typing over one's own clearing is no conflict, and the old value typed again is a change.
    press(page, "Delete")
    page.keyboard.type("1200\n")
    press(page, "ArrowUp")
    told(page, "Cleared 1 cell")
    saved(page)
    assert shop.values("Stock") == [1200, 50, None]

    ok(shop.delete(1), 204)
    expect(names(page)).to_have_count(2)
    page.keyboard.type("99\n")
    told(page, "The selected record is no longer in the grid.")
    press(page, "ArrowDown")
    expect(cell(page, 2, "Stock")).to_contain_class("current")
    assert shop.values("Stock") == [50, None]
    ok(cast.owner.delete(shop.url), 204)
    expect(page.get_by_role("heading", name="Page not found")).to_be_visible()


def test_ranges_are_pasted_copied_filled_cleared_deleted_and_undone(cast, shop, open_table):
    page = open_table(shop)
    before, dialog = shop.rows(), page.locator("#refused-paste")
    cell(page, 3, "Name").click()
    paste(page, '"Two\nlines"\t1,200\tlow\tHill Farm\tTRUE\r\n5" nail\tlots\t\tRiver Mill\tFALSE\r\n')
    expect(dialog).to_contain_text("Row 2, column Stock: 'lots' must be a whole number.")
    look(page, "paste-refused")
    assert shop.rows() == before
    page.keyboard.type("7\n")
    told(page, "Pasted 10 cells, adding 1 record")
    pasted = [["Two\nlines", 1200, "Low", 1, True], ['5" nail', 7, None, 2, False]]
    assert [[*row.values()][:5] for row in shop.rows()[2:]] == pasted
    press(page, "Control+z")
    told(page, "Undone: Pasted 10 cells")
    assert shop.rows() == before
    press(page, "Control+y")
    expect(names(page)).to_have_count(4)

    cell(page, 3, "Name").hover()
    page.mouse.down()
    cell(page, 4, "Organic").hover()
    page.mouse.up()
    assert copied(page) == '"Two\nlines"\t1200\tLow\tHill Farm\tTRUE\n5" nail\t7\t\tRiver Mill\tFALSE'
    look(page, "range")

    cell(page, 1, "Stock").click()
    page.keyboard.type("8\n")
    press(page, "ArrowUp", "Shift+ArrowRight", "Shift+ArrowRight", "Shift+ArrowDown", "Shift+ArrowDown", "Control+d")
    told(page, "Filled 6 cells")
    assert [[*row.values()][1:4] for row in shop.rows()] == [[8, "On sale", 1]] * 3 + [[7, None, 2]]
    press(page, "Delete")
    told(page, "Cleared 9 cells")
    assert shop.values("Supplier") == [None, None, None, 2]
    press(page, "Control+z", "Control+z", "Control+Shift+z", "Control+z", "Control+z")
    told(page, "Undone: #1 › Stock")
    assert shop.rows()[:2] == before[:2]

    cell(page, 1, "Due").click()
    paste(page, "3/4/2026\n5/6/2026")
    dialog.get_by_role("button", name="Day, month, year → 2026-04-03").click()
    expect(cell(page, 2, "Due")).to_have_text("2026-06-05")
    ok(shop.patch(2, {"Due": "2027-01-01"}))
    for answer in ("Cancel", "Skip this change"):
        press(page, "Control+z")
        expect(page.locator("#confirm")).to_contain_text("“Pasted 2 cells” was not undone.")
        page.locator("#confirm").get_by_role("button", name=answer).click()
        saved(page)
    assert shop.values("Due")[:2] == ["2026-04-03", "2027-01-01"]

    page.locator('tr[data-id="1"] .row-number').click()
    page.locator('tr[data-id="4"] .row-number').click(modifiers=["Control"])
    assert page.evaluate("import('/static/tables/selection.js').then((s) => s.selectedRecords())") == ["1", "4"]
    screenshot(page, "rows-selected")
    press(page, "Delete")
    page.locator("#confirm").get_by_role("button", name="Delete").click()
    expect(names(page)).to_have_count(2)
    assert [*shop.records()] == [2, 3]
    press(page, "Control+z")
    expect(names(page)).to_have_count(4)


def test_keys_and_pastes_reach_past_the_loaded_rows(sheet, open_table):
    table = sheet("Long", column("N", "integer"), column("Note"))
    long_text = "=" + "long " * 200
    table.add({"N": 0, "Note": long_text})
    table.generate(499, N="n")
    page = open_table(table)
    cell(page, 1, "Note").click()
    press(page, "Shift+ArrowDown", "Control+d")
    told(page, "Filled 1 cell")
    page.route("**/range/texts", lose_answer, times=1)
    page.get_by_role("button", name="Copy").click()
    told(page, "No answer came.")
    assert page.get_by_text("Copied").count() == 0
    copied(page)
    page.wait_for_function(
        "async (text) => await navigator.clipboard.readText() === text", arg=f"'{long_text}\n'{long_text}"
    )
    cell(page, 2, "N").click()
    paste(page, "\n".join(str(-number) for number in range(2, 401)))
    told(page, "Pasted 399 cells")
    press(page, "Control+ArrowDown")
    page.keyboard.type("777\n")
    expect(cell(page, 500, "N")).to_have_text("777")
    press(page, "ArrowDown")
    page.route("**/range/write", lose_answer, times=1)
    paste(page, "1\tadded")
    page.get_by_role("button", name="Paste again").click()
    told(page, "It was not sent twice.")
    rows = [*table.records().values()]
    assert [row["N"] for row in rows] == [0, *range(-2, -401, -1), *range(400, 499), 777, 1]
    assert [row["Note"] for row in rows[:3]] == [long_text, long_text, None]

    dice = random.Random(21)

    def text():
        return "".join(dice.choices('ab "\t\n,茶', k=dice.randrange(4)))

    sizes = [(dice.randint(1, 4), dice.randint(1, 4)) for _ in range(500)]
    blocks = [[[text() for _ in range(width)] for _ in range(height)] for height, width in sizes]
    both_ways = (
        "async (blocks) => import('/static/tables/cells/tsv.js').then((t) => blocks.map(t.formatRows).map(t.parseRows))"
    )
    assert page.evaluate(both_ways, blocks) == blocks


def test_a_form_keeps_what_is_typed_and_a_grouped_grid_moves_cells(shop, open_table):
    page = open_table(shop, f"?group={shop.column_ids['Status']}")
    page.get_by_role("button", name="Add record").click()
    page.locator("#dialog").get_by_label("Name").fill("Honey")
    press(page, "Escape")
    page.locator("#confirm").get_by_role("button", name="Cancel").click()
    page.get_by_role("combobox", name="Supplier").focus()
    type_across(page, "river")
    page.locator("#dialog .primary").click()
    expect(names(page)).to_have_count(4)
    assert (shop.values("Name")[3], shop.values("Supplier")[3]) == ("Honey", 2)

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    first, second, third, _last = page.locator("tr[data-id]").evaluate_all("rows => rows.map((row) => +row.dataset.id)")
    before = shop.records()
    cell(page, first, "Supplier").click()
    press(page, "Shift+ArrowDown", "Control+x", "ArrowDown", "Control+v")
    told(page, "Pasted 2 cells")
    moved = [shop.records()[record]["Supplier"] for record in (first, second, third)]
    assert moved == [None, before[first]["Supplier"], before[second]["Supplier"]]
    cell(page, 3, "Due").dblclick()
    page.locator("#calendar").fill("2026-07-04")
    expect(cell(page, 3, "Due")).to_have_text("2026-07-04")
    press(page, "Control+a")
    expect(page.locator("#selection-bar")).to_contain_text("Records: 4")
    screenshot(page, "all-selected")
    press(page, "Escape", "Tab")
    expect(page.locator("#typing")).not_to_be_focused()


def test_a_finger_selects_fills_edits_and_deletes(cast, shop, chromium, open_table):
    first = open_table(shop, language="zh-hant", narrow=True)
    options = {"viewport": first.viewport_size, "locale": "zh-TW", "storage_state": first.context.storage_state()}
    with chromium.new_context(has_touch=True, is_mobile=True, color_scheme="dark", **options) as phone:
        page = phone.new_page()
        page.goto(first.url)
        bar = page.locator("#selection-bar")
        cell(page, 1, "Stock").tap()
        expect(page.locator("#typing")).to_have_attribute("inputmode", "none")
        bar.get_by_role("button", name="選取到…").tap()
        cell(page, 3, "Stock").tap()
        bar.get_by_role("button", name="向下填滿").tap()
        expect(cell(page, 3, "Stock")).to_have_text("39")
        look(page, "phone-range")
        for _ in range(2):
            cell(page, 1, "Name").tap()
        expect(page.locator("#typing")).to_have_attribute("inputmode", "text")
        compose(page, ["ㄔ"], "茶")
        screenshot(page, "phone-editing")
        for record in (2, 3):
            page.locator(f'tr[data-id="{record}"] .row-number').tap(position={"x": 12, "y": 8})
        bar.get_by_role("button", name="刪除資料列").tap()
        page.locator("#confirm .primary").tap()
        expect(names(page)).to_have_text(["Oolong茶"])
    assert shop.values("Stock") == [39]
