import asyncio
import threading

from chatrooms.core.rooms.chatrooms import create_room
from chatrooms.core.storage.redis import redis
from composer import limits
from composer.threads.addresses import ThreadAddress
from composer.threads.checkpoints import Checkpoint, Entry, load_checkpoint, store_checkpoint
from tests.support.composer import APPROVE, Chat, assert_each_call_has_one_result, restock, to_card
from tests.support.model import call, calls, fail, say


def test_a_new_thread_has_an_empty_history(cast):
    history = Chat(cast.owner).history()
    empty = dict.fromkeys(["draft", "validation", "example", "pending_approval"])
    assert history == {"thread_id": history["thread_id"], "messages": [], **empty}


def test_each_tab_user_and_room_has_its_own_thread(cast, chat, shop):
    chat.say("Restock", to_card(restock()))
    elsewhere = Chat(cast.owner)
    elsewhere.url = chat.url.replace(str(cast.room.id), str(create_room(cast.owner.user, "Other", None).id))
    histories = [other.history() for other in (Chat(cast.owner, client_id="tab-2"), Chat(cast.member), elsewhere)]
    assert [(history["messages"], history["draft"]) for history in histories] == [([], None)] * 3
    assert len({history["thread_id"] for history in [*histories, chat.history()]}) == 4


def test_history_has_text_only_and_nothing_of_tools_or_subagents(chat, shop):
    delegate = call("task", {"subagent_type": "schema-analyst", "description": "Look"}, text="Looking.")
    chat.say("你好", call("list_tables"), delegate, "The subagent's report.", "Found it.")
    assert chat.history()["messages"] == [
        {"role": "user", "content": "你好"},
        {"role": "assistant", "content": "Looking."},
        {"role": "assistant", "content": "Found it."},
    ]


def test_a_long_thread_shows_500_messages_and_fits_the_models_context(cast, chat, model, shop):
    chat.say("Restock", calls(("write_draft", {"command": restock("Kept draft")})), "Drafted.")
    address = ThreadAddress.of(cast.owner.access, chat.client_id)
    checkpoint = load_checkpoint(address.id)
    checkpoint.entries += [Entry(role=("user", "assistant")[n % 2], text=f"{n} " + "話" * 300) for n in range(600)]
    store_checkpoint(address, checkpoint)

    chat.say("The last", "Yes.")
    messages = chat.history()["messages"]
    assert (len(messages), messages[0]["content"][:4], messages[-1]["content"]) == (500, "102 ", "Yes.")
    system, *sent = model.requests[-1]["messages"]
    assert sum(len(message["content"].encode()) for message in sent) < limits.CONVERSATION_BYTES
    assert (sent[0]["role"], sent[-1]["content"]) == ("user", "The last")
    assert "Kept draft" in system["content"]
    assert len(load_checkpoint(address.id).entries) < 510


def test_messages_that_get_no_answer_do_not_pile_up(chat, model):
    model.respond = lambda request: fail(400)
    for _ in range(6):
        thread_id = chat.say("x" * limits.MESSAGE_CHARACTERS)["thread_id"]
    assert sum(entry.in_context for entry in load_checkpoint(thread_id).entries) <= 3


def test_a_transcript_keeps_500_messages_of_the_greatest_length():
    entries = [Entry(role="user", text=f"{n:<20000}") for n in range(500)]
    assert [int(message["content"]) for message in Checkpoint(entries=entries).transcript] == [*range(500)]


def test_one_long_turn_sheds_old_calls_and_keeps_the_request(chat, model, shop):
    big = restock() | {"description": "x" * 15_000}
    chat.say("The request", *[call("write_draft", {"command": big})] * 10, "Done.")
    for request in model.requests:
        assert_each_call_has_one_result(request)
        assert request["messages"][1]["content"] == "The request"
        assert len(str(request["messages"][1:])) < limits.CONVERSATION_BYTES


def test_delete_drops_the_conversation_and_no_saved_command(chat, shop):
    chat.say("Restock", to_card(restock()))
    chat.approve()
    result = chat.say("Another", to_card(restock("Another")))
    assert chat.request("DELETE", "thread").json() == {"thread_id": result["thread_id"], "deleted": True}
    assert (load_checkpoint(result["thread_id"]), chat.turn()["state"]) == (Checkpoint(), "idle")
    assert chat.post(resume=APPROVE).status_code == 409
    assert len(chat.commands()) == 1


def test_delete_cancels_a_live_turn_and_frees_the_client_id(chat, model):
    gate = threading.Event()
    model.script(say("Too late.", gate=gate))
    handle = chat.start("Old")
    model.wait_for_requests(1)
    chat.request("DELETE", "thread")
    gate.set()
    assert chat.wait(handle)["error"]["error"] == "turn_cancelled"
    chat.say("New", "Hi.")
    assert [message["content"] for message in chat.history()["messages"]] == ["New", "Hi."]


def test_nothing_is_saved_after_delete_returns(chat, shop, request):
    chat.say("Restock", to_card(restock()))
    held_jobs = request.getfixturevalue("held_jobs")
    chat.start(resume=APPROVE)
    chat.request("DELETE", "thread")
    asyncio.run(held_jobs[0]())
    assert chat.commands() == []


def test_delete_racing_an_approval_reports_what_really_happened(chat, shop):
    for attempt in range(6):
        chat.say("Restock", to_card(restock(f"Race {attempt}")))
        handle = chat.start(resume=APPROVE)
        threading.Event().wait(attempt * 0.01)
        chat.request("DELETE", "thread")
        was_saved = f"Race {attempt}" in [command["name"] for command in chat.commands()]
        assert chat.wait(handle)["state"] == ("idle" if was_saved else "error")


def test_delete_frees_the_client_id_even_when_storage_fails(chat, held_jobs, settings):
    chat.start("Stuck")
    settings.COMPOSER_CHECKPOINTS = False
    assert chat.request("DELETE", "thread").status_code == 503
    settings.COMPOSER_CHECKPOINTS = True
    assert chat.post(message="Again").status_code == 202
    chat.request("POST", "cancel")


def test_history_has_the_turns_dry_run_and_makes_another_once_that_has_expired(cast, chat, shop):
    result = chat.say("Restock", to_card(restock(), {"sku": "A1", "qty": 1}))
    record_id = result["example"]["dry_run"]["effects"][0]["record_id"]
    cast.owner.patch(f"{cast.url}/tables/{shop['Products']['id']}/records/{record_id}", {"values": {"Stock": 50}})
    assert chat.history()["example"] == result["example"]
    redis().delete(f"composer:result:{result['turn_id']}")
    assert chat.history()["example"]["dry_run"]["effects"][0]["after"]["Stock"] == 51
