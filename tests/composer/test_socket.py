import sys
import threading
import time
from datetime import timedelta

import jsonschema
import pytest
from django.db import connection
from django.utils import timezone

from chatrooms.core.auth.credentials import digest
from chatrooms.core.auth.rechecks import TRUSTED_SECONDS
from chatrooms.core.models import Membership, SocketSignature
from composer.llm import catalog, quotas
from tests.support.browser import session_client
from tests.support.composer import APPROVE, ORDER, Chat, restock, signature_of, to_card
from tests.support.model import MODEL_NAME, call, calls, hang, say
from tests.support.program import PROJECT, example
from tests.support.services import Server

INVALID_FRAME = {
    "event": "error",
    "status": 422,
    "error": "invalid_frame",
    "message": "Send {message} | {resume:{decision,message?}} | {action: history|delete_thread|ping}.",
}
HURRY = f"""
import runpy, sys
sys.path.insert(0, {str(PROJECT)!r})
from composer import limits
limits.HEARTBEAT_SECONDS = limits.RECHECK_SECONDS = 0.2
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.fixture(scope="module")
def hasty_server():
    """A web process whose heartbeats and rechecks come five times a second."""
    server = Server()
    server.command = [sys.executable, "-c", HURRY, *server.command[1:]]
    server.start()
    yield server
    server.kill()


@pytest.fixture
def socket(cast, server, dial):
    opened = dial(server, signature=signature_of(cast.owner), client_id="tab-1")
    assert opened.receive()["event"] == "connected"
    return opened


def events(frames):
    return [frame["event"] for frame in frames]


def closing(socket):
    (*_, frame), code = socket.until_closed()
    assert frame.keys() == {"event", "error", "message"}
    return frame["error"], code


def age_signature(signature, field, **ago):
    SocketSignature.objects.filter(digest=digest(signature)).update(**{field: timezone.now() - timedelta(**ago)})


def test_a_conversation_from_message_to_saved_in_documented_frames(cast, chat, model, shop, socket):
    todos = [{"content": "Draft it", "status": "completed"}]
    model.script(call("write_todos", {"todos": todos}), to_card(example("place-order.json"), ORDER, text="Here it is."))
    socket.send(message="Place an order")
    frames = socket.until("turn_result")
    one_call = ["tool_call_start", "tool_call_end"]
    assert events(frames) == [
        *["turn_started", *one_call, "todos", *["token"] * 3, *one_call * 3, "approval_required", "turn_result"]
    ]
    assert "".join(frame["text"] for frame in frames if frame["event"] == "token") == "Here it is."
    assert frames[3]["todos"] == todos
    assert frames[-1] == {"event": "turn_result", **chat.turn()["result"]}
    assert frames[-2]["pending_approval"] == frames[-1]["pending_approval"]
    frames.append(socket.ask(action="history"))
    assert frames[-1] == {"event": "history", **chat.history()}

    socket.send(resume=APPROVE)
    frames += socket.until("turn_result")
    assert (events(frames[-2:]), frames[-1]["saved"]["name"]) == (["turn_started", "turn_result"], "Place order")
    documented = {each["name"]: each["json_schema"] for each in chat.request("GET", "ws/docs").json()["server_events"]}
    for frame in frames:
        jsonschema.validate(frame, documented[frame["event"]])


def test_the_docs_list_every_frame_event_and_close_code(cast):
    docs = Chat(cast.owner).request("GET", "ws/docs").json()
    assert docs["url"] == "/ws/custom-tables/composer?signature={signature}&client_id={client_id}"
    assert {frame["name"] for frame in docs["client_frames"]} == {
        *["message", "resume", "action:history", "action:delete_thread", "action:cancel", "action:ping"]
    }
    assert [frame["name"] for frame in docs["server_events"]] == [
        *["connected", "turn_started", "token", "tool_call_start", "tool_call_end", "todos", "heartbeat"],
        *["approval_required", "turn_result", "history", "thread_deleted", "pong", "error"],
    ]
    assert {each["error"]: each["code"] for each in docs["close_codes"]} == {
        "invalid_mode": 1008,
        **dict.fromkeys(["invalid_signature", "invalid_client_id", "not_a_member", "invalid_frame"], 1008),
        "internal_error": 1011,
        "composer_unavailable": 1013,
        "too_many_at_once": 1013,
        "too_many_requests": 1013,
    }
    periods = ["heartbeat_seconds", "recheck_seconds", "signature_idle_seconds", "signature_longest_seconds"]
    assert [docs[period] for period in periods] == [20, 300, 86_400, 604_800]


def test_progress_frames_hold_no_values_and_nothing_of_subagents(chat, model, socket):
    delegate = ("task", {"subagent_type": "schema-analyst", "description": "d" * 300})
    first = calls(("list_tables", {"name_contains": "private", "limit": 5}), ("validate_draft", {}), delegate)
    model.script(first, call("list_tags", text="Sub."), "Sub.", "Done.")
    socket.send(message="Look")
    _, listing, listed, _, refused, delegating, _, token, _ = socket.until("turn_result")
    named = {"id": listing["id"], "name": "list_tables"}
    assert listing == {"event": "tool_call_start", **named, "summary": "name_contains, limit"}
    assert (listed, refused["ok"]) == ({"event": "tool_call_end", **named, "ok": True}, False)
    assert (delegating["summary"], token["text"]) == (("schema-analyst: " + "d" * 300)[:200], "Done.")


def test_a_turn_outlives_its_socket_and_a_new_one_follows_it(cast, chat, model, server, socket, dial):
    gate = threading.Event()
    model.script(say("Hi.", gate=gate))
    turn_id = socket.ask(message="Hello")["turn_id"]
    socket.connection.close()
    again = dial(server, signature=signature_of(cast.owner), client_id="tab-1")
    assert again.receive()["running_turn_id"] == turn_id
    gate.set()
    assert events(again.until("turn_result")) == ["token", "turn_result"]
    assert chat.turn(turn_id=turn_id)["result"]["assistant_message"] == "Hi."


def test_rest_and_the_socket_share_one_lock(chat, model, socket):
    model.script(hang())
    handle = chat.start("Hello")
    assert socket.receive() == {"event": "turn_started", "turn_id": handle["turn_id"]}
    busy = "Another turn is already in progress on this thread."
    assert socket.ask(message="Again") == {
        "event": "error",
        "status": 409,
        "error": "turn_in_progress",
        "message": busy,
    }
    assert socket.ask(action="ping") == {"event": "pong"}
    assert socket.ask(action="cancel")["error"] == "turn_cancelled"


def test_delete_thread_cancels_the_turn_and_empties_the_history(chat, model, socket):
    model.script(hang())
    socket.ask(message="Hello")
    model.wait_for_requests(1)
    socket.send(action="delete_thread")
    assert [frame.get("error") for frame in socket.until("thread_deleted")] == ["turn_cancelled", None]
    assert socket.ask(action="history")["messages"] == []


def test_refusals_are_error_frames_and_the_socket_stays_open(cast, model, server, dial):
    socket = dial(server, signature=signature_of(cast.member))
    socket.receive()

    def refusal(**frame):
        error = socket.ask(**frame)
        assert error.pop("event") == "error"
        return error.pop("message"), error

    assert refusal(resume=APPROVE)[1] == {"status": 409, "error": "no_pending_approval"}
    quotas.set_quota("user", cast.member.id, "custom_table_composer", 0)
    message, error = refusal(message="Hello")
    assert message.startswith("Budget exceeded") and error == {"status": 403, "error": "request_rejected"}
    catalog.save_model(MODEL_NAME, "openai", MODEL_NAME, model.base_url, enabled=False)
    assert refusal(message="Hello")[1] == {
        "status": 422,
        "error": "composer_model_unavailable",
        "code": "model_disabled",
    }
    catalog.unpin_model(catalog.COMPOSER_JOB)
    message, error = refusal(message="Hello")
    assert message == "No usable model is set for the job custom_table_command_composer. An operator must pin one."
    assert error == {
        "status": 409,
        "error": "job_model_not_configured",
        "job": "custom_table_command_composer",
        "pin_path": "/root/model-catalog/job-models/custom_table_command_composer",
    }
    assert events([socket.ask(action="history"), socket.ask(action="delete_thread")]) == ["history", "thread_deleted"]
    Membership.objects.filter(user=cast.member.id).delete()
    assert refusal(action="history") == (
        "Insufficient permissions, not a member (Required department manager).",
        {"status": 403, "error": "request_rejected"},
    )


def test_the_twentieth_malformed_frame_closes_the_socket(socket):
    malformed = ["nonsense", "[]", "{}", b"\xff", '{"message": " "}', '{"action": "dance"}', "[" * 5000]
    malformed += ['{"message": "a", "resume": {"decision": "approve"}}', '{"message": "\\u0000"}', '{"resume": null}']
    malformed += ['{"message": "\\u001c"}']
    for frame in (malformed * 2)[:19]:
        socket.connection.send(frame)
        assert socket.receive() == INVALID_FRAME
    assert socket.ask(action="ping") == {"event": "pong"}
    socket.connection.send("nonsense")
    assert socket.until_closed() == ([INVALID_FRAME], 1008)


def test_client_id_comes_from_the_query_then_the_signature_then_its_hash(cast, server, dial):
    def client_id(**query):
        return dial(server, **query).receive()["client_id"]

    named, bare = signature_of(cast.owner, client_id="phone"), signature_of(cast.owner)
    assert (client_id(signature=named, client_id="tab"), client_id(signature=named)) == ("tab", "phone")
    assert client_id(signature=bare) == client_id(signature=bare) != client_id(signature=signature_of(cast.owner))
    assert client_id(signature=bare).startswith("ws-")


def test_the_handshake_refuses_with_its_close_codes(cast, server, dial):
    signature, of_member = signature_of(cast.owner), signature_of(cast.member)
    Membership.objects.filter(user=cast.member.id).delete()
    assert closing(dial(server)) == closing(dial(server, signature="wrong\0")) == ("invalid_signature", 1008)
    assert closing(dial(server, signature=signature, client_id="a\n")) == ("invalid_client_id", 1008)
    assert closing(dial(server, signature=of_member)) == ("not_a_member", 1008)


def test_without_checkpoint_storage_the_socket_closes_with_1013(cast, dial):
    server = Server(COMPOSER_CHECKPOINTS="off")
    server.start()
    try:
        assert closing(dial(server, signature=signature_of(cast.owner))) == ("composer_unavailable", 1013)
    finally:
        server.kill()


def test_a_check_that_fails_closes_the_socket_with_1011(cast, server, dial):
    signature = signature_of(cast.owner)
    with connection.cursor() as cursor:
        cursor.execute("ALTER TABLE core_socketsignature RENAME TO misplaced")
        try:
            assert closing(dial(server, signature=signature)) == ("internal_error", 1011)
        finally:
            cursor.execute("ALTER TABLE misplaced RENAME TO core_socketsignature")


def test_a_signature_slides_for_24_hours_up_to_7_days(cast, server, dial):
    signature = signature_of(cast.owner)
    age_signature(signature, "used_at", hours=23)
    assert dial(server, signature=signature).receive()["event"] == "connected"
    assert timezone.now() - SocketSignature.objects.get(digest=digest(signature)).used_at < timedelta(minutes=5)
    age_signature(signature, "used_at", hours=25)
    old = signature_of(cast.member)
    age_signature(old, "created_at", days=8)
    assert closing(dial(server, signature=signature)) == closing(dial(server, signature=old))


def test_a_manager_who_has_not_joined_has_no_signature_but_a_session(cast, server, dial):
    refused = cast.manager.post(f"/private/get_signature/{cast.room.id}", {})
    assert (refused.status_code, refused.json()["detail"]) == (400, "User is not a member of the chatroom")

    def from_page(person, origin):
        headers = {"Cookie": f"sessionid={session_client(person).cookies['sessionid'].value}"}
        headers |= {"Origin": origin} if origin else {}
        return dial(server, headers=headers, chatroom_id=cast.room.id, client_id="tab-1")

    assert from_page(cast.manager, server.url).receive()["thread_id"] == Chat(cast.manager).history()["thread_id"]
    for origin in None, "null", "https://elsewhere.example", "http://127.0.0.1:1":
        assert closing(from_page(cast.manager, origin)) == ("invalid_signature", 1008)
    for person in cast.colleague, cast.outsider:
        assert closing(from_page(person, server.url)) == ("not_a_member", 1008)


def test_an_idle_socket_is_checked_again(cast, hasty_server, dial):
    signature, browser = signature_of(cast.owner), session_client(cast.manager)
    headers = {"Cookie": f"sessionid={browser.cookies['sessionid'].value}", "Origin": hasty_server.url}
    expiring = dial(hasty_server, signature=signature)
    removed = dial(hasty_server, signature=signature_of(cast.member))
    signed_out = dial(hasty_server, headers=headers, chatroom_id=cast.room.id, client_id="tab-1")
    assert events(each.receive() for each in (expiring, removed, signed_out)) == ["connected"] * 3
    age_signature(signature, "created_at", days=8)
    Membership.objects.filter(user=cast.member.id).delete()
    browser.logout()
    assert closing(expiring) == closing(signed_out) == ("invalid_signature", 1008)
    assert closing(removed) == ("not_a_member", 1008)


def tab_of(browser, cast, server, dial):
    headers = {"Cookie": f"sessionid={browser.cookies['sessionid'].value}", "Origin": server.url}
    tab = dial(server, headers=headers, chatroom_id=cast.room.id, client_id="tab-1")
    assert tab.receive()["event"] == "connected"
    return tab


@pytest.mark.parametrize(
    "changes", [[], [{"password": "another password"}], [{"is_active": False}, {"is_active": True}]], ids=str
)
def test_an_open_tab_cannot_approve_once_its_credential_has_ended(cast, chat, shop, server, dial, changes):
    assert chat.say("Restock", to_card(restock()))["pending_approval"]
    browser, signed = session_client(cast.owner), dial(server, signature=signature_of(cast.owner), client_id="tab-1")
    signed.receive()
    tabs = [tab_of(browser, cast, server, dial), *([signed] if changes else [])]
    for change in changes:
        assert cast.manager.patch(f"/private/users/{cast.owner.id}", change).status_code == 200
    if not changes:
        browser.post("/sign-out")
    for tab in tabs:
        tab.send(resume=APPROVE)
        assert closing(tab) == ("invalid_signature", 1008)
    assert cast.manager.get(f"{cast.url}/commands").json()["items"] == []


def test_a_signed_out_tab_hears_nothing_of_later_turns(cast, chat, server, dial):
    browser = session_client(cast.owner)
    tab = tab_of(browser, cast, server, dial)
    browser.post("/sign-out")
    time.sleep(TRUSTED_SECONDS)
    chat.say("Hello", "For your eyes only.")
    frames, code = tab.until_closed()
    assert ([frame.get("error") for frame in frames], code) == (["invalid_signature"], 1008)


def test_a_long_poll_gives_nothing_to_someone_who_was_removed_meanwhile(cast, model, worker):
    gate, chat = threading.Event(), Chat(cast.member, model)
    model.script(say("For members only.", gate=gate))
    handle = chat.start("Hello")

    def remove():
        cast.owner.delete(f"/private/chatrooms/{cast.room.id}/members/{cast.member.id}")
        connection.close()
        gate.set()

    threading.Timer(TRUSTED_SECONDS + 0.5, remove).start()
    assert chat.wait(handle) == {"detail": "Insufficient permissions, not a member (Required department manager)."}


def test_heartbeats_come_while_a_turn_runs(cast, chat, model, hasty_server, dial):
    socket = dial(hasty_server, signature=signature_of(cast.owner))
    gate = threading.Event()
    model.script(say("Hi.", gate=gate))
    socket.send(message="Hello")
    first, second = socket.until("heartbeat")[-1], socket.receive()
    assert second["elapsed_seconds"] > first["elapsed_seconds"]
    gate.set()
    socket.until("turn_result")
    threading.Event().wait(0.5)
    assert socket.ask(action="ping") == {"event": "pong"}
