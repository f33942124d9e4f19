import json
import threading
import time

import psycopg

from tests.support.composer import Socket, signature_of
from tests.support.environment import POSTGRES

FRAMES = 60
LARGE_PING = json.dumps({"action": "ping"}) + " " * 2**20


def test_frames_are_read_no_faster_than_they_are_answered(cast, server):
    socket = Socket(server, signature=signature_of(cast.owner), client_id="tab")
    socket.until("connected")
    sent = []
    sender = threading.Thread(target=lambda: [sent.append(socket.connection.send(LARGE_PING)) for _ in range(FRAMES)])
    with psycopg.connect(POSTGRES.url) as other:
        other.execute("LOCK composer_thread")
        socket.send(action="history")
        sender.start()
        sent_before = None
        while sent_before != len(sent):
            sent_before = len(sent)
            time.sleep(1)
    assert sent_before < FRAMES / 2
    assert [socket.receive()["event"] for _ in range(FRAMES + 1)] == ["history"] + ["pong"] * FRAMES
    socket.connection.close()
