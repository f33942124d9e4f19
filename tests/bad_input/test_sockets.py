"""Each socket under careless clients. `BAD_INPUT_SHARE=1` sends all that there is."""

import json
import math
import os
import random
import time
from itertools import product
from string import punctuation
from urllib.parse import quote, urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.bad_input.careless import RAW_JSON, SHARE, TEXTS, with_a_hole
from tests.isolation.world import open_world
from tests.support.browser import session_client
from tests.support.composer import Chat, Socket, signature_of

KEYS = st.sampled_from(["message", "resume", "action", "decision", "approval_id", "client_id", ""])
WORDS = st.sampled_from(["approve", "reject", "history", "cancel", "delete_thread", "ping", "\ud800", *TEXTS])
VALUES = st.recursive(
    WORDS | st.none() | st.integers() | st.floats(),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=2),
    max_leaves=4,
)
FRAMES = (
    st.dictionaries(KEYS, VALUES, min_size=1, max_size=2).map(json.dumps)
    | st.sampled_from(RAW_JSON).map(lambda raw: '{"message": ' + raw.decode(errors="replace") + "}")
    | st.binary(max_size=8)
)


def check_answers(socket, frames):
    with socket.connection:
        for frame in frames:
            socket.connection.send(frame)
        socket.send(action="ping")
        pings = 1 + frames.count(json.dumps({"action": "ping"}))
        answers = [answer for _ in range(pings) for answer in socket.until("pong")]
    assert all(answer["status"] < 500 for answer in answers if answer["event"] == "error"), frames


def test_no_frame_is_a_fault_of_ours_or_leaves_the_socket_deaf(cast, server):
    signature = signature_of(cast.owner)

    @settings(max_examples=25 + int(500 * SHARE**2))
    @given(st.lists(FRAMES, min_size=5, max_size=15))
    def check(frames):
        check_answers(Socket(server, signature=signature), frames)

    check()


def some(values):
    return random.Random(1).sample(values, math.ceil(len(values) * SHARE))


def spoiled(*frames):
    holed = [json.dumps(each) for frame in frames for each in with_a_hole(frame)]
    return some([each.replace('"HOLE"', raw.decode(errors="replace")) for each in holed for raw in RAW_JSON])


@pytest.fixture
def world(worker, server):
    """The test fails if the server logs a fault meanwhile."""
    start = server.log.stat().st_size
    with open_world() as world:
        yield world
    logged = server.log.read_bytes()[start:].decode(errors="replace")
    assert [line for line in logged.splitlines() if '"level":"ERROR"' in line] == []


def test_each_part_of_a_composer_frame(world, server):
    signature = signature_of(world.cast.owner)
    resume = {"decision": "reject", "message": "No", "approval_id": "a"}
    for frame in spoiled({"message": "Hello"}, {"resume": resume}, {"action": "history"}):
        check_answers(Socket(server, signature=signature), [frame])


def test_each_part_of_a_workflow_frame(world, server):
    part = {"type": "image", "dataBase64": "AAAA", "mediaType": "image/png", "name": "a"}
    more = {"inputParts": [part], "workflowYamls": [], "agentId": "", "sessionId": "a", "metadata": {"a": "b"}}
    for frame in spoiled({"type": "chat.command", "requestId": "a", "payload": world.chat | more}):
        with connect(f"{server.ws_url}/api/ws/chat", additional_headers=world.cast.owner.headers, proxy=None) as socket:
            socket.send(frame)
            assert "RUN_EXECUTION_FAILED" not in socket.recv(40), frame


def test_each_part_of_a_handshake(world, server):
    room, table = world.ids["chatroom_id"], world.ids["table_id"]
    cookie = "; ".join(f"{name}={each.value}" for name, each in session_client(world.cast.owner).cookies.items())
    paths = ["/ws/custom-tables/composer", "/api/ws/chat", f"/ws/rooms/{room}/tables/{table}"]
    paths += [f"/ws/rooms/{room}/{name}s/{world.ids[f'{name}_id']}" for name in ("dashboard", "view")]
    names = ["signature", "chatroom_id", "client_id", "Cookie", "Origin", "Authorization", "Accept-Language"]
    for path, name, text in some(list(product(paths, names, TEXTS))):
        query, headers = {"chatroom_id": room, "client_id": "tab"}, {"Cookie": cookie, "Origin": server.url}
        if name.islower():
            query[name] = text[:500]
        else:
            headers[name] = ("Bearer " if name == "Authorization" else "") + quote(text[:500], safe=punctuation)
        try:
            with connect(f"{server.ws_url}{path}?{urlencode(query)}", additional_headers=headers, proxy=None) as socket:
                socket.send(text)
        except InvalidStatus as refused:
            assert refused.response.status_code < 500, (path, name, text[:40])
        except ConnectionClosed as closed:
            assert closed.rcvd and closed.rcvd.code != 1011, (path, name, text[:40])


def test_a_silent_socket_still_gets_the_next_frames(cast, model, server, worker):
    """By default just longer than redis-py's read timeout. `IDLE_SECONDS=60` outlasts the server's pings too."""
    socket = Socket(server, signature=signature_of(cast.owner), client_id="tab-1")
    assert socket.receive()["event"] == "connected"
    time.sleep(float(os.environ.get("IDLE_SECONDS", "7")))
    Chat(cast.owner, model).say("Hello", "Hi.")
    assert socket.until("turn_result")[-1]["status"] == "answered"
