"""The chat page, where it needs no browser."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from composer import limits
from composer.llm import catalog
from composer.models import Outcome, Thread
from composer.threads.addresses import ThreadAddress
from composer.turns import starting
from composer.turns.ending import stop_turn
from tests.pages.chatting import CHECK, EMPTY_THE_SHELF, STOCK, ChatPage, ask, once, sale, words
from tests.pages.shop import make_products, save, sell
from tests.support.composer import Chat, make_shop, restock, to_card
from tests.support.definitions import command, given, step
from tests.support.model import call, calls, fail
from tests.support.tables import Sheet, column, ok

SECOND = "chat-" + "1" * 32
LOANS = {
    "name": "Loans",
    "member_access": "write",
    "columns": [column("Code", unique=True), column("Due", "date")],
}


@pytest.fixture
def chat(cast, model, worker):
    return ChatPage(cast.owner, model)


@pytest.fixture
def clerk(cast, model, worker):
    return ChatPage(cast.member, model)


@pytest.fixture
def products(cast):
    products = make_products(cast)
    save(cast, sell())
    return products


# Answers


def test_an_answer_is_read_again_with_the_readers_present_rights(cast, clerk, products):
    assert "56" in clerk.say("How much stock?", ask())
    products.patch(products.chai, {"Stock": 1000})
    assert "1,017" in clerk.text
    ok(cast.owner.put(f"{products.url}/access", {"read": "$row.Name = 'Chang'"}))
    assert re.search(r"\b17\b", clerk.text) and "1,017" not in clerk.text
    ok(cast.owner.patch(products.url, {"member_access": "none"}))
    assert "that you may not see" in clerk.text and "17" not in clerk.text


def test_a_filter_that_matches_nothing_says_so_and_a_near_value_mends_it(chat, products):
    text = chat.say("Stock of Chia?", ask({**STOCK, "where": "$row.Name = 'Chia'"}))
    assert "“Chia”" in text and "39" not in text

    assert "17" in words(chat.press("/pick", value="Chang").text)
    assert "39" in words(chat.press("/pick", value="Chai").text)
    assert "39" in chat.text
    chat.say("Thanks", "You are welcome.")
    assert "Chai" not in str(chat.model.requests)


def test_only_the_latest_answers_are_worked_out_with_the_page(chat, products):
    chat.say("Four times", calls(*[("ask", {"query": STOCK, "title": f"Answer {n}"}) for n in range(4)]))
    [later] = re.findall(r'hx-get="([^"]+/items/[^"]+)"', chat.html)
    assert "Answer 0" in chat.browser.get(later).text

    keys = re.findall(r'class="message item" data-key="([^"]+)"', chat.html)
    assert "<figure" not in chat.browser.get(f"{chat.url}/transcript", {"has": keys}).text
    state = re.search(r'data-state="(\w+)"', chat.html)[1]
    assert chat.browser.get(f"{chat.url}/transcript", {"seen": state}).status_code == 204


# Cards


def test_a_one_off_change_is_shown_run_and_undone_and_each_survives_a_reload(chat, products):
    assert "39 → 0" in chat.say("Empty the full shelves", once())
    assert products.values("Stock") == [39, 17]
    assert "Done" in chat.decide()
    assert products.values("Stock") == [0, 17]

    assert "Undone" in chat.press("/undo").text
    assert "Undone" in chat.text
    assert products.values("Stock") == [39, 17]


def test_a_change_to_every_record_is_worded_without_its_condition(chat, products):
    text = chat.say("Empty it all", once([{**EMPTY_THE_SHELF[0], "where": "true"}]))
    assert "Change every record of Products: set Stock to 0." in text


def test_a_card_that_would_now_do_something_else_asks_again(chat, products):
    chat.say("Sell 9 Chai", sale())
    seen = chat.form("/decide", decision="approve")
    products.patch(products.chai, {"Stock": 20})

    chat.post(seen.address, seen.fields)
    assert "Nothing was changed." in chat.text and "20 → 11" in chat.text
    assert chat.post(seen.address, seen.fields).json()["message"] == "That card had already been answered."
    assert products.values("Stock") == [20, 17]


def test_inputs_corrected_in_one_tab_are_not_run_from_another(clerk, products):
    clerk.say("Sell 9 Chai", sale())
    other_tab, form = clerk.form("/decide", decision="approve"), clerk.form("/revise")
    clerk.post(form.address, {**form.fields, "inputs.quantity": "30"})

    clerk.post(other_tab.address, other_tab.fields)
    assert products.values("Stock") == [39, 17]
    assert clerk.form("/revise").fields["inputs.quantity"] == ["30"]
    clerk.decide()
    assert products.values("Stock") == [9, 17]


def test_a_clerk_sees_the_name_of_what_was_matched_and_no_trial(cast, clerk, products):
    ok(cast.owner.patch(products.url, {"member_access": "none"}))
    text = clerk.say("Sell 9 Chai", sale())
    assert 'value="Chai"' in clerk.html and "39" not in text
    assert "Done" in clerk.decide() and "Quantity 9" in clerk.text and "Undo" not in clerk.text


def test_an_optional_link_that_matched_nothing_is_not_dropped_by_another_correction(cast, chat, products):
    command = sell(name="Swap")
    command["definition"]["inputs"].append({"name": "other", "type": "link", "table": "Products", "required": False})
    save(cast, command)
    inputs = {"product": "Chai", "quantity": 1, "other": "Coffee"}
    chat.say("Swap", call("run_command", {"command": "Swap", "inputs": inputs}))
    form = chat.form("/revise")

    assert " disabled" in chat.post(form.address, {**form.fields, "inputs.quantity": "2"}).text
    assert "Nothing matches “Coffee”" in chat.text


def test_a_file_on_a_card_is_uploaded_once_and_named_after_a_reload(cast, clerk):
    claims = Sheet(cast, "Claims", [column("What"), column("Receipt", "attachment")])
    insert = step("insert", table="Claims", values={"What": "$input.what", "Receipt": "$input.receipt"})
    save(cast, command(insert, name="Claim", inputs=[given("what", "text"), given("receipt", "attachment")]))
    clerk.say("Claim a taxi", call("run_command", {"command": "Claim", "inputs": {"what": "Taxi"}}))
    form, receipt = clerk.form("/revise"), SimpleUploadedFile("fare.txt", b"12")
    assert "fare.txt" in clerk.post(form.address, {**form.fields, "inputs.receipt": receipt}).text

    assert "fare.txt" in clerk.text
    clerk.post(form.address, {**clerk.form("/revise").fields, "inputs.what": "Train"})
    clerk.decide()
    assert claims.values("What") == ["Train"]
    assert [file["name"] for file in claims.values("Receipt")[0]] == ["fare.txt"]


def test_a_card_says_when_its_command_is_no_longer_the_persons_to_run(cast, clerk, products):
    clerk.say("Sell 9 Chai", sale())
    seen = clerk.form("/decide", decision="approve")
    [command] = clerk.api.commands()
    ok(cast.owner.put(f"{cast.url}/commands/{command['id']}", {**sell(), "run_if": "false"}))

    clerk.post(seen.address, seen.fields)
    assert "Nothing was changed." in clerk.text and 'value="approve" disabled' in clerk.html
    assert products.values("Stock") == [39, 17]


def test_a_run_that_needs_approval_says_that_it_waits(cast, chat, products):
    products.gate(approver_ids=[str(cast.member.id)])
    assert "would wait for someone’s approval" in chat.say("Sell 9 Chai", sale())
    assert "Sent for approval" in chat.decide() and "Done" not in chat.text


def test_yes_leaves_the_card_standing_and_a_rejection_is_marked(chat, products):
    chat.say("Make a second one", to_card(sell(name="Sell again")))
    assert "Approve and save" in chat.say("Yes, save it", "Press the button on the card.")
    text = chat.decide("reject")
    assert "Sell again Rejected" in text and "Approve and save" not in text
    assert len(chat.api.commands()) == 1


def test_new_tables_show_their_rules_and_rejected_ones_do_not_return(chat):
    text = chat.say("Track loans", call("propose_plan", {"plan": {"tables": [LOANS]}}))
    assert all(word in text.lower() for word in ("due : date", "unique", "view and edit"))
    chat.decide("reject")
    chat.say("Notes instead", call("propose_plan", {"plan": {"tables": [{"name": "Notes", "columns": [column("A")]}]}}))
    assert "Loans" not in chat.html.split('id="approval"')[1]


def test_an_applied_plan_is_undone_from_its_card(cast, chat):
    chat.say("Track loans", call("propose_plan", {"plan": {"title": "Loans", "tables": [LOANS]}}))
    chat.decide()
    assert len(ok(cast.owner.get(f"{cast.url}/tables"))["items"]) == 1
    chat.post(re.search(r'hx-get="([^"]+/undo)"', chat.html)[1])
    assert "Loans Undone" in chat.text
    assert ok(cast.owner.get(f"{cast.url}/tables"))["items"] == []


@pytest.mark.parametrize("first", [sale(), call("propose_plan", {"plan": {"tables": [LOANS]}})], ids=["run", "plan"])
def test_undo_that_marks_the_earlier_card_on_a_page_that_stayed_open(chat, products, first):
    chat.say("Go on", first)
    chat.decide()
    keys = re.findall(r'class="message item" data-key="([^"]+)"', chat.html)
    chat.say("Undo that", call("undo"))
    chat.decide()
    assert "Undone" in words(chat.browser.get(f"{chat.url}/transcript", {"has": keys}).text)


def test_a_plan_that_would_now_do_something_else_asks_again(cast, chat, products):
    plan = {"tables": [{"name": "Products", "columns": [column("Note")]}]}
    chat.say("Add a note", call("propose_plan", {"plan": plan}))
    seen = chat.form("/decide", decision="approve")
    ok(products.add_column("Note", "integer"), 201)
    chat.post(seen.address, seen.fields)
    assert "Nothing was changed." in chat.text and "Change the column Note" in chat.text


def test_a_plan_with_a_workflow_says_what_its_roles_see_and_leads_to_it(chat):
    plan = {"workflows": [{"name": "Check", "yaml": CHECK}]}
    assert "roles do see the outputs" in chat.say("Check orders", call("propose_plan", {"plan": plan}))
    chat.decide()
    assert chat.browser.get(re.search(r'href="([^"]+/workflows/[^"]+)"', chat.html)[1]).status_code == 200


def with_note(**declaration):
    command = restock()
    command["definition"]["inputs"].append({"name": "note", **declaration})
    return command


@pytest.mark.parametrize("note", ["soon", 10**30, ["a"]], ids=str)
def test_the_card_opens_when_the_example_no_longer_fits_the_draft(cast, chat, note):
    make_shop(cast)
    first = {str: {"type": "text"}, int: {"type": "decimal"}, list: {"type": "list", "of": "text"}}[type(note)]
    for later in {"type": "datetime"}, {"type": "user"}, {"type": "link", "table": "Products"}, {"type": "date"}:
        reply = calls(
            ("write_draft", {"command": with_note(**first)}),
            ("preview_example", {"inputs": {"sku": "A1", "qty": 1, "note": note}}),
            ("write_draft", {"command": with_note(**later)}),
            ("save_command", {}),
        )
        assert "it would refuse" in chat.say("Restock", reply)


def test_the_card_opens_when_its_table_has_gone(cast, chat):
    lines = make_shop(cast)["Order lines"]
    chat.say("Restock", to_card(with_note(type="link", table="Order lines"), {"sku": "A1", "qty": 1, "note": 1}))
    assert cast.owner.delete(f"{cast.url}/tables/{lines['id']}").status_code == 204
    assert "Not saved" in chat.decide()


# Turns that come to nothing


@pytest.mark.parametrize(
    ("outcome", "cause"), [(Outcome.LOST, "The server restarted"), (Outcome.CANCELLED, "Stopped before it finished")]
)
def test_a_turn_that_was_cut_shows_after_a_reload_and_can_be_retried(cast, chat, monkeypatch, outcome, cause):
    with monkeypatch.context() as patch:
        patch.setattr(starting, "enqueue", lambda *job: None)
        chat.browser.post(f"{chat.url}/send", {"message": "Hello"})
    assert re.search(r'data-elapsed="[\d.]+"', chat.html)
    stop_turn(ThreadAddress.of(cast.owner.access, "web").id, outcome)

    assert cause in chat.text and 'data-retry="Hello"' in chat.html
    assert chat.say("Hello", "Hi.") == "Hello Hi."


def test_a_failure_names_its_cause_and_stays_when_the_person_moves_on(chat):
    assert "more than the model can read" in chat.say(
        "One", fail(400, "The request exceeds the available context size")
    )
    text = chat.say("Two", fail(400))
    assert "more than the model can read" in text and "no usable answer" in text
    assert re.findall(r'data-retry="(\w+)"', chat.html) == ["Two"]


def test_a_message_counts_once_and_a_long_one_is_refused_whole(chat):
    chat.model.script("Hi.")
    for _ in range(2):
        assert chat.post(f"{chat.url}/send", {"message": "Hello"}, **{"Idempotency-Key": "1"}).status_code == 204
    refusal = chat.post(f"{chat.url}/send", {"message": "a" * (limits.MESSAGE_CHARACTERS + 1)})
    assert "too long" in refusal.json()["message"]
    assert chat.text == "Hello Hi."


# Conversations


def test_conversations_are_listed_resumed_and_deleted(cast, chat, model):
    second = ChatPage(cast.owner, model, SECOND)
    chat.say("About tea", "Tea.")
    second.say("About rice", "Rice.")
    Chat(cast.owner, model, "a-program").say("From a program", "Yes.")

    listed = chat.browser.get(f"{chat.room}/chat/all").text
    assert re.findall(r'\?chat=[\w-]+">([^<]+)', listed) == ["About rice", "About tea"]
    assert "Rice." in chat.browser.get(chat.room).text
    assert chat.browser.get(f"{chat.room}?chat=a-program").status_code == 404
    chat.say("More", "More tea.")
    assert "More tea." in chat.browser.get(chat.room).text and "rice" not in str(model.requests[-1]["messages"][1:])

    assert "About tea" not in chat.post(f"{chat.url}/delete").text
    assert sorted(Thread.objects.filter(user=cast.owner.id).values_list("client_id", flat=True)) == [
        "a-program",
        SECOND,
    ]


def test_a_conversation_is_closed_to_everyone_else_even_viewing_as_its_owner(cast, chat, clerk, products):
    clerk.say("My secret", sale())
    decision = clerk.form("/decide", decision="approve")
    addresses = [clerk.address, f"{clerk.room}/chat/all", f"{clerk.url}/transcript", f"{clerk.url}/items/card-1"]
    for is_viewing in (False, True):
        if is_viewing:
            chat.browser.post(f"{chat.room}/view-as", {"user_id": cast.member.id})
        answers = [chat.browser.get(address) for address in addresses]
        assert not any("My secret" in each.text or "Chai" in each.text for each in answers)
        assert not is_viewing or {each.status_code for each in answers} == {403}
        assert chat.post(decision.address, decision.fields).status_code in (403, 409)
        chat.post(f"{clerk.url}/delete")
    assert "My secret" in clerk.text and products.values("Stock") == [39, 17]


def test_a_thread_of_the_composer_mode_opens_with_its_card_and_goes_on(cast, chat, model):
    tables = call(
        "propose_tables",
        {
            "tables": [
                {
                    **LOANS,
                    "name": "Products",
                    "columns": [*LOANS["columns"], column("Name"), column("Stock", "integer")],
                }
            ]
        },
    )
    Chat(cast.owner, model, "web").say("Keep stock", tables, to_card(sell()))
    Thread.objects.filter(user=cast.owner.id).update(sealed_title="")

    assert "Keep stock" in chat.browser.get(f"{chat.room}/chat/all").text
    assert all(word in chat.text.lower() for word in ("due : date", "unique", "view and edit"))
    assert "“Sell a product” is saved" in chat.decide()
    assert "Keep stock" in chat.say("How much stock?", ask())


# The empty page


def test_suggestions_fit_the_tables_and_the_persons_rights(cast, chat, clerk, products):
    columns = [column("Day", "date"), column("Product", "link", table="Products"), column("Cost", "decimal")]
    sales = Sheet(cast, "Sales", columns, member_access="write")
    ok(cast.owner.put(f"{sales.url}/access", {"columns": {"Cost": {"read": "false"}}}))
    Sheet(cast, "Payroll", [column("Paid", "date")], member_access="none")
    save(cast, {**sell(name="Write off"), "visibility": "private"})

    assert "Add up the Cost of Sales by Product" in chat.text and "Chart Sales by month of Day" in clerk.text
    for offered in ("Sell a product", "Add a record to Sales"):
        assert offered in chat.text and offered in clerk.text
    for managers_only in ("Payroll", "Write off", "Make a command for Sales"):
        assert managers_only in chat.text and managers_only not in clerk.text
    assert "Cost" not in clerk.text and "Add a record to Products" not in clerk.text
    assert chat.model.requests == []


def test_without_a_model_it_offers_only_what_works(clerk, products):
    catalog.unpin_model(catalog.COMPOSER_JOB)
    assert "data-say" not in clerk.html and "data-begin" not in clerk.html
    assert all(each in clerk.text for each in ("No model", "Products", "Sell a product", "Import a spreadsheet"))


# Spreadsheets


def sheet_file(name, text):
    return {"file": SimpleUploadedFile(name, text.encode())}


def test_the_model_learns_only_the_columns_of_an_imported_file(chat):
    text = "Supplier,Owed\nMarker Ltd,987654\n"
    assert "Marker Ltd" in chat.post(f"{chat.url}/import/preview", sheet_file("Debts.csv", text)).text
    assert chat.post(f"{chat.url}/import", sheet_file("Debts.csv", text)).status_code == 204
    assert "Import into Debts" in chat.say("What did I bring?", "A table of debts.")

    sent = str(chat.model.requests)
    assert "Owed" in sent and "Marker" not in sent and "987654" not in sent


def test_a_file_named_like_a_table_goes_into_it_for_those_who_may_write_there(chat, clerk, products):
    def rows():
        return sheet_file("products.csv", "Name,Stock\nTofu,3\n")

    assert f'value="{products.id}" selected' in chat.post(f"{chat.url}/import/preview", rows()).text
    assert products.id not in clerk.post(f"{clerk.url}/import/preview", rows()).text
    assert clerk.post(f"{clerk.url}/import", {**rows(), "table": products.id}).status_code == 403
    chat.post(f"{chat.url}/import", {**rows(), "table": products.id})
    assert products.values("Name") == ["Chai", "Chang", "Tofu"]
    chat.press("/undo")
    assert products.values("Name") == ["Chai", "Chang"]
