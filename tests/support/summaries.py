"""A small shop to add up, and what pages show of a result."""

import json
import re
from html import unescape

from playwright.sync_api import expect

from tests.support.tables import Sheet, column


def grouped(table, groups, figures, **rest):
    def columns(values):
        return [{"name": name, "value": value} for name, value in values.items()]

    return {"from": table, "group_by": columns(groups), "select": columns(figures), **rest}


MONTH = {"Month": "start_of($row.Placed, 'month')"}
SALES = {"Sales": "sum($rows.Price)"}


class Shop:
    """Nothing was sold in February or March. Two customers have one name, and one order has no customer or date."""

    def __init__(self, cast):
        self.cast, self.pages = cast, f"/rooms/{cast.room.id}"
        self.customers = Sheet(cast, "Customers", [column("Name"), column("Country"), column("Rep", "user")])
        columns = [
            column("Item"),
            column("Customer", "link", table="Customers"),
            column("Placed", "date"),
            column("Price", "decimal"),
            column("Qty", "integer"),
            column("Discount", "decimal"),
            column("Status", "select", options=["open", "paid"]),
            column("Gift", "boolean"),
        ]
        self.orders = Sheet(cast, "Orders", columns, member_access="write")
        self.ada, self.bo, self.other_ada = self.customers.add(
            {"Name": "Ada <b>", "Country": "UK", "Rep": str(cast.owner.id)},
            {"Name": "Bo", "Country": "Taiwan"},
            {"Name": "Ada <b>", "Country": "Taiwan"},
        )
        rows = [
            ("tea", self.ada, "2025-12-31", "1000.50", 2, "0.50", "paid", True),
            ("tea", self.bo, "2026-01-05", "20", 1, None, "open", False),
            ("cake", self.bo, "2026-01-20", "10", 3, "0.10", "paid", False),
            ("tea", self.other_ada, "2026-04-01", "5", 4, None, "paid", False),
            ("jam", None, None, "2", 1, None, "open", False),
        ]
        self.orders.add(*(dict(zip(self.orders.column_ids, row, strict=True)) for row in rows))


def table_of(html):
    """The texts of the first table's cells, row by row."""
    table = re.search(r"<table.*?</table>", html, re.DOTALL)[0]
    rows = (re.findall(r"<t[hd]\b.*?</t[hd]>", row) for row in re.findall(r"<tr>.*?</tr>", table, re.DOTALL))
    return [[unescape(re.sub(r"<[^>]*>", "", cell)) for cell in row] for row in rows]


def attributes(html, name):
    return [unescape(value) for value in re.findall(rf' {name}="([^"]*)"', html)]


def chart_of(html):
    """Its labels, and each series' numbers by name."""
    data = json.loads(attributes(html, "data-chart")[0])
    return data["labels"], {
        each["name"]: [point and point["number"] for point in each["points"]] for each in data["series"]
    }


def link_to(html, ending, attribute="href"):
    return next(address for address in attributes(html, attribute) if re.search(ending, address))


class Summarize:
    """The Summarize page in a browser."""

    def __init__(self, page):
        self.page, self.result = page, page.locator("#summary-result")

    def settle(self):
        expect(self.result).not_to_have_attribute("aria-busy", "true")

    def choose(self, menu, option):
        self.page.get_by_role("combobox", name=menu, exact=True).last.select_option(label=option)
        self.settle()

    def press(self, name):
        self.page.get_by_role("button", name=name, exact=True).click()
        self.settle()

    def type(self, box, text):
        self.page.locator(box).last.fill(text)
        self.settle()

    def group_by(self, column, name):
        self.choose("Group by", column)
        self.type("[name=by_name]", name)

    def pin(self, title, new_dashboard=""):
        self.press("Pin")
        dialog = self.page.locator("#dialog")
        dialog.get_by_label("Title").fill(title)
        if new_dashboard:
            dialog.get_by_label("The new dashboard’s name").fill(new_dashboard)
        dialog.get_by_role("button", name="Pin").click()
        expect(dialog).to_be_hidden()
