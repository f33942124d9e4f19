"""Each role against each command route, for a shared command and a private one."""

import uuid
from types import SimpleNamespace

import pytest

from tests.support.cast import Cast
from tests.support.in_process import room_of

ROLES = ["author", "moderator", "manager", "department_manager", "member", "colleague", "outsider", "key", "anonymous"]
STRANGERS = [403, 404, 403, 401]
SHARED = {
    #           author, moderator, manager, department manager, member
    "create": [201, 201, 201, 201, 403],
    "read": [200, 200, 200, 200, 200],
    "replace": [200, 200, 200, 200, 403],
    "delete": [204, 204, 204, 204, 403],
    "execute": [200, 200, 200, 200, 200],
    "dry-run": [200, 200, 200, 200, 403],
    "dry-run a draft": [200, 200, 200, 200, 403],
    "read a run": [200, 200, 200, 200, 404],
    "undo": [200, 200, 200, 200, 403],
}
PRIVATE = {
    route: [SHARED[route][0], 404, 404, 404, 404] for route in ["read", "replace", "delete", "execute", "dry-run"]
}


def request_for(visibility, *tables):
    steps = [{"kind": "insert", "table": table, "values": {"Note": "'x'"}} for table in tables or ["Notes"]]
    definition = {"version": 2, "inputs": [], "steps": steps}
    return {"name": uuid.uuid4().hex, "visibility": visibility, "agent_enabled": False, "definition": definition}


def make_world():
    cast = Cast()
    room = room_of(cast)
    people = {name: cast.person(name, joined=True) for name in ("author", "moderator")}
    for table in ("Notes", "Other"):
        room.add_table({"name": table, "columns": [{"name": "Note", "type": "text"}]})
    for person in people.values():
        room.api.post(f"{room.table_url('Notes')}/moderators", {"user_id": person.id})
    people["key"] = cast.owner.api_key()
    people = {role: people.get(role) or getattr(cast, role) for role in ROLES}
    return SimpleNamespace(url=cast.url, room=room, owner=cast.owner, people=people, **people)


world = pytest.fixture(scope="module")(make_world)


def attempt(world, person, route, visibility):
    request = request_for(visibility)
    command = world.author.post(f"{world.url}/commands", request).json()
    path, no_inputs = f"{world.url}/commands/{command['id']}", {"inputs": {}}
    run = f"{world.url}/runs/{world.author.post(f'{path}/execute', no_inputs).json()['run_id']}"
    method, url, body = {
        "create": ("POST", f"{world.url}/commands", request_for(visibility)),
        "read": ("GET", path, None),
        "replace": ("PUT", path, request),
        "delete": ("DELETE", path, None),
        "execute": ("POST", f"{path}/execute", no_inputs),
        "dry-run": ("POST", f"{path}/dry-run", no_inputs),
        "dry-run a draft": ("POST", f"{world.url}/commands/dry-run", {"command": request_for(visibility), **no_inputs}),
        "read a run": ("GET", run, None),
        "undo": ("POST", f"{run}/undo", None),
    }[route]
    return person.request(method, url, body).status_code


@pytest.mark.parametrize(
    ("visibility", "route", "expected"),
    [("chatroom", *row) for row in SHARED.items()] + [("private", *row) for row in PRIVATE.items()],
)
def test_role_against_route(world, visibility, route, expected):
    statuses = {role: attempt(world, person, route, visibility) for role, person in world.people.items()}
    assert statuses == dict(zip(ROLES, expected + STRANGERS, strict=True))


def test_a_private_command_is_listed_for_its_author_alone(world):
    command = world.author.post(f"{world.url}/commands", request_for("private")).json()
    query = {"name_contains": command["name"]}
    lists = [person.get(f"{world.url}/commands", query).json()["items"] for person in (world.author, world.manager)]
    assert [command["id"] in [item["id"] for item in items] for items in lists] == [True, False]


def test_replacing_takes_managing_the_old_tables_and_the_new(world):
    mine = world.author.post(f"{world.url}/commands", request_for("chatroom")).json()
    theirs = world.room.add_command(request_for("chatroom", "Other"))
    assert world.author.put(f"{world.url}/commands/{mine['id']}", request_for("chatroom", "Other")).status_code == 403
    assert world.author.put(f"{world.url}/commands/{theirs['id']}", request_for("chatroom")).status_code == 403


def test_a_callee_lends_no_rights(world):
    callee = world.room.add_command(request_for("chatroom", "Other"))
    request = request_for("chatroom")
    request["definition"]["steps"] = [{"kind": "call", "command": callee["name"], "inputs": {}}]
    assert world.author.post(f"{world.url}/commands", request).status_code == 403


def test_a_private_command_stops_when_its_author_stops_managing():
    world = make_world()
    private, shared = (
        world.author.post(f"{world.url}/commands", request_for(visibility)).json()["execute_path"]
        for visibility in ("private", "chatroom")
    )
    assert world.author.post(private, {"inputs": {}}).status_code == 200
    world.owner.delete(f"{world.room.table_url('Notes')}/moderators/{world.author.id}")
    assert [world.author.post(path, {"inputs": {}}).status_code for path in (private, shared)] == [403, 200]


def test_a_command_stays_inside_one_tag():
    world = make_world()
    world.room.api.post(f"{world.url}/tags", {"name": "Tagged", "table_ids": [world.room.tables["Notes"]]})
    assert world.owner.post(f"{world.url}/commands", request_for("chatroom")).status_code == 201
    report = world.owner.post(f"{world.url}/commands/validate", request_for("chatroom", "Notes", "Other")).json()
    assert [error["error"] for error in report["errors"]] == ["tag_violation"]
