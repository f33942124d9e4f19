import threading

import pytest
from playwright.sync_api import expect

from chatrooms.core.models import Membership
from composer import limits
from composer.llm import catalog
from composer.llm.models import CatalogModel
from tests.pages.chatting import CHECK, ask, once, sale
from tests.pages.shop import make_products, pick, save, sell
from tests.support.browser import look
from tests.support.composer import to_card
from tests.support.model import call, hang, passing_the_trial, say
from tests.support.tables import column, ok

SCRIPT = "<img src=x onerror=alert(1)>"
RECORD_SALE = {
    "kind": "insert",
    "table": "Sales",
    "values": {
        "Product": "$input.product",
        "Quantity": "$input.quantity",
        "Amount": "$input.product.Price * $input.quantity",
        "Day": "$today",
    },
}
SHOP = {
    "title": "A tea shop",
    "tables": [
        {
            "name": "Products",
            "columns": [column("Name", unique=True), column("Price", "decimal"), column("Stock", "integer")],
            "records": [{"Name": "Chai", "Price": 18, "Stock": 39}, {"Name": "Oolong", "Price": 25, "Stock": 17}],
        },
        {
            "name": "Sales",
            "columns": [
                column("Product", "link", table="Products"),
                column("Quantity", "integer"),
                column("Amount", "decimal"),
                column("Day", "date"),
            ],
        },
    ],
    "commands": [
        {
            **sell(),
            "definition": {**sell()["definition"], "steps": [*sell()["definition"]["steps"], RECORD_SALE]},
        }
    ],
}
SALES = {
    "from": "Sales",
    "group_by": [{"name": "Product", "value": "$row.Product"}],
    "select": [{"name": "Sales", "value": "sum($rows.Amount)"}],
}


@pytest.fixture
def open_chat(visit, cast, model, worker):
    return lambda person=None, **options: visit(person or cast.owner, f"/rooms/{cast.room.id}", **options)


@pytest.fixture
def products(cast):
    products = make_products(cast)
    save(cast, sell())
    return products


def send(page, text):
    page.locator("#message").fill(text)
    page.keyboard.press("Enter")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def lose_the_answer(page, pattern):
    """The next such request reaches the server, and the browser hears nothing of it."""

    def swallow(route):
        route.fetch()
        route.abort("aborted")

    page.evaluate("console.error = () => {}")  # htmx logs a request that fails.
    page.route(pattern, swallow, times=1)


def test_from_an_empty_room_to_an_app_a_sale_and_a_chart(open_chat, cast, model):
    model.script(call("propose_plan", {"plan": SHOP}, text="I assumed that prices include tax."))
    model.script(sale("chai", 9), sale("Oolong", 2), ask(SALES, "Sales by product", chart="bar"))
    page = open_chat()
    card, log = page.locator("#approval"), page.get_by_role("log")
    look(page, "chat-empty")

    button(page, "Set up a small shop: products, stock and sales").click()
    expect(page.locator("#approve")).to_be_in_viewport(ratio=1)
    expect(card.get_by_text("Unique")).to_be_visible()
    look(page, "chat-plan")
    card.get_by_text("Add the command").click()
    card.get_by_role("button", name="Try it").click()
    pick(card, "Product", "Chai")
    card.get_by_label("Quantity").fill("2")
    page.keyboard.press("Enter")
    expect(card.locator("ins")).to_be_in_viewport()
    expect(card.locator("ins")).to_have_text("37")
    page.locator("#approve").click()
    expect(page.locator("#sidebar-sections .nav-item")).to_contain_text(["Products", "Sales", "Sell a product"])

    for message, left in ("Sell 9 chai", "30"), ("And 2 Oolong", "15"):
        send(page, message)
        expect(card.locator("ins")).to_have_text(left)
        look(page, "chat-sale")
        button(card, "Run").click()
        expect(log.locator(".decided ins").last).to_have_text(left)

    send(page, "Chart the sales by product")
    expect(log.locator("canvas")).to_be_visible()
    look(page, "chat-chart")
    page.reload()
    expect(log.locator("canvas")).to_be_in_viewport()
    expect(log.locator("figure tbody tr")).to_contain_text(["Chai162", "Oolong50"])
    assert len(model.requests) == 4

    log.get_by_text("Show the figures").click()
    button(log, "162").click()
    expect(page.get_by_role("dialog").locator("tbody tr")).to_contain_text(["162.00"])
    page.keyboard.press("Escape")
    button(log, "Save").click()
    button(page.get_by_role("dialog"), "Save").click()
    expect(page.locator("#sidebar-sections")).to_contain_text("Sales by product")


def test_a_card_offers_near_records_and_runs_only_what_it_shows(open_chat, model, products):
    model.script(sale("Cha", 9))
    page = open_chat()
    card = page.locator("#approval")
    send(page, "Sell 9 Cha")
    expect(button(card, "Run")).to_be_disabled()
    look(page, "chat-unmatched")

    button(card, "Chang · 17").click()
    expect(card.locator("ins")).to_have_text("8")
    card.get_by_label("Quantity").fill("0")
    expect(card.locator(".field-error")).to_have_text("Must be at least 1.")
    card.get_by_label("Quantity").fill("18")
    assert not card.locator("ins").is_visible() and button(card, "Run").is_disabled()
    expect(card).to_contain_text("Only 17 left of Chang")
    pick(card, "Product", "Chai")
    expect(card.locator("ins")).to_have_text("21")

    page.reload()
    button(card, "Run").dblclick()
    button(page, "Undo").click()
    expect(page.get_by_role("log")).to_contain_text("Undone")
    assert products.values("Stock") == [39, 17]


def test_a_new_command_is_tried_saved_and_run_though_the_answer_to_approve_is_lost(open_chat, cast, model):
    products = make_products(cast)
    model.script(to_card(sell(), {"product": products.chai, "quantity": 9}, text="Here is a command for that."))
    page = open_chat()
    card = page.locator("#approval")
    send(page, "Make a command that sells a product, and refuses when stock is short")
    expect(card.locator("ins")).to_have_text("30")
    expect(page.locator("#approve")).to_be_in_viewport(ratio=1)
    look(page, "approval-card")

    card.get_by_label("Quantity").fill("40")
    expect(card.locator("ins")).to_have_count(0)
    page.keyboard.press("Enter")
    expect(card).to_contain_text("it would refuse: Only 39 left of Chai")

    page.route_web_socket("**/ws/**", lambda socket: None)
    page.reload()
    lose_the_answer(page, "**/decide")
    page.locator("#approve").click()
    button(page, "Run it now").click()
    form = page.get_by_role("dialog")
    pick(form, "Product", "Chai")
    form.get_by_label("Quantity").fill("9")
    button(form, "Run").click()
    expect(form.locator("ins")).to_have_text("30")


def test_an_edit_shows_what_changed_and_the_hosts_that_it_calls(visit, cast, model, worker):
    make_products(cast)
    address, edited = save(cast, sell()), sell()
    edited["definition"]["steps"][0]["that"] = "$input.product.Stock - 5 >= $input.quantity"
    edited["definition"]["callbacks"] = [{"name": "till", "url": "https://till.example.com/sales"}]
    edited["definition"]["triggers"] = [{"on": "succeeded", "callback": "till"}]
    model.script(call("load_command", {"command_id": address.split("/")[-1]}), to_card(edited))
    page = visit(cast.owner, address, language="zh-hant")

    page.get_by_role("link", name="請助理修改").click()
    expect(page.locator("#message")).to_have_value("修改指令「Sell a product」：")
    page.locator("#message").press_sequentially("保留 5 件")
    page.keyboard.press("Enter")

    card = page.locator("#approval")
    expect(card.locator("ins").filter(has_text="5")).to_have_count(1)
    expect(card.locator(".badge.warning")).to_have_text("till.example.com")
    look(page, "approval-edit-zh")
    page.locator("#approve").click()
    expect(page.get_by_role("log")).to_contain_text("已儲存「Sell a product」")


def test_a_turn_shows_its_time_through_a_reload_and_a_closed_socket_and_can_be_stopped(open_chat, model):
    gate, sockets = threading.Event(), []
    model.script(call("list_tables"), hang(), say("**Which** table?", gate=gate))
    page = open_chat()
    page.clock.install()
    page.route_web_socket("**/ws/**", lambda socket: sockets.append((socket, socket.connect_to_server())))
    page.reload()
    page.locator("#message").fill("Sell a product")
    button(page, "Send").dblclick()
    expect(page.get_by_role("list", name="Progress")).to_contain_text("Looking through the tables")
    model.wait_for_requests(2)
    page.clock.fast_forward(5000)
    expect(page.locator("#elapsed")).to_contain_text("0:0")
    look(page, "chat-working")

    button(page, "Stop").click()
    expect(page.get_by_role("alert")).to_contain_text("Stopped")
    page.reload()
    button(page, "Retry").dblclick()
    expect(button(page, "Stop")).to_be_visible()
    page.route_web_socket("**/ws/**", lambda socket: socket.close())
    for end in sockets[-1]:
        end.close()
    expect(page.get_by_text("Reconnecting…")).to_be_visible()
    gate.set()

    expect(page.locator(".prose strong")).to_have_text("Which")
    expect(page.locator("#working")).to_be_hidden()
    expect(page.locator("#thread .user")).to_have_text(["Sell a product"])


def test_nothing_typed_is_lost_or_sent_twice(open_chat, model):
    model.script("Hi.")
    page = open_chat(narrow=True)
    box = page.locator("#message")
    expect(page.get_by_role("heading", level=1)).to_have_text("Shop", use_inner_text=True)
    long = "a" * (limits.MESSAGE_CHARACTERS + 5)
    box.focus()
    page.keyboard.insert_text(long)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("this one has 20,005")
    expect(box).to_have_value(long)

    box.fill("Hello")
    page.goto("/inbox")
    page.go_back()
    expect(box).to_have_value("Hello")
    page.route("**/send", lambda route: route.abort("aborted"), times=1)
    box.press("Enter")
    expect(page.get_by_role("status").filter(has_text="could not be reached")).to_be_visible()
    expect(box).to_have_value("Hello")
    expect(page.locator(".user:visible")).to_have_count(0)

    lose_the_answer(page, "**/send")
    box.press("Enter")
    expect(page.locator("#thread .message")).to_have_text(["Hello", "Hi."])
    expect(box).to_have_value("")


def test_a_second_tab_follows_and_a_removed_member_is_shown_out(open_chat, cast, model, products):
    model.script(sale(), "It takes them from stock.\n\n" * 40)
    page = open_chat(cast.member)
    other = page.context.new_page()
    other.goto(page.url)
    send(page, "Sell 9 Chai")
    expect(button(other, "Run")).to_be_enabled()
    send(other, "What does that do?")
    button(other, "A card is waiting for you").click()
    button(other, "Run").click()
    expect(page.get_by_role("log")).to_contain_text("Done")
    expect(button(page, "Run")).to_have_count(0)

    Membership.objects.filter(user=cast.member.user).delete()
    send(page, "And one more")
    expect(page.get_by_role("heading", name="You don’t have access")).to_be_visible()
    assert products.values("Stock") == [30, 17]


def test_conversations_are_started_resumed_and_deleted(open_chat, model):
    model.script("Tea.", "Rice.")
    page = open_chat()
    log = page.get_by_role("log")
    send(page, "About tea")
    expect(log).to_contain_text("Tea.")
    page.get_by_role("link", name="New conversation").click()
    expect(page.get_by_role("link", name="About tea")).to_be_visible()
    send(page, "About rice")
    expect(log).to_contain_text("Rice.")

    button(page, "Conversations").click()
    expect(page.get_by_role("dialog")).to_contain_text("About tea")
    look(page, "chat-conversations")
    button(page, "Delete the conversation “About rice”").click()
    button(page.get_by_role("alertdialog"), "Delete").click()
    expect(log).to_be_hidden()
    page.get_by_role("link", name="About tea").click()
    expect(log.locator(".message")).to_have_text(["About tea", "Tea."])


GIVE = """([type, name, text, kind]) => {
    const data = new DataTransfer();
    name ? data.items.add(new File([text], name, { type: kind })) : data.setData("text/plain", text);
    const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
    document.getElementById("message").dispatchEvent(new (type === "drop" ? DragEvent : ClipboardEvent)(type, options));
}"""


def test_a_spreadsheet_is_picked_dropped_or_pasted_and_imported_with_a_click(open_chat, cast, model):
    page = open_chat()
    form, log = page.locator("#import"), page.get_by_role("log")
    # A file that is dropped on a command's own input is that input's.
    page.locator("#dialog").evaluate("(dialog) => (dialog.innerHTML = '<input type=file id=own>')")
    page.evaluate(GIVE.replace('"message"', '"own"'), ["drop", "receipt.csv", "a,b", "text/csv"])
    assert not form.is_visible()
    with page.expect_file_chooser() as chooser:
        button(page, "Attach a spreadsheet").click()
    chooser.value.set_files({"name": "Teas.csv", "mimeType": "text/csv", "buffer": b"Name,Stock\nChai,39\n"})
    expect(form.get_by_role("cell", name="Chai")).to_be_visible()
    look(page, "chat-import")
    button(form, "Import").dblclick()
    expect(log).to_contain_text("Import into Teas")
    expect(page.locator("#sidebar-sections")).to_contain_text("Teas")

    page.evaluate(GIVE, ["paste", "screen.png", "PNG", "image/png"])
    expect(page.locator("#toasts")).to_contain_text("Only a spreadsheet")
    page.evaluate(GIVE, ["drop", "teas.csv", "Name,Stock\nSencha,4\n"])
    expect(form).to_contain_text("To add: 1")
    button(form, "Cancel the import").click()

    page.evaluate(GIVE, ["paste", "", "Name\tStock\nAssam\t5\nUva\t6\n"])
    form.get_by_label("Import into").select_option(label="Teas")
    expect(form).to_contain_text("To add: 2")
    button(form, "Import").click()
    expect(log.get_by_role("heading", name="Import into Teas")).to_have_count(2)
    expect(page.locator("#message")).to_have_value("")
    [table] = ok(cast.owner.get(f"{cast.url}/tables"))["items"]
    records = ok(cast.owner.get(f"{cast.url}/tables/{table['id']}/records"))["items"]
    assert [record["values"]["Name"] for record in records] == ["Chai", "Assam", "Uva"]
    assert model.requests == []


def test_a_workflow_is_started_and_answered_in_the_chat(open_chat, cast, model):
    assert cast.owner.post(f"{cast.url}/workflows", {"yaml": CHECK}).status_code < 300
    model.script(call("start_workflow", {"workflow": "Check", "prompt": "Two boxes of tea"}))
    page = open_chat()
    log = page.get_by_role("log")
    send(page, "Check the order for two boxes of tea")
    expect(page.locator("#approval")).to_contain_text("roles do see the outputs of the commands")
    look(page, "chat-workflow-card")
    button(page, "Start").click()

    expect(log.get_by_role("heading", name="Send the order")).to_be_visible()
    look(page, "chat-workflow-run")
    button(log, "Approve").click()
    expect(log.locator("#status")).to_have_text("Finished")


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
    expect(page.locator("#thread .user")).to_have_text("庫存")


def test_script_like_text_stays_text(open_chat, cast, model):
    products = make_products(cast, SCRIPT)
    [record] = products.add({"Name": SCRIPT, "Stock": 5})
    reply = f"{SCRIPT} ![a](/picture.png)"
    model.script(to_card(sell(SCRIPT, name=SCRIPT), {"product": record, "quantity": 1}, text=reply))
    steps = [{"kind": "delete", "table": SCRIPT, "where": f"$row.Name = '{SCRIPT}!'"}]
    model.script(once(steps, SCRIPT))
    page = open_chat()
    send(page, SCRIPT)

    expect(page.locator("#approval-name")).to_have_text(SCRIPT)
    expect(page.locator("#approval").get_by_role("cell", name=SCRIPT)).to_be_visible()
    expect(page.locator("#thread .message")).to_contain_text([SCRIPT, SCRIPT, SCRIPT])
    expect(page.locator("img")).to_have_count(0)
    page.locator("#approve").click()
    expect(page.get_by_role("log")).to_contain_text(f"“{SCRIPT}” is saved")
    send(page, "Delete it")
    expect(button(page.locator("#approval"), SCRIPT)).to_be_visible()
    page.locator("#message").fill("/")
    expect(page.get_by_role("option")).to_contain_text(SCRIPT)
    expect(page.locator("img")).to_have_count(0)


def test_without_a_model_the_chat_says_how_to_connect_one_and_the_operator_does(visit, cast, model):
    working = catalog.pinned_model(catalog.COMPOSER_JOB)
    for job in catalog.JOBS:
        catalog.unpin_model(job)
    chat = visit(cast.owner, f"/rooms/{cast.room.id}")
    expect(chat.get_by_role("main")).to_contain_text("the operator signs in as root and opens Setup")
    send(chat, "Sell a product")
    expect(chat.locator("#toasts")).to_contain_text("No model is connected yet.")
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
