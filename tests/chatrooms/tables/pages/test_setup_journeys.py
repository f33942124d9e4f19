from playwright.sync_api import expect

from tests.support.browser import check_accessibility, screenshot
from tests.support.tables import column, ok


def csv_file(name, text, encoding="utf-8"):
    return {"name": name, "mimeType": "text/csv", "buffer": text.encode(encoding)}


def pick(page, label, person):
    page.get_by_role("combobox", name=label).fill(person.username)
    page.get_by_role("option", name=person.username).click()


def test_a_first_table_is_made_from_the_empty_list(cast, visit):
    page = visit(cast.member, f"/rooms/{cast.room.id}/tables")
    screenshot(page, "index-empty")
    page.locator("#main").get_by_role("link", name="New table").click()
    page.get_by_label("Table name").fill("Visits")
    page.get_by_label("Column name").last.fill("Day")
    page.get_by_label("Type").last.select_option(label="Date")
    check_accessibility(page)
    screenshot(page, "new-table")
    page.get_by_role("button", name="Create table").click()
    expect(page.get_by_role("heading", name="No records yet")).to_be_visible()
    screenshot(page, "grid-empty")
    (table,) = ok(cast.member.get(f"{cast.url}/tables"))["items"]
    assert [(each["name"], each["type"]) for each in table["columns"]] == [("Name", "text"), ("Day", "date")]

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.evaluate("text => navigator.clipboard.writeText(text)", "Ann\t2026-03-01\n")
    page.wait_for_selector("#grid[data-live]")
    page.get_by_role("heading", name="No records yet").click()
    page.keyboard.press("Control+v")
    expect(page.get_by_role("gridcell", name="Ann")).to_be_visible()


def test_an_import_asks_about_encoding_and_dates_and_takes_a_chosen_type(cast, visit):
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/import")
    screenshot(page, "import-start")
    text = "姓名,生日,分機,備註\n許功,01/02/2026,12,a\n王明,03/04/2026,34,b\n"
    page.get_by_label("File to import").set_input_files(csv_file("員工.csv", text, "cp950"))
    expect(page.get_by_role("alert")).to_contain_text("Choose the encoding")
    page.get_by_role("button", name="姓名 · 生日 · 分機 · 備註 Traditional Chinese").click()
    expect(page.get_by_role("alert")).to_contain_text("Choose their order")
    screenshot(page, "import-question")
    page.get_by_label("Date order").select_option("dmy")
    expect(page.get_by_role("cell", name="2026-02-01")).to_be_visible()
    with page.expect_response("**/preview"):
        page.get_by_label("分機").select_option("text")
    expect(page.locator("#preview")).not_to_have_class("htmx-request")
    with page.expect_response("**/preview"):
        page.get_by_label("備註").select_option("skip")
    check_accessibility(page)
    screenshot(page, "import-preview")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", name="員工")).to_be_visible()
    (table,) = ok(cast.owner.get(f"{cast.url}/tables"))["items"]
    first = ok(cast.owner.get(f"{cast.url}/tables/{table['id']}/records"))["items"][0]
    assert first["values"] == {"姓名": "許功", "生日": "2026-02-01", "分機": "12"}


def test_an_import_leaves_out_a_row_of_units_and_links_rows_to_one_another(cast, visit):
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/import")
    text = "Name,Height,Manager\n,cm,\nBo,180,Ada\nAda,170,\n"
    page.get_by_label("File to import").set_input_files(csv_file("Staff.csv", text))
    expect(page.get_by_role("alert")).to_contain_text("the first with data")
    page.get_by_label("First row to import").fill("3")
    page.keyboard.press("Tab")
    with page.expect_response(
        lambda response: response.url.endswith("/preview") and 'link" selected' in response.text()
    ):
        page.get_by_label("Manager").select_option(label="→ Another row of this file")
    screenshot(page, "import-inner-link")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", name="Staff")).to_be_visible()
    (table,) = ok(cast.owner.get(f"{cast.url}/tables"))["items"]
    first = ok(cast.owner.get(f"{cast.url}/tables/{table['id']}/records"))["items"][0]
    assert first["values"] == {"Name": "Bo", "Height": 180, "Manager": 2}


def test_a_dropped_file_updates_records_by_key(shop, open_table):
    page = open_table(shop, "/import")
    page.evaluate(
        """(text) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "count.csv"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
        }""",
        "Name,Counted\nRice,9\nHoney,2\n",
    )
    page.get_by_label("Counted").select_option(label="Stock")
    expect(page.get_by_role("alert")).to_contain_text("unique")
    page.get_by_label("Records that are already here").select_option(label="Update by Name")
    expect(page.get_by_text("To add: 1. To update: 1.")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported: 1 added, 1 updated")).to_be_visible()
    assert shop.values("Stock") == [39, 9, None, 2]


def test_access_moderators_tags_and_combinations_are_set(cast, shop, open_table):
    page = open_table(shop, "/settings")

    def press(name):
        with page.expect_navigation():
            page.get_by_role("button", name=name, exact=True).click()

    page.get_by_label("No access").check()
    press("Save")
    pick(page, "Person to add", cast.member)
    press("Add moderator")
    page.get_by_label("Tag name").fill("Stock room")
    press("Add tag")
    page.get_by_text("Add a combination").click()
    for name in ("Status", "Supplier"):
        page.get_by_label(name).check()
    press("Make unique")
    check_accessibility(page)
    screenshot(page, "settings")
    table = ok(cast.member.get(shop.url))
    assert (table["member_access"], table["can_manage"], len(table["tag_ids"])) == ("none", True, 1)
    assert table["unique_together"] == [["Status", "Supplier"]]
    page.get_by_role("button", name="Delete table").scroll_into_view_if_needed()
    screenshot(page, "settings-end")
    page.goto(f"/rooms/{cast.room.id}/tables")
    check_accessibility(page)
    screenshot(page, "index")


def test_an_approval_rule_holds_an_edit_made_in_the_grid(cast, sheet, open_table):
    table = sheet("Expenses", column("Amount", "integer"))
    table.add({"Amount": 5})
    page = open_table(table, "/settings/approval")
    page.get_by_label("Only when").fill("$row.Amuont > 100")
    pick(page, "Person to add", cast.member)
    page.get_by_role("button", name="Turn on").click()
    expect(page.get_by_role("alert")).to_contain_text("Did you mean Amount?")
    page.get_by_label("Only when").fill("$row.Amount > 100")
    page.get_by_role("button", name="Turn on").click()
    expect(page.get_by_role("button", name="Turn off")).to_be_visible()
    check_accessibility(page)
    screenshot(page, "approval")
    page.get_by_role("link", name="Back to records").click()
    page.wait_for_selector("#grid[data-live]")
    page.get_by_role("gridcell", name="5", exact=True).click()
    page.keyboard.type("500\n")
    expect(page.get_by_text("Sent for approval")).to_be_visible()
    expect(page.get_by_role("gridcell", name="5", exact=True)).to_be_visible()
    assert table.values("Amount") == [5]
