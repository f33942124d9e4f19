from playwright.sync_api import expect

from tests.support.browser import look
from tests.support.tables import Sheet, column


def sign_in(page, person):
    page.get_by_label("Username").fill(person.username)
    page.get_by_label("Password").fill(person.password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def test_a_form_outlasts_its_session_and_is_sent_only_as_whoever_filled_it_in(visit, cast):
    notes = Sheet(cast, "Notes", [column("Text")], member_access="write")
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/{notes.id}")
    page.get_by_role("button", name="Add record").first.click()
    form = page.locator("#dialog")
    form.get_by_label("Text").fill("A long note")
    send = form.locator(".dialog-footer .primary")

    for person in (cast.member, cast.owner):
        page.context.clear_cookies(name="sessionid")
        send.click()
        expect(page.get_by_role("heading", name="You have been signed out")).to_be_visible()
        if person is cast.member:
            look(page, "signed-out")
        with page.context.expect_page() as opened:
            page.get_by_role("link", name="Open a new tab").click()
        sign_in(opened.value, person)
        send.click()
        if person is cast.member:
            expect(form.get_by_role("alert")).to_contain_text("Someone else has signed in")
            assert notes.values("Text") == []

    expect(page.get_by_role("gridcell", name="A long note")).to_be_visible()
    assert notes.values("Text") == ["A long note"]
