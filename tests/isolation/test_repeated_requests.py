"""Every route of the URL map that writes, sent twice with one `Idempotency-Key`.

A new route is covered without being named here. It is named only if it needs something before it can succeed.
"""

import inspect
import json
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import transaction
from django.test import Client

from chatrooms.core.auth.credentials import Caller
from chatrooms.identity.models import Provider
from chatrooms.jobs.models import Delivery
from chatrooms.tables.sql import fetch_all
from commands.automation.endpoints.models import Call
from composer.workflows.models import Wait, WorkflowRun
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest
from tests.isolation.routes import QUERIES, routes
from tests.isolation.world import open_world
from tests.support.assistant import waiting_card
from tests.support.model import MODEL_NAME
from tests.support.program import wait_for
from tests.support.tables import column, ok
from tests.support.workflows import step, workflow

WRITE_NOTHING = {
    *QUERIES,
    "POST ROOM/plans/preview",
    *(f"POST /oauth/{each}" for each in ("register", "token", "revoke")),
    *(f"POST ROOM/commands/{each}" for each in ("validate", "dry-run", "{command_id}/dry-run")),
    *("POST /public/auth/token", "POST /public/auth/refresh", "POST /private/get_signature/{chatroom_id}"),
}
# Its work is done on other threads, outside the transaction that each case here is rolled back with.
MCP = "POST /mcp/chatroom/{chatroom_id}"
WRITES = [route for route in routes() if route.operation and route.operation.writes and route.short != MCP]
STREAMS = [
    route
    for route in WRITES
    if inspect.iscoroutinefunction(getattr(route.entry.callback.view_class, route.method.lower()))
]
ROOM_FILE = {"format": "command-composer-room", "version": 1, "tables": [{"name": "Spare", "columns": []}]}
ROWS_WRITTEN = """
    SELECT relname, n_tup_ins + n_tup_upd + n_tup_del FROM pg_stat_xact_user_tables
    WHERE schemaname NOT LIKE 'pg_temp%' AND n_tup_ins + n_tup_upd + n_tup_del > 0"""


@pytest.fixture(scope="module")
def world(_worker):
    _worker.ensure_running()
    with open_world() as world:
        # A worker cannot see into a case's transaction, so this run is brought to its wait beforehand.
        listening = workflow(step("listen", "wait_signal", signal_name="go"))
        run = start_run(Caller(world.cast.owner.id), ChatRequest(prompt="go", workflowYamls=[listening]))
        wait_for(Wait.objects.filter(run=run).exists)
        world.bodies["SignalRequest"] |= {"actorId": str(run.id), "runId": str(run.id)}
        yield world


def test_only_these_routes_ignore_the_key():
    changing = [route for route in routes() if route.operation and route.method != "GET"]
    assert {route.short for route in changing if not route.operation.writes} == WRITE_NOTHING


class Request:
    """A route's valid request, after whatever it needs has been done."""

    def __init__(self, world, route):
        self.world, self.route, self.cast, self.ids = world, route, world.cast, {}
        self.by = self.cast.root if route.pattern.startswith("/root/") else self.cast.owner
        self.body, self.file = world.body(route), ("new.csv", b"integer\n1\n")
        self.table = f"{self.cast.url}/tables/{world.ids['table_id']}"
        self.prepare()

    def send(self, key):
        path, headers = self.world.path(self.route, **self.ids), {"Idempotency-Key": key}
        if self.route.operation.form:
            return Client().post(path, {"file": SimpleUploadedFile(*self.file)}, headers=self.by.headers | headers)
        return self.by.request(self.route.method, path, self.body, headers)

    def spare_table(self):
        table = self.world.make("tables", {"name": "Spare", "columns": [column("a"), column("b")]})
        self.ids |= {"table_id": table["id"], "column_id": table["columns"][0]["id"]}
        return f"{self.cast.url}/tables/{table['id']}"

    def prepare(self):
        world, cast, owner = self.world, self.cast, self.cast.owner
        name = {"name": uuid.uuid4().hex}
        model = {"provider": "openai", "model": "m", "base_url": world.model.base_url, "api_key": "k"}
        match self.route.short.replace("/private", "").split(" "):
            case ["DELETE", "ROOM/tables/{table_id}" | "ROOM/tables/{table_id}/columns/{column_id}"]:
                self.spare_table()
            case ["POST", "ROOM/tables/{table_id}/restore"]:
                ok(owner.delete(self.spare_table()), 204)
            case ["POST", "ROOM/tables/{table_id}/columns/{column_id}/restore"]:
                ok(owner.delete(f"{self.spare_table()}/columns/{self.ids['column_id']}"), 204)
            case ["DELETE", "ROOM/tables/{table_id}/moderators/{user_id}"]:
                world.make(f"{self.table}/moderators", {"user_id": cast.member.id})
                self.ids["user_id"] = cast.member.id
            case ["DELETE", "ROOM/commands/{command_id}"]:
                self.ids["command_id"] = world.make("commands", world.bodies["CommandCreateRequest"])["id"]
            case ["POST", "ROOM/runs/{run_id}/approve" | "ROOM/runs/{run_id}/reject"]:
                self.by = cast.manager
            case ["POST", "ROOM/api-tools" | "ROOM/tags"]:
                self.body = self.body | name
            case ["POST", "ROOM/deliveries/{delivery_id}/cancel"]:
                Delivery.objects.filter(id=world.ids["delivery_id"]).update(status="pending")
            case ["POST", "ROOM/commands/{command_id}/endpoints/{endpoint_id}/calls/{call_id}/replay"]:
                Call.objects.filter(id=world.ids["call_id"]).update(body=b"{}")
            case ["POST", "ROOM/import"]:
                self.file = ("room.json", json.dumps(ROOM_FILE).encode())
            case ["POST", "ROOM/commands/composer/chat"]:
                self.body = {"client_id": "another", "message": "Hello"}
            case ["POST", "ROOM/commands/composer/card"]:
                self.body = {**waiting_card(self.by, world.ids["command_id"]), "inputs": {}}
            case ["POST", "ROOM/commands/composer/pick"]:
                self.body = {"client_id": "another", "column_id": "c", "text": "a", "value": "b"}
            case ["POST", "/api/workflows/retry"]:
                WorkflowRun.objects.filter(id=world.ids["actor_id"]).update(status="failed")
                self.body = world.bodies["StopRequest"]
            case ["POST", "/chatrooms/{chatroom_id}/members/{user_id}/hand-on"]:
                self.ids["user_id"], self.body = cast.colleague.id, {"heir_id": cast.member.id}
            case [_, "/users" | "/departments" | "/departments/{department_id}" | "/invitations"]:
                self.by = cast.manager
            case ["DELETE", "/invitations/{invitation_id}"]:
                self.by = cast.manager
            case ["POST", "/users/{user_id}/connection-link"]:
                self.by = cast.manager
                Provider.objects.filter(company=cast.company).update(enabled=True)
            case ["PATCH", "/users/{user_id}"] | ["DELETE", "/chatrooms/{chatroom_id}/members/{user_id}"]:
                self.by, self.ids["user_id"] = cast.manager, cast.member.id
            case ["POST", "/chatrooms" | "/api-keys" | "/root/companies"]:
                self.body = name
            case ["POST", "/root/composer/checkpoints/reset"]:
                self.body = {"chatroom_id": cast.room.id}
            case ["POST", "/root/model-catalog/models"]:
                self.body = model | name
            case [_, "/root/model-catalog/models/{model_id}"]:
                self.ids["model_id"] = ok(self.by.post("/root/model-catalog/models", model | name), 201)["id"]
                self.body = model
            case ["PUT", "/root/model-catalog/job-models/{job}"]:
                self.body = {"model": MODEL_NAME}
            case ["PUT", "/root/quotas"]:
                self.body = {"scope": "user", "scope_id": owner.id, "category": "workflow_chat", "monthly_tokens": 1}
            case ["POST", "/root/departments"]:
                self.body = name | {"company_id": cast.company.id}
            case ["POST", "/root/users"]:
                self.body = world.bodies["UserCreate"] | {"company_id": cast.company.id}


def repeat(world, route):
    """What is wrong with the repeat, if anything."""
    request, key = Request(world, route), uuid.uuid4().hex
    first = request.send(key)
    if first.status_code >= 300:
        return f"The first request needs something: {first.text}"
    written = set(fetch_all(ROWS_WRITTEN))
    second = request.send(key)
    more = set(fetch_all(ROWS_WRITTEN)) - written
    if route.pattern.startswith("/webhooks/"):
        # A repeat is listed among its calls.
        more = {each for each in more if each[0] != Call._meta.db_table}
    if more:
        return f"The repeat wrote to {more}"
    if route.short == "DELETE /private/chatrooms/{chatroom_id}":
        return None if second.status_code == 404 else "The room is still there"
    return None if (second.status_code, second.text) == (first.status_code, first.text) else second.text


def test_a_repeat_writes_nothing_and_gets_the_first_answer(world):
    # People are made when first named, which must not be inside a case that is rolled back.
    assert world.cast.root and world.cast.manager and world.cast.colleague
    faults = {}
    for route in WRITES:
        if route not in STREAMS:
            with transaction.atomic():
                faults[route.short] = repeat(world, route)
                transaction.set_rollback(True)
    assert len(faults) > 60
    assert not any(faults.values()), "\n".join(f"{route}: {fault}" for route, fault in faults.items() if fault)


@pytest.mark.parametrize("route", STREAMS, ids=lambda route: route.short)
def test_a_repeated_start_streams_the_first_run(world, route):
    runs, request, key = (
        WorkflowRun.objects.filter(starter=world.cast.owner.id),
        Request(world, route),
        uuid.uuid4().hex,
    )
    before = runs.count()
    first, second = request.send(key), request.send(key)
    assert (first.status_code, second.status_code, runs.count()) == (200, 200, before + 1)
    assert first["X-Correlation-Id"] == second["X-Correlation-Id"]
