import asyncio
import threading
import time
from contextlib import suppress
from datetime import timedelta
from unittest.mock import patch

import pytest
from django.db import connection, transaction
from django.utils import timezone
from psycopg import Cursor

from chatrooms.core.storage.redis import redis
from chatrooms.tables.locks import lock_tables
from commands.language.definition import OpenDefinition
from composer import limits
from composer.agent import window
from composer.models import Thread, Turn
from composer.turns.ending import prune_turns
from composer.turns.status import latest_status
from tests.support.cast import Cast
from tests.support.composer import APPROVE, Chat, assert_each_call_has_one_result, restock, signature_of, to_card
from tests.support.model import call, calls, fail, hang, say

FAILED = "這一輪處理失敗,請再試一次或換個說法。"
LOST = {
    "status": 504,
    "error": "turn_lost",
    "message": "The turn never reported a result; DELETE /thread resets the thread.",
}
CANCELLED = {"status": 503, "error": "turn_cancelled", "message": "The turn was cancelled before it finished."}
WRITE = ("write_draft", {"command": restock()})


def backdate(handle, field, **ago):
    Turn.objects.filter(id=handle["turn_id"]).update(**{field: timezone.now() - timedelta(**ago)})


def test_a_turn_is_idle_then_running_then_done(chat, model):
    assert chat.turn(wait_seconds=60)["state"] == "idle"
    gate = threading.Event()
    model.script(say("Hi.", gate=gate))
    handle = chat.start("Hello")
    first, later = chat.turn(), chat.turn(wait_seconds=0.2)
    assert (first["state"], later["state"], later["turn_id"]) == ("running", "running", handle["turn_id"])
    assert later["elapsed_seconds"] >= first["elapsed_seconds"] + 0.19
    threading.Timer(0.1, gate.set).start()
    assert chat.result(handle) == {
        "thread_id": handle["thread_id"],
        "turn_id": handle["turn_id"],
        "status": "answered",
        "assistant_message": "Hi.",
        "todos": [],
        **dict.fromkeys(["draft", "validation", "example", "pending_approval", "saved"]),
    }


@pytest.mark.parametrize(("seconds", "status"), [(60, 200), (61, 422), (-1, 422), ("soon", 422), ("nan", 422)])
def test_wait_seconds_is_at_most_60(cast, seconds, status):
    assert Chat(cast.owner).request("GET", "turn", wait_seconds=seconds).status_code == status


def test_a_superseded_turn_never_gives_a_newer_result(chat, model):
    gate = threading.Event()
    old = chat.say("One", "First.")["turn_id"]
    model.script(say("Second.", gate=gate))
    handle = chat.start("Two")
    assert (chat.turn(turn_id=old)["state"], chat.turn(turn_id=old)["elapsed_seconds"]) == ("running", None)
    gate.set()
    chat.wait(handle)
    assert (chat.turn(turn_id=old)["state"], chat.turn(turn_id=old)["result"]) == ("idle", None)
    assert chat.turn()["result"]["assistant_message"] == "Second."
    assert 0 < redis().ttl(f"composer:result:{old}") <= 60


def test_an_old_turn_is_idle_and_its_conversation_stays(chat):
    result = chat.say("Hello", "Hi.")
    assert 0 < redis().ttl(f"composer:result:{result['turn_id']}") <= 3600
    backdate(result, "finished_at", hours=6)
    assert chat.turn()["state"] == "idle"
    backdate(result, "started_at", days=31)
    prune_turns()
    assert not Turn.objects.filter(id=result["turn_id"])
    assert len(chat.history()["messages"]) == 2


def statements_of(action):
    with patch.object(Cursor, "execute", autospec=True, side_effect=Cursor.execute) as execute:
        action()
    return [str(each.args[1]) for each in execute.call_args_list]


def test_polling_is_one_query_and_reads_no_checkpoint(chat):
    thread_id = chat.say("Hello", "Hi.")["thread_id"]
    assert ["composer_thread" in sql for sql in statements_of(lambda: latest_status(thread_id))] == [False]


def test_a_draft_is_compiled_once_and_its_thread_stored_twice_on_the_way_to_the_card(chat, model, shop, held_jobs):
    model.script(to_card(restock(), {"sku": "A1", "qty": 1}))
    handle = chat.start("Restock")
    with patch.object(OpenDefinition, "compile", autospec=True, side_effect=OpenDefinition.compile) as compiling:
        statements = statements_of(lambda: asyncio.run(held_jobs[0]()))
    assert chat.result(handle)["status"] == "awaiting_approval"
    assert (compiling.call_count, sum("INTO composer_thread" in sql for sql in statements)) == (1, 2)


def test_a_whole_number_past_64_bits_comes_back_exactly(chat, shop):
    command = restock(inputs=[{"name": "sku", "type": "text"}, {"name": "qty", "type": "integer", "max": 10**30}])
    assert chat.say("Restock", call("write_draft", {"command": command}), "Drafted.")["draft"] == command
    assert chat.say("Thanks", "Welcome.")["draft"] == chat.history()["draft"] == command


def test_an_earlier_draft_comes_back_with_later_answers(chat, shop):
    first = chat.say("Restock", calls(WRITE, ("preview_example", {"inputs": {"sku": "A1", "qty": 1}})), "Drafted.")
    later = chat.say("Thanks", "Welcome.")
    for key in "draft", "validation", "example":
        assert first[key] == later[key] == chat.history()[key] is not None


@pytest.mark.parametrize("reply", [fail(400, "context overflow"), say("")], ids=["refused", "empty"])
def test_a_failed_turn_has_the_fixed_message_and_keeps_its_progress(chat, shop, reply):
    result = chat.say("Restock", calls(WRITE), reply)
    assert (result["status"], result["assistant_message"]) == ("failed", FAILED)
    assert (result["draft"], result["validation"], result["example"]) == (None, None, None)
    assert chat.history()["draft"] == restock()
    assert chat.say("Again", call("save_command"))["status"] == "awaiting_approval"


def test_a_turn_fails_at_its_time_limit(chat, model, held_jobs, monkeypatch):
    assert limits.TURN_SECONDS == 1500
    monkeypatch.setattr(limits, "TURN_SECONDS", 0.3)
    model.script(hang())
    handle = chat.start("Hello")
    asyncio.run(held_jobs[0]())
    assert chat.result(handle)["status"] == "failed"


def test_the_turn_log_names_an_unexpected_error_without_its_text(chat, model, held_jobs, monkeypatch):
    monkeypatch.setattr(window, "entry_for", lambda reply: int(reply.text))
    model.script("A secret")
    handle = chat.start("Hello")
    asyncio.run(held_jobs[0]())
    assert Turn.objects.get(id=handle["turn_id"]).cause == "ValueError: see the worker's log."


def test_a_turn_still_running_after_1620_seconds_is_lost(chat, model):
    model.script(hang())
    handle = chat.start("Hello")
    model.wait_for_requests(1)
    backdate(handle, "started_at", seconds=1610)
    assert chat.turn()["state"] == "running"
    backdate(handle, "started_at", seconds=1621)
    assert (chat.turn()["state"], chat.turn()["error"]) == ("error", LOST)
    assert chat.say("Again", "Hi.")["status"] == "answered"


def test_a_shutdown_cancels_the_turn_and_keeps_its_progress(chat, model, shop, held_jobs):
    model.script(calls(WRITE), hang())
    handle = chat.start("Restock")

    async def interrupt():
        job = asyncio.create_task(held_jobs[0]())
        await asyncio.to_thread(model.wait_for_requests, 2)
        job.cancel()
        with suppress(asyncio.CancelledError):
            await job

    asyncio.run(interrupt())
    assert (chat.wait(handle)["error"], chat.history()["draft"]) == (CANCELLED, restock())


def test_an_unreadable_checkpoint_is_an_internal_error_that_delete_mends(chat):
    Thread.objects.filter(id=chat.say("Hello", "Hi.")["thread_id"]).update(sealed_checkpoint="damaged")
    error = chat.wait(chat.start("Again"))["error"]
    assert (error["status"], error["error"]) == (500, "internal_error")
    chat.request("DELETE", "thread")
    assert chat.say("Again", "Hi.")["status"] == "answered"


def test_cancel_stops_the_turn_and_leaves_no_dangling_call(chat, model, shop):
    delegate = ("task", {"subagent_type": "dsl-builder", "description": "Write it"})
    model.script(calls(delegate, ("validate_draft", {}), ("save_command", {})), calls(WRITE), hang())
    handle = chat.start("Restock")
    model.wait_for_requests(3)
    cancellation = chat.request("POST", "cancel").json()
    assert (cancellation["cancelled"], cancellation["turn_id"]) == (True, handle["turn_id"])
    assert chat.turn()["error"] == CANCELLED
    assert chat.request("POST", "cancel").json()["cancelled"] is False
    assert chat.say("Go on", "Yes.")["draft"] == restock()
    assert_each_call_has_one_result(model.requests[-1])
    assert str(model.requests[-1]).count("interrupted") == 3


def test_a_cancelled_turn_writes_nothing_over_its_successor(chat, model, held_jobs):
    chat.start("Old")
    chat.request("POST", "cancel")
    model.script("Hi.")
    handle = chat.start("New")
    for job in held_jobs:
        asyncio.run(job())
    assert chat.result(handle)["assistant_message"] == "Hi."
    assert [message["content"] for message in chat.history()["messages"]] == ["New", "Hi."]


def test_a_save_is_reported_even_if_redis_lost_the_result(chat, shop):
    chat.say("Restock", to_card(restock()))
    result = chat.result(chat.start(resume=APPROVE))
    redis().delete(f"composer:result:{result['turn_id']}")
    assert (chat.turn()["result"]["status"], chat.turn()["result"]["saved"]) == ("saved", result["saved"])


def test_a_dead_workers_turn_is_lost_within_20_seconds(cast, chat, model, shop, worker, server, dial):
    socket = dial(server, signature=signature_of(cast.owner), client_id=chat.client_id)
    socket.receive()
    model.script(calls(WRITE), hang())
    handle = chat.start("Restock")
    model.wait_for_requests(2)
    worker.kill()
    died = time.monotonic()
    assert chat.wait(handle)["error"] == LOST
    assert time.monotonic() - died < 20
    assert socket.until("error")[-1] == {"event": "error", **LOST}
    worker.start()
    assert chat.say("Go on", call("save_command"))["status"] == "awaiting_approval"
    assert_each_call_has_one_result(model.requests[-1])


def test_dry_runs_behind_one_rooms_lock_do_not_hold_up_another_room(cast, chat, model, shop):
    locked, release = threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic():
            lock_tables([shop["Products"]["id"]])
            locked.set()
            release.wait(60)
        connection.close()

    threading.Thread(target=write_slowly).start()
    locked.wait()
    try:
        model.script(*[to_card(restock(), {"sku": "A1", "qty": 1})] * 12)
        handles = [Chat(cast.owner, client_id=f"tab-{number}").start("Restock") for number in range(12)]
        model.wait_for_requests(12)
        assert Chat(Cast().owner, model).say("Hello", "Hi.")["status"] == "answered"
    finally:
        release.set()
    assert {chat.result(handle)["example"]["dry_run"]["status"] for handle in handles} == {"succeeded"}
