"""Saving triggers. test_firing has what they do."""

import pytest

from commands.automation.models import Trigger
from commands.automation.triggers.triggers import invoke_command_triggers
from tests.commands.automation.shop import editable, invoke, notify, ok

HOOK = {"type": "webhook", "url": "https://hooks.example/marker", "headers": {"X-Key": "marker"}, "body": ["marker"]}


def column(table, name):
    return f"{table['url']}/columns/{next(each['id'] for each in table['columns'] if each['name'] == name)}"


def test_only_moderators_see_or_add_triggers(cast, shop):
    path, spec = f"{shop.items['url']}/triggers", {"name": "Watch", "on": "created", "actions": [HOOK]}
    for person, status in (cast.member, 403), (cast.manager, 403), (cast.outsider, 404):
        assert (person.get(path).status_code, person.post(path, spec).status_code) == (status, status)


def test_webhook_secrets_are_sealed_and_redacted(cast, shop):
    trigger = shop.trigger(HOOK)
    assert trigger["actions"][0]["url"] == "<REDACTED>"
    assert "marker" not in f"{trigger} {Trigger.objects.filter(id=trigger['id']).values().get()}"


def test_a_placeholder_without_its_webhooks_id_is_refused(cast, shop):
    trigger = shop.trigger(HOOK)
    spec = editable(trigger, "url") | {"actions": [editable(trigger["actions"][0])]}
    assert ok(cast.owner.put(trigger["url"], spec), 400)["detail"]["error"] == "unrestorable_callback_secret"


def test_every_mistake_is_reported_at_once(cast, shop):
    actions = [invoke(shop.log_command(), nite="'a'", amount="$row.Name"), notify("{$row.Nme}", ["$row.Qty"])]
    spec = {"name": "Watch", "on": "created", "when": "$row.Qtty > 1", "actions": actions}
    errors = ok(cast.owner.post(f"{shop.items['url']}/triggers", spec), 422)["detail"]["errors"]
    assert [error["path"] for error in errors] == [
        "when",
        *("actions[0].inputs.note", "actions[0].inputs.nite", "actions[0].inputs.amount"),
        *("actions[1].recipients", "actions[1].message"),
    ]
    assert errors[0]["hint"] == "Did you mean Qty?"


@pytest.mark.parametrize(
    "fields",
    [
        {"when": "$row.Item.Qty > 1", "actions": [HOOK]},
        {"actions": [HOOK | {"body": {"price": "$row.Item.Price"}}]},
        {"actions": [notify("{$row.Item.Price}", ["$user"])]},
    ],
)
def test_a_trigger_reaches_only_tables_that_its_creator_manages(cast, shop, fields):
    orders = shop.table("Orders", Item={"type": "link", "table": "Items"})
    ok(cast.owner.patch(orders["url"], {"moderator_ids": [cast.member.id]}))
    ok(cast.member.post(f"{orders['url']}/triggers", {"name": "Watch", "on": "created", **fields}), 403)
    shop.trigger(HOOK, table=orders, by=cast.member)


def test_naming_an_api_tool_takes_a_room_manager(cast, shop):
    own = shop.table("Own", cast.member, Name="text")
    action = {"type": "webhook", "api_tool_id": shop.tool("https://erp.example")["id"]}
    ok(cast.member.post(f"{own['url']}/triggers", {"name": "Watch", "on": "created", "actions": [action]}), 403)


def test_a_trigger_is_no_way_to_a_command_that_the_caller_cannot_run(cast, shop):
    own = shop.table("Own", cast.member, Name="text")
    action = invoke(shop.log_command(visibility="private", agent_enabled=False), note="'a'")
    spec = {"name": "Watch", "on": "created", "actions": [action]}
    ok(cast.member.post(f"{own['url']}/triggers", spec), 404)
    ok(cast.owner.api_key().post(f"{shop.items['url']}/triggers", spec), 403)


def test_a_recipient_must_be_in_the_room(cast, shop):
    spec = {"name": "Watch", "on": "created", "actions": [notify(recipients=[cast.outsider.id])]}
    assert cast.outsider.username not in str(ok(cast.owner.post(f"{shop.items['url']}/triggers", spec), 404))
    spec["actions"] = [notify(recipients=[cast.colleague.id])]
    message = ok(cast.owner.post(f"{shop.items['url']}/triggers", spec), 404)["detail"]["message"]
    assert "Add them under Members" in message and str(cast.colleague.id) not in message


def test_a_rename_shows_in_every_expression(cast, shop):
    trigger = shop.trigger(invoke(shop.log_command(), note="text($row.Qty)"), notify("{$row.Qty}"), when="$row.Qty > 1")
    ok(cast.owner.patch(column(shop.items, "Qty"), {"name": "訂購 數量"}))
    shown = ok(cast.owner.get(trigger["url"]))
    assert shown["when"] == "$row.[訂購 數量] > 1"
    assert shown["actions"][0]["inputs"] == {"note": "text($row.[訂購 數量])"}
    assert shown["actions"][1]["message"] == "{$row.[訂購 數量]}"


def test_what_a_trigger_needs_cannot_be_taken_away(cast, shop):
    command = shop.log_command()
    trigger = shop.trigger(invoke(command, note="'a'", amount="$row.Price"), HOOK | {"body": {"qty": "$row.Qty"}})
    changes = [
        lambda: cast.owner.delete(column(shop.items, "Qty")),
        lambda: cast.owner.patch(column(shop.items, "Price"), {"type": "text"}),
        lambda: cast.owner.delete(f"{cast.url}/commands/{command['id']}"),
    ]
    for change in changes:
        assert [each["id"] for each in ok(change(), 409)["detail"]["dependents"]] == [trigger["id"]]
    ok(cast.owner.delete(trigger["url"]))
    for change in changes:
        ok(change())


@pytest.mark.parametrize(
    ("inputs", "status"),
    [
        ([{"name": "qty", "type": "decimal"}, {"name": "note", "type": "text", "required": False}], 200),
        ([{"name": "qty", "type": "integer"}, {"name": "note", "type": "text"}], 409),
        ([{"name": "count", "type": "integer", "required": False}], 409),
        ([{"name": "qty", "type": "date"}], 409),
    ],
    ids=["wider", "newly required", "renamed", "another type"],
)
def test_a_replaced_command_must_still_take_what_triggers_and_schedules_give(cast, shop, inputs, status):
    steps = [{"kind": "insert", "table": "Log", "values": {}}]
    command = shop.command("Count", [{"name": "qty", "type": "integer"}], steps)
    trigger = shop.trigger(invoke(command, qty="$row.Qty"))
    timing = {"command_id": command["id"], "cron": "0 0 29 2 *", "inputs": {"qty": 1}}
    schedule = ok(cast.member.post(f"{cast.url}/schedules", timing))
    request = {"name": "Count", "definition": {"version": 2, "inputs": inputs, "steps": steps}}
    request |= {"visibility": "chatroom", "agent_enabled": True}
    answer = ok(cast.owner.put(f"{cast.url}/commands/{command['id']}", request), status)
    if status == 409:
        assert answer["detail"]["error"] == "in_use"
        assert [each["id"] for each in answer["detail"]["dependents"]] == [trigger["id"], schedule["id"]]


def test_a_model_gets_only_the_projection_and_only_for_a_moderator(cast, shop):
    command = shop.log_command()
    trigger = shop.trigger(invoke(command, note="'marker' & $row.Name", amount="$row.Price"), HOOK, notify("marker"))
    shop.trigger(HOOK)
    actions = [invoke(command, note="__SECRET__", amount="$row.Price"), {"type": "webhook"}, {"type": "notify"}]
    table_ids = [shop.items["id"], shop.log["id"]]
    assert invoke_command_triggers(cast.owner.access, table_ids) == {
        shop.items["id"]: [{"id": trigger["id"], "name": "Watch", "on": "created", "actions": actions}],
        shop.log["id"]: [],
    }
    assert invoke_command_triggers(cast.manager.access, table_ids) == {}
