"""API keys' scopes, against every route and socket of the URL map. A new route is named here to let a scope in."""

import uuid

import pytest

from tests.access.commanding import save
from tests.isolation.routes import QUERIES, routes
from tests.isolation.test_every_route import PUBLIC, PUBLISHED, Visitor, sockets_that_let_in
from tests.isolation.world import open_world
from tests.support.tables import ok, refused

TABLE = "ROOM/tables/{table_id}"
RECORD = f"{TABLE}/records/{{record_id}}"
MESSAGE = "ROOM/messages/{message_id}"
TOOLS = "/private/agent_tools/{chatroom_id}"
OUTLINE = {
    *(f"GET ROOM/{each}" for each in ("views", "views/{view_id}", "dashboards", "dashboards/{dashboard_id}")),
    *("GET ROOM/tables", f"GET {TABLE}", "GET /private/me", "GET /private/chatrooms"),
    *("GET /private/chatrooms/{chatroom_id}", "GET /private/chatrooms/{chatroom_id}/members"),
}
MCP = "POST /mcp/chatroom/{chatroom_id}"
DOCUMENT = "GET ROOM/openapi.json"
RUN = {DOCUMENT, f"GET {TOOLS}", f"POST {TOOLS}/{{agent_tool_name}}", MCP}
READ = {
    DOCUMENT,
    MCP,
    *QUERIES,
    *(f"GET {TABLE}/{each}" for each in ("records", "records/count", "export")),
    *(f"GET {RECORD}{each}" for each in ("", "/history", "/attachments/{file_id}")),
    "GET /private/notifications",
    "GET ROOM/changes",
    *("GET ROOM/messages", "GET ROOM/messages/unread", f"GET {MESSAGE}", f"GET {MESSAGE}/files/{{attachment_id}}"),
}
WRITE = {
    DOCUMENT,
    *(
        f"POST {TABLE}/{each}"
        for each in ("records", "records/bulk", "records/bulk/upsert", "records/bulk/delete", "import")
    ),
    f"PATCH {TABLE}/records/bulk",
    *(f"PATCH {RECORD}", f"DELETE {RECORD}", "POST ROOM/attachments", "POST /private/notifications/read"),
    *("POST ROOM/messages", "POST ROOM/messages/read", f"PATCH {MESSAGE}", f"DELETE {MESSAGE}"),
}


@pytest.fixture(scope="module")
def world(_worker):
    _worker.ensure_running()
    with open_world() as world:
        yield world


def reached(world, scope):
    """Each request names a room that does not exist, so one that passes the scope's check still changes nothing."""
    key, found = Visitor(world, bearer=world.cast.owner.api_key(scopes=[scope])), set()
    for route in routes():
        if route.operation and route.pattern not in PUBLIC | PUBLISHED:
            status, said = key.visit(route, chatroom_id=uuid.uuid4())
            if not (status == 403 and ("This API key is limited" in said or "require JWT" in said)):
                found.add(route.short)
    return found


def test_run_reaches_the_agent_tools_and_nothing_else(world):
    assert reached(world, "run") == RUN


def test_read_reaches_records_and_changes_nothing(world):
    workflows = {
        route.short for route in routes() if route.short.startswith("GET /api/") and route.pattern not in PUBLIC
    }
    assert reached(world, "read") == READ | OUTLINE | workflows


def test_write_reaches_records_and_not_their_tables(world):
    assert reached(world, "write") == WRITE


def test_manage_reaches_definitions_and_room_files_but_no_record_or_member(world):
    found = reached(world, "manage")
    assert found >= {"GET ROOM/export", "POST ROOM/import", "POST ROOM/tables", f"PUT {TABLE}/access", *OUTLINE}
    assert found.isdisjoint(RUN | READ | WRITE)
    assert [each for each in found if not (each.startswith("GET /private/") or " ROOM/" in each)] == []


@pytest.mark.parametrize(
    ("limits", "is_let_in"),
    [
        *(({"scopes": [scope]}, False) for scope in ("run", "read", "write", "manage")),
        ({"scopes": ["run", "write"]}, True),
        ({}, True),
        ({"command_ids": True}, False),
    ],
)
def test_only_a_key_that_may_write_and_run_anything_opens_a_socket(world, server, limits, is_let_in):
    limits = {"command_ids": [world.ids["command_id"]]} if "command_ids" in limits else limits
    key = Visitor(world, bearer=world.cast.owner.api_key(**limits))
    assert list(sockets_that_let_in(world, server, key)) == ([("ws", "token")] if is_let_in else [])


def test_command_ids_hide_every_other_command(sales):
    allowed, other = save(sales, "Allowed"), save(sales, "Other")
    key, tools = sales.cast.owner.api_key(command_ids=[allowed["id"]]), f"/private/agent_tools/{sales.cast.room.id}"
    assert [tool["name"] for tool in ok(key.get(tools))["items"]] == ["allowed"]
    ok(key.post(f"{tools}/allowed", {}))
    refused(key.post(f"{tools}/other", {}), 404, "not_found")
    action = {"type": "invoke_command", "command_id": other["id"], "inputs": {}}
    refused(
        key.post(f"{sales.orders.url}/triggers", {"name": "T", "on": "created", "actions": [action]}), 404, "not_found"
    )


def test_a_key_is_refused_limits_that_mean_nothing(sales):
    private = save(sales, visibility="private")
    for limits in ({"scopes": []}, {"scopes": ["all"]}, {"command_ids": [private["id"]]}):
        refused(sales.rep.post("/private/api-keys", {"name": "key", **limits}), 422, "invalid_request")
    assert ok(sales.rep.get("/private/api-keys"))["items"] == []
