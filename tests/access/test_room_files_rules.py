import json

from tests.access.commanding import ACCOUNTS, request, save
from tests.commands.automation.shop import invoke
from tests.commands.plans.room_files.rooms import another_room, export, named, send, sheet_in, structure
from tests.support.tables import ok, refused


def test_rules_groups_and_run_if_travel_without_members(sales):
    cast, command = sales.cast, save(sales)
    save(sales, "Outer", steps=[{"kind": "call", "command": "Close month"}])
    ok(
        cast.owner.post(f"{sales.orders.url}/triggers", {"name": "T", "on": "deleted", "actions": [invoke(command)]}),
        201,
    )
    ok(cast.owner.put(command["url"], request(run_if=ACCOUNTS)))
    content, other = export(cast), another_room(cast)
    room = json.loads(content)
    assert (room["version"], [group.keys() for group in room["groups"]]) == (2, [{"name", "key"}])
    assert named(room["commands"], "Close month")["run_if"] == ACCOUNTS
    assert sales.accountant.username.encode() not in content

    ok(send(other, export(cast, records=True)))
    assert structure(other) == structure(cast)
    assert [group["user_ids"] for group in ok(cast.owner.get(f"{other.url}/groups"))["items"]] == [[]]
    assert sheet_in(other, "Customers").values("Name", sales.rep) == ["Harbour Cafe"]
    assert "Cost" not in sheet_in(other, "Orders").rows(sales.rep)[0]
    assert ok(send(other, content))["changes"] == []
    refused(sales.rep.get(f"{cast.url}/export"), 403, "forbidden")


def test_a_file_takes_away_no_rule_that_it_does_not_mention(sales):
    cast = sales.cast
    save(sales, run_if=ACCOUNTS)
    before = json.loads(export(cast))
    older = json.loads(export(cast)) | {"version": 1}
    del older["groups"], older["commands"][0]["run_if"]
    for table in older["tables"]:
        del table["access"]
    older["commands"][0]["description"] = before["commands"][0]["description"] = "Edited"
    ok(send(cast, older))
    assert json.loads(export(cast)) == before

    named(older["tables"], "Orders")["access"] = {"columns": {"Cost": {"write": "false"}}, "read": "$row.Price > 0"}
    ok(send(cast, older | {"version": 2}))
    assert ok(cast.owner.get(f"{sales.orders.url}/access")) == {
        "read": "$row.Price > 0",
        "columns": {"Cost": {"read": ACCOUNTS, "write": "false"}},
    }
