import json
import re
from concurrent.futures import ThreadPoolExecutor
from decimal import Decimal

import pytest

from tests.support.in_process import room_of
from tests.support.program import PROJECT

SECTIONS = (PROJECT / "docs/reference/cookbook.md").read_text().split("\n## ")[1:]
BLOCKS = [[json.loads(block) for block in re.findall(r"```json\n(.*?)```", section, re.S)] for section in SECTIONS]
RECIPES = {command["name"]: (tables, command) for tables, command in BLOCKS}


class Recipe:
    def __init__(self, cast, name):
        tables, self.request = RECIPES[name]
        self.cast, self.room = cast, room_of(cast)
        for table in tables:
            self.room.add_table(table)
        self.path = self.room.add_command(self.request)["execute_path"]

    def fill(self, table, columns, *rows):
        return [item["id"] for item in self.room.insert(table, [dict(zip(columns, row, strict=True)) for row in rows])]

    def run(self, inputs, person=None):
        """The output, or the refusal's message."""
        self.answer = (person or self.cast.owner).post(self.path, {"inputs": inputs}).json()
        return self.answer["detail"]["message"] if "detail" in self.answer else self.answer["output"]

    def values(self, table, *columns):
        rows = [tuple(row[column] for column in columns) for row in self.room.records(table)]
        return [row[0] for row in rows] if len(columns) == 1 else rows


@pytest.mark.parametrize("name", RECIPES)
def test_a_recipe_draws_no_advisory(cast, name):
    recipe = Recipe(cast, name)
    report = cast.owner.post(f"{cast.url}/commands/validate", {**recipe.request, "name": "Copy"}).json()
    assert (report["errors"], report["advisories"]) == ([], [])


def test_stock_leaves_oldest_batch_first(cast):
    recipe = Recipe(cast, "Issue stock")
    batches = [("A", "2026-02-01", 5, "2.00"), ("A", "2026-01-01", 3, "1.50"), ("A", "2026-03-01", 4, "9.00")]
    recipe.fill("Batches", ["SKU", "Received", "Left", "Unit cost"], *batches, ("B", "2025-01-01", 50, "1.00"))
    assert recipe.run({"sku": "A", "qty": 13}) == "Only 12 in stock"
    assert recipe.run({"sku": "A", "qty": 7}) == {"cost": "12.50"}
    assert recipe.values("Batches", "Left") == [1, 0, 4, 50]
    assert recipe.values("Issues", "Qty") == [3, 4]


def test_a_transfer_moves_money_or_nothing(cast):
    recipe = Recipe(cast, "Transfer")
    cash, bank = recipe.fill("Accounts", ["Name", "Balance"], ("Cash", "10.00"), ("Bank", "0.20"))
    assert recipe.run({"from": cash, "to": cash, "amount": 1}) == "Choose two different accounts"
    assert recipe.run({"from": cash, "to": bank, "amount": "10.01"}) == "Cash has only 10.00"
    assert recipe.run({"from": cash, "to": bank, "amount": "0.10"}, cast.member) == {"balance": "9.90"}
    assert recipe.values("Accounts", "Balance") == ["9.90", "0.30"]
    assert recipe.values("Transfers", "By") == [str(cast.member.id)]


def test_transfers_both_ways_amid_direct_edits_keep_the_total(cast, server):
    recipe = Recipe(cast, "Transfer")
    accounts = recipe.fill("Accounts", ["Name", "Balance"], ("A", 100), ("B", 100))
    client = cast.owner.http(server)

    def act(number):
        source, target = accounts[number % 2], accounts[1 - number % 2]
        if number >= 20:
            return client.patch(f"{recipe.room.table_url('Accounts')}/records/{source}", json={"values": {"Name": "C"}})
        return client.post(recipe.path, json={"inputs": {"from": source, "to": target, "amount": 1 + number % 2}})

    with ThreadPoolExecutor(30) as pool:
        assert {response.status_code for response in pool.map(act, range(30))} == {200}
    assert [Decimal(balance) for balance in recipe.values("Accounts", "Balance")] == [110, 90]


def test_bookings_may_touch_but_not_overlap(cast, server):
    recipe = Recipe(cast, "Book a room")
    hour = {"room": "North", "start": "2027-05-03T09:00", "end": "2027-05-03T10:00"}
    client = cast.member.http(server)
    with ThreadPoolExecutor(10) as pool:
        statuses = sorted(pool.map(lambda _: client.post(recipe.path, json={"inputs": hour}).status_code, range(10)))
    assert statuses == [200] + [409] * 9
    assert recipe.run({**hour, "start": "2027-05-03T09:59", "end": "2027-05-03T11:00"}) == "Taken until 10:00"
    assert recipe.run({**hour, "start": "2027-05-03T10:00", "end": "2027-05-03T11:00"}) == {}
    assert recipe.run({**hour, "room": "South"}) == {}


def test_a_month_is_invoiced_once(cast):
    recipe = Recipe(cast, "Invoice a month")
    work = [("X", "2026-02-01", "1.50", "33.33"), ("Y", "2026-02-28", 2, 10), ("X", "2026-02-10", 1, 5)]
    recipe.fill("Work", ["Customer", "Day", "Hours", "Rate"], *work, ("X", "2026-03-01", 9, 9))
    assert [recipe.run({"month": "2026-02-14"}) for _ in range(2)] == [{"invoices": 2}, {"invoices": 0}]
    invoices = [("INV-1", "X", "55.00", "2026-03-31"), ("INV-2", "Y", "20.00", "2026-03-31")]
    assert recipe.values("Invoices", "Number", "Customer", "Total", "Due") == invoices
    assert recipe.values("Work", "Invoice") == [1, 2, 1, None]


def test_a_merge_keeps_both_contacts_details_and_can_be_undone(cast):
    recipe = Recipe(cast, "Merge contacts")
    contacts = [("A", None, ["trade"]), ("A.", "0912345678", ["trade", "vip"])]
    keep, drop = recipe.fill("Contacts", ["Name", "Phone", "Tags"], *contacts)
    recipe.fill("Calls", ["Contact"], [keep], [drop], [drop])
    assert recipe.run({"keep": keep, "drop": drop}) == {"calls_moved": 2}
    assert recipe.values("Contacts", "Name", "Phone", "Tags") == [("A", "0912345678", ["trade", "vip"])]
    assert recipe.values("Calls", "Contact") == [keep] * 3
    recipe.room.api.post(f"{cast.url}/runs/{recipe.answer['run_id']}/undo")
    assert recipe.values("Contacts", "Name", "Phone", "Tags") == contacts
    assert recipe.values("Calls", "Contact") == [keep, drop, drop]


def test_leave_counts_weekdays_against_the_callers_own_balance(cast):
    recipe = Recipe(cast, "Take leave")
    recipe.fill("Balances", ["Person", "Days"], (cast.member.id, 5))
    thursday_to_monday = {"from": "2027-05-06", "to": "2027-05-10"}
    assert recipe.run(thursday_to_monday) == "You have no leave balance"
    assert recipe.run(thursday_to_monday, cast.member) == {"days_left": 2}
    assert recipe.answer["effects"] == []
    assert recipe.run(thursday_to_monday, cast.member) == "That is 3 days, and you have 2"
