import re
from datetime import timedelta

import pytest
from django.utils import timezone

from composer.models import Thread
from tests.support.browser import session_client
from tests.support.cast import Cast
from tests.support.composer import Chat
from tests.support.model import fail, hang

CHECKPOINTS = "/root/composer/checkpoints"


def test_checkpoints_are_listed_for_operators_with_size_and_age(cast, chat):
    result = chat.say("Private words", "Hi.")
    listed = cast.root.get(CHECKPOINTS, {"limit": 1})
    (item,) = listed.json()["items"]
    assert (item["thread_id"], item["chatroom_id"], item["message_count"]) == (
        result["thread_id"],
        str(cast.room.id),
        2,
    )
    assert item["size_bytes"] > 100 and 0 <= item["age_seconds"] < 60 and "Private words" not in listed.text
    assert cast.manager.get(CHECKPOINTS).status_code == 403
    assert cast.manager.post(f"{CHECKPOINTS}/reset", {"company_id": cast.company.id}).status_code == 403


@pytest.mark.parametrize("key", ["thread_id", "chatroom_id", "company_id", "older_than_days"])
def test_reset_drops_only_what_matches(cast, chat, model, key):
    other = Chat(Cast().owner, model)
    other.say("Hello", "Hi.")
    thread_id = chat.say("Hello", "Hi.")["thread_id"]
    Thread.objects.filter(id=thread_id).update(updated_at=timezone.now() - timedelta(days=31))
    value = {"thread_id": thread_id, "chatroom_id": cast.room.id, "company_id": cast.company.id, "older_than_days": 30}
    assert cast.root.post(f"{CHECKPOINTS}/reset", {key: value[key]}).json() == {"deleted": 1}
    assert (len(chat.history()["messages"]), len(other.history()["messages"])) == (0, 2)


def test_reset_needs_a_condition(cast):
    assert cast.root.post(f"{CHECKPOINTS}/reset", {"thread_id": None}).status_code == 422


def test_the_admin_resets_a_thread_and_its_turn_and_shows_no_content(cast, chat, model):
    model.script(hang())
    handle = chat.start("Private words")
    model.wait_for_requests(1)
    operator = session_client(cast.root)
    listed = operator.get("/admin/composer/thread/", {"q": cast.owner.username})
    detail = operator.get(f"/admin/composer/thread/{handle['thread_id']}/change/")
    sealed = Thread.objects.get(id=handle["thread_id"]).sealed_checkpoint
    assert detail.status_code == 200 and sealed[:40] not in listed.text + detail.text
    operator.post(re.search(r'formaction="([^"]+)"[^>]*>Reset<', listed.text)[1])
    assert (chat.history()["messages"], chat.turn()["error"]["error"]) == ([], "turn_cancelled")


def test_the_admin_resets_selected_threads(cast, chat):
    thread_id = chat.say("Hello", "Hi.")["thread_id"]
    session_client(cast.root).post(
        "/admin/composer/thread/", {"action": "reset_selected", "_selected_action": thread_id}
    )
    assert chat.history()["messages"] == []


def test_the_admin_shows_a_failed_turns_real_cause(cast, chat):
    chat.say("Hello", "Hi.")
    result = chat.say("Again", fail(401, "Incorrect API key"))
    assert "Incorrect" not in str(result)
    page = session_client(cast.root).get("/admin/composer/turn/", {"trouble": "yes", "q": cast.owner.username})
    assert "HTTP 401" in page.text and "Incorrect API key" in page.text
    assert page.context["cl"].result_count == 1
