import json
import time
from contextlib import ExitStack

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from chatrooms.core.auth.rechecks import TRUSTED_SECONDS
from chatrooms.core.models import User
from tests.support.cast import Bearer
from tests.support.program import wait_for
from tests.support.workflows import step, workflow

PAYLOAD = {"prompt": "a", "workflowYamls": [workflow(step("up", "transform", op="uppercase"))]}
COMMAND = json.dumps({"type": "chat.command", "requestId": "q", "payload": PAYLOAD})


def converse(server, message, headers, query=""):
    with connect(f"{server.ws_url}/api/ws/chat{query}", additional_headers=headers, proxy=None) as socket:
        socket.send(message)
        replies = list(socket)
        assert (socket.close_code, socket.close_reason) == (1000, "done")
    assert {type(reply) for reply in replies} == {type(message)}
    return [json.loads(reply) for reply in replies]


@pytest.mark.parametrize("message", [COMMAND, COMMAND.encode()], ids=["text", "binary"])
def test_a_command_gets_an_ack_and_the_streams_frames(chat, cast, server, message):
    ack, *events = converse(server, message, cast.owner.api_key().headers)
    assert (ack["type"], ack["payload"]["workflow"]) == ("command.ack", "test")
    assert {(event["type"], event["requestId"], event["correlationId"]) for event in events} == {
        ("agui.event", "q", ack["payload"]["commandId"])
    }
    streamed = chat.events(ack["payload"]["actorId"])
    streamed.finish()
    assert [(event["id"], event["payload"]) for event in events] == list(
        zip(streamed.ids, streamed.frames, strict=True)
    )


def test_the_ack_of_a_continued_actor_names_it_and_its_new_run(chat, cast, server):
    actor_id = chat.post(**PAYLOAD).actor_id
    command = json.dumps({"type": "chat.command", "payload": {"prompt": "b", "agentId": actor_id}})
    ack, started, *_ = converse(server, command, cast.owner.headers)
    assert ack["payload"]["actorId"] == actor_id != ack["payload"]["runId"] == started["payload"]["runId"]


@pytest.mark.parametrize(
    ("message", "code"),
    [
        (" ", "EMPTY_COMMAND"),
        ("{", "INVALID_COMMAND"),
        ('{"type": "other", "payload": {}}', "INVALID_COMMAND"),
        (b"\xff", "INVALID_COMMAND_ENCODING"),
        ('{"type": "chat.command", "payload": {}}', "PROMPT_REQUIRED"),
    ],
)
def test_errors(cast, server, message, code):
    (error,) = converse(server, message, cast.owner.headers)
    assert (error["type"], error["code"]) == ("command.error", code)


def test_a_signature_or_our_own_pages_session_will_do(chat, cast, server, signed_in):
    signature = cast.owner.post(f"/private/get_signature/{cast.room.id}", {}).json()["signature"]
    cookie = {"Cookie": signed_in(cast.owner).cookies.output(attrs=[], header="", sep=";").strip()}
    for headers, query in ({}, f"?signature={signature}"), ({**cookie, "Origin": server.url}, ""):
        assert converse(server, COMMAND, headers, query)[-1]["payload"]["result"] == {"output": "A"}
    for headers, query in ({}, ""), ({}, "?signature=x"), ({**cookie, "Origin": "https://example.com"}, ""):
        with pytest.raises(InvalidStatus):
            converse(server, COMMAND, headers, query)


def test_a_slow_reader_still_gets_the_last_frame(chat, cast, server):
    payload = {"prompt": "x" * 400_000, "workflowYamls": [workflow(*(step(f"s{n}", "transform") for n in range(20)))]}
    options = {"additional_headers": cast.owner.headers, "proxy": None, "compression": None, "max_queue": 1}
    with connect(f"{server.ws_url}/api/ws/chat", **options) as socket:
        socket.send(json.dumps({"type": "chat.command", "payload": payload}))
        run_id = json.loads(socket.recv())["payload"]["actorId"]
        wait_for(lambda: cast.owner.get(f"/api/actors/{run_id}").json()["lastSuccess"])
        time.sleep(2)
        assert json.loads(list(socket)[-1])["payload"]["type"] == "RUN_FINISHED"


def test_a_socket_ends_for_whoever_has_lost_access(chat, cast, server, signed_in):
    key = cast.owner.post("/private/api-keys", {"name": "key"}).json()
    signature = cast.member.post(f"/private/get_signature/{cast.room.id}", {}).json()["signature"]
    cookie = signed_in(cast.department_manager).cookies.output(attrs=[], header="", sep=";").strip()
    forgetful, leaving = cast.person("forgetful", joined=True), signed_in(cast.owner)
    ended = forgetful.post(f"/private/get_signature/{cast.room.id}", {}).json()["signature"]
    callers = [
        (Bearer(key["key"]).headers, ""),
        (cast.member.headers, ""),
        ({}, f"?signature={signature}"),
        ({"Cookie": cookie, "Origin": server.url}, ""),
        ({}, f"?signature={ended}"),
        ({"Cookie": f"sessionid={leaving.cookies['sessionid'].value}", "Origin": server.url}, ""),
        (cast.manager.headers, ""),
    ]
    yaml = workflow(step("ask", "human_input"), step("echo", "transform"))
    payload = {"prompt": "a", "workflowYamls": [yaml], "chatroomId": str(cast.room.id)}
    with ExitStack() as stack:
        sockets = {}
        for headers, query in callers:
            socket = connect(f"{server.ws_url}/api/ws/chat{query}", additional_headers=headers, proxy=None)
            stack.enter_context(socket).send(json.dumps({"type": "chat.command", "payload": payload}))
            asked = next(json.loads(text) for text in socket if "HUMAN_INPUT_REQUEST" in text)
            sockets[asked["payload"]["runId"]] = socket
        cast.owner.delete(f"/private/api-keys/{key['id']}")
        cast.owner.delete(f"/private/chatrooms/{cast.room.id}/members/{cast.member.id}")
        User.objects.filter(id=cast.department_manager.id).update(is_active=False)
        cast.manager.patch(f"/private/users/{forgetful.id}", {"password": "another password"})
        leaving.post("/sign-out")
        time.sleep(TRUSTED_SECONDS)
        for run_id in sockets:
            answer = {"actorId": run_id, "runId": run_id, "stepId": "ask", "userInput": "for members only"}
            assert cast.owner.post("/api/workflows/resume", answer).status_code == 200
        *lost, kept = ([json.loads(text) for text in socket] for socket in sockets.values())
    codes = ["UNAUTHENTICATED", *["AGENT_NOT_FOUND"] * 2, "UNAUTHENTICATED", "INVALID_SIGNATURE", "UNAUTHENTICATED"]
    assert [[(reply["type"], reply["code"]) for reply in replies] for replies in lost] == [
        [("command.error", code)] for code in codes
    ]
    assert kept[-1]["payload"]["result"] == {"output": "for members only"}


def test_a_plain_request_is_400(cast):
    assert cast.owner.get("/api/ws/chat").status_code == 400


KEYS = st.sampled_from(["prompt", "inputParts", "workflowYamls", "agentId", "chatroomId", "metadata", "type", "uri"])
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5) | st.sampled_from(["image", "http://[", "\ud800", "\0"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
)


def test_no_payload_is_a_fault_of_ours(cast, server):
    @settings(max_examples=60)
    @given(st.dictionaries(KEYS, JSON, max_size=3), JSON)
    def check(payload, request_id):
        command = {"type": "chat.command", "requestId": request_id, "payload": {**payload, "workflow": "nowhere"}}
        (error,) = converse(server, json.dumps(command), cast.owner.headers)
        assert error["code"] != "RUN_EXECUTION_FAILED"

    check()
