"""The import page asks each question in a user's words, and takes the answer."""

import os

from playwright.sync_api import expect

from tests.chatrooms.tables.transfer.desk import workbook
from tests.chatrooms.tables.transfer.test_shown_cells import sheet
from tests.support.browser import check_accessibility, screenshot


def choose(page, content, name="list.csv"):
    buffer = content.encode() if isinstance(content, str) else content
    page.get_by_label("File to import").set_input_files({"name": name, "mimeType": "text/plain", "buffer": buffer})


def answer(page, question, words):
    alert = page.get_by_role("alert")
    expect(alert).to_contain_text(question)
    assert "`" not in alert.inner_text()
    alert.get_by_role("button", name=words).dblclick()


def test_a_price_list_is_asked_about_until_it_is_safe(shop, open_table):
    page = open_table(shop, "/import")
    rows = [
        ["OOLONG", None, "5 DR"],
        ["Subtotal", 1, 1],
        ["Rice", "-", "=2*3"],
        ["Old", 1, 1],
        ["Honey", 2, 3],
        ["Total", 3, 4],
    ]
    choose(page, sheet(["Name", "Stock", "Price"], *rows, hidden=[5]), "prices.xlsx")
    answer(page, "Row 5 reads “Old 1 1”", "Leave them out")
    answer(page, "Row 3 reads “Subtotal 1 1”", "Leave them out")
    answer(page, "no result in the file", "Read them as empty cells")
    answer(page, "Row 4 has “-” under Stock", "A dash is zero")
    answer(page, "Row 2 has “5 DR” under Price", "CR is negative → 5")
    expect(page.get_by_text("To add: 3.").or_(page.get_by_text("unique"))).to_be_visible()
    page.get_by_label("Records that are already here").select_option(label="Update by Name")
    answer(page, "“OOLONG” under Name, and there is also “Oolong”", "Update the same record")
    expect(page.get_by_role("alert")).to_contain_text("Records affected: 2")
    check_accessibility(page)
    screenshot(page, "import-blanks")
    answer(page, "row 2, under Stock", "Keep the saved values")
    expect(page.get_by_text("To add: 1. To update: 2.")).to_contain_text("Rows left out: 3")
    expect(page.get_by_label("Empty cells")).to_have_value("keep")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported: 1 added, 2 updated")).to_be_visible()
    assert (shop.values("Stock"), shop.values("Price")) == ([39, 0, None, 2], ["5.00", "3.50", None, "3.00"])


def test_a_new_table_is_asked_about_its_rows_versions_and_calendar(cast, visit):
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/import")
    choose(page, "78/05/20,1.1\n79/06/21,1.10\n\nPrepared by the stockroom\n")
    answer(page, "Row 1 reads “78/05/20 1.1”", "There are no column names")
    answer(page, "Row 4 reads “Prepared by the stockroom”", "Stop after row 3")
    answer(page, "“1.10” under Column 2, and there is also “1.1”", "Keep them apart, as text")
    expect(page.get_by_role("alert")).to_contain_text("Which calendar")
    screenshot(page, "import-calendar")
    answer(page, "Row 1 has “78/05/20”", "Taiwanese (Minguo) → 1989-05-20")
    expect(page.get_by_role("cell")).to_have_text(["1989-05-20", "1.1", "1990-06-21", "1.10"])


def test_choices_belong_to_their_sheet(cast, visit):
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/import")
    short, long = ([["Item", "Qty"], *([f"item {n}", n] for n in range(count))] for count in (4, 12))
    choose(page, workbook([*short, ["Total", 6]], Long=long), "book.xlsx")
    expect(page.get_by_role("alert")).to_contain_text("Row 6")
    expect(page.get_by_label("Sheet")).to_have_value("Sheet")
    answer(page, "Row 6", "Stop after row 5")
    expect(page.get_by_text("Rows checked and ready: 4")).to_be_visible()
    page.get_by_label("Sheet").select_option("Long")
    expect(page.get_by_text("Rows checked and ready: 12")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported: 12 added")).to_be_visible()


def test_a_table_remembers_how_a_file_went_in(shop, open_table):
    page = open_table(shop, "/import")
    choose(page, "Product,From,Counted,Shelf\nRice,River Mill,9,a\nRice,Hill Farm,2,b\n")
    expect(page.get_by_role("alert")).to_contain_text("“Product”, “From”, “Counted”, “Shelf”")
    screenshot(page, "import-unknown")
    for header, name in (("Product", "Name"), ("From", "Supplier"), ("Counted", "Stock")):
        page.get_by_label(header, exact=True).select_option(label=name)
        expect(page.get_by_role("alert")).not_to_contain_text(header)
    answer(page, "no column named “Shelf”", "Leave these out")
    expect(page.get_by_role("alert")).to_contain_text("unique")
    page.get_by_label("Records that are already here").select_option(label="Update by Name")
    page.get_by_label("And the same").select_option(label="Supplier")
    expect(page.get_by_label("And the same")).to_have_count(2)
    page.get_by_label("Rows that match no record").select_option(label="Leave them out")
    expect(page.get_by_role("group", name="Changes")).to_contain_text("4 → 9")
    expect(page.get_by_role("group", name="Unmatched rows")).to_have_text("3 Rice · Hill Farm")
    check_accessibility(page)
    screenshot(page, "import-changes")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported: 0 added, 1 updated")).to_be_visible()

    page = open_table(shop, "/import")
    choose(page, "Shelf,Product,From,Counted\nc,Oolong,Hill Farm,30\nc,Salt,Hill Farm,1\n")
    expect(page.get_by_text("To add: 0. To update: 1.")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported: 0 added, 1 updated")).to_be_visible()
    assert shop.values("Stock") == [30, 9, None]

    page = open_table(shop, "/import")
    choose(page, "Shelf,Product,From,Counted\nc,Oolong,Hill Farm,31\n")
    page.get_by_role("button", name="Start afresh").click()
    expect(page.get_by_role("alert")).to_contain_text("“Shelf”, “Product”")


def test_a_file_that_is_corrected_and_chosen_again_keeps_its_choices(shop, open_table, tmp_path):
    page, path = open_table(shop, "/import"), tmp_path / "prices.csv"
    chooser, alert = page.get_by_label("File to import"), page.locator("#preview").get_by_role("alert")
    path.write_text("Item,Price\nRice,POA\n")
    os.utime(path, (1e9, 1e9))  # The browser tells a change by the second in which the file was saved.
    chooser.set_input_files(path)
    page.get_by_label("Item").select_option(label="Name")
    expect(alert).to_contain_text("Correct the file")

    page.evaluate("console.error = () => {}")  # htmx logs a request that fails.
    path.write_text("Price,Item\n2.50,Rice\n3.00,Salt\n")
    page.get_by_label("Records that are already here").select_option(label="Update by Name")
    expect(page.get_by_text("The file has changed since you chose it")).to_be_visible()
    chooser.set_input_files(path)
    expect(page.get_by_text("To add: 1. To update: 1.")).to_be_visible()
    expect(page.get_by_label("Item").locator(":checked")).to_have_text("Name")

    choose(page, "Name,Price\nSalt,POA\n", path.name)
    answer(page, "'POA' must be a number", "Leave this column out")
    expect(page.get_by_text("To add: 1. To update: 0.")).to_be_visible()

    choose(page, "Name,Stock,Due,Price,Shelf\nSalt,lots,soon,POA,4\nOil,few,,,5\n", path.name)
    answer(page, "no column named “Shelf”", "Add these to the table")
    expect(alert.get_by_role("rowheader")).to_have_text(["2", "2", "3"])
    check_accessibility(page)
    answer(page, "Cells to correct: 3", "Leave out Stock")
    answer(page, "'soon' must be a date", "Leave this column out")
    expect(page.get_by_text("Columns to add: Shelf (Whole number)")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported: 2 added")).to_be_visible()
    assert shop.values("Shelf") == [None, None, None, 4, 5]
