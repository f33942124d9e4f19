import threading

import pytest
from playwright.sync_api import expect

from composer.llm import catalog
from composer.llm.models import CatalogModel
from tests.pages.shop import make_products, pick, save, sell
from tests.support.browser import look
from tests.support.composer import to_card, tool_results
from tests.support.model import call, fail, hang, passing_the_trial, say
from tests.support.tables import column, ok

SCRIPT = "<img src=x onerror=alert(1)>"


@pytest.fixture
def open_chat(visit, cast, model, worker):
    return lambda **options: visit(cast.owner, f"/rooms/{cast.room.id}", **options)


def send(page, text):
    page.locator("#message").fill(text)
    page.keyboard.press("Enter")


def test_from_a_spreadsheet_to_a_command_that_sells_and_then_refuses(open_chat, cast, model, shared_data):
    page = open_chat()
    look(page, "chat-empty")
    page.get_by_role("link", name="Import a spreadsheet").click()
    page.locator("input[type=file]").set_input_files(shared_data / "northwind" / "products.csv")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_have_text("products")

    command = sell("products", stock="unitsInStock", label="productName")
    model.script(to_card(command, {"product": 1, "quantity": 9}, text="Here is a command for that."))
    page.get_by_role("link", name="Chat").click()
    send(page, "Sell some of a product, and refuse when stock is short")
    card = page.locator("#approval")
    expect(card.locator("del")).to_have_text("39")
    expect(card.locator("ins")).to_have_text("30")
    look(page, "approval-card")
    card.get_by_role("button", name="Approve and save").click()

    page.get_by_role("button", name="Run it now").click()
    form = page.get_by_role("dialog")
    pick(form, "Product", "Chai")
    form.get_by_label("Quantity").fill("9")
    form.get_by_role("button", name="Run", exact=True).click()
    expect(form.locator("ins")).to_have_text("30")
    form.get_by_role("button", name="Run again").click()
    pick(form, "Product", "Chai")
    form.get_by_label("Quantity").fill("31")
    form.get_by_role("button", name="Run", exact=True).click()
    expect(form.get_by_role("alert")).to_have_text("Only 30 left of Chai")
    form.get_by_role("button", name="Close").click()
    look(page, "chat-saved")

    page.get_by_role("navigation", name="Main").get_by_role("link", name="products", exact=True).click()
    expect(page.get_by_role("row").filter(has_text="Chai").first.get_by_text("30", exact=True)).to_be_visible()
    assert len(model.requests) == 1


def test_the_card_tries_other_inputs_and_takes_a_rejection_with_its_reason(open_chat, cast, model):
    products = make_products(cast)
    model.script(to_card(sell(), {"product": products.chai, "quantity": 9}), "What should it do instead?")
    page = open_chat()
    send(page, "Sell a product")
    card = page.locator("#approval")
    expect(card.get_by_role("combobox", name="Product")).to_have_value("Chai")

    pick(card, "Product", "Chang")
    card.get_by_role("button", name="Try").click()
    expect(card.locator("ins")).to_have_text("8")
    card.get_by_label("Quantity").fill("18")
    page.keyboard.press("Enter")
    expect(card).to_contain_text("it would refuse: Only 17 left of Chang")
    card.get_by_role("button", name="JSON").click()
    expect(card.locator("pre")).to_contain_text('"kind": "assert"')

    page.reload()
    card.get_by_role("button", name="Reject").click()
    page.keyboard.type("Record the sale too")
    look(page, "approval-reject")
    page.keyboard.press("Enter")

    expect(page.get_by_role("log")).to_contain_text("What should it do instead?")
    expect(card).to_have_count(0)
    assert "Record the sale too" in str(tool_results(model.requests[-1]))
    assert products.values("Stock") == [39, 17]
    assert ok(cast.owner.get(f"{cast.url}/commands"))["items"] == []


def test_an_edit_shows_what_changed_and_the_hosts_that_it_calls(visit, cast, model, worker):
    make_products(cast)
    address, edited = save(cast, sell()), sell()
    edited["definition"]["steps"][0]["that"] = "$input.product.Stock - 5 >= $input.quantity"
    edited["definition"]["callbacks"] = [{"name": "till", "url": "https://till.example.com/sales"}]
    edited["definition"]["triggers"] = [{"on": "succeeded", "callback": "till"}]
    model.script(call("load_command", {"command_id": address.split("/")[-1]}), to_card(edited))
    page = visit(cast.owner, address, language="zh-hant")

    page.get_by_role("link", name="用指令助手修改").click()
    expect(page.locator("#message")).to_have_value("修改指令「Sell a product」：")
    page.locator("#message").press_sequentially("保留 5 件")
    page.keyboard.press("Enter")

    card = page.locator("#approval")
    expect(card.locator("ins").filter(has_text="5")).to_have_count(1)
    expect(card.locator(".badge.warning")).to_have_text("till.example.com")
    look(page, "approval-edit-zh")
    page.locator("#approve").click()
    expect(page.get_by_role("log")).to_contain_text("已儲存「Sell a product」")


def test_proposed_tables_are_on_the_card_and_then_in_the_sidebar(open_chat, model):
    table = {"name": "Products", "columns": [column("Name"), column("Stock", "integer")]}
    model.script(call("propose_tables", {"tables": [table]}), to_card(sell()))
    page = open_chat()
    send(page, "Keep stock")

    expect(page.locator("#approval")).to_contain_text("New tables")
    look(page, "approval-new-tables")
    page.locator("#approve").click()

    expect(page.locator("#sidebar-sections .nav-item")).to_contain_text(["Products", "Sell a product"])


def test_a_turn_shows_its_plan_and_survives_a_reload_and_a_dropped_connection(open_chat, model):
    gate, sockets = threading.Event(), []
    todos = [{"content": "Read the tables", "status": "completed"}, {"content": "Draft it", "status": "in_progress"}]
    model.script(call("write_todos", {"todos": todos}), call("list_tables"), say("**Which** table?", gate=gate))
    page = open_chat()
    send(page, "Sell a product")
    expect(page.get_by_role("list", name="Plan")).to_contain_text("Draft it")
    expect(page.get_by_role("list", name="Progress")).to_contain_text("Looking through the tables")
    look(page, "chat-working")

    page.route_web_socket("**/ws/**", lambda socket: sockets.append((socket, socket.connect_to_server())))
    page.reload()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    expect(page.locator(".message.user")).to_have_text("Sell a product")
    expect(page.get_by_role("list", name="Plan")).to_contain_text("Draft it")
    for end in sockets[0]:
        end.close()
    expect(page.get_by_text("Reconnecting…")).to_be_visible()
    gate.set()

    expect(page.locator(".prose strong")).to_have_text("Which")
    expect(page.get_by_role("button", name="Send")).to_be_visible()


def test_a_turn_can_be_stopped_and_the_conversation_cleared(open_chat, model):
    model.script(hang(), fail(400), fail(400, "The request exceeds the available context size"))
    page = open_chat()
    send(page, "Sell a product")
    model.wait_for_requests(1)

    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_role("alert")).to_have_text("Stopped. Send a message to carry on.")
    send(page, "Carry on")
    expect(page.get_by_role("alert")).to_have_text("That didn’t work. Try again, or put it another way.")
    send(page, "Once more")
    expect(page.get_by_role("alert")).to_contain_text("This conversation is more than the model can read.")
    page.get_by_role("button", name="Start over").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Start over").click()

    expect(page.get_by_role("heading", name="What does your team do")).to_be_visible()


def test_enter_that_picks_a_chinese_character_does_not_send(open_chat, model):
    model.script("好的")
    page = open_chat(language="zh-hant")
    look(page, "chat-empty-zh")
    keyboard = page.context.new_cdp_session(page)
    page.locator("#message").focus()

    keyboard.send("Input.imeSetComposition", {"text": "ㄎㄨ", "selectionStart": 2, "selectionEnd": 2})
    keyboard.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    keyboard.send("Input.insertText", {"text": "庫存"})
    expect(page.locator("#message")).to_have_value("庫存")
    page.keyboard.press("Enter")

    expect(page.get_by_role("log")).to_contain_text("好的")
    expect(page.locator(".message.user")).to_have_text("庫存")


def test_script_like_text_stays_text(open_chat, cast, model):
    products = make_products(cast, SCRIPT)
    [record] = products.add({"Name": SCRIPT, "Stock": 5})
    reply = f"{SCRIPT} ![a](/picture.png)"
    model.script(to_card(sell(SCRIPT, name=SCRIPT), {"product": record, "quantity": 1}, text=reply))
    page = open_chat()
    send(page, SCRIPT)

    expect(page.locator("#approval-name")).to_have_text(SCRIPT)
    expect(page.locator("#approval").get_by_role("cell", name=SCRIPT)).to_be_visible()
    expect(page.locator("#thread .message")).to_contain_text([SCRIPT, SCRIPT])
    expect(page.locator("img")).to_have_count(0)
    page.locator("#approve").click()
    expect(page.get_by_role("log")).to_contain_text(f"“{SCRIPT}” is saved")
    page.locator("#message").fill("/")
    expect(page.get_by_role("option")).to_contain_text(SCRIPT)
    expect(page.locator("img")).to_have_count(0)


def test_without_a_model_the_chat_says_how_to_connect_one_and_the_operator_does(visit, cast, model):
    working = catalog.pinned_model(catalog.COMPOSER_JOB)
    for job in catalog.JOBS:
        catalog.unpin_model(job)
    chat = visit(cast.owner, f"/rooms/{cast.room.id}")
    expect(chat.get_by_role("log")).to_contain_text("the operator signs in as root and opens Setup")
    send(chat, "Sell a product")
    expect(chat.get_by_role("alert")).to_contain_text("No model is connected yet.")
    expect(chat.locator("#message")).to_have_value("Sell a product")
    look(chat, "chat-no-model")

    model.script("I cannot call tools.", *passing_the_trial())
    page = visit(cast.root, "/setup")
    page.get_by_role("button", name="Connect", exact=True).click()
    page.get_by_label("Model name").fill("first-run")
    page.get_by_label("Server address").fill(working.base_url)
    page.get_by_role("button", name="Test and connect").click()
    expect(page.get_by_role("alert")).to_contain_text("did not call the tool")
    assert not CatalogModel.objects.filter(model="first-run").exists()
    look(page, "connect-model")
    page.get_by_role("button", name="Test and connect").press("Enter")

    expect(page.get_by_role("status")).to_contain_text("openai:first-run passed the test")
    assert {catalog.pinned_model(job).model for job in catalog.JOBS} == {"first-run"}
