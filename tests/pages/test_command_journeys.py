import json

from playwright.sync_api import expect

from tests.pages.shop import make_products, pick, save, sell
from tests.support.browser import look
from tests.support.composer import make_shop
from tests.support.program import example
from tests.support.tables import Sheet, column, ok


def test_slash_finds_a_command_that_a_double_click_runs_once_and_undo_takes_back(visit, cast):
    products = make_products(cast)
    save(cast, sell())
    save(cast, sell(name="Give away"))
    page = visit(cast.owner, f"/rooms/{cast.room.id}")

    page.locator("#message").fill("/")
    expect(page.get_by_role("option")).to_have_count(2)
    look(page, "slash")
    page.keyboard.type("sell")
    page.keyboard.press("Enter")
    form = page.get_by_role("dialog", name="Sell a product")
    expect(form.get_by_role("combobox", name="Product")).to_be_focused()
    page.keyboard.type("chai\n")
    expect(form.get_by_role("combobox", name="Product")).to_have_value("Chai")
    form.get_by_label("Quantity").fill("9")
    form.get_by_role("button", name="Preview").click()
    expect(form).to_contain_text("Nothing has been changed.")
    look(page, "run-preview")
    form.get_by_role("button", name="Run", exact=True).dblclick()

    expect(form.get_by_role("status")).to_have_text("Done.")
    assert products.values("Stock") == [30, 17]
    look(page, "run-result")
    form.get_by_role("button", name="Undo").click()
    expect(form.get_by_role("status")).to_contain_text("Undone.")
    assert products.values("Stock") == [39, 17]


def test_rows_repeat_and_an_error_finds_its_field_after_one_is_removed(visit, cast):
    make_shop(cast)
    page = visit(cast.member, save(cast, example("place-order.json")))
    rows = page.locator(".input-row")
    page.get_by_label("Customer").fill("Ann")
    for position, (sku, qty) in enumerate([("B2", "1"), ("A1", "2"), ("A1", "0")]):
        if position:
            page.get_by_role("button", name="Add a row").click()
        rows.last.get_by_label("Sku").fill(sku)
        rows.last.get_by_label("Qty").fill(qty)
    rows.first.get_by_role("button", name="Remove this row").click()

    page.get_by_role("button", name="Run", exact=True).click()
    expect(rows.last.get_by_label("Qty")).to_be_focused()
    expect(rows.last.get_by_role("alert")).to_contain_text("1")
    look(page, "command")
    page.keyboard.type("3")
    page.keyboard.press("Enter")

    expect(page.locator(".run-result")).to_contain_text("12.50")
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)
    look(page, "command-result")
    page.locator(".tabs").get_by_role("link", name="Runs").click()
    expect(page.get_by_role("main").get_by_role("listitem").first).to_contain_text("Place order")
    look(page, "command-runs")


def test_every_type_of_input_reaches_its_column_exactly(visit, cast, tmp_path):
    columns = [column("text"), column("whole", "integer"), column("amount", "decimal"), column("urgent", "boolean")]
    columns += [column("day", "date"), column("at", "datetime"), column("who", "user"), column("files", "attachment")]
    columns += [column("size", "select", options=["S", "M"]), column("sides", "multi_select", options=["a", "b"])]
    table = Sheet(cast, "Everything", columns)
    values = {each["name"]: f"$input.{each['name']}" for each in columns}
    definition = {"version": 2, "inputs": columns, "steps": [{"kind": "insert", "table": table.id, "values": values}]}
    (tmp_path / "note.txt").write_text("A note")
    page = visit(cast.owner, save(cast, {**sell(name="Add"), "definition": definition}))

    typed = {"Text": "0912\n台北", "Whole": "9007199254740993", "Amount": "-35.01", "Day": "2026-03-01"}
    for label, text in {**typed, "At": "2026-03-01T00:30"}.items():
        page.get_by_label(label, exact=True).fill(text)
    page.get_by_label("Urgent").check()
    page.get_by_label("Size").select_option("M")
    page.get_by_label("b", exact=True).check()
    page.get_by_label("Files").set_input_files(tmp_path / "note.txt")
    pick(page, "Who", cast.owner.username)
    look(page, "command-every-input")
    page.get_by_role("button", name="Run", exact=True).click()

    expect(page.locator(".run-result")).to_contain_text("Done.")
    [row] = table.rows()
    assert [file["name"] for file in row.pop("files")] == ["note.txt"]
    assert row.pop("at").startswith("2026-03-01T00:30:00")
    assert row == {label.lower(): text for label, text in typed.items()} | {
        "whole": 9007199254740993,
        "urgent": True,
        "size": "M",
        "sides": ["b"],
        "who": str(cast.owner.id),
    }


def test_the_editor_checks_as_you_type_and_an_old_revision_can_come_back(visit, cast):
    make_products(cast)
    page = visit(cast.owner, save(cast, sell()))
    page.get_by_role("button", name="More").click()
    page.get_by_role("link", name="Edit as JSON").click()
    editor, report = page.get_by_label("The command as JSON"), page.locator("#report")
    expect(report).to_contain_text("This command is valid.")
    source = editor.input_value()

    editor.fill(source.rstrip().removesuffix("}"))
    expect(report).to_contain_text("not valid JSON")
    editor.fill(source.replace("$row.Stock", "$row.Stok"))
    expect(report).to_contain_text("Step 2 › Values › Stock")
    look(page, "editor")
    editor.fill(source.replace("- $input.quantity", "- 2 * $input.quantity"))
    page.get_by_role("button", name="Save").click()

    page.get_by_role("link", name="Revisions").click()
    page.get_by_role("button", name="Revision 2").click()
    expect(page.get_by_role("dialog").locator("ins")).to_contain_text("2")
    look(page, "revision")
    page.keyboard.press("Escape")
    page.get_by_role("button", name="Revision 1").click()
    page.get_by_role("link", name="Go back to this revision").click()
    assert json.loads(editor.input_value()) == json.loads(source)


def test_a_command_is_scheduled_in_everyday_terms_and_paused(visit, cast):
    products = make_products(cast)
    page = visit(cast.owner, save(cast, sell()) + "/schedules")
    page.get_by_role("button", name="Add a schedule").click()
    page.get_by_label("Repeat").select_option(label="Every week")
    page.get_by_label("Day of the week").select_option(label="Sunday")
    page.get_by_label("Time", exact=True).fill("18:05")
    pick(page, "Product", "Chang")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Quantity")).to_be_focused()
    look(page, "new-schedule")
    page.keyboard.type("2")
    page.keyboard.press("Enter")

    expect(page.get_by_text("Every Sunday at 18:05")).to_be_visible()
    look(page, "schedules")
    page.get_by_role("button", name="More: Every Sunday").click()
    page.get_by_role("button", name="Pause").click()
    expect(page.get_by_text("Paused", exact=True)).to_be_visible()
    [schedule] = ok(cast.owner.get(f"{cast.url}/schedules"))["items"]
    assert (schedule["cron"], schedule["enabled"]) == ("5 18 * * 0", False)
    assert {name: str(value) for name, value in schedule["inputs"].items()} == {
        "product": str(products.chang),
        "quantity": "2",
    }


def test_an_api_tool_keeps_its_secrets_through_an_edit_that_never_shows_them(visit, cast):
    page = visit(cast.owner, f"/rooms/{cast.room.id}/api-tools")
    page.get_by_role("button", name="New API tool").click()
    page.get_by_label("Name", exact=True).fill("Till")
    page.get_by_label("Address", exact=True).fill("https://till.example.com/hook?token=hidden-1")
    page.get_by_label("Headers").fill("Authorization: Bearer hidden-2")
    page.get_by_role("button", name="Save").click()

    page.get_by_role("button", name="Till", exact=True).click()
    page.get_by_label("Name", exact=True).fill("Front till")
    assert "hidden-" not in page.content()
    look(page, "api-tool")
    page.get_by_role("button", name="Save").click()

    expect(page.get_by_role("listitem")).to_contain_text(["Front till POST till.example.com"])


def test_jump_finds_a_command_that_the_sidebar_has_no_room_for(visit, cast):
    make_products(cast)
    for number in range(32):
        save(cast, sell(name=f"Sell {number:02}"))
    page = visit(cast.member, f"/rooms/{cast.room.id}/commands")
    expect(page.get_by_role("navigation", name="Main")).not_to_contain_text("Sell 31")
    look(page, "commands")

    page.keyboard.press("Control+k")
    page.get_by_role("combobox", name="Jump to…").fill("31")
    expect(page.get_by_role("option")).to_have_text(["Sell 31"])
    look(page, "jump")
    page.keyboard.press("Enter")

    expect(page.get_by_role("heading", level=1)).to_have_text("Sell 31")
