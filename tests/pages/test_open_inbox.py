"""An inbox that is left open while things arrive."""

from playwright.sync_api import expect

from chatrooms.core.accounts.notifications import notify
from tests.support.browser import look
from tests.support.tables import Sheet, column, ok

COMES_BACK = "document.dispatchEvent(new Event('visibilitychange'))"


def test_an_open_inbox_tells_of_changes_and_marks_as_read_only_what_it_showed(visit, cast):
    notes = Sheet(cast, "Notes", [column("Text")], member_access="write")
    notes.gate(approver_ids=[str(cast.owner.id)])
    page = visit(cast.owner, "/inbox")
    offer, badge = page.get_by_role("link", name="Show what has changed"), page.locator("#sidebar-links .badge")

    notify([cast.owner.id], cast.room.id, "trigger", "Order more tea")
    page.evaluate(COMES_BACK)
    expect(page.get_by_text("Order more tea")).to_be_visible()
    expect(offer).to_be_hidden()

    notify([cast.owner.id], cast.room.id, "trigger", "The van is due")
    with page.expect_navigation():
        page.get_by_role("button", name="Mark all as read").click()
    assert [each.message for each in cast.owner.user.notifications.filter(read_at=None)] == ["The van is due"]

    run_id = ok(notes.write({"Text": "Hello"}, by=cast.member), 202)["run_id"]
    page.evaluate(COMES_BACK)
    expect(badge).to_have_text("2")
    expect(offer).to_be_visible()
    look(page, "inbox-changed")
    offer.click()
    expect(page.get_by_role("button", name="Approve")).to_be_visible()
    expect(offer).to_be_hidden()

    ok(cast.member.post(f"{cast.url}/runs/{run_id}/withdraw", {}))
    page.evaluate(COMES_BACK)
    expect(offer).to_be_visible()

    page.context.clear_cookies(name="sessionid")
    page.evaluate(COMES_BACK)
    expect(page.get_by_label("Password")).to_be_visible()
