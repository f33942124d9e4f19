"""What earlier releases stored still works. If this fails, write a migration: the backups stay as they are."""

import json

import httpx
import psycopg
import pytest
from django.db import connection
from django.utils.module_loading import import_string
from standardwebhooks import Webhook

from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.sql import fetch_all
from tests.stored_data import make, sales_room
from tests.support.forms import Page
from tests.support.loopback import Receiver
from tests.support.main_job import approve_and_sell, turn
from tests.support.model import ScriptedModel
from tests.support.program import Api, Room, Up, program, wait_for

STRUCTURE = """
    SELECT table_name::text, concat_ws(' ', column_name, udt_name, character_maximum_length, is_nullable)
    FROM information_schema.columns WHERE table_schema = 'public' AND table_name = ANY (%(tables)s)
    UNION SELECT tablename, indexname FROM pg_indexes WHERE schemaname = 'public' AND tablename = ANY (%(tables)s)
    UNION SELECT proname, prosrc FROM pg_proc WHERE pronamespace = 'expr'::regnamespace OR proname ^@ 'writes_'
"""
AGED_BY = {
    "writes_run": "finished_at",
    "core_notification": "created_at",
    "workflows_workflowrun": "updated_at",
    "composer_thread": "updated_at",
    "tables_table": "deleted_at",
}
SWEEP = """
from chatrooms.core.lifetimes import remove_expired
from chatrooms.tables.writes.log.pruning import prune
prune()
remove_expired()
"""


@pytest.mark.parametrize("backup", sorted(make.FOLDER.glob("*.backup")), ids=lambda path: path.stem)
def test_a_restored_installation_goes_on_where_it_left_off(backup, tmp_path):
    """One test, because each part needs the same slow start."""
    facts = json.loads(backup.with_suffix(".json").read_text("utf-8"))
    restoring = program("restore", backup, "--data-dir", tmp_path / "data")
    assert restoring.returncode == 0, restoring.stderr
    settings = {"COMPOSER_UNDO_DAYS": "36500", "COMPOSER_ALLOWED_CALLBACK_HOSTS": f"127.0.0.1:{make.RECEIVER_PORT}"}
    with (
        ScriptedModel(make.MODEL_PORT) as model,
        Receiver(port=make.RECEIVER_PORT) as receiver,
        Up(tmp_path, **settings) as up,
        psycopg.connect(up.addresses["DATABASE_URL"], autocommit=True) as database,
    ):
        room = Room(Api(up.url, facts["owner"]), facts["room"])
        check_that_it_is_built_like_a_new_one(database)
        check_that_timers_find_their_functions(database)
        check_records_and_files(room, facts)
        check_approval_and_deliveries(room, facts, receiver)
        check_commands_without_their_functions(room, facts, database)
        check_undo(room, facts)
        check_thread_and_model_key(room, model)
        check_workflow(room, facts)
        if "sales" in facts:
            check_sales_room(room.api, facts["sales"], model)
        check_that_nothing_expires_until_the_operator_chooses(room, facts, up, database)


def test_the_backup_is_made_with_every_column_type():
    assert {column["type"] for column in make.COLUMNS} == set(COLUMN_TYPES)


def check_that_it_is_built_like_a_new_one(database):
    """Catches a migration that was edited when another should have been added."""
    tables = {"tables": connection.introspection.django_table_names()}
    assert set(database.execute(STRUCTURE, tables).fetchall()) == set(fetch_all(STRUCTURE, tables))


def check_that_timers_find_their_functions(database):
    (function,) = database.execute("SELECT function FROM jobs_timer WHERE key ^@ 'schedule:'").fetchone()
    assert callable(import_string(function))


def check_that_nothing_expires_until_the_operator_chooses(room, facts, up, database):
    def stored():
        return {each["kind"]: (each["count"], each["days_kept"]) for each in room.api.get(url)["expiring"]}

    def sweep():
        swept = program("shell", "-c", SWEEP, **up.addresses, COMPOSER_SECRET_KEY="unused")
        assert swept.returncode == 0, swept.stderr

    url = f"{room.url}/storage"
    room.add_table({"name": "Deleted", "columns": [{"name": "Name", "type": "text"}]})
    room.api.call("DELETE", room.table_url("Deleted"))
    before = stored()
    assert {days for _count, days in before.values()} == {facts.get("days_kept")}
    for table, moment in AGED_BY.items():
        database.execute(f"UPDATE {table} SET {moment} = {moment} - interval '10 years'")
    sweep()
    assert all(stored()[kind][0] >= count for kind, (count, _days) in before.items())
    database.execute("DELETE FROM core_lifetime")
    database.execute("INSERT INTO core_lifetime SELECT unnest(%s::text[]), 365", [list(before)])
    sweep()
    assert all(stored()[kind][0] < before[kind][0] for kind in ("runs", "notifications", "threads", "deleted_tables"))


def check_records_and_files(room, facts):
    assert {name: room.records(name) for name in room.tables} == facts["records"]
    (file,) = room.records("Things")[0]["Files"]
    assert room.api.http.get(f"{room.table_url('Things')}/records/1/attachments/{file['id']}").content == make.FILE
    (schedule,) = room.api.get(f"{room.url}/schedules")["items"]
    assert "-02-2" in schedule["next_run_at"]


def check_approval_and_deliveries(room, facts, receiver):
    Api(room.api.url, facts["approver"]).post(f"{room.url}/runs/{facts['waiting_run']}/approve", {})
    assert (room.records("Things")[-1]["Name"], room.records("Stock")[1]["Worth"]) == ("To approve", "201.00")
    sent = {request.path: request for request in receiver.wait_for(2)}
    assert {path: request.headers["x-key"] for path, request in sent.items()} == {
        "/callback": make.CALLBACK_KEY,
        "/webhook": make.WEBHOOK_KEY,
    }
    signed = {path: Webhook(facts["signing_secret"]).verify(each.body, each.headers) for path, each in sent.items()}
    assert (signed["/webhook"], signed["/callback"]["data"]["run_id"]) == ({"name": "To approve"}, facts["waiting_run"])


def check_commands_without_their_functions(room, facts, database):
    functions = database.execute("SELECT oid::regprocedure FROM pg_proc WHERE pronamespace = 'programs'::regnamespace")
    database.execute(f"DROP FUNCTION {', '.join(name for (name,) in functions)}")
    path = f"{room.url}/commands/{facts['command']}/execute"
    assert room.api.post(path, {"inputs": {"name": "New", "price": 1}})["output"]["number"].endswith("4")
    assert room.api.post(path, {"inputs": {"name": "Dear", "price": 101}})["status"] == "pending_approval"
    key = {"Authorization": f"Bearer {facts['api_key']}"}
    assert "add_thing" in httpx.get(f"{room.api.url}/private/agent_tools/{room.id}", headers=key, trust_env=False).text


def check_undo(room, facts):
    room.api.post(f"{room.url}/runs/{facts['finished_run']}/undo", {})
    assert [thing["Name"] for thing in room.records("Things")] == ["台北", "To approve", "New"]


def check_thread_and_model_key(room, model):
    assert "Sell things" in str(room.api.get(f"{room.url}/commands/composer/history", client_id="tab")["messages"])
    approve_and_sell(room)
    model.script("You are welcome.")
    assert turn(room, message="Thanks")["status"] == "answered"
    (request,) = model.received
    assert request.headers["authorization"] == f"Bearer {make.MODEL_KEY}"


def check_workflow(room, facts):
    run = facts["workflow_run"]
    room.api.post("/api/workflows/resume", {"actorId": run, "runId": run, "stepId": "ask", "userInput": "Ann"})
    last = room.api.http.get(f"/api/actors/{run}/events").text.strip().splitlines()[-1]
    assert json.loads(last.removeprefix("data: "))["result"]["output"] == "Hello, Ann"
    with room.api.http.stream("POST", "/api/chat", json={"prompt": "Again", "agentId": run}) as again:
        started = json.loads(next(line for line in again.iter_lines() if line.startswith("data: "))[6:])
    assert started["threadId"] == run != started["runId"]


def check_sales_room(owner, facts, model):
    room = Room(owner, facts["room"])
    rep, accountant = (Room(Api(owner.url, facts[role]), room.id) for role in ("rep", "accountant"))
    check_feed(rep, facts)
    check_rules_and_group(rep, accountant)
    check_views(rep, accountant, facts)
    check_messages(rep, accountant)
    check_conversation(rep, model)
    check_undo_of_plan(room, facts)
    check_import_mapping(room)
    check_public_addresses(room, facts)
    wait_for(lambda: "Visit School" in notifications(rep), seconds=90)
    wait_for(lambda: all(f"{name} signed up" in notifications(accountant) for name in ("Library", "Bakery", "Museum")))


def notifications(room):
    return str(room.api.get("/private/notifications")["items"])


def limits(room):
    return {customer["Name"]: customer.get("Limit") for customer in room.records("Customers")}


def check_feed(rep, facts):
    (item,) = rep.api.get(f"{rep.url}/changes", cursor=facts["cursor"])["items"]
    assert (item["op"], item["after"]["Name"]) == ("insert", "School")


def check_rules_and_group(rep, accountant):
    assert limits(rep) == {"Café": None, "School": None}
    assert limits(accountant) == {"Café": 100, "Hotel": 200, "Library": None, "School": None, "Station": None}


def check_views(rep, accountant, facts):
    for room, count in ((rep, 2), (accountant, 5)):
        view = room.api.get(f"{room.url}/views/{facts['view']}")
        of_view, own = room.api.get(f"{room.url}/dashboards/{facts['dashboard']}")["tiles"]
        assert of_view["view"] == view["name"]
        results = [room.api.post(f"{room.url}/query", {"query": each["query"]})["rows"] for each in (view, own)]
        assert results == [[[count]], [[1]]]


def check_messages(rep, accountant):
    def texts(room, **query):
        return [message["text"] for message in room.api.get(f"{room.url}/messages", **query)["items"]]

    greeting = f"早安 @{rep.api.username}"
    assert texts(rep, kind="message") == texts(accountant, search="早安") == [greeting]
    assert texts(accountant, table_id=accountant.tables["Customers"], record_id=2) == ["Pays late"]
    assert "mention" in {each["kind"] for each in rep.api.get("/private/notifications")["items"]}


def check_conversation(rep, model):
    messages = rep.api.get(f"{rep.url}/commands/composer/history", client_id="tab", mode="assistant")["messages"]
    assert [answer["rows"] for answer in messages[-1]["items"]] == [[[2]]]
    model.script("You are welcome.")
    assert turn(rep, mode="assistant", message="Thanks")["status"] == "answered"
    assert "How many customers?" in str(model.requests[-1])


def check_undo_of_plan(room, facts):
    assert (room.records("Gifts")[0]["Name"], room.records("Customers")[0]["Town"]) == ("Cup", "台北")
    room.api.post(f"{room.url}/plans/{facts['plan']}/undo", {})
    assert (list(Room(room.api, room.id).tables), room.records("Customers")[0]["City"]) == (["Customers"], "台北")


def check_import_mapping(room):
    sales_room.import_limits(room, "Hotel,250", remembered="true")
    assert limits(room)["Hotel"] == 250


def check_public_addresses(room, facts):
    before = limits(room)
    with httpx.Client(base_url=room.api.url, trust_env=False, follow_redirects=True) as stranger:
        (form,) = Page(stranger.get(facts["form"]).text, facts["form"]).forms
        stranger.post(form.address, data={**form.fields, "inputs.name": "Bakery"}).raise_for_status()
        assert sales_room.call_webhook(stranger, facts["webhook"], "Forged", secret="another").status_code == 401
        assert sales_room.call_webhook(stranger, facts["webhook"], "Library").json()["run_id"] == facts["webhook_run"]
        assert sales_room.call_webhook(stranger, facts["webhook"], "Museum").status_code == 200
    assert limits(room).keys() - before.keys() == {"Bakery", "Museum"}
