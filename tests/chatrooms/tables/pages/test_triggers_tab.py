from playwright.sync_api import expect

from tests.support.browser import check_accessibility, screenshot, session_client
from tests.support.tables import column, ok

LINES = {
    "name": "lines",
    "type": "list",
    "required": False,
    "fields": [{"name": "item", "type": "text"}, {"name": "count", "type": "integer"}],
}
NOTE = {
    "name": "Take a note",
    "visibility": "chatroom",
    "agent_enabled": False,
    "definition": {
        "version": 2,
        "inputs": [{"name": "text", "type": "text", "label": "What to note"}, LINES],
        "steps": [{"kind": "insert", "table": "Notes", "values": {"Text": "$input.text"}}],
    },
}


def test_a_trigger_with_every_action_is_made_edited_paused_and_deleted(cast, sheet, shop, open_table):
    sheet("Notes", column("Text"))
    ok(cast.owner.post(f"{cast.url}/commands", NOTE), 201)
    tool = ok(cast.owner.post(f"{cast.url}/api-tools", {"name": "ERP", "url": "https://erp.example/in"}), 201)
    page = open_table(shop, "/settings/triggers")
    dialog = page.locator("#dialog")

    def saved():
        return ok(cast.owner.get(f"{shop.url}/triggers"))["items"]

    def press(place, name):
        with page.expect_navigation():
            place.get_by_role("button", name=name).click()

    def add_action(place, label):
        dialog.get_by_role("button", name="Add another action").click()
        dialog.locator(f"#type-{place}").select_option(label=label)

    page.get_by_role("button", name="Add a trigger").click()
    dialog.get_by_label("Trigger name").fill("Low stock")
    dialog.get_by_label("Starts when").select_option("updated")
    dialog.get_by_label("Only when").fill("$row.Stock < 5")
    dialog.get_by_label("The person in Buyer").check()
    dialog.get_by_label("Message").fill("Order more {$row.Name}")
    add_action(1, "Run a command")
    dialog.get_by_label("Command", exact=True).select_option(label="Take a note")
    dialog.get_by_label("What to note").fill("$row.Nmae")
    for number, count in enumerate(("1", "$row.Stock", "'many'"), 1):
        dialog.get_by_role("button", name="Add a row").click()
        line = dialog.get_by_role("group", name=f"Lines {number}")
        line.get_by_label("Item").fill("$row.Name")
        line.get_by_label("Count").fill(count)
    dialog.get_by_role("button", name="Remove this row").first.click()
    expect(line).to_have_count(0)
    screenshot(page, "trigger")
    add_action(2, "Send to a web address")
    dialog.get_by_label("Web address").fill("https://hooks.example/secret")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_role("alert").first).to_contain_text("Nmae")
    expect(dialog.get_by_role("alert").first).to_contain_text("Did you mean")
    last = dialog.get_by_role("group", name="Lines 2").get_by_label("Count")
    expect(last).to_have_attribute("aria-invalid", "true")
    last.fill("3")
    dialog.get_by_label("What to note").fill("$row.Name")
    check_accessibility(page)
    press(dialog, "Save")
    (first,) = saved()
    notify, invoke, _webhook = first["actions"]
    lines = [{"item": "$row.Name", "count": count} for count in ("$row.Stock", "3")]
    assert (notify["recipients"], invoke["inputs"]) == (["$row.Buyer"], {"text": "$row.Name", "lines": lines})
    check_accessibility(page)
    screenshot(page, "triggers")

    page.get_by_role("button", name="Edit Low stock").click()
    dialog.get_by_label("Trigger name").fill("Very low")
    assert "secret" not in dialog.get_by_label("Web address").input_value()
    press(dialog, "Save")
    page.get_by_role("button", name="More: Very low").click()
    press(page, "Pause")
    assert saved() == [{**first, "name": "Very low", "enabled": False}]

    page.get_by_role("button", name="Edit Very low").click()
    dialog.get_by_label("Send to", exact=True).select_option(label="ERP")
    expect(dialog.get_by_label("Web address", exact=True)).to_be_hidden()
    screenshot(page, "trigger-tool")
    press(dialog, "Save")
    webhook = saved()[0]["actions"][2]
    assert (webhook["api_tool_id"], webhook["url"]) == (tool["id"], None)
    page.get_by_role("button", name="Edit Very low").click()
    dialog.get_by_label("Send to", exact=True).select_option("")
    dialog.get_by_role("button", name="Save").click()
    expect(dialog.get_by_role("alert")).to_have_text("Fill this in.")
    dialog.get_by_label("Web address", exact=True).fill("https://hooks.example/other")
    press(dialog, "Save")
    assert saved()[0]["actions"][2]["api_tool_id"] is None
    page.get_by_role("button", name="More: Very low").click()
    page.get_by_role("button", name="Delete").click()
    press(page.locator("#confirm"), "Delete")
    assert saved() == []


def test_a_trigger_that_runs_another_moderators_private_command_can_be_opened(cast, sheet):
    sheet("Notes", column("Text"))
    orders = sheet("Orders", column("Name"))
    ok(cast.owner.patch(orders.url, {"moderator_ids": [str(cast.member.id)]}))
    private = ok(cast.owner.post(f"{cast.url}/commands", NOTE | {"visibility": "private"}), 201)
    action = {"type": "invoke_command", "command_id": private["id"], "inputs": {"text": "$row.Name"}}
    trigger = ok(cast.owner.post(f"{orders.url}/triggers", {"name": "Log", "on": "created", "actions": [action]}), 201)
    address = f"/rooms/{cast.room.id}/tables/{orders.id}/settings/triggers/{trigger['id']}"
    assert "What to note" in session_client(cast.owner).get(address).text
    dialog = session_client(cast.member).get(address)
    assert (dialog.status_code, "Take a note" in dialog.text, "What to note" in dialog.text) == (200, False, False)
