"""A plan's changes in plain words."""

import re

import pytest
from django.utils import translation

from commands.plans.applying import preview_plan
from commands.plans.parts.base import PARTS
from commands.plans.words.kinds import KINDS
from tests.support.tables import column, ok

CANCEL = {
    "name": "Cancel",
    "visibility": "chatroom",
    "inputs": [{"name": "order", "type": "link", "table": "Orders"}],
    "steps": [{"kind": "update", "table": "Orders", "row": "$input.order", "values": {"Code": "'0'"}}],
}


@pytest.fixture
def orders(cast, sheet):
    cast.member.user.display_name = "Mei"
    cast.member.user.save()
    orders = sheet("Orders", column("Email"), column("Code"), column("Note"))
    orders.add({"Code": "7", "Note": "Fragile"}, {"Code": "8", "Note": "Gift"}, {"Code": "9"})
    return orders


def told(cast, plan):
    changes = ok(cast.owner.post(f"{cast.url}/plans/preview", {"plan": plan}))["changes"]
    return {change["text"]: change["details"] for change in changes}


def test_every_kind_of_thing_has_its_words():
    assert set(KINDS) == {*PARTS, "records", "run"}


def test_risks_come_first_with_their_counts_and_the_old_and_the_new(cast, orders):
    status = {"name": "Status", "type": "select", "options": ["open", "cancelled"], "default": "open"}
    columns = [
        status,
        {"name": "Buyer", "was": "Email"},
        {"name": "Code", "type": "integer"},
        {"name": "Note", "remove": True},
    ]
    assert list(told(cast, {"tables": [{"name": "Orders", "columns": columns}]}).items()) == [
        (
            "Remove the column “Note” of “Orders”",
            ["Removes the column “Note” of “Orders”, which hides 2 values.", "Type: Text"],
        ),
        (
            "Change the column “Code” of “Orders”",
            ["Converts 3 values in the column “Code” of “Orders”.", "Type: Text → Whole number"],
        ),
        (
            "Add the column “Status” to “Orders”",
            ["Type: Single choice", "Options: ‘open’ and ‘cancelled’", "Default: ‘open’"],
        ),
        ("Rename the column “Email” of “Orders” to “Buyer”", []),
    ]


def test_it_names_who_gains_and_loses_access(cast, orders):
    table = {"name": "Orders", "member_access": "write", "access": {"columns": {"Note": {"read": "false"}}}}
    details = [line for lines in told(cast, {"tables": [table]}).values() for line in lines]
    assert "Can now change every record of “Orders”: Mei." in details
    assert "Can no longer see “Note” of “Orders”: Mei." in details
    assert "Members: View only → View and edit" in details


def test_it_says_whom_a_schedule_runs_as_which_host_is_called_and_what_an_undo_leaves(cast, orders):
    webhook = {"type": "webhook", "url": "https://erp.invalid/hush"}
    plan = {
        "tables": [{"name": "Orders", "triggers": [{"name": "Tell", "on": "deleted", "actions": [webhook]}]}],
        "commands": [CANCEL],
        "schedules": [{"command": "Cancel", "cron": "0 9 * * 1", "inputs": {"order": 1}}],
    }
    words = told(cast, plan)
    schedule, trigger = words["Add the schedule of “Cancel”"], words["Add the trigger “Tell” to “Orders”"]
    assert schedule[0] == f"The schedule of “Cancel” runs by itself, as {cast.owner.user}."
    assert schedule[1].startswith("Cannot be undone: An undo does not take back what the schedule of “Cancel”")
    assert trigger[0] == "The trigger “Tell” of “Orders” sends data to “erp.invalid”."
    assert "hush" not in str(words)


def test_a_changed_command_shows_only_the_step_that_differs(cast, orders):
    ok(cast.owner.post(f"{cast.url}/plans", {"plan": {"commands": [CANCEL]}}), 201)
    guard = {"kind": "assert", "that": "is_empty($input.order.Note)", "message": "It has a note."}
    [line] = told(cast, {"commands": [CANCEL | {"steps": [guard, *CANCEL["steps"]]}]})["Change the command “Cancel”"]
    assert line.startswith("What it does, added: ")
    assert "It has a note." in line


def test_in_chinese_only_peoples_own_words_are_not_chinese(cast, sheet):
    cast.owner.user.display_name = cast.member.user.display_name = "小美"
    cast.owner.user.save(), cast.member.user.save()
    sheet("訂單", column("數量"), column("備註")).add({"數量": "7", "備註": "易碎"})
    notify = {"type": "notify", "recipients": ["<user:$me>"], "message": "有新訂單"}
    table = {
        "name": "訂單",
        "columns": [{"name": "數量", "type": "integer", "required": True}, {"name": "備註", "remove": True}],
        "access": {"read": "$row.數量 > 1 or in_group('倉管')"},
        "approval": {"approver_ids": ["<user:$me>"], "on": ["delete"]},
        "triggers": [{"name": "通知", "on": "created", "actions": [notify]}],
    }
    steps = [{"kind": "update", "table": "訂單", "where": "$row.數量 > 0", "values": {"數量": "$row.數量 + 1"}}]
    query = {"from": "訂單", "group_by": [], "select": [{"name": "合計", "value": "sum($rows.數量)"}]}
    plan = {
        "groups": [{"name": "倉管", "members": [cast.member.username]}],
        "tables": [table],
        "commands": [{"name": "加一", "visibility": "chatroom", "steps": steps}],
        "schedules": [{"command": "加一", "cron": "0 9 * * 1"}],
        "views": [{"name": "總數", "query": query, "chart": "number"}],
        "dashboards": [{"name": "概況", "tiles": [{"view": "總數"}, {"command": "加一"}]}],
        "run": steps,
    }
    with translation.override("zh-hant"):
        changes = preview_plan(cast.owner.access, plan).changes
    assert len(changes) == 11
    assert [line for change in changes for line in (change.text, *change.details) if re.search("[A-Za-z]", line)] == []
