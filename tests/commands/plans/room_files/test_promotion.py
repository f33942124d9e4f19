"""Importing one room's file again and again: renames, pruning and drift."""

import json

import pytest

from tests.commands.plans.planning import SHOP, apply, everything, on, outline, undo
from tests.commands.plans.room_files.rooms import another_room, export, named, send, sheet_in, structure
from tests.support.tables import column, ok, refused

HOTFIX = {"commands": [{"name": "Place order", "description": "Hotfix"}]}


@pytest.fixture
def production(cast):
    ok(apply(cast, SHOP), 201)
    ok(apply(cast, on("Orders", column("Size", "select", options=["S", "M"]))), 201)
    target = another_room(cast)
    ok(send(target, export(cast, records=True)))
    return target


def test_a_rename_arrives_with_its_data_and_can_be_undone(cast, production):
    before = everything(production)
    ok(apply(cast, on("Sales", {"name": "Buyer", "was": "Email"}, was="Orders")), 201)
    previewed = ok(send(production, export(cast), preview=True))
    assert [(each["was"], each["name"]) for each in previewed["changes"]] == [
        ("Orders", "Sales"),
        ("Email", "Sales.Buyer"),
    ]
    imported = ok(send(production, export(cast), fingerprint=previewed["fingerprint"]))
    assert sheet_in(production, "Sales").values("Buyer") == ["ada@example.com", None]
    refused(send(production, export(cast), fingerprint=previewed["fingerprint"]), 409, "stale_plan")
    ok(undo(production, {"id": imported["plan_id"]}))
    assert everything(production) == before
    assert ok(send(production, export(cast)))["changes"] == previewed["changes"]


def test_only_prune_removes_and_only_what_the_import_brought(cast, production):
    ok(apply(production, on("Orders", column("Local"), {"name": "Size", "options": ["S", "M", "XL"]})), 201)
    dropping = on("Orders", {"name": "Code", "remove": True}, {"name": "Size", "options": ["S", "L"]})
    ok(apply(cast, dropping | {"commands": [{"name": "Place order", "remove": True}]}), 201)
    report = ok(send(production, export(cast)))
    assert [each["name"] for each in report["prunable"]] == ["Orders.Code", "Place order"]
    orders = sheet_in(production, "Orders")
    assert orders.describe("Size")["options"] == ["S", "L", "M", "XL"] and orders.describe("Code")
    report = ok(send(production, export(cast), prune=True))
    assert [each for each in outline(report) if each[0] == "remove"] == [
        ("remove", "column", "Orders.Code"),
        ("remove", "command", "Place order"),
    ]
    assert orders.describe("Size")["options"] == ["S", "L", "XL"] and orders.describe("Local")


def test_a_hotfix_is_overwritten_only_by_force(cast, production):
    ok(apply(production, HOTFIX), 201)
    before = structure(production)
    (drift,) = refused(send(production, export(cast)), 409, "drift")["drift"]
    assert (drift["fields"], drift["old"]["description"], drift["new"]["description"]) == (
        ["description"],
        "Hotfix",
        "",
    )
    assert ok(send(production, export(cast), preview=True))["drift"] == [drift]
    assert structure(production) == before
    ok(send(production, export(cast), force=True))
    assert structure(production) == structure(cast)


def test_a_hotfix_that_the_file_has_too_is_no_drift_and_a_removal_is(cast, production):
    for room in (cast, production):
        ok(apply(room, {"commands": [{"name": "Place order", "description": "Hotfix", "output": {"a": "1"}}]}), 201)
    ok(send(production, export(cast)))
    ok(apply(cast, {"commands": [{"name": "Place order", "description": "Later", "output": {"a": "2"}}]}), 201)
    ok(send(production, export(cast)))
    ok(apply(production, on("Orders", {"name": "Code", "remove": True}, {"name": "Mail", "was": "Email"})), 201)
    drift = refused(send(production, export(cast)), 409, "drift")["drift"]
    assert [each["name"] for each in drift] == ["Orders.Email", "Orders.Code"]


def test_a_file_goes_back_to_the_room_that_it_came_from(cast, production):
    ok(apply(production, on("Orders", {"name": "Mail", "was": "Email"})), 201)
    assert outline(ok(send(cast, export(production)))) == [("update", "column", "Orders.Mail")]


def test_a_version_1_file_adds_and_updates_by_name(cast, production):
    file = json.loads(export(cast))
    orders = named(file["tables"], "Orders")
    columns = [column("Mail"), column("Size", "select", options=["XS"])]
    older = {
        "format": file["format"],
        "version": 1,
        "tables": [{"name": "Orders", "member_access": orders["member_access"], "columns": columns, "approval": None}],
    }
    report = ok(send(production, older, prune=True))
    assert outline(report) == [("add", "column", "Orders.Mail"), ("update", "column", "Orders.Size")]
    assert sheet_in(production, "Orders").describe("Size")["options"] == ["XS", "S", "M"]


def test_a_key_with_manage_exports_previews_and_imports(cast, production):
    key = cast.owner.api_key(scopes=["manage"])
    ok(apply(cast, on("Orders", column("Note", required=True, default="x"), {"name": "Qty", "unique": True}), key), 201)
    ok(sheet_in(production, "Orders").patch(1, {"Qty": 1}))
    file = key.get(f"{cast.url}/export").getvalue()
    problem = refused(send(production, file, by=key, check_examples=True), 422, "example_failed")["problems"][0]
    assert problem["name"] == "Place order"
    ok(send(production, file, by=key))
