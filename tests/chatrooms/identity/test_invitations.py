import json
import uuid
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from chatrooms.core.models import User
from chatrooms.identity.invitations import _free_username
from chatrooms.identity.models import Invitation
from chatrooms.identity.sso.client import Claims
from tests.bad_input.careless import TEXTS
from tests.support.cast import Cast
from tests.support.mail import new_address
from tests.support.openid import OpenId, link_in, new_browser, who_is_in
from tests.support.tables import ok, refused


def invite(cast, **body):
    return ok(cast.manager.post("/private/invitations", body), 201)


def account(**changes):
    return {"display_name": "New", "username": f"new-{uuid.uuid4().hex[:8]}", "password": "a long password", **changes}


def by_provider(openid, invitation, subject):
    return openid.sign_in(subject, method="POST", query="?" + invitation["url"].partition("?")[2])


def test_a_mailed_link_makes_the_account_that_the_manager_chose(cast, smtp, worker):
    address = new_address()
    chosen = {"role": "department_manager", "department_id": cast.department.id, "chatroom_id": cast.room.id}
    invitation = invite(cast, email=address, **chosen)
    (mail,) = smtp.wait_for(address)
    assert (invitation["mailed"], link_in(mail.text)) == (True, invitation["url"])

    browser = new_browser()
    browser.post(link_in(mail.text), account(role="company_manager", email=new_address()))
    user = User.objects.get(id=who_is_in(browser))
    assert (user.company, user.role, user.department, user.email) == (
        cast.company,
        chosen["role"],
        cast.department,
        address,
    )
    assert user.memberships.get().chatroom == cast.room
    assert ok(cast.manager.get("/private/invitations"))["items"] == []
    assert "used already" in new_browser().post(invitation["url"], account()).text


def test_without_mail_the_link_works_as_copied_by_hand(cast, settings):
    settings.EMAIL_URL = ""
    invitation = invite(cast, email=new_address())
    start, _, token = invitation["url"].partition("=")
    assert not invitation["mailed"]
    assert token not in cast.manager.get("/private/invitations").text
    assert "incomplete" in new_browser().get(invitation["url"][:-1]).text
    assert who_is_in(new_browser().post(f"{start}={token[:9].upper()}%0A%20{token[9:]}.", account()).client)


def test_a_refused_account_leaves_the_link_good(cast):
    url, browser = invite(cast)["url"], new_browser()
    for changes in ({"password": "short"}, {"username": cast.owner.username.upper()}, {"username": "a b"}):
        answer = browser.post(url, account(**changes), headers={"HX-Request": "true"})
        assert answer.json()["fields"].keys() == changes.keys()
    assert browser.post(url, account()).status_code == 302


ENDINGS = {
    "expired": (
        lambda cast, made: Invitation.objects.filter(id=made["id"]).update(expires_at=timezone.now()),
        "expired",
    ),
    "revoked": (lambda cast, made: cast.manager.delete(f"/private/invitations/{made['id']}"), "cancelled"),
    "replaced": (lambda cast, made: invite(cast, email=made["email"].upper()), "cancelled"),
    "department deleted": (
        lambda cast, made: cast.manager.delete(f"/private/departments/{cast.department.id}"),
        "cancelled",
    ),
    "inviter demoted": (lambda cast, made: User.objects.filter(id=cast.manager.id).update(role="member"), "no longer"),
    "inviter disabled": (
        lambda cast, made: User.objects.filter(id=cast.manager.id).update(is_active=False),
        "no longer",
    ),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_a_link_that_has_ended_says_why(cast, ending):
    end, said = ENDINGS[ending]
    end(cast, made := invite(cast, email=new_address(), department_id=cast.department.id))
    for answer in (new_browser().get(made["url"]), new_browser().post(made["url"], account())):
        assert (answer.status_code, said in answer.text) == (410, True)


def test_someone_who_is_signed_in_cannot_use_it(cast):
    url = invite(cast)["url"]
    answer = new_browser(cast.owner).post(url, account())
    assert (answer["X-Refusal"], who_is_in(answer.client)) == ("other_persons_link", cast.owner.id)
    assert new_browser().get(url).status_code == 200


def test_of_two_people_at_once_one_gets_in(cast):
    url = invite(cast)["url"]

    def accept(_):
        try:
            return new_browser().post(url, account()).status_code
        finally:
            connections.close_all()

    with ThreadPoolExecutor(2) as threads:
        assert sorted(threads.map(accept, range(2))) == [302, 410]


def test_only_the_companys_managers_keep_invitations(cast):
    made, other = invite(cast), Cast()
    for person in (cast.member, cast.department_manager):
        refused(person.post("/private/invitations", {}), 403, "forbidden")
        refused(person.get("/private/invitations"), 403, "forbidden")
    refused(cast.outsider.delete(f"/private/invitations/{made['id']}"), 404, "not_found")
    assert ok(cast.outsider.get("/private/invitations"))["items"] == []
    for body in ({"department_id": other.department.id}, {"chatroom_id": other.room.id}):
        assert cast.manager.post("/private/invitations", body).status_code == 404
    refused(cast.manager.post("/private/invitations", {"email": "a@example.com\nBcc: b"}), 422, "invalid_request")
    taken = cast.person("ada", email=new_address()).user.email
    refused(cast.manager.post("/private/invitations", {"email": taken}), 409, "name_conflict")


def test_it_is_accepted_through_the_provider_by_the_person_invited(cast, openid, issuer):
    made = invite(cast, email=(address := new_address()))
    members = openid.subject(of=cast.member)
    assert address in by_provider(openid, made, openid.subject(email=new_address(), email_verified=True)).text
    assert by_provider(openid, made, members)["X-Refusal"] == "name_conflict"
    elsewhere = OpenId(issuer, Cast().company).save()
    assert by_provider(elsewhere, made, elsewhere.subject(email=address))["X-Refusal"] == "other_persons_link"
    assert not User.objects.filter(email=address).exists()

    subject = openid.subject(email=address, name="Ada", preferred_username=cast.owner.username)
    user = User.objects.get(id=who_is_in(by_provider(openid, made, subject).client))
    assert (user.name, user.username, user.has_usable_password()) == ("Ada", f"{cast.owner.username}2", False)
    assert who_is_in(openid.sign_in(subject).client) == user.id


def test_a_sign_on_that_is_cancelled_or_refused_leads_back_to_the_invitation(cast, openid):
    made, browser = invite(cast), new_browser()
    query = made["url"].partition("?")[2]
    way_back = f'href="/join?{query}">Back to the invitation'
    begun = browser.post(f"{openid.path}?{query}")
    assert query.removeprefix("token=") not in str(dict(browser.session))
    cancelled = browser.get(openid.answer(begun, "", action="deny")).text
    assert "was cancelled" in cancelled and way_back in cancelled
    assert way_back in by_provider(openid, made, openid.subject(of=cast.member)).text
    assert "Back to signing in" in browser.get(openid.answer(browser.get(openid.path), "", action="deny")).text
    assert who_is_in(by_provider(openid, made, openid.subject()).client)


def test_a_connection_link_moves_an_account_to_another_subject(cast, openid):
    before, after = openid.subject(of=cast.member), openid.subject()
    session, route = openid.sign_in(before).client, f"/private/users/{cast.member.id}/connection-link"
    refused(cast.owner.post(route), 403, "forbidden")
    refused(cast.outsider.post(route), 404, "not_found")
    made = ok(cast.manager.post(route), 201)
    assert new_browser().post(made["url"], account()).status_code == 422
    assert new_browser(cast.owner).get(made["url"])["X-Refusal"] == "other_persons_link"

    assert who_is_in(by_provider(openid, made, after).client) == cast.member.id
    assert (who_is_in(session), openid.sign_in(before).status_code) == (None, 403)


def test_careless_input_is_never_a_fault_of_ours(cast):
    """The sweep of every route acts as someone who is turned away before these fields are read."""
    manager, url = new_browser(cast.manager), invite(cast)["url"]
    for text in TEXTS[::3]:
        answers = [
            cast.manager.post("/private/invitations", json.dumps({"email": text}).encode()),
            cast.manager.patch(f"/private/departments/{cast.department.id}", json.dumps({"name": text}).encode()),
            manager.post("/invitations/new", {"email": text, "role": "member", "chatroom_id": text}),
            new_browser().post(url, account(display_name=text, username=text, password="short")),
            *(new_browser().get(path, {"token": text}) for path in ("/join", "/reset-password")),
        ]
        assert max(answer.status_code for answer in answers) < 500, text


@settings(max_examples=100)
@given(st.text(max_size=255))
def test_any_name_at_a_provider_gives_a_valid_username(name):
    username = _free_username(Claims("subject", "", False, "", name))
    User._meta.get_field("username").clean(User.normalize_username(username), None)
