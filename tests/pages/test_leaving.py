from playwright.sync_api import expect

from tests.support.definitions import command, given, step
from tests.support.tables import Sheet, column, ok


def test_leaving_a_form_asks_only_while_it_holds_unsent_typing(visit, cast):
    notes = Sheet(cast, "Notes", [column("Text")])
    request = command(step("insert", table="Notes", values={"Text": "$input.text"}), inputs=[given("text", "text")])
    saved = ok(cast.owner.post(f"{cast.url}/commands", request), 201)
    page, asked = visit(cast.owner, f"/rooms/{cast.room.id}/commands/{saved['id']}"), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    text, away = (
        page.get_by_label("Text"),
        page.get_by_role("navigation", name="Main").get_by_role("link", name="Notes"),
    )

    text.click()
    text.press_sequentially("Half a note")
    page.get_by_role("button", name="Preview").click()
    expect(page.locator(".preview")).to_contain_text("Half a note")
    with page.expect_event("dialog"):
        away.click(no_wait_after=True)
    expect(text).to_have_value("Half a note")

    page.get_by_role("button", name="Run", exact=True).click()
    expect(page.get_by_text("Done.")).to_be_visible()
    away.click()
    expect(page.get_by_role("gridcell", name="Half a note")).to_be_visible()
    assert asked == ["beforeunload"]
    assert notes.values("Text") == ["Half a note"]
