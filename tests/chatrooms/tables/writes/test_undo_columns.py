"""An undo minds, and puts back, only the columns that its run changed."""

import random
from importlib import import_module
from itertools import pairwise

import pytest
from playwright.sync_api import expect

from chatrooms.tables.sql import execute
from chatrooms.tables.writes.models import Run
from tests.support.browser import look
from tests.support.tables import column, ok, refused


@pytest.fixture
def products(sheet):
    products = sheet(
        "Products", column("Name"), column("Stock", "integer"), column("Cost", "integer"), member_access="write"
    )
    products.add({"Name": "Chai", "Stock": 5, "Cost": 10})
    return products


def edit(products, by=None, **values):
    return products.patch(1, values, by)["X-Run-Id"]


def undo(cast, run_id):
    return cast.owner.post(f"{cast.url}/runs/{run_id}/undo")


def test_a_later_change_to_another_column_stays(cast, products):
    receipt, costing = edit(products, Stock=15), edit(products, Cost=12)
    ok(undo(cast, receipt))
    assert products.rows() == [{"Name": "Chai", "Stock": 5, "Cost": 12}]
    ok(undo(cast, costing))
    assert products.rows() == [{"Name": "Chai", "Stock": 5, "Cost": 10}]


def test_a_conflict_names_the_record_its_columns_and_the_run_to_undo_first(cast, products):
    receipt, sale = edit(products, Stock=15, Cost=11), edit(products, Stock=14)
    ok(undo(cast, edit(products, Stock=13)))
    edit(products, Name="Chai tea")
    detail = refused(undo(cast, receipt), 409, "undo_conflict")
    assert detail["message"] == "These records have changed since: Chai tea in Products (Stock)."
    assert [(row["label"], row["columns"], row["run_id"]) for row in detail["rows"]] == [("Chai tea", ["Stock"], sale)]
    ok(undo(cast, sale))
    ok(undo(cast, receipt))


def test_an_insert_changed_every_column(cast, products):
    added = products.write({"Name": "Chang"})["X-Run-Id"]
    products.patch(2, {"Cost": 3})
    assert refused(undo(cast, added), 409, "undo_conflict")["rows"][0]["columns"] == ["Cost"]


def test_a_record_deleted_since_is_named_as_it_was(cast, products):
    receipt, deletion = edit(products, Stock=15), products.delete(1)["X-Run-Id"]
    (row,) = refused(undo(cast, receipt), 409, "undo_conflict")["rows"]
    assert (row["label"], row["run_id"]) == ("Chai", deletion)


def test_a_run_that_left_a_record_as_it_was_does_not_bring_it_back(cast, products):
    same = edit(products, Stock=5)
    products.delete(1)
    ok(undo(cast, same))
    assert products.rows() == []


def test_another_columns_new_type_is_no_conflict(cast, products):
    receipt = edit(products, Stock=15)
    ok(products.change("Cost", type="text"))
    ok(undo(cast, receipt))
    assert products.rows() == [{"Name": "Chai", "Stock": 5, "Cost": "10"}]


def test_a_redone_run_is_not_undone(cast, products):
    chain = [edit(products, Stock=15)]

    def undone():
        return [ok(cast.owner.get(f"{cast.url}/runs/{run_id}"))["undone_by"] for run_id in chain]

    for stock in (5, 15, 5, 15):
        chain.append(ok(undo(cast, chain[-1]))["run_id"])
        assert products.values("Stock") == [stock]
        assert undone()[0] == (chain[1] if stock == 5 else None)
    expected = [None, chain[2], None, chain[4], None]
    assert undone() == expected
    # Earlier releases left every mark in place.
    for run_id, undo_id in pairwise(chain):
        Run.objects.filter(id=run_id).update(undone_by=undo_id)
    execute(import_module("chatrooms.tables.writes.migrations.0007_output_order_and_cancelling").REDONE)
    assert undone() == expected
    ok(undo(cast, chain[0]))
    assert products.values("Stock") == [5]


def test_any_undo_is_refused_or_puts_back_exactly_its_own_columns(cast, products):
    dice, record, standing, outcomes = random.Random(3), {"Stock": 5, "Cost": 10}, [], set()
    for _ in range(80):
        if standing and dice.random() < 0.5:
            run_id, old, new = run = dice.choice(standing)
            fits = all(record[name] == value for name, value in new.items())
            assert undo(cast, run_id).status_code == (200 if fits else 409)
            outcomes.add(fits)
            if fits:
                standing.remove(run)
                record |= old
        else:
            values = {name: dice.randrange(3) for name in dice.sample(list(record), dice.randint(1, 2))}
            new = {name: value for name, value in values.items() if value != record[name]}
            standing.append((edit(products, **values), {name: record[name] for name in new}, new))
            record |= new
        assert products.rows() == [{"Name": "Chai", **record}]
    assert outcomes == {True, False}


def test_a_member_gets_no_link_to_a_run_that_they_cannot_open(cast, products, signed_in):
    mine, theirs = edit(products, cast.member, Stock=15), edit(products, Stock=14)
    page = signed_in(cast.member).post(f"/rooms/{cast.room.id}/runs/{mine}/undo", headers={"HX-Request": "true"}).text
    assert "Chai in Products: Stock" in page and cast.owner.username in page and theirs not in page


def test_the_page_links_the_later_run(cast, products, visit):
    receipt, sale = edit(products, Stock=15), edit(products, cast.member, Stock=14)
    page = visit(cast.owner, f"/rooms/{cast.room.id}/runs/{receipt}")
    page.get_by_role("button", name="Undo").click()
    page.locator("#confirm").get_by_role("button", name="Undo").click()
    expect(page.locator("#dialog")).to_contain_text("Chai in Products: Stock")
    look(page, "undo-conflict")
    page.locator("#dialog").get_by_role("link", name="Edit a record in Products").click()
    page.wait_for_url(f"**/runs/{sale}")
