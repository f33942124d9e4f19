"""Makes the backup that `test_upgrade` opens, from a throwaway installation: `python -m tests.stored_data.make NAME`.

A committed backup stands for users' data, so it is never made again. A release that stores something new adds another.
Nothing in it may expire, and its key and passwords protect nothing.
"""

import json
import sys
import tempfile
from datetime import UTC, datetime
from pathlib import Path

import psycopg

from tests.stored_data import sales_room
from tests.support.definitions import command, given, step
from tests.support.loopback import Receiver
from tests.support.main_job import drafts_sell, import_stock, turn
from tests.support.model import ScriptedModel
from tests.support.program import Api, Room, Up, program, wait_for

FOLDER = Path(__file__).parent
# Sealed addresses cannot be moved, so these are fixed, below the range that the system hands out.
MODEL_PORT, RECEIVER_PORT = 28431, 28432
MODEL_KEY, CALLBACK_KEY, WEBHOOK_KEY = "throwaway-model-key", "throwaway-callback-key", "throwaway-webhook-key"
DAYS_KEPT = 36_500
FILE = "收據\n".encode()
WORKFLOW = """
name: Greet
steps:
  - {id: before, type: assign, parameters: {target: greeting, value: Hello}}
  - {id: ask, type: human_input, parameters: {prompt: "Who?", variable: who, timeout: 0}}
  - {id: after, type: assign, parameters: {value: "${greeting}, ${who}"}}
"""
COLUMNS = [
    {"name": "Name", "type": "text", "unique": True},
    {"name": "Done", "type": "boolean"},
    {"name": "Count", "type": "integer"},
    {"name": "Price", "type": "decimal"},
    {"name": "Day", "type": "date"},
    {"name": "At", "type": "datetime"},
    {"name": "Owner", "type": "user"},
    {"name": "Kind", "type": "select", "options": ["a", "b"]},
    {"name": "Tags", "type": "multi_select", "options": ["a", "b"]},
    {"name": "Item", "type": "link", "table": "Stock"},
    {"name": "Files", "type": "attachment"},
    {"name": "Number", "type": "autonumber", "prefix": "T-"},
    {"name": "Label", "type": "computed", "expression": "$row.Name & ' ' & ($row.Price / 2)"},
]


def add_tables(room):
    import_stock(room)
    room.add_table({"name": "Things", "columns": COLUMNS})
    rollup = {"table": "Things", "link": "Item", "function": "sum", "column": "Price"}
    room.api.post(f"{room.table_url('Stock')}/columns", {"name": "Worth", "type": "computed", "rollup": rollup})
    file = room.api.post(f"{room.url}/attachments", files={"file": ("收據.txt", FILE)})
    values = {"Name": "台北", "Done": True, "Count": 9007199254740993, "Price": "12.50", "Day": "2026-03-01"}
    values |= {"At": "2026-03-01T00:30", "Owner": room.api.id, "Kind": "a", "Tags": ["b", "a"], "Item": 1}
    room.insert("Things", [{**values, "Files": [file["id"]]}])


def add_automation(room, receiver):
    request = command(
        step("insert", "thing", table="Things", values={"Name": "$input.name", "Price": "$input.price", "Item": "2"}),
        name="Add thing",
        inputs=[given("name"), given("price", "decimal")],
        output={"number": "$thing.Number"},
        callbacks=[{"name": "erp", "url": f"{receiver.url}/callback", "headers": {"X-Key": CALLBACK_KEY}}],
        triggers=[{"on": "succeeded", "callback": "erp"}],
    )
    adding = room.add_command({**request, "agent_enabled": True})
    tool = {"name": "Hook", "url": f"{receiver.url}/webhook", "headers": {"X-Key": WEBHOOK_KEY}}
    hook = {"type": "webhook", "api_tool_id": room.api.post(f"{room.url}/api-tools", tool)["id"]}
    trigger = {"name": "Tell", "on": "created", "actions": [{**hook, "body": {"name": "$row.Name"}}]}
    room.api.post(f"{room.table_url('Things')}/triggers", trigger)
    # It only reads, so it changes nothing on the day that it falls due.
    counting = command(step("find", "all", table="Things"), name="Count", output={"n": "count($all)"})
    room.api.post(f"{room.url}/schedules", {"command_id": room.add_command(counting)["id"], "cron": "0 0 29 2 *"})
    return adding


def add_runs(room, approver, adding):
    def run(name, price):
        return room.api.post(adding["execute_path"], {"inputs": {"name": name, "price": price}})["run_id"]

    finished = run("To undo", "1")
    wait_for(
        lambda: [d["status"] for d in room.api.get(f"{room.url}/runs/{finished}")["deliveries"]] == ["delivered"] * 2
    )
    room.api.put(f"{room.table_url('Things')}/approval", {"approver_ids": [approver.id], "when": "$row.Price > 100"})
    return {"finished_run": finished, "waiting_run": run("To approve", "200")}


def add_waiting_workflow(room):
    room.api.post(f"{room.url}/workflows", {"yaml": WORKFLOW})
    request = {"prompt": "go", "workflow": "Greet", "chatroomId": room.id}
    with room.api.http.stream("POST", "/api/chat", json=request) as stream:
        run_id = json.loads(next(line for line in stream.iter_lines() if "HUMAN_INPUT_REQUEST" in line)[6:])["runId"]
    wait_for(lambda: room.api.get(f"/api/actors/{run_id}")["status"] == "waiting")
    return run_id


def choose_longest_lifetimes(up):
    """With a new installation's defaults, the worker would one day empty the restored backup as it starts."""
    with psycopg.connect(up.addresses["DATABASE_URL"]) as database:
        database.execute("UPDATE core_lifetime SET days = %s", [DAYS_KEPT])
    return DAYS_KEPT


def fill(up, model, receiver):
    """Gives what the test has to know."""
    root = Api(up.url)
    settings = {"provider": "openai", "model": "scripted", "base_url": model.base_url, "api_key": MODEL_KEY}
    root.post("/root/model-catalog/models", {"name": "scripted", **settings})
    root.put("/root/model-catalog/job-models/custom_table_command_composer", {"model": "scripted"})
    owner = root.new_user(root.post("/root/companies", {"name": "Company", "time_zone": "Asia/Taipei"})["id"])
    approver, room = root.new_user(owner.company_id), Room(owner)
    add_tables(room)
    adding = add_automation(room, receiver)
    runs = add_runs(room, approver, adding)
    model.script(drafts_sell())
    assert turn(room, message="Sell things")["status"] == "awaiting_approval"
    return {
        "owner": owner.username,
        "approver": approver.username,
        "room": room.id,
        "api_key": owner.post("/private/api-keys", {"name": "Throwaway"})["key"],
        "signing_secret": owner.get(f"{room.url}/webhook-secret")["secret"],
        "command": adding["id"],
        **runs,
        "workflow_run": add_waiting_workflow(room),
        "records": {name: room.records(name) for name in room.tables},
        "days_kept": choose_longest_lifetimes(up),
        "sales": sales_room.fill(root, owner, model),
    }


def make(name):
    environment = {
        "COMPOSER_SECRET_KEY": "a throwaway key that protects nothing but this test's backup",
        "COMPOSER_ALLOWED_CALLBACK_HOSTS": f"127.0.0.1:{RECEIVER_PORT}",
    }
    with (
        tempfile.TemporaryDirectory() as folder,
        ScriptedModel(MODEL_PORT) as model,
        Receiver(port=RECEIVER_PORT) as receiver,
        Up(Path(folder), **environment) as up,
    ):
        facts = fill(up, model, receiver)
        result = program("backup", FOLDER / f"{name}.backup", "--data-dir", up.data, **environment)
        assert result.returncode == 0, result.stderr
        assert datetime.now(UTC) < datetime.fromisoformat(facts["sales"]["visit"]), "The reminder may have gone."
        (FOLDER / f"{name}.json").write_text(json.dumps(facts, ensure_ascii=False, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    make(sys.argv[1])
