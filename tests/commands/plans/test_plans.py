"""Previewing and applying plans."""

import pytest

from commands.plans.applying import check_plan
from commands.plans.models import AppliedPlan
from tests.commands.plans.planning import (
    PLACE_ORDER,
    SHOP,
    apply,
    apply_as_previewed,
    everything,
    on,
    outline,
    preview,
    undo,
)
from tests.commands.plans.room_files.rooms import named, run, sheet_in
from tests.support.cast import Cast
from tests.support.tables import column, ok, refused

STATUS = column("Status", "select", options=["open", "cancelled"], default="open")


@pytest.fixture
def shop(cast):
    ok(apply(cast, SHOP), 201)
    return cast


def problems(response, status=422, code="invalid_plan"):
    return {each["path"]: each for each in refused(response, status, code)["errors"]}


def test_parts_may_need_one_another_in_any_order_and_a_preview_leaves_nothing(cast):
    ok(preview(cast, SHOP))
    assert everything(cast) == ({}, {})
    assert not AppliedPlan.objects.filter(chatroom=cast.room).exists()
    applied = apply_as_previewed(cast, SHOP)
    assert [kind for _action, kind, _name in outline(applied)] == ["table", "table", "command", "records", "records"]
    ok(run(cast, "Place order", product=1, qty=2))
    assert sheet_in(cast, "Products").rows()[0] == {"Name": "Tea", "Sold": 2, "Stock": 3}
    assert sheet_in(cast, "Orders").values("No") == ["SO-1", "SO-2", "SO-3"]


def test_it_renames_adds_and_removes_and_leaves_the_rest(shop):
    plan = on("Sales", {"name": "Buyer email", "was": "Email"}, STATUS, {"name": "Code", "remove": True}, was="Orders")
    changes = apply_as_previewed(shop, plan)["changes"]
    assert (changes[0]["name"], changes[0]["risks"], changes[0]["facts"]["hidden"]) == ("Sales.Code", ["removes"], 1)
    assert named(changes, "Sales.Buyer email")["was"] == "Email"
    assert all(change["text"] for change in changes) and len(changes) == 4
    first = sheet_in(shop, "Sales").rows()[0]
    assert list(first) == ["No", "Product", "Qty", "Buyer email", "Status"]
    assert (first["Buyer email"], first["Status"]) == ("ada@example.com", "open")
    ok(run(shop, "Place order", product=1, qty=1))


def test_names_can_be_swapped_and_a_removed_things_name_taken(shop):
    before = everything(shop)
    plan = on("Products", {"name": "Email", "was": "Code"}, {"name": "Code", "was": "Email"}, was="Orders")
    plan["tables"].append({"name": "Orders", "was": "Products"})
    plan["commands"] = [
        {"name": "Place order", "remove": True},
        {"name": "place ORDER", "steps": [{"kind": "assert", "that": "true", "message": "No."}]},
    ]
    applied = apply_as_previewed(shop, plan)
    assert sheet_in(shop, "Products").values("Email") == ["007", None]
    ok(undo(shop, applied))
    assert everything(shop) == before


def test_every_problem_comes_at_once_with_its_path_and_hint(shop):
    before = everything(shop)
    plan = {
        "tabels": [],
        "tables": [
            {"name": "Orders", "columns": [{"name": "Mail", "was": "Emial"}, column("Qty", "date"), {"name": "New"}]},
            {
                "name": "Loans",
                "columns": [column("Who", "persn"), column("Item", "link", table="Prodcts"), column("A")],
            },
        ],
        "commands": [
            {"name": "Bad", "steps": [{"kind": "insert", "table": "Loans", "values": {"A": "$input.nothing"}}]},
            {"name": "Echo", "steps": [{"kind": "insert", "table": "Loans", "values": {"Who": "$user"}}]},
        ],
        "schedules": [{"command": "Place order", "cron": "never", "inputs": {"product": "1", "qty": "1"}}],
        "run": [{"kind": "update", "table": "Products", "where": "true", "values": {"Stok": "1"}}],
    }
    found = problems(apply(shop, plan))
    assert found == problems(preview(shop, plan))
    assert set(found) == {
        "tabels",
        "tables[0].columns[0].was",
        "tables[0].columns[1].type",
        "tables[0].columns[2].type",
        "tables[1].columns[0].type",
        "tables[1].columns[1].table",
        "commands[0].steps[0].values.A",
        "schedules[0].cron",
        "run[0].values.Stok",
    }
    hinted = ("tabels", "tables[0].columns[0].was", "tables[1].columns[1].table", "run[0].values.Stok")
    assert [found[path]["hint"] for path in hinted] == [
        f"Did you mean {name}?" for name in ("tables", "Email", "Products", "Stock")
    ]
    assert found["tables[0].columns[1].type"]["rows"] == [{"record_id": 1, "value": "2"}]
    assert everything(shop) == before


def test_a_check_tells_nothing_of_records(shop):
    access = shop.owner.access
    plan = on("Orders", column("Email", "integer"), records=[{"Product": "No such"}])
    assert "tables[0].columns[0].type" in problems(preview(shop, plan))
    assert check_plan(access, plan) == []
    assert [each.path for each in check_plan(access, on("Orders", records=[{"Qty": "x"}]))] == [
        "tables[0].records[0].Qty"
    ]


def test_what_a_plan_leaves_alone_must_still_work(shop):
    removal = on("Orders", {"name": "Qty", "remove": True})
    assert "Place order" in problems(preview(shop, removal))["tables[0].columns[0]"]["message"]
    steps = PLACE_ORDER["steps"][:2]
    apply_as_previewed(shop, removal | {"commands": [{"name": "Place order", "steps": steps}]})


def test_it_has_its_authors_rights(shop):
    for plan in (on("Orders", STATUS), on("Sales", was="Orders"), {"groups": [{"name": "Desk"}]}):
        refused(preview(shop, plan, shop.member), 403, "forbidden")
        refused(apply(shop, plan, shop.member), 403, "forbidden")
    refused(apply(shop, on("Orders", records=[{"Qty": 1}]), shop.member), 403, "forbidden")
    steps = [{"kind": "delete", "table": "Orders", "where": "true"}]
    refused(apply(shop, {"run": steps}, shop.member), 403, "forbidden")
    own = apply_as_previewed(shop, on("Notes", column("Text")), shop.member)
    refused(undo(shop, ok(apply(shop, on("Orders", STATUS)), 201), shop.member), 403, "forbidden")
    ok(undo(shop, own, shop.member))


def test_steps_run_once_can_fill_a_required_column_from_one_that_goes(shop):
    before = everything(shop)
    plan = on("Orders", column("Contact", required=True), {"name": "Email", "remove": True})
    assert "tables[0].columns[0]" in problems(preview(shop, plan))
    plan["commands"] = [{"name": "Place order", "steps": PLACE_ORDER["steps"][:2]}]
    values = {"Contact": "coalesce($row.Email, 'unknown')"}
    applied = apply_as_previewed(
        shop, plan | {"run": [{"kind": "update", "table": "Orders", "where": "true", "values": values}]}
    )
    assert applied["changes"][1]["facts"]["written"] == [{"table": "Orders", "inserted": 0, "updated": 2, "deleted": 0}]
    orders = sheet_in(shop, "Orders")
    assert orders.values("Contact") == ["ada@example.com", "unknown"] and orders.describe("Contact")["required"]
    ok(undo(shop, applied))
    assert everything(shop) == before


def test_steps_run_once_may_find_nothing_to_write_unless_they_say_otherwise(shop):
    ok(apply(shop, on("Notes", column("Text"))), 201)
    before = everything(shop)
    fill = {"kind": "update", "table": "Notes", "where": "true", "values": {"Topic": "'general'"}}
    tidy = {"kind": "if", "condition": "true", "then": [{"kind": "delete", "table": "Orders", "where": "$row.Qty > 9"}]}
    plan = on("Notes", column("Topic", required=True))
    for insisting in {"optional": False}, {"message": "There are no notes."}:
        assert "run[0]" in problems(preview(shop, plan | {"run": [fill | insisting]}))

    applied = apply_as_previewed(shop, plan | {"run": [fill, tidy]})
    [ran] = [change for change in applied["changes"] if change["kind"] == "run"]
    assert ran["facts"]["written"] == [] and "No record matches, so none changes." in ran["details"]
    assert sheet_in(shop, "Notes").describe("Topic")["required"]
    ok(undo(shop, applied))
    assert everything(shop) == before


def test_writes_that_would_wait_for_approval_are_refused(shop):
    rule = {"approvers": [shop.member.username]}
    apply_as_previewed(shop, on("Products", approval=rule, records=[{"Name": "Salt"}]))
    before = everything(shop)
    for send in (preview, apply):
        refused(send(shop, on("Products", STATUS, records=[{"Name": "Oil"}])), 409, "needs_approval")
    assert everything(shop) == before


def test_a_command_is_tried_before_anything_exists_and_on_altered_tables(cast):
    trial = {"command": "Place order", "inputs": {"product": 1, "qty": 4}}
    tried = ok(preview(cast, SHOP, trial=trial))["trial"]
    assert (tried["status"], tried["effect_count"]) == ("succeeded", 2)
    refused(preview(cast, SHOP, trial=trial | {"inputs": {"product": 2, "qty": 1}}), 409, "assertion_failed")
    ok(apply(cast, SHOP), 201)
    before = everything(cast)
    effects = ok(preview(cast, on("Orders", STATUS), trial=trial))["trial"]["effects"]
    assert "SO-3" in str(effects) and "open" in str(effects)
    assert everything(cast) == before
    ok(run(cast, "Place order", product=1, qty=1))
    assert sheet_in(cast, "Orders").values("No")[-1] == "SO-3"


def test_a_fingerprint_goes_stale_only_when_the_plan_would_do_something_else(shop):
    orders = sheet_in(shop, "Orders")
    plans = [on("Orders", STATUS), on("Orders", {"name": "Email", "remove": True}), on("Orders", records=[{"Qty": 9}])]
    adding, removing, writing = (
        {"plan": each, "fingerprint": ok(preview(shop, each))["fingerprint"]} for each in plans
    )
    orders.add({"Email": "new@example.com"})
    refused(apply(shop, **removing), 409, "stale_plan")
    for request in (adding, writing):
        ok(apply(shop, **request), 201)
        refused(apply(shop, **request), 409, "stale_plan")


def test_a_change_tells_who_gains_access_who_acts_and_which_hosts_are_called(shop):
    member, owner = shop.member.username, shop.owner.username
    webhook = {"type": "webhook", "url": "https://hooks.invalid/hush"}
    plan = on(
        "Orders",
        access={"columns": {"Email": {"read": "in_group('Desk')"}}},
        triggers=[{"name": "Tell", "on": "created", "actions": [webhook]}],
    )
    plan["tables"].append({"name": "Products", "member_access": "write"})
    plan["groups"] = [{"name": "Desk", "members": ["<user:$me>"]}]
    plan["schedules"] = [{"command": "Place order", "cron": "0 9 1 1 *", "inputs": {"product": "1", "qty": "1"}}]
    applied = apply_as_previewed(shop, plan)
    by_kind = {change["kind"]: change for change in applied["changes"]}
    rights = {
        kind: [(each["right"], each["column"], each["new"], each["count"]) for each in change["facts"]["access"]]
        for kind, change in by_kind.items()
    }
    assert rights["table"] == [("write", None, "all", 1)]
    assert rights["access"] == [("read", "Email", "none", 1), ("write", "Email", "none", 1)]
    assert by_kind["group"]["new"]["members"] == [f"<user:{owner}>"] and member not in str(by_kind["group"])
    assert by_kind["trigger"]["facts"]["hosts"] == ["hooks.invalid"] and "hush" not in str(applied)
    assert by_kind["schedule"]["facts"]["runs_as"]
    assert [change["kind"] for change in applied["changes"]] == ["table", "trigger", "access", "schedule", "group"]


def test_ci_can_refuse_a_plan_that_breaks_an_example(shop):
    key = shop.owner.api_key(scopes=["manage"])
    plan = on("Orders", column("Note", required=True, default="x"), {"name": "Qty", "unique": True})
    ok(preview(shop, plan, key, check_examples=True))
    plan["run"] = [{"kind": "update", "table": "Products", "where": "true", "values": {"Stock": "0"}}]
    for send in (preview, apply):
        assert "Not enough." in problems(send(shop, plan, key, check_examples=True))["commands"]["message"]
    ok(apply(shop, plan, key), 201)
    ok(apply(shop, on("Orders", STATUS), key, check_examples=True), 201)


@pytest.mark.parametrize(
    "plan",
    [
        None,
        {"title": 5, "tables": 5, "run": {}},
        {
            "tables": [
                5,
                {},
                {"name": "T", "remove": "yes"},
                {"name": "T", "columns": [None], "access": 5, "records": [1]},
            ]
        },
        on(
            "Orders", {"name": "Qty", "type": ["x"], "options": 5, "rename_options": 5, "table": {}}, approval={"on": 5}
        ),
        on("T", {"name": "A", "type": {}, "table": [], "rollup": 5}, unique_together=5, description=[]),
        on("Orders", access={"columns": 5}, triggers=[{"name": "T", "on": [], "actions": [5, {"command": 5}]}]),
        {"commands": [{"name": "A", "definition": 5}, {"name": "B", "steps": 5, "run_if": []}], "run": [5]},
        {
            "schedules": [{"command": "No", "cron": 5}],
            "tags": [{"name": "T", "tables": 5}],
            "groups": [{"name": "G", "members": 5}],
        },
        {
            "views": [{"name": "V", "query": 5}],
            "dashboards": [{"name": "D", "tiles": 5}],
            "workflows": [{"name": "W", "yaml": 5}],
        },
    ],
)
def test_a_misshapen_plan_is_refused(shared_shop, plan):
    assert problems(preview(shared_shop, plan))


@pytest.fixture(scope="module")
def shared_shop():
    cast = Cast()
    ok(apply(cast, SHOP), 201)
    return cast
