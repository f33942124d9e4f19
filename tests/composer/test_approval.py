from concurrent.futures import ThreadPoolExecutor

import pytest

from chatrooms.core.models import Membership
from composer.threads.checkpoints import load_checkpoint
from composer.threads.dry_runs import try_draft
from tests.support.composer import (
    APPROVE,
    Chat,
    assert_each_call_has_one_result,
    created,
    make_table,
    restock,
    to_card,
    tool_results,
)
from tests.support.model import call, calls
from tests.support.program import example

ONE = {"sku": "A1", "qty": 1}
WRITE = ("write_draft", {"command": restock()})
SAVE = ("save_command", {})
NOTES = {"name": "Notes", "columns": [{"name": "Text", "type": "text"}]}


def note(table="Notes", name="Note"):
    step = {"kind": "insert", "table": table, "values": {"Text": "$input.text"}}
    return restock(name, inputs=[{"name": "text", "type": "text"}], steps=[step])


def refusal_read_next(chat):
    """Why the approved save failed, as the model reads it in the next turn."""
    chat.say("Why?", "Because.")
    (error,) = tool_results(chat.model.requests[-1])[-1]["errors"]
    return error["status"], error["detail"]["error"]


def test_the_card_has_plain_words_and_callback_hosts(chat, shop):
    callbacks = [{"name": "erp", "url": "https://erp.example/hook"}]
    command = restock(callbacks=callbacks, triggers=[{"on": "succeeded", "callback": "erp"}])
    card = chat.say("Restock", to_card(command, text="This only reads."))["pending_approval"]
    (step,) = card["steps"]
    assert "Products" in step["text"] and "Stock" in step["text"] and step["writes"]
    assert (card["callback_hosts"], card["changes"], card["agent_tool_name"]) == (["erp.example"], [], None)


def test_the_card_is_in_the_language_of_the_request(chat, model, shop):
    model.script(to_card(restock()))
    body = {"client_id": chat.client_id, "message": "補貨"}
    handle = chat.person.post(f"{chat.url}/chat", body, headers={"Accept-Language": "zh-TW"}).json()
    assert "修改" in chat.result(handle)["pending_approval"]["steps"][0]["text"]


def test_the_card_tries_other_inputs_and_keeps_none(cast, chat, shop):
    checkpoint = load_checkpoint(chat.say("Restock", to_card(restock(), ONE))["thread_id"])

    def dry_run(inputs=ONE):
        return try_draft(cast.owner.access, checkpoint, inputs)

    assert dry_run({"sku": "A1", "qty": 5}).effects[0]["after"]["Stock"] == 15
    assert dry_run({"sku": "none", "qty": 5}).error["error"] == "row_not_found"
    assert dry_run({"sku": "A1"}).error["error"] == "invalid_inputs"
    assert dry_run().effects[0]["after"]["Stock"] == 11


@pytest.mark.parametrize("answer", [{"resume": {"decision": "reject", "message": "Cap it"}}, {"message": "Cap it"}])
def test_a_rejection_or_a_message_hands_the_reason_to_the_model(chat, model, shop, answer):
    chat.say("Restock", calls(WRITE, ("validate_draft", {}), SAVE))
    model.script("Will do.")
    result = chat.result(chat.start(**answer))
    assert (result["status"], result["pending_approval"], chat.commands()) == ("answered", None, [])
    request = model.requests[-1]
    assert_each_call_has_one_result(request)
    assert tool_results(request)[-1] == {"saved": False, "rejected_by_user": True, "reason": "Cap it"}
    assert request["messages"][-1]["role"] == "tool"
    assert [message["content"] for message in chat.history()["messages"]] == ["Restock", "Cap it", "Will do."]
    assert chat.post(resume=APPROVE).status_code == 409


def test_a_rejection_needs_no_reason(chat, model, shop):
    chat.say("Restock", to_card(restock()))
    model.script("What should change?")
    assert chat.result(chat.start(resume={"decision": "reject"}))["status"] == "answered"


def test_of_many_approvals_at_once_one_takes_effect(cast, chat, shop, server):
    chat.say("Restock", to_card(restock()))
    body = {"client_id": chat.client_id, "resume": APPROVE}
    with cast.owner.http(server) as http, ThreadPoolExecutor(6) as pool:
        responses = list(pool.map(lambda _: http.post(f"{chat.url}/chat", json=body), range(6)))
    assert sorted(response.status_code for response in responses) == [202] + [409] * 5
    assert chat.turn(wait_seconds=60)["result"]["status"] == "saved"
    assert chat.post(resume={"decision": "reject"}).status_code == 409
    assert len(chat.commands()) == 1


def test_a_stale_card_cannot_approve_a_newer_draft(chat, shop):
    old = chat.say("Restock", to_card(restock()))["pending_approval"]["approval_id"]
    new = chat.say("Rename it", to_card(restock("Refill")))["pending_approval"]["approval_id"]
    assert chat.post(resume=APPROVE | {"approval_id": old}).json()["detail"]["error"] == "no_pending_approval"
    assert chat.result(chat.start(resume=APPROVE | {"approval_id": new}))["saved"]["name"] == "Refill"


def test_calls_after_save_command_cannot_change_what_is_saved(chat, shop):
    result = chat.say("Restock", calls(WRITE, SAVE, ("write_draft", {"command": restock("Swapped")}), SAVE))
    assert result["draft"]["name"] == result["pending_approval"]["name"] == "Restock"
    assert chat.approve()["saved"]["name"] == "Restock"


def test_an_invalid_draft_never_reaches_the_card(chat, shop):
    _, refused = chat.use(("write_draft", {"command": note("Nowhere")}), SAVE)
    (error,) = refused["errors"]
    assert (refused["saved"], error["status"], error["detail"]["errors"][0]["error"]) == (False, 422, "unknown_table")
    assert chat.history()["pending_approval"] is None


def test_an_older_draft_is_not_offered_when_its_rewrite_failed(chat, shop):
    chat.use(WRITE)
    assert [result["error"] for result in chat.use(("write_draft", '{"command": {"na'), SAVE)] == [
        "invalid_arguments",
        "not_run",
    ]


def test_a_taken_name_is_refused_before_the_card_and_after_it(cast, chat, shop):
    chat.say("Restock", to_card(restock()))
    created(cast.owner.post(f"{cast.url}/commands", restock()))
    result = chat.approve()
    assert (result["status"], result["pending_approval"], result["draft"]) == ("answered", None, restock())
    assert result["assistant_message"].startswith("The command was not saved: ")
    assert refusal_read_next(chat) == (409, "name_conflict")
    assert chat.use(SAVE)[0]["errors"][0]["detail"]["error"] == "name_conflict"


def test_the_composer_gives_no_rights_over_a_table(cast, chat, model, shop):
    _, refused = Chat(cast.member, model).use(WRITE, SAVE)
    assert (refused["saved"], chat.commands()) == (False, [])


def test_rights_lost_after_the_card_refuse_the_save(cast, chat, model, shop):
    table = f"{cast.url}/tables/{shop['Products']['id']}"
    cast.owner.patch(table, {"moderator_ids": [cast.member.id]})
    chat = Chat(cast.member, model)
    assert chat.say("Restock", to_card(restock()))["status"] == "awaiting_approval"
    cast.owner.patch(table, {"moderator_ids": []})
    assert (chat.approve()["status"], refusal_read_next(chat)) == ("answered", (403, "forbidden"))
    Membership.objects.filter(user=cast.member.id).delete()
    assert chat.post(resume=APPROVE).status_code == 403


def test_a_tag_made_after_the_card_refuses_the_save(cast, chat, shop):
    chat.say("Order", to_card(example("place-order.json")))
    created(cast.owner.post(f"{cast.url}/tags", {"name": "Stock", "table_ids": [shop["Products"]["id"]]}))
    assert (chat.approve()["status"], chat.commands()) == ("answered", [])


def test_a_name_that_moved_to_another_table_refuses_the_save(cast, chat):
    shown = make_table(cast.owner, "Notes")
    chat.say("Note", to_card(note()))
    cast.owner.patch(f"{cast.url}/tables/{shown['id']}", {"name": "Old notes"})
    make_table(cast.owner, "Notes")
    assert (chat.approve()["status"], chat.commands()) == ("answered", [])


@pytest.mark.parametrize(
    ("final", "examples"),
    [
        (restock(), [{"name": "範例", "inputs": ONE}]),
        (
            restock(examples=[{"name": "Own", "inputs": ONE | {"qty": 2}}]),
            [{"name": "Own", "inputs": ONE | {"qty": 2}}],
        ),
        (note(), []),
    ],
    ids=["previewed", "written", "stale"],
)
def test_the_previewed_inputs_become_the_example(cast, chat, shop, final, examples):
    make_table(cast.owner, "Notes")
    chat.say("Restock", calls(WRITE, ("preview_example", {"inputs": ONE}), ("write_draft", {"command": final}), SAVE))
    chat.approve()
    assert (chat.commands()[0]["definition"].get("examples") or []) == examples


def test_proposed_tables_are_made_with_the_command(cast, chat):
    def table_names():
        return [table["name"] for table in cast.owner.get(f"{cast.url}/tables").json()["items"]]

    proposal = ("propose_tables", {"tables": [NOTES]})
    preview = ("preview_example", {"inputs": {"text": "Hi"}})
    result = chat.say("Keep notes", calls(proposal, ("write_draft", {"command": note()}), preview, SAVE))
    card = result["pending_approval"]
    assert (card["proposed_tables"], card["table_ids"], result["example"]["dry_run"]) == ([NOTES], [], None)
    assert table_names() == []
    path = chat.approve()["saved"]["execute_path"]
    assert table_names() == ["Notes"]
    assert cast.owner.post(path, {"inputs": {"text": "Hi"}}).json()["effects"][0]["after"] == {"Text": "Hi"}


def test_a_refused_save_leaves_no_proposed_table(cast, chat, shop):
    chat.say("Keep notes", calls(("propose_tables", {"tables": [NOTES]}), ("write_draft", {"command": note()}), SAVE))
    created(cast.owner.post(f"{cast.url}/commands", restock("Note")))
    assert chat.approve()["status"] == "answered"
    assert len(cast.owner.get(f"{cast.url}/tables").json()["items"]) == len(shop)


def test_a_proposal_passes_the_gates_of_a_new_table_and_can_be_withdrawn(chat, shop):
    taken, odd, _, written, withdrawn = chat.use(
        ("propose_tables", {"tables": [NOTES | {"name": "Products"}]}),
        ("propose_tables", {"tables": [NOTES | {"columns": [{"name": "A", "type": "blob"}]}]}),
        ("propose_tables", {"tables": [NOTES]}),
        ("write_draft", {"command": note()}),
        ("propose_tables", {"tables": []}),
    )
    assert (taken["error"], odd["error"]) == ("name_conflict", "invalid_request")
    assert (written["validation"]["valid"], withdrawn["validation"]["valid"]) == (True, False)


def test_empty_arguments_are_an_empty_object(chat, shop):
    chat.use(WRITE)
    assert chat.say("Save it", call("save_command", ""))["status"] == "awaiting_approval"
