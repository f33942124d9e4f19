"""A room that has one of everything, and short ways to export and import."""

import copy
import json

from django.core.files.uploadedfile import SimpleUploadedFile

from tests.commands.automation.shop import Shop, invoke, notify, ok
from tests.support.tables import Sheet, column

SECRETS = {
    "api_tools/ERP/url": "https://hooks.invalid/erp?key=hush-1",
    "api_tools/ERP/headers/X-Key": "hush-2",
    "commands/Write log/tell/url": "https://hooks.invalid/hush-3",
    "commands/Write log/tell/body": {"token": "hush-4", "note": "$input.note"},
    "triggers/Items/Watch/1/url": "https://hooks.invalid/hush-5",
}
WORKFLOW = """name: Greet
description: 打招呼
steps:
  - id: hello
    type: assign
    parameters: {value: hello}
"""


def another_room(cast):
    """The same people in a new room."""
    other = copy.copy(cast)
    room_id = ok(cast.owner.post("/private/chatrooms", {"name": "Production"}))["id"]
    ok(cast.owner.post(f"/private/chatrooms/{room_id}/members", {"user_id": str(cast.member.id)}))
    other.room = type(cast.room).objects.get(id=room_id)
    other.url = cast.url.replace(str(cast.room.id), room_id)
    return other


def export(cast, **query):
    response = cast.owner.get(f"{cast.url}/export", query)
    assert response.status_code == 200, response.content
    return response.getvalue()


def structure(cast):
    """All that a room file says, but for which room it came from."""
    return {key: value for key, value in json.loads(export(cast)).items() if key not in ("format", "version", "room")}


def send(cast, content, by=None, **fields):
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    fields = {name: value if isinstance(value, str) else json.dumps(value) for name, value in fields.items()}
    return (by or cast.owner).upload(f"{cast.url}/import", {"file": SimpleUploadedFile("room", content), **fields})


def sheet_in(cast, name):
    sheet = Sheet.__new__(Sheet)
    sheet.cast, sheet.by = cast, cast.owner
    sheet.id = named(ok(cast.owner.get(f"{cast.url}/tables"))["items"], name)["id"]
    sheet.url = f"{cast.url}/tables/{sheet.id}"
    return sheet


def named(things, name):
    return next(each for each in things if each["name"] == name)


def run(cast, name, **inputs):
    command = named(ok(cast.owner.get(f"{cast.url}/commands"))["items"], name)
    return cast.owner.post(command["execute_path"], {"inputs": inputs})


def furnish(cast, url=None):
    """A test that makes the room send something gives its own receiver's `url`."""
    shop, member = Shop(cast), str(cast.member.id)
    tool = shop.tool(url or SECRETS["api_tools/ERP/url"], headers={"X-Key": "hush-2"}, open_to_workflows=True)
    told = {
        "name": "tell",
        "url": url or SECRETS["commands/Write log/tell/url"],
        "body": SECRETS["commands/Write log/tell/body"],
    }
    callbacks = [told, {"name": "erp", "api_tool_id": tool["id"]}]
    log = shop.log_command(
        callbacks=callbacks, triggers=[{"on": "failed", "callback": each} for each in ("tell", "erp")]
    )
    call = {"kind": "call", "name": "entry", "command": "Write log", "inputs": {"note": "'called'"}}
    shop.command("A caller", [], [call], output={"id": "$entry.id", "rate": 1.25, "who": f"$user = '{member}'"})
    webhook = {"type": "webhook", "url": url or SECRETS["triggers/Items/Watch/1/url"]}
    shop.trigger(invoke(log, note="$row.Name"), notify(recipients=[member]), webhook, on="deleted")
    ok(cast.owner.put(f"{shop.items['url']}/approval", {"approver_ids": [member], "when": "$row.Qty > 100"}))
    schedule = {"command_id": log["id"], "cron": "0 9 1 1 *", "inputs": {"note": "'new year'"}}
    ok(cast.owner.post(f"{cast.url}/schedules", schedule))
    ok(cast.owner.post(f"{cast.url}/tags", {"name": "Shop", "table_ids": [shop.items["id"], shop.log["id"]]}))
    ok(cast.owner.post(f"{cast.url}/workflows", {"yaml": WORKFLOW}))
    teams = Sheet(cast, "Teams", [column("No", "autonumber", prefix="T-"), column("Note"), column("Note", "integer")])
    columns = [column("Name"), column("Team", "link", table="Teams"), column("Boss", "link", table="人員")]
    extras = [column("Who", "user", default=member), column("Files", "attachment"), column("At", "datetime")]
    Sheet(cast, "人員", [*columns, *extras, column("Sizes", "multi_select", options=["S", "M"])])
    second_note = ok(cast.owner.get(teams.url))["columns"][2]["id"]
    ok(teams.add_column("Twice", "computed", expression=f"$row.{second_note} * 2"))
    ok(teams.add_column("Size", "computed", rollup={"table": "人員", "link": "Team", "function": "count"}))
    ok(teams.add_column("Lead", "link", table="人員"))
    ok(cast.owner.patch(teams.url, {"unique_together": [["No", second_note]], "label": "Twice"}))
    return shop
