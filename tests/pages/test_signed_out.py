from urllib.parse import urlencode

from playwright.sync_api import expect

from chatrooms.core.auth.sign_in import sign_out_everywhere
from chatrooms.core.models import User
from tests.support.browser import look
from tests.support.tables import Sheet, column, ok
from tests.support.workflows import step, workflow

RELOADS_IF_SIGNED_OUT = """async () => {
    const { reloadIfShutOut } = await import("/static/ui/signed_out.js");
    return reloadIfShutOut({ status: 401, headers: new Headers() });
}"""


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


def test_every_tab_keeps_its_typing_and_its_place_when_the_session_ends(visit, cast):
    notes = Sheet(cast, "Notes", [column("Text")], member_access="write")
    notes.add({"Text": "Old"})
    table, talk = (f"/rooms/{cast.room.id}/{each}" for each in (f"tables/{notes.id}", "messages"))
    grid = visit(cast.owner, table)
    grid.wait_for_selector("#grid[data-live]")
    chat, *idle = (grid.context.new_page() for _tab in range(3))
    chat.goto(talk)
    chat.wait_for_selector("[data-live]")
    grid.context.clear_cookies(name="sessionid")
    for tab in idle:
        tab.goto("/inbox")

    grid.get_by_role("gridcell", name="Old").click()
    grid.keyboard.type("New")
    grid.keyboard.press("Enter")
    chat.locator("main textarea").fill("Hello")
    chat.keyboard.press("Enter")
    for tab, path in ((grid, table), (chat, talk)):
        offer = tab.get_by_role("link", name="Open a new tab")
        expect(offer).to_have_attribute("href", f"/sign-in?{urlencode({'next': path})}")
        # What the page does when its socket closes.
        assert not tab.evaluate(RELOADS_IF_SIGNED_OUT)

    # The first replaces the token that the second's form was drawn with.
    for tab in idle:
        sign_in(tab, cast.owner)
    tab.goto(f"/sign-in?next={table}")
    expect(tab.get_by_role("gridcell", name="Old")).to_be_visible()
    tab.goto(f"/sign-in?username=&next={table}")
    expect(tab.get_by_label("Password")).to_be_visible()
    idle[0].get_by_role("button", name=cast.owner.user.name).click()
    idle[0].get_by_role("button", name="Sign out").click()
    expect(idle[0].get_by_label("Password")).to_be_visible()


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
