"""Several files or sheets become linked tables in one pass."""

import csv
from decimal import Decimal

from playwright.sync_api import expect

from tests.chatrooms.tables.pages.test_import_questions import answer, choose
from tests.chatrooms.tables.transfer.desk import Desk, workbook
from tests.support.browser import look
from tests.support.tables import ok

NORTHWIND_LINKS = {
    "employee_territories": {"employeeID": "employees", "territoryID": "territories"},
    "employees": {"reportsTo": "employees"},
    "order_details": {"orderID": "orders", "productID": "products"},
    "orders": {"customerID": "customers", "employeeID": "employees", "shipVia": "shippers"},
    "products": {"supplierID": "suppliers", "categoryID": "categories"},
    "territories": {"regionID": "regions"},
}
NORTHWIND_LABELS = {
    "categories": "categoryName",
    "customers": "companyName",
    "employee_territories": None,
    "employees": "lastName",
    "order_details": None,
    "orders": "orderID",
    "products": "productName",
    "regions": "regionDescription",
    "shippers": "companyName",
    "suppliers": "companyName",
    "territories": "territoryDescription",
}


def tables_of(cast):
    return {table["name"]: table for table in ok(cast.owner.get(f"{cast.url}/tables"))["items"]}


def test_northwind_becomes_a_linked_labelled_room_in_one_pass(cast, visit, shared_data):
    paths = sorted((shared_data / "northwind").glob("*.csv"))
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/import")
    page.get_by_label("File to import").set_input_files(paths)
    expect(page.get_by_text("Tables: 11. Rows: 3,308. Links: 11.")).to_be_visible()
    orders = page.get_by_role("region", name="orders.csv")
    orders.get_by_text("Name and columns").click()
    expect(orders).to_contain_text("The next new record gets 11078.")
    look(page, "import-northwind")
    page.get_by_role("button", name="Import", exact=True).dblclick()
    expect(page.get_by_text("Imported: 3,308 added")).to_be_visible()
    look(page, "import-northwind-done")

    tables = tables_of(cast)
    assert {name: table["label"] for name, table in tables.items()} == NORTHWIND_LABELS
    names = {table["id"]: name for name, table in tables.items()}
    records = {name: Desk(cast).records(table) for name, table in tables.items()}
    keys = {name: {each["id"]: next(iter(each["values"].values())) for each in rows} for name, rows in records.items()}
    for path in paths:
        columns = tables[path.stem]["columns"]
        links = {each["name"]: names.get(each["table"], each["table"]) for each in columns if each["type"] == "link"}
        assert links == NORTHWIND_LINKS.get(path.stem, {})
        rows = csv.DictReader(path.read_text(encoding="utf-8").splitlines())
        for row, record in zip(rows, records[path.stem], strict=True):
            for column in columns:
                written, stored = row[column["name"]], record["values"][column["name"]]
                if written in ("NULL", ""):
                    assert stored is None
                elif column["type"] == "link":
                    assert keys[links[column["name"]]][stored] == written
                elif column["type"] == "decimal":
                    assert Decimal(stored) == Decimal(written)
                else:
                    assert str(stored) == written.removesuffix(" 00:00:00.000")
    address = f"{cast.url}/tables/{tables['orders']['id']}/records"
    ok(cast.owner.post(address, {"values": {"freight": "1"}}), 201)
    added = Desk(cast).records(tables["orders"])[-1]
    assert (added["id"], added["values"]["orderID"]) == (831, "11078")


def test_every_sheet_of_a_workbook_is_asked_about_and_linked(cast, visit):
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/import")
    sheets = {
        "客戶": [["客戶編號", "名稱", "加入"], ["C-1", "大同", "01/02/2026"], ["C-2", "永豐", "03/04/2026"]],
        "訂單": [["單號", "客戶編號", "金額"], [501, "C-2", 30], [502, "C-1", 45]],
        "Blank": [],
    }
    choose(page, workbook([["Note", "By"], ["Read me", "Ada"]], **sheets), "book.xlsx")
    page.get_by_label("Sheet").select_option("訂單")
    expect(page.get_by_label("Table name")).to_have_value("訂單")
    page.get_by_role("button", name="Import them all").click()
    expect(page.get_by_text("客戶編號 → 客戶", exact=True)).to_be_visible()
    expect(page.get_by_role("button", name="Import", exact=True)).to_be_disabled()
    look(page, "import-sheets")
    answer(page, "Row 2 has “01/02/2026”", "Day, month, year")
    expect(page.get_by_text("Tables: 3.")).to_be_visible()
    page.get_by_role("checkbox", name="book.xlsx › Sheet").uncheck()
    expect(page.get_by_text("Tables: 2. Rows: 4. Links: 1.")).to_be_visible()
    page.get_by_role("region", name="客戶").get_by_label("Table name").fill("Customers")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported: 4 added")).to_be_visible()
    assert {name: Desk(cast).rows(table) for name, table in tables_of(cast).items()} == {
        "Customers": [["C-1", "大同", "2026-02-01"], ["C-2", "永豐", "2026-04-03"]],
        "訂單": [["501", 2, 30], ["502", 1, 45]],
    }
    page.get_by_role("button", name="Undo").click()
    with page.expect_navigation():
        page.get_by_role("alertdialog").get_by_role("button", name="Undo").click()
    assert [Desk(cast).rows(table) for table in tables_of(cast).values()] == [[], []]


def test_files_with_the_same_doubt_about_dates_are_asked_once_and_one_can_differ(cast, visit):
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/import")
    dates = {"orders": "01/02/2026", "visits": "03/04/2026", "abroad": "05/06/2026", "plain": "07/25/2026"}
    files = [
        {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": f"Day,Count\n{date},1\n".encode()}
        for name, date in dates.items()
    ]
    page.get_by_label("File to import").set_input_files(files)
    expect(page.get_by_role("alert")).to_contain_text("also applies to: visits.csv, abroad.csv")
    look(page, "import-asked-once")
    page.get_by_role("region", name="abroad.csv").get_by_label("Date order").select_option("mdy")
    expect(page.get_by_role("alert")).not_to_contain_text("abroad.csv")
    answer(page, "also applies to: visits.csv", "Day, month, year")
    expect(page.get_by_text("Tables: 4.")).to_be_visible()
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("Imported: 4 added")).to_be_visible()
    assert {name: Desk(cast).rows(table)[0][0] for name, table in tables_of(cast).items()} == {
        "orders": "2026-02-01",
        "visits": "2026-04-03",
        "abroad": "2026-05-06",
        "plain": "2026-07-25",
    }
