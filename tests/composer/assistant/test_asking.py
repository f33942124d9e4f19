import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from django.db import transaction

from tests.support.assistant import Assistant, count_of
from tests.support.composer import assert_each_call_has_one_result, signature_of
from tests.support.model import call, calls, fail
from tests.support.tables import ok
from tests.support.writing import at_once

BY_COUNTRY = {
    "from": "Customers",
    "group_by": [{"name": "Country", "value": "$row.Country"}],
    "select": [{"name": "Count", "value": "count($rows)"}],
}


def test_one_model_call_gives_an_answer_that_is_read_again_with_present_rights(cast, shop, owner, rep):
    result = owner.does("ask", query=BY_COUNTRY, title="Customers by country", chart="bar")
    (answer,) = result["answers"]
    assert (result["status"], result["assistant_message"]) == ("answered", "Here it is.")
    assert answer["columns"] == [{"name": "Country", "type": "text"}, {"name": "Count", "type": "integer"}]
    assert answer["rows"] == [["Germany", 2], ["USA", 1], ["Venezuela", 1]]
    assert answer["words"] and (answer["title"], answer["chart"]) == ("Customers by country", "bar")
    assert ok(cast.owner.post(f"{cast.url}/query", {"query": answer["query"]}))["rows"] == answer["rows"]

    assert rep.ask(BY_COUNTRY)["rows"] == [["Germany", 1], ["USA", 1]]
    ok(shop.customers.change("Country", name="Land"))
    ok(shop.customers.patch(3, {"Rep": None}))
    assert rep.history()["messages"][-1]["items"][0]["rows"] == [["Germany", 1]]
    ok(cast.owner.patch(shop.customers.url, {"member_access": "none"}))
    (shown,) = rep.history()["messages"][-1]["items"]
    assert (shown["rows"], shown["query"], shown["error"]["error"]) == ([], None, "forbidden")


def test_a_faulty_query_goes_back_to_the_model_and_a_follow_up_sees_the_last_one(shop, owner, model):
    faulty = call("ask", {"query": count_of("Customers", "$row.Contry = 'USA'")}, text="Wrong words.")
    result = owner.say("How many?", faulty, call("ask", {"query": BY_COUNTRY}, text="Right words."))
    assert "Country" in owner.last_result["errors"][0]["hint"]
    assert len(result["answers"]) == 1
    assert [message["content"] for message in owner.history()["messages"]] == ["How many?", "Right words."]

    both = calls(("ask", {"query": BY_COUNTRY, "chart": "pie"}), ("ask", {"query": json.dumps({"from": "Products"})}))
    assert [len(answer["rows"]) for answer in owner.say("As a pie, and the products", both)["answers"]] == [3, 3]
    assert "count($rows)" in json.dumps(model.requests[-1]["messages"][1:])
    assert_each_call_has_one_result(model.requests[-1])


def test_a_text_that_no_record_has_is_never_a_silent_zero(shop, owner, rep):
    def asked(where, by=owner):
        answer = by.ask(count_of("Customers", where))
        return answer["rows"][0][0], [(note["used"], note["near"]) for note in answer["notes"]]

    assert asked("$row.Country = 'Germany' and icontains($row.Name, 'SEE')") == (1, [])
    assert asked("$row.Country in ['germany ', 'USA']") == (3, [("Germany", [])])
    assert asked("$row.Name = 'alfki'") == (1, [("ALFKI", [])])
    for test in (
        "lower($row.Country) = 'germny'",
        "iequals($row.Country, 'Germny')",
        "icontains($row.Country, 'Germny')",
    ):
        count, [(used, near)] = asked(test)
        assert (count, used, near[0]) == (0, None, "Germany")
    count, [(used, near)] = asked("$row.Country = 'Venezuela'", rep)
    assert (count, used, sorted(near)) == (0, None, ["Germany", "USA"])

    for query in (
        count_of("Sales", "$row.Customer.Country = 'Nowhere'"),
        count_of("Customers", "$row.Rep.name = 'Nowhere'"),
        {"from": BY_COUNTRY, "where": "$row.Country = 'Nowhere'"},
        {**BY_COUNTRY, "having": "$row.Country = 'Nowhere'"},
        count_of("Products", "count(matching('Customers', 'Country', 'Nowhere')) > 0"),
    ):
        assert [note["text"] for note in owner.ask(query)["notes"]] == ["Nowhere"], query


def test_a_picked_value_stands_for_its_text_from_then_on(shop, owner, rep):
    query = count_of("Customers", "$row.Country = 'United States'")
    (note,) = owner.ask(query)["notes"]
    pick = {"column_id": note["column_id"], "text": note["text"]}
    assert ok(owner.send("pick", **pick, value="USA"))["messages"][-1]["items"][0]["rows"] == [[1]]
    assert owner.ask(query)["rows"] == [[1]]

    rep.ask(query)
    (hidden,) = ok(rep.send("pick", **pick, value="Venezuela"))["messages"][-1]["items"]
    assert hidden["notes"][0]["used"] is None


def test_a_question_can_start_from_a_saved_view(cast, shop, owner, rep, model):
    spec = {"name": "By country", "query": BY_COUNTRY, "chart": "pie", "shared": True}
    view = ok(cast.owner.post(f"{cast.url}/views", spec), 201)
    ok(cast.owner.post(f"{cast.url}/views", {"name": "My own", "query": BY_COUNTRY}), 201)
    answer = rep.ask({"from": "By country"})
    assert (answer["title"], answer["chart"], answer["query"]) == ("By country", "pie", view["query"])
    prompt = model.requests[0]["messages"][0]["content"]
    assert '"By country": ["Country","Count"]' in prompt and "My own" not in prompt
    assert rep.is_refused("ask", query={"from": "My own"})["errors"]

    assert owner.ask(count_of({"from": "By country", "where": "$row.Count = 1"}, "true"))["rows"] == [[2]]
    ok(cast.owner.delete(f"{cast.url}/views/{view['id']}"), 204)
    assert owner.history()["messages"][-1]["items"][0]["error"]["error"] == "not_found"


def test_a_failed_turn_keeps_its_message_and_sending_it_again_adds_nothing(shop, owner):
    assert owner.say("How many?", fail(400))["status"] == "failed"
    assert owner.history()["messages"][-1]["items"][0]["type"] == "failure"
    owner.say("How many?", call("ask", {"query": BY_COUNTRY}))
    assert [message["role"] for message in owner.history()["messages"]] == ["user", "assistant"]


def test_the_socket_takes_the_mode_from_its_address(cast, shop, model, worker, server, dial):
    signature = signature_of(cast.member)
    frames, code = dial(server, signature=signature, mode="oracle").until_closed()
    assert (frames[-1]["error"], code) == ("invalid_mode", 1008)

    socket = dial(server, signature=signature, mode="assistant")
    sale = {"command": "Sell", "inputs": {"customer": "ALFKI", "product": "Chai", "qty": 1}}
    model.script(call("run_command", sale), call("ask", {"query": BY_COUNTRY}))
    socket.send(message="Sell one")
    *_, card, result = socket.until("turn_result")
    assert (card["event"], card["pending_approval"]["kind"]) == ("approval_required", "run")
    socket.send(message="How many?")
    *_, before, result = socket.until("turn_result")
    assert before["event"] != "approval_required" and result["answers"][0]["rows"] == [["Germany", 1], ["USA", 1]]
    socket.send(resume={"decision": "approve"})
    assert socket.until("turn_result")[-1]["status"] == "applied"
    history = socket.ask(action="history")
    assert [item["type"] for message in history["messages"] for item in message.get("items", ())] == ["card", "answer"]


def test_the_composer_mode_has_none_of_it(shop, chat, model):
    (result,) = chat.use(("ask", {"query": BY_COUNTRY}))
    assert result["error"] == "unknown_tool"
    assert not {"answers", "run_id", "plan_id"} & set(chat.turn()["result"])


def test_turns_behind_a_type_change_leave_the_room_free_and_are_answered_after_it(cast, shop, owner, model):
    waiting = [Assistant(cast.owner, model, client_id=f"waiting-{number}") for number in range(3)]
    model.script(*[call("ask", {"query": BY_COUNTRY}, text="Here it is.")] * len(waiting))
    with ThreadPoolExecutor(1) as elsewhere, transaction.atomic():
        ok(shop.customers.change("Limit", type="decimal"))
        handles = [elsewhere.submit(at_once, [partial(each.start, "How many?")]).result()[0] for each in waiting]
        model.wait_for_requests(len(waiting))
        (answer,) = elsewhere.submit(at_once, [partial(owner.ask, {"from": "Products"})]).result(20)
        assert len(answer["rows"]) == 3
    for chat, handle in zip(waiting, handles, strict=True):
        assert [each["rows"][0] for each in chat.result(handle)["answers"]] == [["Germany", 2]]
