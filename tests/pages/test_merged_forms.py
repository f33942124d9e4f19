"""Each form that edits something keeps what another person saved after it was opened."""

import json
from functools import partial

import pytest

from chatrooms.core.models import Chatroom, Department, User
from commands.automation.models import Trigger
from commands.automation.triggers.actions import load_action
from commands.automation.webhooks.api_tools import request_of_tool
from composer.workflows.saving import get_saved, save_workflow
from tests.commands.test_secrets import SECRET, hooked, live
from tests.pages.shop import make_products, save, sell
from tests.support.browser import session_client
from tests.support.editing import HTMX, OpenForm, both_open
from tests.support.tables import Sheet, column, ok
from tests.support.writing import at_once

HIDDEN = "(a saved secret, which is never shown)"


@pytest.fixture
def tasks(cast, sheet):
    table = sheet(
        "Tasks",
        column("Title"),
        column("State", "select", options=["Open", "Late", "Done"]),
        column("Hours", "decimal"),
        column("Owner", "user"),
        column("Tags", "multi_select", options=["a", "b", "c"]),
    )
    table.add({"Title": "Paint", "State": "Late", "Hours": "1.5", "Tags": ["a"]})
    table.page = f"/rooms/{cast.room.id}/tables/{table.id}"
    return table


def test_a_record_merges_by_field_and_names_people_in_a_conflict(cast, tasks):
    title, hours, owner, tags = (tasks.column_ids[name] for name in ("Title", "Hours", "Owner", "Tags"))
    first, second = both_open(cast.owner, f"{tasks.page}/records/1")
    first.save({title: "Paint it", owner: cast.member.id, tags: ["b"]})

    shown = second.choose({hours: "2", owner: cast.owner.id, tags: ["a", "c"]}, "theirs")

    assert shown == [cast.member.username, cast.owner.username]
    expected = {"Title": "Paint it", "State": "Late", "Hours": "2.00", "Owner": str(cast.member.id), "Tags": ["b", "c"]}
    assert {key: str(value) for key, value in tasks.rows()[0].items()} == {k: str(v) for k, v in expected.items()}


def test_saves_at_the_same_moment_all_hold(cast, sheet):
    table = sheet("Lists", column("Tags", "multi_select", options=[*"abcdef"]))
    table.add({})
    forms = {tag: OpenForm(cast.owner, f"/rooms/{cast.room.id}/tables/{table.id}/records/1") for tag in "abcdef"}
    at_once([partial(form.save, {table.column_ids["Tags"]: tag}) for tag, form in forms.items()])
    assert sorted(table.values("Tags")[0]) == [*"abcdef"]


def test_a_column_keeps_both_peoples_options_and_follows_a_rename(cast, tasks):
    first, second = both_open(cast.owner, f"{tasks.page}/columns/{tasks.column_ids['State']}")
    first.save({"name": "Stage", "option": ["Open", "Overdue", "Done", "Dropped"], "required": "on"})

    assert second.choose({"option": ["Open", "Behind", "Done", "Paused"]}, "mine") == [
        "Overdue",
        "Behind",
    ]
    stage = tasks.describe("Stage")
    assert (stage["options"], stage["required"]) == (["Open", "Behind", "Done", "Dropped", "Paused"], True)
    assert tasks.values("Stage") == ["Behind"]


def test_a_stale_column_dialog_does_not_change_the_type_back(cast, tasks):
    form = OpenForm(cast.owner, f"{tasks.page}/columns/{tasks.column_ids['Hours']}")
    ok(tasks.change("Hours", type="text"))
    form.save({"name": "Time"})
    assert tasks.describe("Time")["type"] == "text"


def test_a_stale_rename_does_not_open_a_closed_table(cast, tasks):
    first, second = both_open(cast.owner, f"{tasks.page}/settings")
    first.save({"member_access": "none", "description": "Hers"})
    assert second.choose({"name": "Jobs", "description": "His"}, "mine") == ["Hers", "His"]
    table = ok(cast.owner.get(tasks.url))
    assert (table["name"], table["description"], table["member_access"]) == ("Jobs", "His", "none")


def test_a_unique_rule_is_removed_by_its_columns_and_not_by_its_place(cast, tasks):
    ok(cast.owner.patch(tasks.url, {"unique_together": [["Title", "State"], ["Title", "Hours"]]}))
    first = f"{tasks.column_ids['Title']} {tasks.column_ids['State']}"
    client = session_client(cast.owner)
    assert f'value="{first}"' in client.get(f"{tasks.page}/settings").text
    for _ in range(2):
        client.post(f"{tasks.page}/settings/unique", {"remove": first}, headers=HTMX)
    assert len(ok(cast.owner.get(tasks.url))["unique_together"]) == 1


def test_an_approval_rule_keeps_both_peoples_approvers_and_stays_off(cast, tasks):
    owner, member, manager = (str(each.id) for each in (cast.owner, cast.member, cast.manager))
    tasks.gate(approver_ids=[owner])
    first, second = both_open(cast.owner, f"{tasks.page}/settings/approval")
    first.save({"approver_ids": [owner, member], "on": ["update"]})
    second.save({"approver_ids": [owner, manager], "when": "$row.Hours > 8"})
    rule = ok(cast.owner.get(f"{tasks.url}/approval"))
    assert (set(rule["approver_ids"]), rule["on"]) == ({owner, member, manager}, ["update"])
    assert rule["when"] == "$row.Hours > 8"

    first.save({"remove": "1"})
    assert second.choose({}, "theirs") == ["No", "Yes"]
    assert cast.owner.get(f"{tasks.url}/approval").status_code == 404


def test_a_trigger_merges_its_actions_and_asks_about_a_secret_address(cast, tasks):
    notify = {"type": "notify", "recipients": ["$row.Owner"], "message": "New"}
    hook = {"type": "webhook", "url": "https://a.invalid/"}
    trigger = ok(
        cast.owner.post(f"{tasks.url}/triggers", {"name": "T", "on": "created", "actions": [hook, notify]}), 201
    )
    first, second = both_open(cast.owner, f"{tasks.page}/settings/triggers/{trigger['id']}")
    for each in (first, second):
        each.form.fields["type"] = ["webhook", "notify"]
    first.save({"actions[1].message": "Hers", "actions[0].url": "https://hers.invalid/"})

    shown = second.choose({"name": "His", "actions[0].url": "https://his.invalid/"}, "theirs")

    assert shown == [f"Send to a web address: {each}" for each in (HIDDEN, "https://his.invalid/")]
    saved = Trigger.objects.get(id=trigger["id"])
    webhook, notice = map(load_action, saved.actions)
    assert (saved.name, webhook.url, notice.message) == ("His", "https://hers.invalid/", "Hers")


def test_an_api_tool_merges_and_asks_about_a_secret(cast):
    spec = {"name": "ERP", "url": "https://erp.invalid/a", "headers": {"X-Key": "old"}, "open_to_workflows": True}
    tool = ok(cast.owner.post(f"{cast.url}/api-tools", spec), 201)
    first, second = both_open(cast.owner, f"/rooms/{cast.room.id}/api-tools/{tool['id']}")
    first.save({"open_to_workflows": [], "url": "https://erp.invalid/hers", "headers": "X-Key: new"})

    assert second.choose({"name": "Books", "url": "https://erp.invalid/his"}, "mine") == [
        HIDDEN,
        "https://erp.invalid/his",
    ]
    saved, request = ok(cast.owner.get(f"{cast.url}/api-tools/{tool['id']}")), request_of_tool(cast.room.id, tool["id"])
    assert (saved["name"], saved["open_to_workflows"]) == ("Books", False)
    assert (request.url, request.headers) == ("https://erp.invalid/his", {"X-Key": "new"})


def replaced(form, name, *pairs):
    text = form.text(name)
    for old, new in pairs:
        assert old in text
        text = text.replace(old, new)
    return {name: text.replace("\n", "\r\n")}


def test_a_command_merges_by_setting_and_step(cast):
    make_products(cast)
    address = save(cast, sell())
    first, second = both_open(cast.owner, f"{address}/edit")
    first.save(replaced(first, "source", ("Only {", "Just {"), ('"chatroom"', '"private"')))
    second.save(replaced(second, "source", ("$row.Stock - ", "$row.Stock - 1 - ")))

    saved = json.loads(OpenForm(cast.owner, f"{address}/edit").text("source"))
    check, update = saved["definition"]["steps"]
    assert (saved["visibility"], check["message"][:4]) == ("private", "Just")
    assert update["values"] == {"Stock": "$row.Stock - 1 - $input.quantity"}


def test_two_new_addresses_for_one_callback_are_asked_about(cast):
    saved = ok(cast.owner.post(f"{cast.url}/commands", hooked(SECRET)), 201)
    first, second = both_open(cast.owner, f"/rooms/{cast.room.id}/commands/{saved['id']}/edit")
    first.save(replaced(first, "source", ('"url": "<REDACTED>"', '"url": "https://erp.invalid/hers"')))
    second.choose(replaced(second, "source", ('"url": "<REDACTED>"', '"url": "https://erp.invalid/his"')), "theirs")
    assert live(saved) == SECRET | {"url": "https://erp.invalid/hers"}


@pytest.mark.parametrize("later", [{"url": "https://other.invalid/"}, None])
def test_a_restored_revision_calls_what_it_called_then(cast, later):
    saved = ok(cast.owner.post(f"{cast.url}/commands", hooked(SECRET)), 201)
    second = hooked(later or SECRET)
    if later is None:
        second["definition"] |= {"callbacks": [], "triggers": []}
    ok(cast.owner.put(f"{cast.url}/commands/{saved['id']}", second))
    OpenForm(cast.owner, f"/rooms/{cast.room.id}/commands/{saved['id']}/edit?revision=1").save({})
    assert live(saved) == SECRET


def test_a_restored_revision_does_not_bring_back_a_replaced_key(cast):
    first = SECRET | {"headers": {"X-Key": "leaked", "X-Shop": "north"}}
    saved = ok(cast.owner.post(f"{cast.url}/commands", hooked(first)), 201)
    rotated = {"url": "https://erp.invalid/new", "headers": {"x-key": "new"}, "body": {"other": 1}}
    ok(cast.owner.put(f"{cast.url}/commands/{saved['id']}", hooked(rotated)))
    OpenForm(cast.owner, f"/rooms/{cast.room.id}/commands/{saved['id']}/edit?revision=1").save({})
    assert live(saved) == SECRET | {"url": rotated["url"], "headers": {"X-Key": "new", "X-Shop": "north"}}


def test_a_workflow_merges_by_line(cast):
    step = "  - id: a\n    type: assign\n    parameters:\n      target: x\n      value: one\n"
    text = f"name: Greet\ndescription: Old\nsteps:\n{step}"
    workflow = save_workflow(cast.owner.access, text)
    first, second = both_open(cast.owner, f"/rooms/{cast.room.id}/workflows/{workflow.id}/edit")
    first.save(replaced(first, "yaml", ("Old", "Hers"), ("one", "two")))

    shown = second.choose(replaced(second, "yaml", ("Greet", "Wave"), ("one", "three")), "mine")

    assert shown == ["      value: two", "      value: three"]
    expected = text.replace("Greet", "Wave").replace("Old", "Hers").replace("one", "three")
    assert get_saved(cast.owner.access, workflow.id).yaml.strip() == expected.strip()


@pytest.mark.parametrize("where", ["page", "admin"])
def test_a_stale_form_does_not_enable_a_disabled_person(cast, where):
    editor = cast.manager if where == "page" else cast.root
    address = f"/people/{cast.member.id}" if where == "page" else f"/admin/core/user/{cast.member.id}/change/"
    first, second = both_open(editor, address)
    first.save({"is_active": [], "role": "company_manager"})

    shown = second.choose({"display_name": "Renamed", "role": "department_manager"}, "theirs")

    assert shown == ["Company manager", "Department manager"]
    person = User.objects.get(id=cast.member.id)
    assert (person.display_name, person.role, person.is_active) == ("Renamed", "company_manager", False)


def test_the_admin_asks_about_a_departments_name(cast):
    first, second = both_open(cast.root, f"/admin/core/department/{cast.department.id}/change/")
    first.save({"name": "Hers"})
    assert second.choose({"name": "His"}, "mine") == ["Hers", "His"]
    assert Department.objects.get(id=cast.department.id).name == "His"


def test_a_stale_admin_form_does_not_bring_back_a_deleted_room(cast):
    form = OpenForm(cast.root, f"/admin/core/chatroom/{cast.room.id}/change/")
    ok(cast.owner.delete(f"/private/chatrooms/{cast.room.id}"), 204)
    form.save({"name": "Renamed"})
    room = Chatroom._base_manager.get(id=cast.room.id)
    assert (room.name, room.deleted_at is None) == ("Renamed", False)


def test_a_rooms_name_is_asked_about(cast):
    first, second = both_open(cast.owner, f"/rooms/{cast.room.id}/members")
    first.save({"name": "Hers"})
    assert second.choose({"name": "His"}, "theirs") == ["Hers", "His"]
    assert Chatroom.objects.get(id=cast.room.id).name == "Hers"


@pytest.mark.parametrize(
    ("kind", "before", "after"),
    [("decimal", "1.50", "2.50"), ("datetime", "2026-03-01T09:30", "2026-04-01T09:30"), ("text", "a\nb", "c")],
)
def test_a_default_that_was_left_alone_is_no_change(cast, kind, before, after):
    sheet = Sheet(cast, "Things", [column("A", kind, default=before)])
    first, second = both_open(cast.owner, f"/rooms/{cast.room.id}/tables/{sheet.id}/columns/{sheet.column_ids['A']}")
    first.save({"default": after})
    second.save({"name": "B", "default": second.text("default").replace("\n", "\r\n")})
    assert sheet.describe("B")["default"].startswith(after)
