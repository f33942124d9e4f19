import json
import threading
import time

import psutil
import psycopg

from tests.support.composer import Chat, Socket, signature_of
from tests.support.environment import POSTGRES
from tests.support.program import wait_for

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


def test_frames_are_answered_no_faster_than_the_answers_are_read(cast, server, worker, model):
    chat = Chat(cast.owner, model)
    for _ in range(5):
        chat.say("long " * 3999, "long " * 3999)
    socket = Socket(server, signature=signature_of(cast.owner), client_id=chat.client_id)
    socket.until("connected")
    answer_bytes = len(json.dumps(socket.ask(action="history")))
    asked = 100 * 2**20 // answer_bytes
    web = psutil.Process(server.child.pid)
    before = web.memory_info().rss
    for _ in range(asked):
        socket.send(action="history")
    wait_for(lambda: web.cpu_percent(interval=0.5) < 5)
    assert web.memory_info().rss - before < 30 * 2**20
    assert {socket.receive()["event"] for _ in range(asked)} == {"history"}
    socket.connection.close()
