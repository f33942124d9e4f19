"""Northwind's sales dashboard, built in the browser without typing an expression."""

import csv
import json
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal

from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from tests.support.browser import look
from tests.support.definitions import command, given, step
from tests.support.summaries import Summarize
from tests.support.tables import ok

LINKS = [
    ("order_details", "orderID", "orders"),
    ("order_details", "productID", "products"),
    ("orders", "customerID", "customers"),
    ("products", "categoryID", "categories"),
]


def import_northwind(cast, folder):
    tables = {}
    for name in {name for link in LINKS for name in link[::2]}:
        upload = SimpleUploadedFile(f"{name}.csv", (folder / f"{name}.csv").read_bytes())
        tables[name] = cast.owner.upload(f"{cast.url}/tables/import", {"file": upload}).json()
    ids = {each["name"]: each["id"] for each in ok(cast.owner.get(f"{cast.url}/tables"))["items"]}
    for table, name, target in LINKS:
        column = next(each["id"] for each in tables[table]["columns"] if each["name"] == name)
        ok(cast.owner.patch(f"{cast.url}/tables/{ids[table]}/columns/{column}", {"type": "link", "table": target}))
    return ids


def sales_lines(folder):
    """Each order line's amount, date, category and country, worked out from the files themselves."""

    def read(name):
        with (folder / f"{name}.csv").open(encoding="utf-8") as file:
            return list(csv.DictReader(file))

    orders, products, categories, customers = (
        {next(iter(row.values())): row for row in read(name)}
        for name in ("orders", "products", "categories", "customers")
    )
    for line in read("order_details"):
        order = orders[line["orderID"]]
        yield {
            "amount": Decimal(line["unitPrice"]) * int(line["quantity"]) * (1 - Decimal(line["discount"])),
            "day": order["orderDate"][:10],
            "category": categories[products[line["productID"]]["categoryID"]]["categoryName"],
            "country": customers[order["customerID"]]["country"],
        }


def money(lines):
    return f"{sum(line['amount'] for line in lines).quantize(Decimal('0.01'), ROUND_HALF_UP):,}"


def build_the_tiles(page):
    page.get_by_role("link", name="Summarize").click()
    summarize = Summarize(page)
    summarize.choose("Total", "Sum of")
    summarize.choose("Column to total", "unitPrice")
    summarize.press("Calculate with another column")
    summarize.choose("Column to calculate with", "quantity")
    summarize.press("Calculate with another column")
    summarize.choose("Operation", "less a rate, as 0.15")
    summarize.choose("Column to calculate with", "discount")
    summarize.type("[name=total_name]", "Sales")
    expect(summarize.result).to_contain_text("1,265,793.04")
    summarize.pin("Sales", new_dashboard="Northwind sales")

    summarize.press("Add a group")
    summarize.choose("Group by", "orderID › orderDate")
    look(page, "summarize")
    summarize.pin("Sales by month")
    summarize.group_by("productID › categoryID › categoryName", "Category")
    summarize.press("Pie chart")
    summarize.pin("Sales by category")
    summarize.group_by("orderID › customerID › companyName", "Customer")
    summarize.type("#limit", "10")
    summarize.press("Bar chart")
    summarize.pin("Best customers")
    summarize.type("#limit", "")
    summarize.group_by("productID › categoryID › categoryName", "Category")
    summarize.press("Add a group")
    summarize.choose("Group by", "orderID › orderDate")
    summarize.choose("Period", "by quarter")
    summarize.press("Pivot table")
    page.reload()
    look(page, "summarize-pivot")
    summarize.pin("Categories by quarter")


def add(page, kind, choice, name=""):
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("button", name=kind, exact=True).click()
    dialog = page.locator("#dialog")
    dialog.get_by_role("combobox").select_option(label=choice)
    if name:
        dialog.get_by_label("Name").fill(name)
    dialog.get_by_role("button", name="Add").click()
    expect(page.get_by_role("group" if name else "region", name=name or choice, exact=True)).to_be_visible()


def test_northwinds_sales_dashboard_is_built_by_clicking(cast, shared_data, visit):
    folder = shared_data / "northwind"
    ids, lines = import_northwind(cast, folder), list(sales_lines(folder))
    values = {"orderID": "$input.order", "productID": "$input.product", "quantity": "$input.quantity"}
    inputs = [
        given("order", "link", table="orders"),
        given("product", "link", table="products"),
        given("quantity", "integer"),
    ]
    sell = step("insert", table="order_details", values=values | {"unitPrice": "$input.product.unitPrice"})
    ok(
        cast.owner.post(
            f"{cast.url}/commands", command(sell, name="Add a line", inputs=inputs) | {"visibility": "chatroom"}
        ),
        201,
    )

    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/{ids['order_details']}")
    build_the_tiles(page)
    page.get_by_role("link", name="Northwind sales").click()
    page.get_by_role("button", name="Add", exact=True).click()
    page.locator(".menu").get_by_role("link", name="orders", exact=True).click()
    page.get_by_role("button", name="Save").click()
    add(page, "Command button", "Add a line")
    add(page, "Filter", "orders › orderDate", "Period")
    add(page, "Filter", "customers › country", "Country")

    def tile(title, where=page):
        return where.get_by_role("region", name=title, exact=True)

    def place_of(title):
        return page.locator(".dashboard-tile").evaluate_all("tiles => tiles.map(tile => tile.ariaLabel)").index(title)

    page.get_by_role("button", name="Arrange").click()
    for title, place in (("orders", 1), ("Add a line", 2)):
        while (now := place_of(title)) > place:
            tile(title).get_by_label("Move earlier").press("Enter")
            expect(page.locator(".dashboard-tile").nth(now - 1)).to_have_attribute("aria-label", title)
    for title, width in (("Sales", "third"), ("orders", "third"), ("Add a line", "third"), ("Sales by month", "full")):
        tile(title).get_by_label("Width").select_option(width)
        expect(tile(title)).to_contain_class(width)
    tile("orders").get_by_label("Rename the tile").click()
    page.get_by_label("Title").fill("Orders")
    page.get_by_role("button", name="Save").click()
    expect(tile("Orders").get_by_role("heading")).to_have_text("Orders")
    look(page, "dashboard-arranging")
    page.get_by_role("button", name="Arrange").click()

    expect(tile("Sales")).to_contain_text(money(lines))
    expect(tile("Orders")).to_contain_text("830")
    months = Counter()
    for line in lines:
        months[line["day"][:7]] += line["amount"]
    drawn = tile("Sales by month").locator("canvas").evaluate("canvas => Chart.getChart(canvas).data.datasets[0].data")
    assert drawn == [float(amount) for _month, amount in sorted(months.items())]
    look(page, "dashboard")

    page.get_by_role("combobox", name="Country").press_sequentially("germ")
    page.get_by_role("option", name="Germany").click()
    page.get_by_role("combobox", name="Period").select_option(label="Between dates")
    page.get_by_label("From", exact=True).press_sequentially("01011997")
    page.get_by_label("Up to").press_sequentially("12311997")
    german = [line for line in lines if line["country"] == "Germany" and line["day"].startswith("1997")]
    expect(tile("Sales")).to_contain_text(money(german))
    page.reload()
    expect(tile("Categories by quarter").locator("tfoot")).to_contain_text(money(german))

    pie = tile("Sales by category").locator("canvas")
    pie.scroll_into_view_if_needed()
    page.wait_for_function("canvas => window.Chart?.getChart(canvas)", arg=pie.element_handle())
    pie.click(position=pie.evaluate("canvas => Chart.getChart(canvas).getDatasetMeta(0).data[0].getCenterPoint()"))
    largest = json.loads(pie.get_attribute("data-chart"))["labels"][0]
    count = sum(line["category"] == largest for line in german)
    expect(page.locator("#dialog-title")).to_have_text(f"{count} records behind this figure")
    look(page, "dashboard-records")
    page.keyboard.press("Escape")
    page.get_by_role("link", name="Clear filters").click()

    phone = visit(cast.member, page.url, language="zh-hant", narrow=True, dark=True)
    expect(phone.locator("#dashboard[data-live]")).to_be_attached()
    tile("Add a line").get_by_role("button").first.click()
    for name, text in (("order", "10248"), ("product", "Chai")):
        page.locator("#dialog").get_by_role("combobox", name=name).fill(text)
        page.locator("#dialog").get_by_role("option", name=text).first.click()
    page.locator("#dialog").get_by_label("quantity").fill("100")
    page.get_by_role("button", name="Run", exact=True).click()
    for each in (page, phone):
        expect(tile("Sales", each)).to_contain_text(money([*lines, {"amount": Decimal(1800)}]))
    assert phone.locator("#dashboard").evaluate("board => board.scrollWidth <= board.clientWidth")
    look(phone, "dashboard-chinese-dark")
