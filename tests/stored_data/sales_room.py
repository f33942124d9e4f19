"""The backup's second room, with what 0.3.0 added: rules, views, plans, messages and public addresses."""

import hmac
import json
from datetime import UTC, datetime, timedelta
from urllib.parse import urlsplit

from tests.support.definitions import command, given, step
from tests.support.main_job import turn
from tests.support.model import call
from tests.support.program import Room

SIGNING_SECRET = "a throwaway secret for the incoming webhook"
COLUMNS = [
    {"name": "Name", "type": "text", "unique": True},
    {"name": "City", "type": "text"},
    {"name": "Rep", "type": "user"},
    {"name": "Limit", "type": "integer"},
    {"name": "Visit", "type": "datetime"},
]
COUNT = {"from": "Customers", "group_by": [], "select": [{"name": "Count", "value": "count($rows)"}]}
PLAN = {
    "title": "Give gifts",
    "tables": [
        {"name": "Customers", "columns": [{"name": "Town", "was": "City"}]},
        {"name": "Gifts", "columns": [{"name": "Name", "type": "text"}], "records": [{"Name": "Cup"}]},
    ],
}


def import_limits(room, rows, **fields):
    file = {"file": ("limits.csv", f"Client,Cap\n{rows}\n".encode())}
    room.api.post(f"{room.table_url('Customers')}/import", files=file, data=fields)


def call_webhook(http, path, name, secret=SIGNING_SECRET):
    body = json.dumps({"customer": name}).encode()
    signature = hmac.new(secret.encode(), body, "sha256").hexdigest()
    return http.post(path, content=body, headers={"Content-Type": "application/json", "X-Signature": signature})


def add_customers(room, rep, accountant):
    for person in (rep, accountant):
        room.api.post(f"/private/chatrooms/{room.id}/members", {"user_id": person.id})
    room.api.post(f"{room.url}/groups", {"name": "Accounts", "user_ids": [accountant.id]})
    room.add_table({"name": "Customers", "columns": COLUMNS, "member_access": "write"})
    room.insert("Customers", [{"Name": "Café", "City": "台北", "Rep": rep.id}, {"Name": "Hotel"}])
    rules = {"read": "$row.Rep = $user or in_group('Accounts')", "columns": {"Limit": {"read": "in_group('Accounts')"}}}
    room.api.put(f"{room.table_url('Customers')}/access", rules)
    mapping = {"Client": {"column": "Name"}, "Cap": {"column": "Limit"}}
    import_limits(room, "Café,100\nHotel,200", key="Name", columns=json.dumps(mapping))


def add_views(room):
    view = room.api.post(f"{room.url}/views", {"name": "How many", "query": COUNT, "shared": True})
    tiles = [{"view": view["id"]}, {"title": "In Taipei", "query": {**COUNT, "where": "$row.City = '台北'"}}]
    dashboard = room.api.post(f"{room.url}/dashboards", {"name": "Sales", "tiles": tiles, "shared": True})
    return {"view": view["id"], "dashboard": dashboard["id"]}


def add_messages(room, rep):
    room.api.post(f"{room.url}/messages", {"text": f"早安 @{rep.username}"})
    hotel = {"table_id": room.tables["Customers"], "record_id": 2}
    room.api.post(f"{room.url}/messages", {"text": "Pays late", "record": hotel})


def add_public_addresses(room, accountant):
    signing_up = command(
        step("insert", table="Customers", values={"Name": "$input.name"}),
        step("notify", recipients=[accountant.id], message="{$input.name} signed up"),
        name="Sign up",
        inputs=[given("name")],
    )
    endpoints = f"{room.url}/commands/{room.add_command(signing_up)['id']}/endpoints"
    signature = {"scheme": "hmac", "header": "X-Signature", "secret": SIGNING_SECRET}
    webhook = {"inputs": {"name": "$body.customer"}, "dedupe": "$body.customer", "signature": signature}
    paths = {
        kind: urlsplit(room.api.post(endpoints, {"kind": kind, **keys})["url"]).path
        for kind, keys in {"form": {}, "webhook": webhook}.items()
    }
    first = call_webhook(room.api.http, paths["webhook"], "Library").raise_for_status()
    return {**paths, "webhook_run": first.json()["run_id"]}


def add_reminder(room, rep):
    """Its moment comes just after the backup is taken, so a restored installation has to make up for it."""
    action = {"type": "notify", "recipients": ["$row.Rep"], "message": "Visit {$row.Name}"}
    trigger = {"name": "Remind", "on": "date", "date": {"value": "$row.Visit"}, "actions": [action]}
    room.api.post(f"{room.table_url('Customers')}/triggers", trigger)
    cursor = rep.get(f"{room.url}/changes", cursor="now")["cursor"]
    visit = (datetime.now(UTC) + timedelta(minutes=1)).isoformat(timespec="seconds")
    room.insert("Customers", [{"Name": "School", "Rep": rep.id, "Visit": visit}, {"Name": "Station"}])
    return {"cursor": cursor, "visit": visit}


def fill(root, owner, model):
    """Gives what the test has to know."""
    room = Room(owner)
    rep, accountant = (root.new_user(owner.company_id, "member") for _ in range(2))
    add_customers(room, rep, accountant)
    add_messages(room, rep)
    facts = {"room": room.id, "rep": rep.username, "accountant": accountant.username}
    facts |= add_views(room) | add_public_addresses(room, accountant)
    model.script(call("ask", {"query": COUNT}, text="Here is the count."))
    assert turn(Room(rep, room.id), mode="assistant", message="How many customers?")["answers"]
    facts["plan"] = owner.post(f"{room.url}/plans", {"plan": PLAN})["id"]
    return facts | add_reminder(room, rep)
