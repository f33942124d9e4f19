from playwright.sync_api import expect

from chatrooms.core.auth.sign_in import sign_out_everywhere
from chatrooms.core.models import User
from tests.support.browser import look
from tests.support.tables import Sheet, column, ok
from tests.support.workflows import step, workflow


def sign_in(page, person):
    page.get_by_label("Username").fill(person.username)
    page.get_by_label("Password").fill(person.password)
    page.get_by_role("button", name="Sign in").click()
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def test_a_form_outlasts_its_session_and_is_sent_only_as_whoever_filled_it_in(visit, cast):
    notes = Sheet(cast, "Notes", [column("Text")], member_access="write")
    page = visit(cast.owner, f"/rooms/{cast.room.id}/tables/{notes.id}")
    page.wait_for_selector("#grid[data-live]")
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
        opened.value.close()
        send.click()
        if person is cast.member:
            expect(form.get_by_role("alert")).to_contain_text("Someone else has signed in")
            assert notes.values("Text") == []

    expect(page.get_by_role("gridcell", name="A long note")).to_be_visible()
    assert notes.values("Text") == ["A long note"]


def test_a_page_that_follows_a_workflow_stays_for_a_typed_answer(visit, cast, worker):
    asking = workflow(step("ask", "human_input", prompt="Which day?"), name="Ask")
    ok(cast.owner.post(f"{cast.url}/workflows", {"yaml": asking}), 201)
    page = visit(cast.owner, f"/rooms/{cast.room.id}/workflows")
    page.get_by_role("main").get_by_role("link", name="Ask").click()
    page.get_by_label("Message").fill("Go")
    page.get_by_role("button", name="Start").click()
    page.get_by_label("Which day?").fill("Friday")

    with page.expect_response(lambda response: response.status == 401):
        sign_out_everywhere(User.objects.filter(id=cast.owner.id))
    page.get_by_role("button", name="Send").click()

    expect(page.get_by_role("heading", name="You have been signed out")).to_be_visible()
    expect(page.get_by_label("Which day?")).to_have_value("Friday")
