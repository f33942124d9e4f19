"""The composer's socket under careless clients. The workflow socket's payloads are fuzzed beside its other tests."""

import json
import os
import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.bad_input.careless import RAW_JSON, TEXTS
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


def test_no_frame_is_a_fault_of_ours_or_leaves_the_socket_deaf(cast, server):
    signature = signature_of(cast.owner)

    @settings(max_examples=25)
    @given(st.lists(FRAMES, min_size=5, max_size=15))
    def check(frames):
        socket = Socket(server, signature=signature)
        with socket.connection:
            for frame in frames:
                socket.connection.send(frame)
            socket.send(action="ping")
            pings = 1 + frames.count(json.dumps({"action": "ping"}))
            answers = [answer for _ in range(pings) for answer in socket.until("pong")]
        assert all(answer["status"] < 500 for answer in answers if answer["event"] == "error")

    check()


@pytest.mark.parametrize("path", ["/ws/custom-tables/composer", "/api/ws/chat"])
def test_a_frame_past_the_limit_closes_the_socket(cast, server, settings, path):
    url = f"{server.ws_url}{path}?signature={signature_of(cast.owner)}"
    with connect(url, proxy=None) as socket, pytest.raises(ConnectionClosed):
        socket.send("a" * (settings.LARGEST_FRAME_BYTES + 1))
        list(socket)
    assert Socket(server, signature=signature_of(cast.owner)).receive()["event"] == "connected"


def test_a_silent_socket_still_gets_the_next_frames(cast, model, server, worker):
    """By default just longer than redis-py's read timeout. `IDLE_SECONDS=60` outlasts the server's pings too."""
    socket = Socket(server, signature=signature_of(cast.owner), client_id="tab-1")
    assert socket.receive()["event"] == "connected"
    time.sleep(float(os.environ.get("IDLE_SECONDS", "7")))
    Chat(cast.owner, model).say("Hello", "Hi.")
    assert socket.until("turn_result")[-1]["status"] == "answered"
