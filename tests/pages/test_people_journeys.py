import uuid

from playwright.sync_api import expect

from chatrooms.core.models import Company, User
from tests.support.browser import look


def sign_in(page, username, password):
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def test_signing_in_leads_back_to_the_page_that_was_asked_for(visit, cast):
    page = visit(None, f"/rooms/{cast.room.id}/members")

    sign_in(page, cast.owner.username, "not the password")
    expect(page.get_by_role("alert")).to_have_text("The username or password is wrong.")
    look(page, "sign-in")
    sign_in(page, cast.owner.username, cast.owner.password)

    expect(page.get_by_role("heading", level=1)).to_have_text("Members and settings")


def test_an_operator_creates_a_company_whose_manager_signs_in(visit, cast):
    username, name = f"first-{uuid.uuid4().hex[:6]}", f"Tea house {uuid.uuid4().hex[:4]}"
    page = visit(cast.root, "/")
    page.get_by_role("listitem").filter(has_text="Create a company").get_by_role("button").click()
    page.get_by_label("Company name").fill(name)
    page.get_by_label("Time zone").select_option("Asia/Taipei")
    page.get_by_label("Full name").fill("First manager")
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill("short")
    page.keyboard.press("Enter")

    expect(page.locator(".field-error")).to_contain_text("too short")
    assert not Company.objects.filter(name=name).exists()
    look(page, "new-company")

    page.get_by_label("Password").fill("long enough")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("The company is ready.")
    look(page, "setup")
    page.get_by_role("link", name=f"Sign in as {username}").click()
    sign_in(page, username, "long enough")

    expect(page.get_by_role("heading", name="Create your first room")).to_be_visible()
    look(page, "no-rooms")
    assert Company.objects.get(name=name).time_zone == "Asia/Taipei"


def test_a_manager_adds_a_person_and_puts_them_in_a_room(visit, cast):
    username, name = f"new-{uuid.uuid4().hex[:6]}", "<img src=x onerror=alert(1)>"
    page = visit(cast.manager, "/people")
    page.get_by_role("button", name="Add a person").click()
    page.get_by_label("Full name").fill(name)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill("long enough")
    page.get_by_label("Department").select_option(label="Sales")
    look(page, "new-person")
    page.get_by_role("button", name="Add person").click()
    expect(page.get_by_role("status")).to_contain_text(f"{name} can sign in now.")
    look(page, "people")

    page.goto(f"/rooms/{cast.room.id}/members")
    page.get_by_role("combobox", name="Person to add").fill("onerror")
    expect(page.get_by_role("option")).to_have_text([name])
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Add member").click()
    expect(page.get_by_role("listitem").filter(has_text=name)).to_be_visible()
    look(page, "members")
    added = User.objects.get(username=username, department=cast.department)
    assert added.memberships.count() == 1

    page.get_by_role("button", name=f"More: {name}").click()
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.get_by_role("status")).to_contain_text(f"{name} was removed from the room.")
    assert added.memberships.count() == 0


def test_an_api_key_is_shown_once_works_and_can_be_revoked(visit, cast):
    page = visit(cast.owner, "/account")
    page.get_by_role("button", name="New API key").click()
    page.get_by_label("Name").fill("Till")
    look(page, "new-key")
    page.get_by_role("button", name="Create key").dblclick()
    secret = page.locator("#secret").inner_text()
    program = type(cast.anonymous)(secret)
    page.keyboard.press("Escape")

    assert program.get(f"/private/agent_tools/{cast.room.id}").json()["items"] == []
    assert program.get("/private/me").status_code == 403
    expect(page.get_by_role("button", name="Revoke Till")).to_have_count(1)
    look(page, "account")
    page.get_by_role("button", name="Revoke Till").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_role("status")).to_contain_text("The key was revoked.")
    assert program.get("/private/me").status_code == 401
    assert secret not in page.content()


def test_language_and_theme_are_chosen_by_keyboard_and_remembered(visit, cast):
    page = visit(cast.owner, "/rooms")
    page.locator("#user-menu").press("Enter")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("聊天室")

    page.locator("#user-menu").click()
    page.get_by_role("button", name="深色").click()
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    page.locator("#user-menu").click()
    look(page, "rooms-zh-dark")


def test_the_sidebar_opens_on_a_phone(visit, cast):
    page = visit(cast.owner, "/rooms", narrow=True)
    expect(page.get_by_role("link", name="People")).to_be_hidden()

    page.get_by_role("button", name="Menu").click()
    page.get_by_role("link", name="People").click()

    expect(page.get_by_role("heading", level=1)).to_have_text("People")


def test_the_admin_and_the_api_browser_work_under_their_policy(visit, cast):
    page = visit(cast.root, "/admin/")
    expect(page.get_by_role("link", name="Companies").first).to_be_visible()

    page.goto("/docs")
    expect(page.get_by_role("link", name="People and rooms")).to_be_visible()
