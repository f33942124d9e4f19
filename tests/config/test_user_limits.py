"""How much one user can have going at once, and send in a minute."""

from contextlib import ExitStack, suppress
from functools import partial

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from chatrooms.core.auth.credentials import Caller
from chatrooms.core.errors import Refusal
from chatrooms.core.fairness import request_rate
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest
from tests.support.browser import session_client
from tests.support.composer import Chat, Socket, signature_of
from tests.support.program import wait_for
from tests.support.services import Server
from tests.support.tables import ok, refused
from tests.support.workflows import step, workflow

REQUESTS_A_MINUTE = 300


def test_turns(cast, model, monkeypatch):
    monkeypatch.setattr("composer.limits.TURNS_AT_ONCE", 2)
    monkeypatch.setattr("composer.turns.starting.enqueue", lambda *job: None)
    first, second, third = (Chat(cast.owner, client_id=f"tab-{number}") for number in range(3))
    first.start("Hello")
    second.start("Hello")
    refused(third.post(message="Hello"), 429, "too_many_at_once")
    Chat(cast.member).start("Hello")
    first.request("DELETE", "thread")
    third.start("Hello")


def test_unfinished_workflow_runs(cast, monkeypatch):
    monkeypatch.setattr("composer.workflows.limits.UNFINISHED_RUNS", 1)
    body = {"prompt": "go", "workflowYamls": [workflow(step("ask", "human_approval", prompt="Go?"))]}

    def start(person):
        with suppress(Refusal):
            return start_run(Caller(person.id), ChatRequest.model_validate(body))

    run = start(cast.owner)
    assert ok(cast.owner.post("/api/chat", body), 429)["code"] == "TOO_MANY_AT_ONCE"
    assert start(cast.member)
    ok(cast.owner.post("/api/workflows/stop", {"actorId": run.id, "runId": run.id}))
    assert start(cast.owner)


@pytest.fixture
def strict_server():
    server = Server(COMPOSER_SOCKETS_PER_USER="2", COMPOSER_REQUESTS_PER_MINUTE=str(REQUESTS_A_MINUTE))
    server.start()
    yield server
    server.kill()


def test_sockets_of_every_kind_count_together(cast, sheet, strict_server):
    server, grid = strict_server, f"/ws/rooms/{cast.room.id}/tables/{sheet('T').id}"

    def dial(person, path="/api/ws/chat"):
        cookie = "; ".join(f"{name}={each.value}" for name, each in session_client(person).cookies.items())
        with suppress(InvalidStatus):
            opening = connect(
                server.ws_url + path, origin=server.url, additional_headers={"Cookie": cookie}, proxy=None
            )
            return sockets.enter_context(opening)

    with ExitStack() as sockets:
        first, second = dial(cast.owner), dial(cast.owner, grid)
        assert first and second
        assert (dial(cast.owner), dial(cast.owner, grid)) == (None, None)
        (error,), code = Socket(server, signature=signature_of(cast.owner)).until_closed()
        assert (error["error"], code) == ("too_many_at_once", 1013)
        assert dial(cast.member)
        first.close()
        wait_for(lambda: dial(cast.owner))


def test_streams_and_long_polls_count_with_sockets(cast, worker, strict_server):
    client = cast.owner.http(strict_server)
    body = {"prompt": "go", "workflowYamls": [workflow(step("ask", "human_approval", prompt="Go?"))]}
    poll = f"{cast.url}/commands/composer/turn?client_id=tab"
    with client.stream("POST", "/api/chat", json=body) as first:
        assert [client.get(poll).status_code for _ in range(3)] == [200] * 3
        with client.stream("POST", "/api/chat", json=body) as second:
            assert (first.status_code, second.status_code) == (200, 200)
            assert client.post("/api/chat", json=body).json()["code"] == "TOO_MANY_AT_ONCE"
            assert client.get(poll).json()["detail"]["error"] == "too_many_at_once"
            assert cast.member.http(strict_server).get(poll).status_code == 200
        wait_for(lambda: client.get(poll).status_code == 200)


@pytest.fixture
def new_minute(monkeypatch):
    start = partial(monkeypatch.setattr, request_rate, "_window_ends", 0)
    start()
    return start


def test_requests_and_pages_share_one_rate_for_each_user(cast, settings, new_minute):
    settings.COMPOSER_REQUESTS_PER_MINUTE = 2
    pages = session_client(cast.owner)
    assert [cast.owner.get("/private/me").status_code, pages.get("/account").status_code] == [200, 200]
    response = cast.owner.get("/private/me")
    refused(response, 429, "too_many_requests")
    assert response["Retry-After"] == "60"
    assert pages.get("/account").status_code == 429
    ok(cast.member.get("/private/me"))
    new_minute()
    ok(cast.owner.get("/private/me"))


def test_a_socket_that_sends_too_many_frames_is_closed(cast, strict_server):
    socket = Socket(strict_server, signature=signature_of(cast.owner))
    socket.until("connected")
    for _ in range(REQUESTS_A_MINUTE):
        socket.send(action="ping")
    frames, code = socket.until_closed()
    # Opening the socket was a request too.
    assert ([frame["event"] for frame in frames], code) == (["pong"] * (REQUESTS_A_MINUTE - 1), 1013)


def test_a_socket_that_opens_past_the_rate_is_told_to_try_again_later(cast, strict_server):
    signature = signature_of(cast.owner)
    first = Socket(strict_server, signature=signature)
    for _ in range(REQUESTS_A_MINUTE):
        first.send(action="ping")
    first.until_closed()
    frames, code = Socket(strict_server, signature=signature).until_closed()
    assert ([frame["error"] for frame in frames], code) == (["too_many_requests"], 1013)
