"""Every route, page and socket of the URL map, against each kind of person who should get nothing from it.

A new route is covered without being named here. It is named only to let someone in.
"""

import json
import warnings
from urllib.parse import quote

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from chatrooms.core.models import Membership
from chatrooms.core.rooms import create_room
from config.asgi import websocket_urlpatterns
from config.serving.routes import every_route
from tests.isolation.world import ROOMS, SECRET, World, routes
from tests.support.browser import session_client
from tests.support.cast import Bearer

PUBLIC = {"/public/auth/token", "/public/auth/refresh", "/healthz", "/openapi.json", "/docs", "/api/ws/chat"}
PUBLIC_PAGES = {"/sign-in", "/sign-out", "/preferences", "/favicon.ico"}
# About the caller, their own company, or the product itself.
PERSONAL = {
    "GET ROOM/commands/composer/ws/docs",
    "GET /api/agents",
    "GET /api/primitives",
    *(f"GET /private/{each}" for each in ("me", "users", "departments", "chatrooms", "api-keys", "notifications")),
    *(f"POST /private/{each}" for each in ("users", "departments", "chatrooms", "api-keys", "notifications/read")),
}
# What any member may ask of a room. Each answer is still searched for what they may not see.
MEMBERS_MAY = {
    *(f"GET ROOM/{each}" for each in ("commands", "runs", "tables", "tables/deleted", "tags", "schedules")),
    *(f"GET ROOM/{each}" for each in ("workflows", "workflows/{workflow_id}")),
    *(f"GET ROOM/commands/composer/{each}" for each in ("turn", "history")),
    *(f"POST ROOM/commands/{each}" for each in ("validate", "composer/chat", "composer/cancel")),
    *(f"GET /api/{each}" for each in ("workflows", "workflows/{name}", "workflow-catalog", "capabilities")),
    "DELETE ROOM/commands/composer/thread",
    "GET /private/agent_tools/{chatroom_id}",
    "GET /private/chatrooms/{chatroom_id}",
    "GET /private/chatrooms/{chatroom_id}/members",
    "POST /private/get_signature/{chatroom_id}",
    "POST /mcp/chatroom/{chatroom_id}",
    "POST ROOM/attachments",
}
# These make something of the member's own, which would show as a change to the room.
MEMBERS_MAKE = {"POST ROOM/tables", "POST ROOM/tables/import", "POST /api/chat", "POST /rooms/{chatroom_id}/tables/new"}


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
        if route.view is None:
            form = {"name": "New", "user_id": self.world.cast.member.id}
            response = self.browser.get(path) if route.method == "GET" else self.browser.post(path, form)
        elif getattr(route.view, route.method.lower()).operation.form:
            response = self.bearer.upload(path, {"file": SimpleUploadedFile("new.csv", b"File\n\n")})
        else:
            response = self.bearer.request(route.method, path, self.world.body(route))
        assert response.status_code < 500, route.short
        if "event-stream" in response.get("Content-Type", ""):
            return response.status_code, SECRET
        with warnings.catch_warnings(action="ignore"):
            said = b"".join(response).decode(errors="replace")
        return response.status_code, (said + response.get("Location", "")).replace(f"={quote(path, safe='')}", "")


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
    if not _worker.running:
        _worker.start()
    return World()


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
    return [route for route in routes() if route.pattern not in PUBLIC | PUBLIC_PAGES]


def test_the_owner_finds_the_markers_and_each_object(world):
    owner = Visitor(world, world.cast.owner)
    reads = [route for route in guarded() if route.method == "GET" and "chatroom_id" in route.parameters]
    answers = {route.short: owner.visit(route) for route in reads}
    missing = {short for short, (status, _) in answers.items() if status in (401, 403, 404)}
    # These two name their object in the query.
    assert {short.rpartition("/")[2] for short in missing} == {"saved", "choices"}
    assert sum(SECRET in said for _, said in answers.values()) > 40


@pytest.mark.parametrize("kind", STRANGERS)
def test_a_stranger_gets_nothing(world, unchanged, kind):
    visitor, faults = unchanged(STRANGERS[kind](world)), []
    is_signed_in = kind not in ("no credential", "disabled user")
    for route in guarded():
        status, said = visitor.visit(route)
        is_personal = route.short in PERSONAL or not (route.view or route.parameters)
        # Hiding that another company's object exists is part of isolation.
        refusals = (404,) if kind == "another company" and route.view and "ROOM" in route.short else (401, 403, 404)
        is_refused = status in (*refusals, 405) or (route.view is None and status == 302 and "/sign-in" in said)
        if not (is_refused or (is_personal and is_signed_in)) or SECRET in said or ROOMS in said:
            faults.append((route.short, status))
    assert faults == []


def test_a_plain_member_gets_nothing_that_is_the_managers(world, unchanged):
    member, faults = unchanged(Visitor(world, world.cast.member)), []
    for route in guarded():
        if route.short in MEMBERS_MAKE:
            continue
        status, said = member.visit(route)
        is_allowed = route.view is None or route.short in MEMBERS_MAY | PERSONAL
        if SECRET in said or not (is_allowed or status in (403, 404)):
            faults.append((route.short, status))
    assert faults == []


def test_a_read_only_key_changes_nothing(world, unchanged):
    key = unchanged(Visitor(world, bearer=world.cast.owner.api_key(read_only=True)))
    writes = [route for route in guarded() if route.view and route.method != "GET" and "/mcp/" not in route.pattern]
    assert {route.short: status for route in writes if (status := key.visit(route)[0]) != 403} == {}


def test_a_rooms_objects_cannot_be_reached_through_another_room(world, unchanged):
    outsider = unchanged(Visitor(world, world.cast.outsider))
    own_room, faults = create_room(world.cast.outsider.user, "Own"), []
    for route in guarded():
        if route.parameters > {"chatroom_id"}:
            status, said = outsider.visit(route, chatroom_id=own_room.id)
            # A page may show an empty form, or go on to a page that refuses.
            if (route.view and status not in (404, 422)) or SECRET in said or ROOMS in said:
                faults.append((route.short, status))
    assert faults == []


def test_the_admin_is_for_operators(world):
    manager = session_client(world.cast.manager)
    plain = [path for path, _ in every_route() if path.startswith("/admin/") and "<" not in path]
    answers = {path: manager.get(path) for path in plain if path != "/admin/login/"}
    assert len(answers) > 20
    assert [path for path, each in answers.items() if not each.get("Location", "").startswith("/admin/")] == []


def sockets_that_let_in(world, server, visitor):
    room, table = world.ids["chatroom_id"], world.ids["table_id"]
    command = {"type": "chat.command", "payload": world.chat}
    sockets = {
        "ws/custom-tables/composer": (f"ws/custom-tables/composer?chatroom_id={room}&client_id=tab", None, "connected"),
        "api/ws/chat": ("api/ws/chat?", command, "command.ack"),
        "ws/rooms/<uuid:chatroom_id>/tables/<uuid:table_id>": (f"ws/rooms/{room}/tables/{table}?", None, None),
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
                        yield path.split("/")[1], name
            except (InvalidStatus, ConnectionClosed):
                continue


@pytest.mark.parametrize("kind", STRANGERS)
def test_no_socket_lets_a_stranger_in(world, server, kind):
    assert list(sockets_that_let_in(world, server, STRANGERS[kind](world))) == []


def test_sockets_let_members_in_but_not_to_a_closed_table(world, server):
    chats = {("custom-tables", "session"), ("custom-tables", "signature")}
    chats |= {("ws", "session"), ("ws", "token"), ("ws", "signature")}
    assert set(sockets_that_let_in(world, server, Visitor(world, world.cast.member))) == chats
    assert set(sockets_that_let_in(world, server, Visitor(world, world.cast.owner))) == {*chats, ("rooms", "session")}
