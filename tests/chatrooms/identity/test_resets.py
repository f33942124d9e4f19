from datetime import datetime, timedelta
from unittest import mock

import pytest

from chatrooms.core.models import User
from chatrooms.identity import resets
from tests.support.cast import Bearer
from tests.support.mail import new_address
from tests.support.openid import link_in, new_browser, who_is_in

NEW = {"password": "a new long password"}


@pytest.fixture
def ada(cast):
    return cast.person("ada", email=new_address(), language="zh-hant")


def link_for(person):
    return f"/reset-password?token={resets.token_for(User.objects.get(id=person.id))}"


def test_a_mailed_link_sets_a_password_once_and_ends_other_sessions(ada, smtp, worker):
    session, browser = new_browser(ada), new_browser()
    asked = [browser.post("/forgot-password", {"account": typed}) for typed in (ada.user.email.upper(), "nobody")]
    assert {(answer.status_code, answer["Location"]) for answer in asked} == {(302, "/forgot-password?asked=1")}
    (mail,) = smtp.wait_for(ada.user.email)
    assert "密碼" in mail.subject and ada.username in mail.text

    link = link_in(mail.text)
    assert browser.get(link).status_code == 200
    assert "too short" in browser.post(link, {"password": "short"}).text
    browser.post(link, NEW)
    assert (who_is_in(browser), who_is_in(session), ada.get("/private/me").status_code) == (ada.id, None, 401)
    assert Bearer().post("/public/auth/token", {"username": ada.username, **NEW}).status_code == 200
    assert "has been used" in new_browser().post(link, NEW).text


def test_a_link_lasts_an_hour(ada):
    for minutes, status in ((50, 200), (61, 410)):
        with mock.patch.object(resets._tokens, "_now", return_value=datetime.now() - timedelta(minutes=minutes)):
            link = link_for(ada)
        assert new_browser().get(link).status_code == status


@pytest.mark.parametrize("changes", [[{"email": new_address()}], [{"is_active": False}, {"is_active": True}]])
def test_a_link_ends_with_its_address_or_its_account(cast, ada, changes):
    link = link_for(ada)
    for change in changes:
        cast.manager.patch(f"/private/users/{ada.id}", change)
    assert new_browser().post(link, NEW).status_code == 410


def test_other_peoples_and_broken_links_are_refused(cast, ada):
    link = link_for(ada)
    assert new_browser(cast.owner).post(link, NEW)["X-Refusal"] == "other_persons_link"
    for broken in (
        link.replace(ada.id.hex, cast.owner.id.hex),
        link[:-1],
        link[:30],
        f"{link[:55]}é-é",
        "/reset-password",
    ):
        assert new_browser().post(broken, NEW)["X-Refusal"] == "dead_link"
    assert new_browser().get(link).status_code == 200


def test_an_account_is_mailed_three_times_an_hour(ada):
    found = [resets.people_to_mail(typed) for typed in (ada.username, ada.user.email) * 2]
    assert found == [[ada.user]] * 3 + [[]]


def test_without_mail_the_page_says_whom_to_ask(ada, settings):
    settings.EMAIL_URL = ""
    browser = new_browser()
    for answer in (browser.get("/forgot-password?asked=1"), browser.post("/forgot-password", {"account": "ada"})):
        assert "sends no mail" in answer.text and "on its way" not in answer.text
