import json

from playwright.sync_api import expect

from tests.commands.plans.room_files.rooms import SECRETS, another_room, export, furnish, send, sheet_in, structure
from tests.support.browser import look
from tests.support.tables import column, ok


def test_a_manager_downloads_a_room_and_imports_it_after_a_preview(cast, visit):
    furnish(cast)
    sheet_in(cast, "Teams").add({})
    target = another_room(cast)
    page = visit(cast.owner, f"/rooms/{cast.room.id}/file")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download with records").click()
    file = {"name": download.value.suggested_filename, "mimeType": "", "buffer": download.value.path().read_bytes()}
    page = visit(cast.owner, f"/rooms/{target.room.id}/file")
    page.get_by_label("File to import").set_input_files(file)
    expect(page.locator("[data-file-names]")).to_have_text("Shop.room.zip")
    labels = (
        "Web address for the API tool “ERP”",
        "Header “X-Key” for the API tool “ERP”",
        "Web address for the callback “tell” of the command “Write log”",
        "Body for the callback “tell” of the command “Write log”",
        "Web address for webhook 1 of the trigger “Watch” in “Items”",
    )
    for label, value in zip(labels, SECRETS.values(), strict=True):
        page.get_by_label(label).fill(value if isinstance(value, str) else '{"token": "t"}')
    look(page, "room-file-secrets")
    page.get_by_role("button", name="Show what would change").click()
    expect(page.get_by_text("sends data to hooks.invalid").first).to_be_visible()
    look(page, "room-file")
    page.get_by_role("button", name="Import", exact=True).click()
    expect(page.get_by_text("The file was imported.")).to_be_visible(timeout=20_000)
    assert structure(target) == structure(cast)
    assert sheet_in(target, "Teams").values("No") == ["T-1"]


def test_a_member_cannot_open_the_page_or_download(cast, signed_in):
    for path in ("file", "file/download"):
        assert signed_in(cast.member).get(f"/rooms/{cast.room.id}/{path}").status_code == 403


def test_a_room_whose_records_differ_is_not_said_to_match_the_file(cast, sheet, visit):
    notes = sheet("Notes", column("Text"))
    notes.add({"Text": "In the file"})
    page = visit(cast.owner, f"/rooms/{cast.room.id}/file")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download with records").click()
    ok(notes.patch(1, {"Text": "Changed since"}))
    page.get_by_label("File to import").set_input_files(download.value.path())
    expect(page.get_by_text("Records were not compared.")).to_be_visible()
    expect(page.locator("#preview")).not_to_contain_text("matches")


def choose(page, content):
    page.get_by_label("File to import").set_input_files({"name": "room.json", "mimeType": "", "buffer": content})


def test_people_are_picked_and_a_faulty_file_shows_every_problem(cast, visit):
    approval = {"approver_ids": ["<user:ada>"]}
    table = {"name": "Orders", "columns": [column("Note")], "approval": approval}
    room = {"format": "command-composer-room", "version": 1, "tables": [table]}
    page = visit(cast.owner, f"/rooms/{cast.room.id}/file")
    choose(page, json.dumps(room | {"tables": [{"name": "A", "colums": []}, {"name": "B", "acess": {}}]}).encode())
    expect(page.locator("#preview [role=alert] p")).to_have_count(2)
    look(page, "room-file-problems")
    choose(page, json.dumps(room).encode())
    page.get_by_role("combobox", name="ada").fill(cast.member.username)
    expect(page.get_by_role("button", name="Import", exact=True)).to_have_count(0)
    page.get_by_role("option", name=cast.member.username).click()
    page.get_by_role("button", name="Import", exact=True).dblclick()
    expect(page.get_by_text("The file was imported.")).to_be_visible()
    assert ok(cast.owner.get(f"{sheet_in(cast, 'Orders').url}/approval"))["approver_ids"] == [str(cast.member.id)]


def test_pruning_and_overwriting_a_hotfix_are_each_asked_for(cast, sheet, visit):
    test, production = sheet("Orders", column("Email"), column("Fax"), column("Qty", "integer")), another_room(cast)
    ok(send(production, export(cast)))
    live = sheet_in(production, "Orders")
    live.add({"Email": "ada@example.com", "Fax": "123"})
    ok(test.change("Email", name="Buyer"))
    ok(cast.owner.delete(test.column_url("Fax")), 204)
    ok(test.change("Qty", default=1))
    page = visit(cast.owner, f"/rooms/{production.room.id}/file")
    choose(page, export(cast))
    confirm = page.get_by_role("button", name="Import", exact=True)
    expect(page.get_by_text("Rename the column Email of Orders to Buyer")).to_be_visible()
    expect(page.locator("dialog#confirm")).to_be_attached()
    page.get_by_label("Also remove what an earlier import brought").check()
    expect(page.get_by_text("which hides 1 value").first).to_be_visible()

    ok(live.change("Qty", default=5))
    confirm.click()
    expect(page.get_by_text("it would no longer do what you were shown")).to_be_visible()
    expect(page.locator(".plan-drift")).to_contain_text("Change the column Qty of Orders")
    confirm.click()
    expect(page.get_by_text("Tick this to import the file")).to_be_visible()
    look(page, "room-file-drift")
    assert live.describe("Qty")["default"] == 5
    page.get_by_label("Overwrite those changes").check()
    confirm.click()
    expect(page.get_by_text("The file was imported.")).to_be_visible()
    assert list(live.records().values()) == [{"Buyer": "ada@example.com", "Qty": None}]
    assert live.describe("Qty")["default"] == 1
