"""Undoing a plan, and what stands in the way."""

from datetime import timedelta

import pytest
from django.utils import timezone

from commands.automation.webhooks.api_tools import request_of_tool
from commands.plans.engine import journal
from commands.plans.models import AppliedPlan, KeptValue
from tests.commands.plans.planning import SHOP, apply, apply_as_previewed, everything, on, undo
from tests.commands.plans.room_files.rooms import furnish, named, run, sheet_in
from tests.support.tables import column, ok, refused


@pytest.fixture
def shop(cast):
    cast.made = ok(apply(cast, SHOP), 201)
    return cast


def conflicts(cast, applied):
    before = everything(cast)
    found = refused(undo(cast, applied), 409, "undo_conflict")["conflicts"]
    assert everything(cast) == before
    return [each["name"] for each in found]


def test_a_conversion_gets_its_exact_values_back_and_other_writes_stay(shop):
    applied, orders = (
        ok(apply(shop, on("Orders", column("Code", "integer"), column("New", default="x"))), 201),
        sheet_in(shop, "Orders"),
    )
    assert orders.values("Code") == [7, None]
    ok(orders.patch(1, {"Qty": 5}))
    orders.add({"Qty": 6})
    ok(undo(shop, applied))
    assert [(row["Code"], row["Qty"]) for row in orders.rows()] == [("007", 5), (None, None), (None, 6)]
    assert not KeptValue.objects.filter(plan_id=applied["id"]).exists()
    assert conflicts(shop, applied) == []


def test_after_a_conversion_is_undone_the_writes_before_it_can_be_too(shop):
    before = everything(shop)
    plans = [on("Orders", records=[{"Code": "01"}]), on("Orders", column("Code", "integer"))]
    for applied in reversed([ok(apply(shop, plan), 201) for plan in plans]):
        ok(undo(shop, applied))
    assert everything(shop) == before


def test_a_write_to_what_it_would_remove_or_convert_is_in_the_way_until_it_is_undone(shop):
    applied, orders = (
        ok(apply(shop, on("Orders", column("Code", "integer"), column("New"))), 201),
        sheet_in(shop, "Orders"),
    )
    edit = orders.patch(1, {"New": "x"})
    assert conflicts(shop, applied) == ["Orders.New"]
    ok(shop.owner.post(f"{shop.url}/runs/{edit.headers['X-Run-Id']}/undo"))
    ok(orders.bulk([{"Code": 1}, {}]), 201)
    assert conflicts(shop, applied) == ["Orders.Code"]


def test_a_record_that_it_wrote_and_someone_changed_is_named(shop):
    applied = ok(apply(shop, on("Products", records=[{"Name": "Salt"}])), 201)
    ok(sheet_in(shop, "Products").patch(3, {"Stock": 4}))
    (conflict,) = refused(undo(shop, applied), 409, "undo_conflict")["conflicts"]
    assert "Salt" in conflict["message"] and [row["record_id"] for row in conflict["rows"]] == [3]


def test_a_new_table_that_has_been_used_or_built_on_stays(shop):
    ok(sheet_in(shop, "Products").add_column("Mine"), 201)
    assert conflicts(shop, shop.made) == ["Products"]
    ok(run(shop, "Place order", product=1, qty=1))
    assert conflicts(shop, shop.made) == ["Orders", "Products"]


def test_later_changes_to_its_things_and_later_users_of_them_are_named(shop):
    applied = ok(apply(shop, on("Orders", column("New"), {"name": "Mail", "was": "Email"})), 201)
    steps = [{"kind": "insert", "table": "Orders", "values": {"New": "'x'"}}]
    for plan, name in (
        (on("Orders", {"name": "Mail", "unique": True}), "Orders.Mail"),
        (on("Orders", column("Email")), "Orders.Mail"),
        ({"commands": [{"name": "User", "steps": steps}]}, "Orders.New"),
    ):
        later = ok(apply(shop, plan), 201)
        assert conflicts(shop, applied) == [name]
        ok(undo(shop, later))
    ok(undo(shop, applied))
    ok(undo(shop, shop.made))
    assert everything(shop) == ({}, {})


def test_everything_can_be_removed_and_comes_back_with_its_secrets(cast):
    furnish(cast)
    before = everything(cast)
    plan = {
        section: [{key: each[key] for key in ("name", "command") if key in each} | {"remove": True} for each in things]
        for section, things in before[0].items()
    }
    applied = apply_as_previewed(cast, plan)
    assert everything(cast) == ({}, {})
    assert [each["name"] for each in named(applied["changes"], "Teams")["old"]["columns"]][:2] == ["No", "Note"]
    assert "hush" not in str(AppliedPlan.objects.filter(id=applied["id"]).values()[0])
    ok(undo(cast, applied))
    assert everything(cast) == before
    tool_id = ok(cast.owner.get(f"{cast.url}/api-tools"))["items"][0]["id"]
    assert request_of_tool(cast.room.id, tool_id).headers == {"X-Key": "hush-2"}


def test_an_old_plan_cannot_be_undone_and_what_was_kept_for_it_goes(shop, settings):
    applied = ok(apply(shop, on("Orders", column("Code", "integer"))), 201)
    plans, kept = AppliedPlan.objects.filter(id=applied["id"]), KeptValue.objects.filter(plan_id=applied["id"])
    journal.prune()
    assert kept.exists()
    plans.update(created_at=timezone.now() - timedelta(days=settings.COMPOSER_UNDO_DAYS, seconds=1))
    refused(undo(shop, applied), 409, "not_undoable")
    journal.prune()
    assert not kept.exists() and plans.get().sealed_journal == ""
