from datetime import timedelta

from django.test import Client

from chatrooms.tables.writes.models import Run
from composer.assistant import fingerprints
from composer.workflows.models import WorkflowRun
from tests.support.assistant import count_of, update
from tests.support.composer import restock, to_card
from tests.support.model import calls
from tests.support.tables import Sheet, column, ok, refused
from tests.support.workflows import step, workflow

SALE = {"customer": "ALFKI", "product": "chai", "qty": 9}
RAISE_TEA = [update("Products", {"Price": "round($row.Price * 1.05, 2)"}, where="$row.Kind = 'tea'")]


def runs(cast):
    return list(Run.objects.filter(room_id=cast.room.id, source="assistant").order_by("number"))


def test_a_command_is_filled_in_tried_run_once_and_undone(cast, shop, owner, model):
    card = owner.card("run_command", command="sell", inputs=SALE)
    assert (card["kind"], card["inputs"]) == ("run", {"customer": 1, "product": 1, "qty": 9})
    assert card["labels"] == {"customer": "ALFKI", "product": "Chai"}
    assert card["dry_run"]["effect_count"] == 2
    assert (shop.sales.rows(), runs(cast)) == ([], [])

    result = owner.decide(approval_id=card["approval_id"], fingerprint=card["fingerprint"])
    assert (result["status"], len(model.requests)) == ("applied", 1)
    assert result["run"]["effects"] == card["dry_run"]["effects"]
    assert [str(run.id) for run in runs(cast)] == [result["run_id"]]
    refused(owner.post(resume={"decision": "approve"}), 409, "no_pending_approval")

    assert owner.card("undo")["dry_run"]["effect_count"] == 2
    assert shop.products.values("Stock") == [11, 5, 8]
    assert owner.decide()["status"] == "applied"
    assert (shop.products.values("Stock"), shop.sales.rows()) == ([20, 5, 8], [])


def test_a_text_that_matches_none_or_several_gets_a_picker(shop, owner):
    card = owner.card("run_command", command="Sell", inputs={"customer": "Great", "product": "Senca"})
    customer, product = card["unmatched"]
    assert [each["value"] for each in customer["candidates"]] == [3, 4]
    assert product["candidates"][0]["label"].startswith("Sencha")
    assert card["fingerprint"] is None
    again = owner.decide()["pending_approval"]
    assert again["asked_again"]["error"] == "invalid_inputs" and not shop.sales.rows()

    def revised(**inputs):
        return ok(owner.send("card", approval_id=again["approval_id"], inputs={"customer": 4, "product": 2, **inputs}))

    refused(owner.send("card", approval_id=card["approval_id"], inputs={}), 409, "no_pending_approval")
    assert revised()["refusal"]["errors"][0]["error"] == "missing_input"
    assert revised(qty=6)["refusal"]["message"] == "Only 5"
    assert revised(qty=2)["dry_run"]["status"] == "succeeded"
    assert owner.decide()["status"] == "applied"
    assert [(row["Customer"], row["Qty"]) for row in shop.sales.rows()] == [(4, 2)]


def test_a_number_from_the_model_is_matched_on_keys_and_never_taken_for_an_id(cast, owner):
    Sheet(cast, "Orders", [column("No", "integer", unique=True), column("Paid", "boolean")]).fill("No", [2, 3120])
    inputs, steps = [column("order", "link", table="Orders")], [update("Orders", {"Paid": True}, row="$input.order")]
    ok(cast.owner.post(f"{cast.url}/commands", restock("Pay", inputs=inputs, steps=steps)), 201)
    matched = [
        owner.card("run_command", command="Pay", inputs={"order": each})["inputs"]["order"] for each in (2, 1, 12)
    ]
    assert matched == [1, None, None]


def test_a_clerk_runs_a_command_with_its_forms_rights_and_no_trial(cast, shop, rep):
    hidden = rep.card("run_command", command="Sell", inputs={**SALE, "customer": "BLAUS"})
    assert {each["value"] for each in hidden["unmatched"][0]["candidates"]} == {1, 3}
    assert rep.card("run_command", command="Sell", inputs={**SALE, "qty": 99})["dry_run"] is None
    assert rep.decide()["pending_approval"]["asked_again"]["message"] == "Only 20"
    assert [run.status for run in runs(cast)] == ["failed"]
    rep.card("run_command", command="Sell", inputs=SALE)
    assert rep.decide()["status"] == "applied"
    assert shop.products.values("Stock") == [11, 5, 8]

    assert "Sell" in rep.is_refused("run_command", command="Sel")["hint"]
    assert rep.is_refused("run_command", command="Sell", inputs={"qty": 0})["error"] == "invalid_inputs"
    rep.card("run_command", command="Sell", inputs=SALE)
    ok(cast.owner.delete(f"{cast.url}/commands/{shop.sell['id']}"), 204)
    assert rep.decide()["pending_approval"]["refusal"]["error"] == "not_found"


def test_what_is_written_is_what_the_card_showed(cast, shop, owner):
    card = owner.card("run_once", steps=RAISE_TEA, title="Raise tea prices")
    assert [effect["after"]["Price"] for effect in card["dry_run"]["effects"]] == ["10.50", "21.00"]
    assert card["notes"][0]["used"] == "Tea"
    shop.products.add({"Name": "Oolong", "Kind": "Tea", "Price": "40.00"})
    # Looking at the thread from elsewhere approves nothing.
    assert owner.history()["pending_approval"]["dry_run"]["effect_count"] == 3

    result = owner.decide()
    again = result["pending_approval"]
    assert (result["status"], again["asked_again"]["error"]) == ("awaiting_approval", "stale_version")
    assert again["dry_run"]["effect_count"] == 3 and runs(cast) == []
    refused(owner.post(resume={"decision": "approve", "approval_id": card["approval_id"]}), 409, "no_pending_approval")
    assert owner.decide(fingerprint=card["fingerprint"])["status"] == "awaiting_approval"

    ok(shop.products.patch(3, {"Price": "31.00"}))
    assert owner.decide()["status"] == "applied"
    assert shop.products.values("Price") == ["10.50", "21.00", "31.00", "42.00"]
    assert [run.title for run in runs(cast)] == ["Raise tea prices"]
    assert [command["name"] for command in owner.commands()] == ["Sell"]


def test_an_old_card_does_not_backdate_its_run():
    fresh = fingerprints.Fingerprint(fingerprints.this_moment(), "")
    assert fingerprints.Fingerprint.read(str(fresh)).now == fresh.moment
    assert fingerprints.Fingerprint(fresh.moment - timedelta(minutes=6), "").now is None


def test_steps_that_run_once_match_records_and_people_by_text(cast, shop, owner):
    steps = [
        update("Customers", {"Rep": f"'{cast.member.username}'"}, row="'Blauer'"),
        {"kind": "insert", "table": "Sales", "values": {"Customer": "'BLAUS'", "Product": "'mocha'", "Qty": 1}},
    ]
    assert owner.card("run_once", steps=steps)["unmatched"] == []
    assert owner.decide()["status"] == "applied"
    assert shop.customers.records()[2]["Rep"] == str(cast.member.id)
    assert [(row["Customer"], row["Product"]) for row in shop.sales.rows()] == [(2, 3)]


def test_steps_that_run_once_have_only_their_persons_rights(cast, shop, rep):
    assert rep.is_refused("run_once", steps=RAISE_TEA)["error"] == "forbidden"
    for steps in (
        [update("Customers", {"Name": "text($row.Limit)"}, where="true")],
        [update("Customers", {"Limit": 0}, where="true")],
        [{"kind": "call", "command": "Sell", "inputs": {}}],
        [{"kind": "find", "name": "all", "table": "Customers"}],
    ):
        assert "error" in rep.is_refused("run_once", steps=steps)
    before = shop.customers.records()

    for forbidden in (
        update("Customers", {"Rep": "null"}, where="true"),
        {"kind": "insert", "table": "Customers", "values": {"Code": "'NEW'"}},
        update("Customers", {"Name": "'Mine'"}, row=2),
        {"kind": "upsert", "table": "Customers", "key": ["Code"], "values": {"Code": "'BLAUS'", "Rep": "$user"}},
    ):
        assert rep.card("run_once", steps=[forbidden])["refusal"]
        assert rep.decide()["status"] == "awaiting_approval"
    assert shop.customers.records() == before

    counted = {"kind": "find", "name": "all", "table": "Customers"}
    rep.card("run_once", steps=[counted, update("Customers", {"Country": "text(count($all))"}, where="true")])
    assert "Limit" not in str(rep.decide()["run"])
    assert shop.customers.values("Country") == ["2", "Germany", "2", "Venezuela"]
    rep.card("run_once", steps=[{"kind": "delete", "table": "Customers", "where": "true"}])
    rep.decide()
    assert shop.customers.values("Code") == ["BLAUS", "GROSR"]


def test_no_step_that_runs_once_can_tell_what_is_hidden(cast, shop, rep):
    rules = {"read": "$row.Rep = $user", "columns": {"Limit": {"read": "$row.Country = 'USA'"}}}
    ok(cast.owner.put(f"{shop.customers.url}/access", rules))
    shop.sales.add({"Customer": 1}, {"Customer": 2})
    total = {"from": "Customers", "group_by": [], "select": [{"name": "N", "value": "sum($rows.Limit)"}]}
    probes = [
        ({"kind": "find", "table": "Customers"}, "sum($x.Limit)"),
        ({"kind": "find", "table": "Customers", "order_by": ["-Limit"]}, "join($x.Code, '')"),
        ({"kind": "find", "table": "Customers", "where": "$row.Limit < 250"}, "count($x)"),
        ({"kind": "find", "table": "Sales"}, "join($x.Customer.Name, '')"),
        ({"kind": "get", "table": "Customers", "order_by": ["Limit"]}, "$x.Code"),
        ({"kind": "get", "table": "Customers", "where": "$row.id = 1"}, "coalesce($x.Limit, 0)"),
        ({"kind": "query", "query": total}, "first($x).N"),
        ({"kind": "let", "value": "records('Customers')"}, "sum($x.Limit)"),
        ({"kind": "let", "value": "lookup('Customers', 'Code', 'BLAUS')"}, "coalesce($x.Name, 'none')"),
        (update("Customers", {"Name": "'x'"}, where="true"), "sum($x.Limit)"),
    ]
    steps = [{**step, "name": f"x{number}"} for number, (step, _value) in enumerate(probes)]
    texts = [f"text({value.replace('$x', f'$x{number}')})" for number, (_step, value) in enumerate(probes)]
    steps.append(update("Customers", {"Name": " & ' ' & ".join(texts)}, row=3))

    def learnt():
        effects = rep.card("run_once", steps=steps)["dry_run"]["effects"]
        return next(each["after"]["Name"] for each in effects if each["record_id"] == 3)

    before = learnt()
    assert before.startswith("300 ")
    ok(shop.customers.patch(1, {"Limit": 999}))
    ok(shop.customers.patch(2, {"Limit": 1, "Name": "Other"}))
    assert learnt() == before


def test_steps_that_run_once_wait_at_a_gate(cast, shop, rep):
    shop.customers.gate(approver_ids=[str(cast.owner.id)])
    card = rep.card("run_once", steps=[update("Customers", {"Name": "'Alf'"}, row="'ALFKI'")])
    assert card["dry_run"]["status"] == "pending_approval"
    result = rep.decide()
    assert (result["run"]["status"], shop.customers.values("Name")[0]) == ("pending_approval", "Alfreds")
    ok(cast.owner.post(f"{cast.url}/runs/{result['run_id']}/approve"))
    assert shop.customers.values("Name")[0] == "Alf"
    assert ok(cast.member.get(f"{cast.url}/runs/{result['run_id']}"))["kind"] == "once"
    browser = Client()
    browser.force_login(cast.member.user)
    page = browser.get(f"/rooms/{cast.room.id}/runs/{result['run_id']}").text
    assert "Alfreds" in page and "from the chat" in page


def test_a_question_leaves_a_card_standing_and_a_new_card_replaces_it_whole(shop, owner, model):
    first = owner.card("run_command", command="Sell", inputs=SALE)
    ok(owner.send("card", approval_id=first["approval_id"], inputs={**SALE, "qty": 3}))
    asked = owner.does("ask", query=count_of("Products", "true"))
    said = owner.say("Yes, do it", "Press the button.")
    for result in asked, said:
        card = result["pending_approval"]
        assert (result["status"], card["approval_id"], card["inputs"]["qty"]) == ("answered", first["approval_id"], 3)

    assert owner.card("run_command", command="Sell", inputs={"qty": 1})["inputs"] == {"qty": 1}
    calls_before = len(model.requests)
    assert owner.decide("reject")["pending_approval"] is None
    assert len(model.requests) == calls_before
    items = [item for message in owner.history()["messages"] for item in message.get("items", ())]
    assert [item.get("state") for item in items] == ["replaced", None, "rejected"]
    assert owner.is_refused("undo")["error"] == "not_found"

    two = calls(("run_command", {"command": "Sell", "inputs": SALE}), ("run_once", {"steps": RAISE_TEA}))
    assert owner.say("Both", two, "One at a time.")["pending_approval"] is None
    assert not shop.sales.rows()


def test_the_thread_outlives_a_saved_command(shop, owner):
    steps = [update("Products", {"Stock": "$row.Stock + $input.qty"}, where="$row.Name = $input.sku")]
    card = owner.say("Restock", to_card(restock(steps=steps), {"sku": "Chai", "qty": 1}))
    assert (card["pending_approval"]["kind"], card["example"]["dry_run"]["effect_count"]) == ("command", 1)
    owner.ask({"from": "Products"})
    assert owner.decide()["saved"]["name"] == "Restock"
    owner.card("run_command", command="Restock", inputs={"sku": "Chai", "qty": 1})
    assert owner.decide()["status"] == "applied"


def test_a_workflow_starts_only_on_a_click(cast, shop, owner, model):
    text = workflow(step("ask", "human_input"))
    name = ok(cast.owner.post(f"{cast.url}/workflows", {"yaml": text}), 201)["name"]
    card = owner.card("start_workflow", workflow=name, prompt="Go")
    assert (card["kind"], card["workflow"]["prompt"]) == ("workflow", "Go")
    assert name in model.requests[0]["messages"][0]["content"]
    assert not WorkflowRun.objects.filter(chatroom=cast.room).exists()
    run_id = owner.decide()["workflow_run_id"]
    assert str(WorkflowRun.objects.get(chatroom=cast.room).id) == run_id
    assert "error" in owner.is_refused("start_workflow", workflow="nothing", prompt="Go")
