"""What the member hears on each socket of the URL map."""

import json
from contextlib import suppress
from random import Random

from websockets.sync.client import connect

from chatrooms.tables.live.rounds import PAUSE_SECONDS
from config.asgi import websocket_urlpatterns
from tests.support.workflows import step, workflow


def socket_differences(twins, server):
    """A socket that is new fails here, until it is given a conversation."""
    for entry in websocket_urlpatterns:
        converse = _CONVERSATIONS[str(entry.pattern)]

        def ask(room, converse=converse):
            cookie = "; ".join(f"{name}={each.value}" for name, each in twins.browsers[room].cookies.items())
            headers = {"Cookie": cookie, "Origin": server.url}

            def open_socket(path):
                return connect(f"{server.ws_url}/{room.spelled(path)}", additional_headers=headers, proxy=None)

            return "\n".join(converse(room, open_socket))

        yield from twins.compare(str(entry.pattern), ask)


def _composer(room, open_socket):
    with open_socket("ws/custom-tables/composer?chatroom_id=<room>&client_id=tab") as socket:
        return [socket.recv(20)]


def _workflow_chat(room, open_socket):
    """The first command changes hidden rows too, and the second is closed to the member."""
    steps = [
        step(name.lower(), "command", command=room.spelled(f"<{name}>"), inputs={}) for name in ("Reprice", "Closed")
    ]
    payload = {"prompt": "go", "chatroomId": str(room.cast.room.id), "workflowYamls": [workflow(*steps)]}
    with open_socket("api/ws/chat") as socket:
        socket.send(json.dumps({"type": "chat.command", "requestId": "1", "payload": payload}))
        frames = list(socket)
    room.ids["<workflow run>"] = json.loads(frames[0])["payload"]["actorId"]
    return frames


def _grid(room, open_socket):
    """Hidden data changes in one room only."""
    with open_socket("ws/rooms/<room>/tables/<Orders>") as socket:
        yield socket.recv(20)
        room.edit_in_secret(Random(0), times=2 * room.side)
        with suppress(TimeoutError):
            yield socket.recv(2 * PAUSE_SECONDS)


def _dashboard(room, open_socket):
    """Its digests are of ids too, so only the number of messages is compared."""
    with open_socket("ws/rooms/<room>/dashboards/<dashboard>") as socket:
        socket.send(json.dumps({"filters": {}}))
        yield " ".join(json.loads(socket.recv(20))["tiles"])
        room.edit_in_secret(Random(1), times=2 * room.side)
        with suppress(TimeoutError):
            yield socket.recv(2 * PAUSE_SECONDS)


def _board(room, open_socket):
    with open_socket("ws/rooms/<room>/views/<board>") as socket:
        socket.send(json.dumps({"address": ""}))
        yield str(json.loads(socket.recv(20))["cards"] is None)
        room.edit_in_secret(Random(3), times=2 * room.side)
        with suppress(TimeoutError):
            yield socket.recv(2 * PAUSE_SECONDS)


def _messages(room, open_socket):
    with open_socket("ws/rooms/<room>/messages") as socket:
        yield socket.recv(20)
        room.edit_in_secret(Random(2), times=2 * room.side)
        room.comment_in_secret(times=room.side)
        with suppress(TimeoutError):
            yield socket.recv(3 * PAUSE_SECONDS)


_CONVERSATIONS = {
    "ws/rooms/<uuid:chatroom_id>/messages": _messages,
    "ws/rooms/<uuid:chatroom_id>/dashboards/<uuid:dashboard_id>": _dashboard,
    "ws/rooms/<uuid:chatroom_id>/views/<uuid:view_id>": _board,
    "ws/custom-tables/composer": _composer,
    "api/ws/chat": _workflow_chat,
    "ws/rooms/<uuid:chatroom_id>/tables/<uuid:table_id>": _grid,
}
