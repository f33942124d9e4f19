import re

import pytest
from django.utils import timezone
from redis import Redis

from chatrooms.jobs.queue import job_queue
from composer import limits
from composer.llm import catalog, quotas
from tests.support.composer import APPROVE, Chat, restock, to_card
from tests.support.model import MODEL_NAME, hang
from tests.support.program import free_port

ROUTES = [("POST", "chat"), ("GET", "turn"), ("GET", "history"), ("DELETE", "thread"), ("POST", "cancel")]
UNAVAILABLE = {
    "error": "composer_unavailable",
    "message": "Composer checkpoint storage is not configured on this deployment.",
}


def answer(response):
    return response.status_code, response.json()["detail"]


def knock(cast, caller, method, route, client_id="tab-1"):
    body = {"client_id": client_id, "message": "Hello"} if route == "chat" else None
    return caller.request(method, f"{cast.url}/commands/composer/{route}", body, params={"client_id": client_id})


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_stateful_routes_take_a_jwt_and_room_access(cast, method, route):
    def refusal(caller):
        return answer(knock(cast, caller, method, route))

    assert refusal(cast.anonymous)[0] == 401
    assert refusal(cast.owner.api_key()) == (403, "Custom-table command routes require JWT authentication")
    assert refusal(cast.colleague) == (403, "Insufficient permissions, not a member (Required department manager).")
    assert refusal(cast.outsider) == (404, "Chatroom Not found")
    type(cast.room).objects.filter(id=cast.room.id).update(deleted_at=timezone.now())
    assert refusal(cast.owner) == (404, "Chatroom Not found")


@pytest.mark.parametrize(("method", "route"), ROUTES)
def test_stateful_routes_take_a_well_formed_client_id(cast, method, route):
    for client_id in ["", "a b", "a\n", "分頁", "a" * 65, "a:b"]:
        assert knock(cast, cast.owner, method, route, client_id).status_code == 422
    assert cast.owner.request(method, f"{cast.url}/commands/composer/{route}").status_code == 422


def test_members_and_managers_who_have_not_joined_can_chat(cast, chat, model):
    for person in cast.member, cast.manager, cast.department_manager:
        assert Chat(person, model, "A_z-9" + "x" * 59).say("Hello", "Hi.")["assistant_message"] == "Hi."


def test_a_message_is_answered_with_a_handle(cast, chat, model):
    model.script("Hi.")
    handle = chat.start("Hello")
    assert re.fullmatch("[0-9a-f]{32}", handle["turn_id"])
    assert handle["thread_id"].startswith("ctcomposer:")
    assert handle == {
        "thread_id": handle["thread_id"],
        "turn_id": handle["turn_id"],
        "state": "running",
        "poll_path": f"{cast.url}/commands/composer/turn?client_id=tab-1&turn_id={handle['turn_id']}",
        "poll_after_ms": 2000,
    }
    chat.wait(handle)


@pytest.mark.parametrize("body", [{}, {"message": "Hello", "resume": APPROVE}])
def test_exactly_one_of_message_and_resume(cast, body):
    status, detail = answer(Chat(cast.owner).post(**body))
    assert (status, detail["message"]) == (422, "send exactly one of message or resume")


@pytest.mark.parametrize(
    "body",
    [
        {"message": ""},
        {"message": " \n"},
        {"message": 1},
        {"message": "x" * (limits.MESSAGE_CHARACTERS + 1)},
        {"resume": {"decision": "maybe"}},
        {"message": "Hello", "thread_id": "ctcomposer:other"},
    ],
)
def test_a_bad_body_is_refused(cast, body):
    assert Chat(cast.owner).post(**body).status_code == 422


def test_without_a_pinned_model_only_chat_is_refused(cast):
    chat = Chat(cast.owner)
    assert answer(chat.post(message="Hello")) == (
        409,
        {
            "error": "job_model_not_configured",
            "job": "custom_table_command_composer",
            "pin_path": "/root/model-catalog/job-models/custom_table_command_composer",
        },
    )
    assert [chat.request(*route).status_code for route in ROUTES[1:]] == [200] * 4


def test_a_disabled_model_is_unavailable(chat, model):
    catalog.save_model(MODEL_NAME, "openai", MODEL_NAME, model.base_url, enabled=False)
    status, detail = answer(chat.post(message="Hello"))
    assert (status, detail["error"], detail["code"]) == (422, "composer_model_unavailable", "model_disabled")


@pytest.mark.parametrize("scope", ["company", "department", "chatroom", "user"])
def test_a_spent_quota_refuses_the_next_turn(cast, chat, model, scope):
    head = cast.department_manager
    scope_id = {"company": cast.company, "department": cast.department, "chatroom": cast.room, "user": head}[scope].id
    quotas.set_quota(scope, scope_id, "custom_table_composer", 15)
    chat = Chat(head, model)
    chat.say("Hello", "Hi.")
    status, detail = answer(chat.post(message="Again"))
    assert status == 403
    assert detail.startswith(f"Budget exceeded for {scope} category=custom_table_composer (")


def test_approving_needs_neither_quota_nor_model(cast, chat, shop):
    chat.say("Restock", to_card(restock()))
    quotas.set_quota("chatroom", cast.room.id, "custom_table_composer", 1)
    assert chat.post(resume={"decision": "reject"}).status_code == 403
    catalog.unpin_model(catalog.COMPOSER_JOB)
    assert chat.approve()["status"] == "saved"


def test_a_thread_takes_one_turn_at_a_time(chat, model):
    model.script(hang())
    chat.start("Hello")
    busy = (409, {"error": "turn_in_progress", "message": "Another turn is already in progress on this thread."})
    assert answer(chat.post(message="Again")) == answer(chat.post(resume=APPROVE)) == busy
    chat.request("POST", "cancel")


@pytest.mark.parametrize("decision", ["approve", "reject"])
def test_resume_needs_a_waiting_save(chat, decision):
    assert answer(chat.post(resume={"decision": decision})) == (
        409,
        {"error": "no_pending_approval", "message": "This thread has no save waiting for approval."},
    )
    assert chat.say("Hello", "Hi.")["status"] == "answered"


def test_without_checkpoint_storage(cast, settings):
    settings.COMPOSER_CHECKPOINTS = False
    for route in ("POST", "chat"), ("GET", "history"), ("DELETE", "thread"):
        assert answer(knock(cast, cast.owner, *route)) == (503, UNAVAILABLE)
    assert knock(cast, cast.owner, "GET", "turn").json()["state"] == "idle"
    assert knock(cast, cast.owner, "GET", "ws/docs").status_code == 200


def test_a_turn_is_refused_when_redis_is_down_and_its_card_stays(chat, shop, monkeypatch):
    chat.say("Restock", to_card(restock()))
    with monkeypatch.context() as patch:
        patch.setattr(job_queue(), "connection", Redis("127.0.0.1", free_port(), retry=None))
        status, detail = answer(chat.post(resume=APPROVE))
    assert (status, detail["error"]) == (503, "composer_unavailable")
    assert chat.approve()["status"] == "saved"


def test_socket_docs_take_only_a_jwt(cast):
    assert knock(cast, cast.outsider, "GET", "ws/docs").status_code == 200
    assert knock(cast, cast.anonymous, "GET", "ws/docs").status_code == 401
    assert knock(cast, cast.owner.api_key(), "GET", "ws/docs").status_code == 403
