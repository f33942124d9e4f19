"""Setting a provider up in the admin, and every other way in once it is the only one."""

import re
import socket

import pytest

from chatrooms.core.auth.credentials import issue_tokens
from chatrooms.core.errors import Refusal
from chatrooms.core.models import User
from chatrooms.core.web.signatures import issue_signature, use_signature
from chatrooms.identity import resets
from chatrooms.identity.models import Identity, Provider
from chatrooms.identity.sso.client import find_fault
from tests.support.cast import Bearer, Cast
from tests.support.mail import new_address
from tests.support.openid import new_browser, who_is_in
from tests.support.tables import ok, refused

NEW = {"username": "never-made", "password": "a long password", "display_name": "New", "role": "member"}


def save_in_admin(cast, openid, **changes):
    fields = {"short_name": openid.short_name, "issuer": openid.issuer, "client_id": openid.client["client_id"]}
    address = f"/admin/identity/provider/{openid.provider.id}/change/"
    return new_browser(cast.root).post(address, fields | {"enabled": "on"} | changes)


def turn_passwords_off(cast, openid):
    subject = openid.subject(of=cast.manager)
    assert save_in_admin(cast, openid, is_only_way_in="on").status_code == 302
    return openid.sign_in(subject).client


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"is_only_way_in": "on"}, "have a company manager connect"),
        ({"issuer": "http://plain.invalid", "client_secret": "s"}, "https address"),
        ({"issuer": "https://[", "client_secret": "s"}, "https address"),
        ({"issuer": "https://a.invalid/.well-known/openid-configuration", "client_secret": "s"}, "Leave out"),
        ({"issuer": "https://other.invalid"}, "Give the secret"),
        ({"short_name": "Tea House"}, "lower-case letters"),
        ({"client_id": "a\0"}, "Null characters"),
    ],
)
def test_the_admin_refuses_settings_that_cannot_work(cast, openid, changes, said):
    before = Provider.objects.filter(id=openid.provider.id).values().get()
    assert said in save_in_admin(cast, openid, **changes).text
    assert Provider.objects.filter(id=openid.provider.id).values().get() == before


def test_the_only_way_in_cannot_be_disabled(cast, openid):
    turn_passwords_off(cast, openid)
    assert "must be enabled" in save_in_admin(cast, openid, is_only_way_in="on", enabled="").text


def test_the_test_button_names_the_fault_and_no_page_shows_the_secret(cast, openid, receiver):
    browser, address = new_browser(cast.root), f"/admin/identity/provider/{openid.provider.id}"
    assert "keys were read" in browser.post(f"{address}/press/test/", follow=True).text
    assert openid.client["client_secret"] not in browser.get(f"{address}/change/").text
    openid.change(issuer=f"{openid.issuer}/")
    assert f"gives its issuer as {openid.issuer}. Write" in browser.post(f"{address}/press/test/", follow=True).text

    issuer = receiver.url.rstrip("/")
    described = {"issuer": issuer} | dict.fromkeys(("authorization_endpoint", "token_endpoint"), f"{issuer}/x")
    with_keys = (200, described | {"jwks_uri": f"{issuer}/keys"})
    openid.change(issuer=issuer)
    for answers, words in (
        ([(404, {})], "openid-configuration answered with HTTP status 404. Check the issuer."),
        ([(200, b"<html>")], "is not what an OpenID provider publishes"),
        ([(200, [])], "is not what an OpenID provider publishes"),
        ([(200, described)], "no https address for jwks_uri"),
        ([with_keys, (503, {})], "/keys answered with HTTP status 503"),
        ([with_keys, (200, {})], "/keys answered is not what"),
    ):
        receiver.answers.extend(answers)
        assert words in find_fault(Provider.objects.get(id=openid.provider.id))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        openid.change(issuer=f"http://127.0.0.1:{deaf.getsockname()[1]}")
        assert "could not be reached" in find_fault(Provider.objects.get(id=openid.provider.id))


def test_what_a_password_opened_is_closed(cast, openid):
    member, stranger, key = cast.member, Cast().owner, cast.member.api_key()
    session, elsewhere = new_browser(member), new_browser(stranger)
    refresh, signature = issue_tokens(member.user)["refresh"], issue_signature(member.access)
    member.user.refresh_from_db()
    reset = f"/reset-password?token={resets.token_for(member.user)}"
    assert new_browser().get(reset).status_code == 200

    manager = turn_passwords_off(cast, openid)

    assert who_is_in(session) is None
    assert member.get("/private/me").status_code == 401
    assert Bearer().post("/public/auth/refresh", {"refresh": refresh}).status_code == 401
    with pytest.raises(Refusal):
        use_signature(signature)
    assert new_browser().get(reset).status_code == 410
    assert (key.get("/private/me").status_code, who_is_in(elsewhere)) == (200, stranger.id)
    save_in_admin(cast, openid, is_only_way_in="on", matches_email="on")
    assert who_is_in(manager) == cast.manager.id


def test_no_password_signs_in_or_can_be_set(cast, openid):
    member = cast.member
    token = ok(cast.manager.post("/private/invitations", {}), 201)["url"].partition("?")[2]
    manager = turn_passwords_off(cast, openid)
    typed = {"username": member.username, "password": member.password}
    refused(Bearer().post("/public/auth/token", typed), 403, "passwords_off")
    refused(cast.root.patch(f"/private/users/{member.id}", {"password": NEW["password"]}), 403, "passwords_off")
    answers = [
        new_browser().post("/sign-in", typed),
        new_browser().post(f"/join?{token}", NEW),
        manager.post("/people/new", NEW),
    ]
    assert {answer["X-Refusal"] for answer in answers} == {"passwords_off"}
    assert "passwords off" in manager.post("/account/password", {"current": member.password, **NEW}).text
    assert "passwords off" in new_browser().post("/admin/login/", typed).text
    assert not User.objects.filter(username=NEW["username"]).exists()
    assert 'type="password"' not in "".join(
        manager.get(path).text for path in (f"/people/{member.id}", "/account/email")
    )

    save_in_admin(cast, openid)
    ok(Bearer().post("/public/auth/token", typed))


def test_someone_with_no_password_gets_a_token_from_the_account_page(cast, openid):
    assert new_browser(cast.manager).post("/account/token").status_code == 403
    assert "/account/token" not in new_browser(cast.manager).get("/account").text
    manager = turn_passwords_off(cast, openid)
    assert "/account/token" in manager.get("/account").text
    bearer = Bearer(re.search(r'id="secret">(.*?)<', manager.post("/account/token").text)[1])
    ok(bearer.get("/private/invitations"))
    assert Bearer().post("/public/auth/refresh", {"refresh": bearer.token}).status_code == 401
    identity = Identity.objects.get(user=cast.manager.id)
    new_browser(cast.root).post(f"/admin/identity/identity/{identity.id}/delete/", {"post": "yes"})
    assert bearer.get("/private/invitations").status_code == 401


def test_an_operator_keeps_their_password_until_they_are_one_no_more(cast, openid):
    operator = cast.person("operator", is_superuser=True)
    turn_passwords_off(cast, openid)
    ok(operator.get("/private/me"))
    ok(Bearer().post("/public/auth/token", {"username": operator.username, "password": operator.password}))
    demoted = {"username": operator.username, "is_active": "on", "role": "member"}
    assert new_browser(cast.root).post(f"/admin/core/user/{operator.id}/change/", demoted).status_code == 302
    assert operator.get("/private/me").status_code == 401


def test_a_reset_mail_has_no_link_that_gives_a_password(cast, openid, smtp, worker):
    person = cast.person("ada", email=new_address())
    turn_passwords_off(cast, openid)
    new_browser().post("/forgot-password", {"account": person.username})
    (mail,) = smtp.wait_for(person.user.email)
    assert "company account" in mail.text and "token" not in mail.text


def test_disconnecting_an_account_signs_it_out(cast, openid):
    subject = openid.subject(of=cast.member)
    session = openid.sign_in(subject).client
    identity = Identity.objects.get(subject=subject)
    new_browser(cast.root).post(f"/admin/identity/identity/{identity.id}/delete/", {"post": "yes"})
    assert (who_is_in(session), openid.sign_in(subject).status_code) == (None, 403)
