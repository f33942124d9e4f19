from playwright.sync_api import expect

from tests.commands.plans.room_files.rooms import SECRETS, another_room, furnish, sheet_in, structure
from tests.support.browser import check_accessibility, screenshot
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
    expect(page.get_by_role("row", name="Add Command A caller")).to_be_visible(timeout=20_000)
    expect(page.locator("[data-file-names]")).to_have_text("Shop.room.zip")
    for name, value in SECRETS.items():
        page.get_by_label(name).fill(value if isinstance(value, str) else '{"token": "t"}')
    check_accessibility(page)
    screenshot(page, "room-file")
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
