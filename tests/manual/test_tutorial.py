"""Follows docs/tutorial.md, step by step. `make pictures` runs it to save the manual's pictures."""

import os
import re
from pathlib import Path

from playwright.sync_api import expect

from tests.pages.shop import pick
from tests.support.model import call
from tests.support.summaries import Summarize

SALES_BY_MONTH = {
    "from": "Order lines",
    "where": "$row.Order.Status != 'Cancelled'",
    "group_by": [{"name": "Month", "value": "start_of($row.Order.Placed, 'month')"}],
    "select": [{"name": "Sales", "value": "sum($rows.Amount)"}],
}
SALE = {"customer": "Station hotel", "lines": [{"product": "Jasmine green", "quantity": 9}]}
SAMPLES = {
    "title": "Samples for customers",
    "tables": [
        {
            "name": "Samples",
            "columns": [
                {"name": "Customer", "type": "link", "table": "Customers", "required": True},
                {"name": "Product", "type": "link", "table": "Products", "required": True},
                {"name": "Sent", "type": "date"},
            ],
        }
    ],
    "commands": [
        {
            "name": "Send a sample",
            "visibility": "chatroom",
            "inputs": [
                {"name": "customer", "type": "link", "table": "Customers"},
                {"name": "product", "type": "link", "table": "Products"},
            ],
            "steps": [
                {"kind": "assert", "that": "$input.product.Stock > 0", "message": "None is left."},
                {"kind": "update", "table": "Products", "row": "$input.product", "values": {"Stock": "$row.Stock - 1"}},
                {
                    "kind": "insert",
                    "table": "Samples",
                    "values": {"Customer": "$input.customer", "Product": "$input.product", "Sent": "$today"},
                },
            ],
        }
    ],
}


def picture(page, name):
    if folder := os.environ.get("PICTURES"):
        page.mouse.move(0, 0)
        page.screenshot(path=Path(folder) / f"{name}.png", animations="disabled")


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def go_to(page, name):
    page.locator(".sidebar").get_by_role("link", name=re.compile(rf"^\s*{name}\s*\d*\s*$")).last.click()
    page.wait_for_load_state()


def say(page, message):
    page.locator("#message").fill(message)
    page.keyboard.press("Enter")


def look_around(page):
    go_to(page, "Sales and stock")
    expect(page.locator("canvas")).to_have_count(2)
    picture(page, "dashboard")
    to_ship = page.get_by_role("region", name="Orders to ship").get_by_role("button", name=re.compile(r"^\d+$"))
    count = to_ship.inner_text()
    to_ship.click()
    expect(page.locator("#dialog tbody tr")).to_have_count(int(count))
    page.keyboard.press("Escape")


def place_an_order_and_undo_it(page):
    go_to(page, "Place an order")
    main = page.get_by_role("main")
    pick(main, "Customer", "Station hotel")
    pick(main, "Product", "Jasmine green")
    main.get_by_label("Quantity").fill("100")
    press(main, "Run")
    expect(main).to_contain_text("Only 65 of Jasmine green left.")
    main.get_by_label("Quantity").fill("9")
    press(main, "Preview")
    expect(main.locator("ins")).to_have_text("56")
    press(main, "Run")
    press(main, "Undo")
    expect(main).to_contain_text("Undone")


def approve_a_discount(page):
    go_to(page, "Inbox")
    main = page.get_by_role("main")
    expect(main).to_contain_text("Corner café")
    expect(main.locator("ins")).to_have_count(2)
    picture(page, "approval")
    press(main, "Approve")
    expect(main.get_by_role("button", name="Approve")).to_have_count(0)
    go_to(page, "Tea shop")


def ship_an_order(page):
    go_to(page, "Order board")
    open_orders, shipped = page.locator('[data-lane="Open"]'), page.locator('[data-lane="Shipped"]')
    card = open_orders.locator(".record-card", has_text="Corner café").first
    number = card.locator(".card-title").inner_text()
    picture(page, "board")
    card.drag_to(shipped.locator(".record-card").first)
    expect(page.get_by_text("Ran Ship an order")).to_be_visible()
    expect(shipped).to_contain_text(number)


def chart_the_sales(page):
    go_to(page, "Order lines")
    page.get_by_role("link", name="Summarize").click()
    summarize = Summarize(page)
    summarize.choose("Total", "Sum of")
    summarize.choose("Column to total", "Amount")
    summarize.press("Add a group")
    summarize.choose("Group by", "Order › Customer › Kind")
    expect(summarize.result.locator("figure tbody tr")).to_have_count(3)
    expect(summarize.result.locator("figure")).to_contain_text("Hotel")
    summarize.pin("Sales by kind of customer")
    go_to(page, "Sales and stock")
    expect(page.get_by_role("region", name="Sales by kind of customer")).to_be_attached()


def view_as_a_rep(page):
    go_to(page, "Customers")
    expect(page.locator("#count")).to_have_text("12 records")
    page.get_by_role("button", name="Tea shop").click()
    page.get_by_role("link", name="Members and settings").click()
    press(page, "View as sales")
    expect(page.locator(".viewing")).to_contain_text("Viewing as sales")
    go_to(page, "Customers")
    expect(page.locator("#count")).to_have_text("9 records")
    go_to(page, "Products")
    expect(page.locator("[data-column]")).to_have_text(["Name", "SKU", "Kind", "Price", "Stock", "Reorder at"])
    press(page, "Stop viewing")
    expect(page.locator(".viewing")).to_have_count(0)


def ask_do_and_build(page, model):
    model.script(
        call("ask", {"query": SALES_BY_MONTH, "title": "Sales by month"}),
        call("run_command", {"command": "Place an order", "inputs": SALE}),
        call("propose_plan", {"plan": SAMPLES}),
    )
    go_to(page, "Assistant")
    card, log = page.locator("#approval"), page.get_by_role("log")
    say(page, "Sales by month")
    expect(log.locator("canvas")).to_be_visible()
    picture(page, "answer")

    say(page, "Sell 9 Jasmine green to the Station hotel")
    expect(card.locator("ins")).to_have_text("56")
    press(card, "Run")
    expect(log.locator(".decided ins")).to_have_text("56")

    say(page, "Track the samples that we send to customers")
    expect(card).to_contain_text("Send a sample")
    picture(page, "plan")
    press(card, "Approve and save")
    expect(page.locator("#sidebar-sections")).to_contain_text("Send a sample")


def test_the_tutorial(demo, visit, model, worker):
    page = visit(demo, "/")
    look_around(page)
    place_an_order_and_undo_it(page)
    approve_a_discount(page)
    ship_an_order(page)
    chart_the_sales(page)
    view_as_a_rep(page)
    ask_do_and_build(page, model)
