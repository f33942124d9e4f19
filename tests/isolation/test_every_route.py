"""Every route, page and socket of the URL map, against each kind of person who should get nothing from it.

A new route is covered without being named here. It is named only to let someone in.
"""

import json
import re
import uuid
import warnings
from urllib.parse import quote, urlsplit

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import resolve
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from chatrooms.core.models import Membership
from chatrooms.core.rooms.chatrooms import create_room
from config.asgi import websocket_urlpatterns
from tests.isolation.routes import QUERIES, admin_routes, routes
from tests.isolation.world import ROOMS, SECRET, open_world
from tests.support.browser import session_client
from tests.support.cast import Bearer
from tests.support.forms import Form

PUBLIC = {"/public/auth/token", "/public/auth/refresh", "/healthz", "/openapi.json", "/docs", "/api/ws/chat"}
PUBLIC |= {"/oauth/register", "/oauth/token", "/oauth/revoke", "/.well-known/oauth-authorization-server"}
PUBLIC.add("/.well-known/oauth-protected-resource/mcp/chatroom/<uuid:chatroom_id>")
PUBLIC_PAGES = {"/sign-in", "/sign-out", "/preferences", "/favicon.ico"}
PUBLIC_PAGES |= {"/sso", "/join", "/forgot-password", "/reset-password"}
# Whoever has the address may use it.
PUBLISHED = {"/forms/<uuid:chatroom_id>/<slug:form_token>", "/webhooks/<uuid:chatroom_id>/<slug:webhook_token>"}
# About the caller, their own company, or the product itself.
PERSONAL = {
    "GET ROOM/commands/composer/ws/docs",
    "GET /api/agents",
    "GET /api/primitives",
    *(f"GET /private/{each}" for each in ("me", "users", "departments", "chatrooms", "api-keys", "notifications")),
    *(f"POST /private/{each}" for each in ("users", "departments", "chatrooms", "api-keys", "notifications/read")),
    *(f"GET /{each}" for each in ("", "inbox", "account", "people", "departments", "rooms")),
    *(f"{method} /{each}/new" for method in ("GET", "POST") for each in ("people", "departments", "rooms")),
    *(f"{method} /account/{each}" for method in ("GET", "POST") for each in ("password", "keys", "email")),
    *("GET /inbox/digest", "POST /inbox/read", "GET /sidebar/links", "POST /account/token"),
    *(f"{method} /{each}" for method in ("GET", "POST") for each in ("private/invitations", "invitations/new")),
    "GET /invitations",
    *("GET /account/apps", "GET /oauth/authorize", "POST /oauth/authorize"),
}
KEYS_MAY = {"GET /api/agents", "GET /api/primitives"}
# What any member may ask of a room. Each answer is still searched for what they may not see.
MEMBERS_MAY = {
    *(f"GET ROOM/{each}" for each in ("commands", "runs", "tables", "tables/deleted", "tags", "schedules", "plans")),
    *(f"GET ROOM/{each}" for each in ("workflows", "workflows/{workflow_id}")),
    *(f"GET ROOM/{each}" for each in ("views", "dashboards", "dashboards/{dashboard_id}")),
    *(f"GET ROOM/commands/composer/{each}" for each in ("turn", "history")),
    *(f"POST ROOM/commands/{each}" for each in ("validate", "composer/chat", "composer/cancel")),
    *(f"POST ROOM/commands/composer/{each}" for each in ("card", "pick")),
    *(f"GET /api/{each}" for each in ("workflows", "workflows/{name}", "workflow-catalog", "capabilities")),
    "DELETE ROOM/commands/composer/thread",
    "GET ROOM/openapi.json",
    "GET /private/agent_tools/{chatroom_id}",
    "GET /private/chatrooms/{chatroom_id}",
    "GET /private/chatrooms/{chatroom_id}/members",
    "GET /private/chatrooms/{chatroom_id}/access",
    "POST /private/get_signature/{chatroom_id}",
    "POST /mcp/chatroom/{chatroom_id}",
    "GET ROOM/changes",
    "POST ROOM/attachments",
    *(f"POST PAGES/{each}" for each in ("tables/import", "tables/import/preview", "commands/new/check")),
    *(f"POST PAGES/chat/{{client_id}}/{each}" for each in ("send", "stop", "delete", "import", "import/preview")),
    *(f"POST PAGES/chat/{{client_id}}/card/{{approval_id}}/{each}" for each in ("decide", "try")),
    "POST PAGES/commands/{command_id}/edit/check",
    "POST PAGES/view-as/stop",
    *("GET ROOM/messages", "GET ROOM/messages/unread", "POST ROOM/messages/read"),
}
# These make something of the member's own, which would show as a change to the room.
MEMBERS_MAKE = {
    *("POST ROOM/tables", "POST ROOM/tables/import", "POST /api/chat", "POST /api/ag-ui"),
    *(f"POST PAGES/{each}" for each in ("tables/new", "commands/new", "workflows/new", "workflows/runs")),
    *(f"POST {each}" for each in ("ROOM/views", "ROOM/dashboards", "PAGES/views/new", "PAGES/dashboards/new")),
    "POST PAGES/dashboards/pin",
    "POST ROOM/tables/import-many",
}
MCP_TYPES = "application/json, text/event-stream"


def csv_file():
    return SimpleUploadedFile("new.csv", b"integer\n1\n")


class Visitor:
    def __init__(self, world, person=None, bearer=None):
        self.world, self.bearer = world, bearer or person or Bearer()
        self.browser = session_client(person) if person else Client()
        self.cookie = "; ".join(f"{name}={each.value}" for name, each in self.browser.cookies.items())
        issued = self.bearer.post(f"/private/get_signature/{world.cast.room.id}")
        self.signature = issued.json().get("signature", "none")

    def visit(self, route, **instead):
        """The status, and all that the answer says."""
        path = self.world.path(route, **instead)
        if route.operation is None:
            form = {"name": "New", "user_id": self.world.cast.member.id}
            response = self.browser.get(path) if route.method == "GET" else self.browser.post(path, form)
        elif route.operation.form:
            response = self.bearer.upload(path, {"file": csv_file()})
        else:
            response = self.bearer.request(route.method, path, self.world.body(route))
        assert response.status_code < 500, route.short
        if "event-stream" in response.get("Content-Type", ""):
            return response.status_code, SECRET
        with warnings.catch_warnings(action="ignore"):
            said = b"".join(response).decode(errors="replace")
        return response.status_code, (said + response.get("Location", "")).replace(f"={quote(path, safe='')}", "")

    def forms_accepted(self, forms, left_out=()):
        pages = {route.pattern: route.short for route in routes() if route.method == "POST"}
        accepted = set()
        for form in forms:
            if (short := pages["/" + resolve(urlsplit(form.address).path).route]) not in left_out:
                response = self.browser.post(form.address, {**form.fields, "file": csv_file()})
                if response.status_code not in (403, 404) and "/sign-in" not in response.get("Location", ""):
                    accepted.add((short, response.status_code))
        return accepted


def removed_member(world):
    person = world.cast.person("removed", joined=True)
    visitor = Visitor(world, person)
    Membership.objects.filter(user=person.user).delete()
    return visitor


def disabled_manager(world):
    person = world.cast.person("disabled", joined=True, role="company_manager")
    visitor = Visitor(world, person)
    person.user.is_active = False
    person.user.save()
    return visitor


def key_for_another_room(world):
    return Visitor(world, bearer=world.cast.owner.api_key(chatroom_id=create_room(world.cast.owner.user, "Other").id))


STRANGERS = {
    "no credential": Visitor,
    "another company": lambda world: Visitor(world, world.cast.outsider),
    "non-member": lambda world: Visitor(world, world.cast.colleague),
    "removed member": removed_member,
    "disabled user": disabled_manager,
    "key for another room": key_for_another_room,
}


@pytest.fixture(scope="module")
def world(_worker):
    _worker.ensure_running()
    with open_world() as world:
        yield world


@pytest.fixture(scope="module")
def owners_forms(world):
    """Those that change the room. A check of access can only be missed by a request that is otherwise valid."""
    pages = [route for route in guarded() if route.operation is None and "chatroom_id" in route.parameters]
    forms = [form for _, form in world.forms(session_client(world.cast.owner), pages) if form.method == "post"]
    forms = [form for form in forms if str(world.cast.room.id) in form.address and "/members" not in form.address]
    members = f"/rooms/{world.cast.room.id}/members"
    # Anyone may leave, and a script fills in who is to join.
    forms.append(Form("post", f"{members}/{world.cast.owner.id}/remove", {}))
    forms.append(Form("post", f"{members}/{world.cast.member.id}/owner", {"owns": ["1"]}))
    forms.append(Form("post", f"{members}/{world.cast.colleague.id}/hand-on", {"heir_id": [world.cast.member.id]}))
    return [*forms, Form("post", members, {"user_id": [world.cast.manager.id]})]


@pytest.fixture
def unchanged(world):
    """Makes the visitor first, then fails the test if the room is not afterwards as it was."""
    before = {}

    def from_now(visitor):
        before.update(world.as_its_owner_sees_it())
        return visitor

    yield from_now
    assert world.as_its_owner_sees_it() == before


def guarded():
    return [route for route in routes() if route.pattern not in PUBLIC | PUBLIC_PAGES | PUBLISHED]


def test_the_owner_finds_the_markers_and_each_object(world):
    owner = Visitor(world, world.cast.owner)
    reads = [route for route in guarded() if route.method == "GET" and "chatroom_id" in route.parameters]
    answers = {route.short: owner.visit(route) for route in reads}
    missing = {short for short, (status, _) in answers.items() if status in (401, 403, 404)}
    # These name their object in the query.
    assert {short.rpartition("/")[2] for short in missing} == {"choices", "trial"}
    assert sum(SECRET in said for _, said in answers.values()) > 40


def let_in(visitor, among, allowed=(), refusals=(401, 403, 404)):
    """The routes that do not turn the visitor away, or that show a marker as they do."""
    for route in among:
        status, said = visitor.visit(route)
        hides_the_room = route.operation and "ROOM" in route.short
        is_refused = status in (refusals if hides_the_room else (401, 403, 404, 405))
        is_refused |= route.operation is None and status == 302 and "/sign-in" in said
        if not (is_refused or route.short in allowed) or SECRET in said or ROOMS in said:
            yield route.short, status


@pytest.mark.parametrize("kind", STRANGERS)
def test_a_stranger_gets_nothing(world, unchanged, owners_forms, kind):
    visitor = unchanged(STRANGERS[kind](world))
    allowed = {"no credential": (), "disabled user": (), "key for another room": KEYS_MAY}.get(kind, PERSONAL)
    # Hiding that another company's room exists is part of isolation.
    refusals = (404,) if kind == "another company" else (401, 403, 404)
    assert dict(let_in(visitor, guarded(), allowed, refusals)) == {}
    assert visitor.forms_accepted(owners_forms) == set()


def test_a_published_address_shows_nothing_of_the_room_and_no_other_address_works(world, unchanged):
    published = [route for route in routes() if route.pattern in PUBLISHED]
    owner, own_room = Visitor(world, world.cast.owner), create_room(world.cast.owner.user, "Own")
    answers = [owner.visit(route) for route in published]
    assert sorted(status for status, _said in answers) == [200, 200, 202]
    assert not any(SECRET in said or ROOMS in said for _status, said in answers)
    unchanged(owner)
    swapped = {"form_token": world.ids["webhook_token"], "webhook_token": world.ids["form_token"]}
    for instead in ({"chatroom_id": own_room.id}, swapped, dict.fromkeys(swapped, "a" * 32)):
        assert {owner.visit(route, **instead)[0] for route in published} == {404}


def test_whoever_is_let_in_is_noticed(world):
    """The same search, for someone who has the right."""
    reads = [route for route in guarded() if route.method == "GET" and "ROOM" in route.short]
    noticed = dict(let_in(Visitor(world, world.cast.owner), reads))
    assert noticed.keys() == {route.short for route in reads}


def test_a_plain_member_gets_nothing_that_is_the_managers(world, unchanged, owners_forms):
    member, faults = unchanged(Visitor(world, world.cast.member)), []
    for route in guarded():
        if route.short in MEMBERS_MAKE:
            continue
        status, said = member.visit(route)
        # A page may show an empty form, so what counts is whether it accepts a full one.
        is_allowed = route.short in MEMBERS_MAY | PERSONAL or (route.operation is None and route.parameters)
        if SECRET in said or not (is_allowed or status in (403, 404, 405)):
            faults.append((route.short, status))
    assert faults == []
    assert member.forms_accepted(owners_forms, left_out=MEMBERS_MAKE | MEMBERS_MAY) == set()


def test_a_read_only_key_changes_nothing(world, unchanged):
    key = unchanged(Visitor(world, bearer=world.cast.owner.api_key(read_only=True)))
    writes = [
        route for route in guarded() if route.operation and route.method != "GET" and "/mcp/" not in route.pattern
    ]
    answered = {route.short: status for route in writes if (status := key.visit(route)[0]) != 403}
    assert answered == dict.fromkeys(QUERIES, 200)
    call = {"name": world.ids["agent_tool_name"], "arguments": {}}
    request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
    answer = key.bearer.post(f"/mcp/chatroom/{world.cast.room.id}", request, headers={"Accept": MCP_TYPES})
    assert "read-only" in answer.text


def test_an_oauth_token_reaches_only_its_rooms_mcp_server(world, unchanged):
    agent = unchanged(Visitor(world, bearer=Bearer(world.oauth_tokens["access_token"])))
    assert [short for short, _ in let_in(agent, guarded())] == ["POST /mcp/chatroom/{chatroom_id}"]


def test_a_rooms_objects_cannot_be_reached_through_another_room(world, unchanged):
    outsider = unchanged(Visitor(world, world.cast.outsider))
    own_room, faults = create_room(world.cast.outsider.user, "Own"), []
    for route in guarded():
        if route.parameters - {"template_key"} > {"chatroom_id"}:
            status, said = outsider.visit(route, chatroom_id=own_room.id)
            # A page may show an empty form, or go on to a page that refuses.
            if (route.operation and status not in (404, 422)) or SECRET in said or ROOMS in said:
                faults.append((route.short, status))
    assert faults == []


@pytest.mark.parametrize("kind", [*STRANGERS, "plain member", "company manager"])
def test_the_admin_is_for_operators(world, unchanged, kind):
    insiders = {"plain member": world.cast.member, "company manager": world.cast.manager}
    visitor = unchanged(Visitor(world, insiders[kind]) if kind in insiders else STRANGERS[kind](world))
    answers = {route.short: visitor.visit(route) for route in admin_routes() if route.entry.name != "login"}
    assert len(answers) > 200
    turned_away = re.compile(r"/admin/(login/|$)").match
    assert [short for short, (status, said) in answers.items() if not (status == 401 or turned_away(said))] == []


def test_only_a_company_manager_adds_people_and_departments(world, unchanged):
    member = unchanged(Visitor(world, world.cast.member))
    person = {"username": uuid.uuid4().hex, "password": "a long password"}
    requests = {
        "/people/new": person | {"role": "member", "display_name": "New"},
        "/departments/new": {"name": "Unheard of"},
    }
    assert [member.browser.post(path, form).status_code for path, form in requests.items()] == [403, 403]
    requests = {"/private/users": person, "/private/departments": {"name": "Unheard of"}}
    assert [member.bearer.post(path, body).status_code for path, body in requests.items()] == [403, 403]


def sockets_that_let_in(world, server, visitor):
    room, table, view, dashboard = (world.ids[f"{name}_id"] for name in ("chatroom", "table", "view", "dashboard"))
    command = {"type": "chat.command", "payload": world.chat}
    sockets = {
        "ws/custom-tables/composer": (f"ws/custom-tables/composer?chatroom_id={room}&client_id=tab", None, "connected"),
        "ws/rooms/<uuid:chatroom_id>/messages": (f"ws/rooms/{room}/messages?", None, None),
        "api/ws/chat": ("api/ws/chat?", command, "command.ack"),
        "ws/rooms/<uuid:chatroom_id>/tables/<uuid:table_id>": (f"ws/rooms/{room}/tables/{table}?", None, None),
        "ws/rooms/<uuid:chatroom_id>/views/<uuid:view_id>": (f"ws/rooms/{room}/views/{view}?", None, None),
        "ws/rooms/<uuid:chatroom_id>/dashboards/<uuid:dashboard_id>": (
            f"ws/rooms/{room}/dashboards/{dashboard}?",
            None,
            None,
        ),
    }
    credentials = {
        "session": ("", {"Cookie": visitor.cookie, "Origin": server.url}),
        "session, from another site": ("", {"Cookie": visitor.cookie, "Origin": "http://127.0.0.2"}),
        "token": ("", visitor.bearer.headers),
        "signature": (f"&signature={visitor.signature}", {}),
    }
    for entry in websocket_urlpatterns:
        path, first_frame, welcome = sockets[str(entry.pattern)]
        for name, (query, headers) in credentials.items():
            try:
                with connect(f"{server.ws_url}/{path}{query}", additional_headers=headers, proxy=None) as socket:
                    if first_frame:
                        socket.send(json.dumps(first_frame))
                    if welcome is None or f'"{welcome}"' in socket.recv(20):
                        yield re.split("[/?]", path)[3 if "/rooms/" in path else 1], name
            except (InvalidStatus, ConnectionClosed):
                continue


@pytest.mark.parametrize("kind", STRANGERS)
def test_no_socket_lets_a_stranger_in(world, server, kind):
    assert list(sockets_that_let_in(world, server, STRANGERS[kind](world))) == []


def test_sockets_let_members_in_but_not_to_a_closed_table(world, server):
    chats = {("custom-tables", "session"), ("custom-tables", "signature")}
    chats |= {("ws", "session"), ("ws", "token"), ("ws", "signature"), ("dashboards", "session")}
    chats.add(("messages", "session"))
    assert set(sockets_that_let_in(world, server, Visitor(world, world.cast.member))) == chats
    closed = {("tables", "session"), ("views", "session")}
    assert set(sockets_that_let_in(world, server, Visitor(world, world.cast.owner))) == chats | closed


def test_a_read_only_key_opens_no_socket(world, server):
    key = Visitor(world, bearer=world.cast.owner.api_key(read_only=True))
    assert list(sockets_that_let_in(world, server, key)) == []
