import re
import uuid

import pytest
from django.utils import translation
from playwright.sync_api import expect

from chatrooms.identity.models import Provider
from tests.support.browser import look, screenshot
from tests.support.mail import new_address
from tests.support.openid import OpenId, link_in


class Screen:
    """A page, driven by the English of its words in either language."""

    def __init__(self, page, language):
        self.page, self.language = page, language
        # The provider's page asks for a style sheet on the internet, and has no icon.
        page.context.route(re.compile(r"^https://|localhost:\d+/favicon"), lambda route: route.fulfill(body=""))

    def words(self, english):
        with translation.override(self.language):
            return translation.gettext(english)

    def press(self, english, within=None):
        scope, name = within or self.page, self.words(english)
        scope.get_by_role("button", name=name).or_(scope.get_by_role("link", name=name)).first.click()

    def fill(self, english, text):
        self.page.get_by_label(self.words(english)).first.fill(text)

    def sees(self, english, name=None):
        expect(self.page.get_by_text(self.words(english)).first).to_be_visible()
        if name:
            look(self.page, f"{name}-{self.language}")

    def sign_in_at_provider(self, subject):
        self.page.locator("input[name=sub]:visible").fill(subject)
        self.page.keyboard.press("Enter")


@pytest.fixture
def screen(visit, language):
    return lambda person, path: Screen(visit(person, path, language=language, dark=language != "en"), language)


@pytest.mark.parametrize("language", ["zh-hant"])
def test_someone_is_invited_forgets_their_password_and_gets_back_in(cast, screen, smtp, worker, language):
    address, username = new_address(), f"new-{uuid.uuid4().hex[:8]}"
    manager = screen(cast.manager, "/people")
    dialog = manager.page.locator("#dialog")
    manager.press("Invite")
    manager.fill("Email address", address)
    manager.page.get_by_label(manager.words("Room to join")).select_option(label="Shop")
    manager.sees("Invite someone", "invite")
    dialog.get_by_role("button", name=manager.words("Create invitation")).dblclick()
    manager.sees("The invitation is ready", "invitation-link")
    link = dialog.locator("pre").inner_text()
    manager.page.keyboard.press("Escape")
    manager.sees("Open invitations", "people")
    manager.page.goto(link)
    manager.sees("That didn’t work", "other-persons-link")

    guest = screen(None, link)
    guest.sees("Create account", "join")
    for label, text in (("Full name", "New"), ("Username", username), ("Password", "a long password")):
        guest.fill(label, text)
    guest.page.keyboard.press("Enter")
    guest.sees("Your account is ready.")
    assert [link_in(mail.text) for mail in smtp.wait_for(address)] == [link]

    guest = screen(None, link)
    guest.sees("This link has been used already. If that was you, sign in.", "used-link")
    guest.press("Back to signing in")
    guest.press("Forgot your password?")
    guest.sees("Mail me a link", "forgot")
    guest.fill("Username or email", address)
    guest.page.keyboard.press("Enter")
    guest.sees("Check your mail", "asked")
    guest.page.goto(link_in(smtp.wait_for(address, 2)[1].text))
    guest.sees("Choose a new password", "reset")
    guest.fill("New password", "another long password")
    guest.page.keyboard.press("Enter")
    guest.sees("Your password was changed, and your other devices were signed out.")

    manager.page.goto("/departments")
    manager.press("Rename")
    dialog.get_by_role("textbox").fill("Trade")
    manager.page.keyboard.press("Enter")
    manager.sees("Trade", "departments")
    manager.press("Delete")
    manager.sees("Delete department", "delete-department")
    manager.press("Delete department", dialog)
    manager.sees("No departments yet")


@pytest.mark.parametrize("language", ["en"])
def test_a_company_moves_to_its_own_provider(cast, screen, server, issuer, openid, language):
    openid.provider.delete()
    openid, member = OpenId(issuer, cast.company, server.url), cast.member
    admin = screen(cast.root, f"/admin/identity/provider/add/?company={cast.company.id}").page
    typed = {"short_name": openid.short_name, "issuer": issuer, **openid.client}
    for name in ("short_name", "issuer", "client_id", "client_secret"):
        admin.locator(f"[name={name}]").fill(typed[name])
    admin.locator("[name=_continue]").click()
    expect(admin.get_by_text(f"{server.url}{openid.path}/callback")).to_be_visible()
    screenshot(admin, f"provider-{language}")

    manager, subject = screen(cast.manager, "/account"), openid.subject()
    manager.sees("Company account", "account")
    manager.press("Connect")
    manager.sign_in_at_provider(subject)
    manager.sees("You can now sign in with your company account.")
    admin.locator("[name=is_only_way_in]").check()
    admin.locator("[name=_save]").click()
    expect(admin.get_by_role("button", name="Test").first).to_be_visible()
    assert Provider.objects.get(company=cast.company).is_only_way_in

    OpenId(issuer, cast.outsider.user.company).save()
    manager.page.goto("/people")
    manager.fill("Username", cast.manager.username)
    manager.fill("Password", cast.manager.password)
    manager.page.keyboard.press("Enter")
    manager.sees("This company has turned passwords off. Its people sign in with their company account.", "sign-in-off")
    manager.press("Continue with your company account")
    manager.sees("Your manager knows it.", "choose-company")
    manager.press("Continue")
    manager.sign_in_at_provider(subject)
    manager.sees("Connection link", "people-sso")
    manager.press("Connection link", manager.page.get_by_role("listitem").filter(has_text=member.username))

    guest = screen(None, manager.page.locator("#dialog pre").inner_text())
    guest.sees("Connect your account", "connect")
    guest.press("Continue with your company account")
    guest.sign_in_at_provider(openid.subject())
    expect(guest.page).to_have_url(re.compile(f"^{server.url}/(?!sso)"))
    guest.page.goto("/account")
    guest.sees("Connected")
    expect(guest.page.get_by_role("main")).to_contain_text(member.username)
