import socket
import time
from urllib.parse import parse_qs, urlsplit

import pytest
from joserfc import jwt
from joserfc.jwk import RSAKey

from chatrooms.core.models import User
from chatrooms.identity.models import Identity
from tests.support.cast import Cast
from tests.support.loopback import LoopbackServer
from tests.support.mail import new_address
from tests.support.openid import OpenId, new_browser, who_is_in


def is_refused(response, code):
    return response.get("X-Refusal") == code and who_is_in(response.client) is None


def test_a_subject_signs_in_to_its_account_whatever_its_address_has_become(cast, openid):
    User.objects.filter(id=cast.owner.id).update(email=(owners := new_address()))
    openid.change(matches_email=True)
    subject = openid.subject(of=cast.member, email=owners, email_verified=True)
    answer = openid.sign_in(subject, query="?next=/people")
    assert (answer["Location"], who_is_in(answer.client)) == ("/people", cast.member.id)
    assert openid.sign_in(subject, query="?next=//elsewhere.invalid")["Location"] == "/"


def test_the_request_has_state_a_nonce_and_pkce(openid):
    asked = parse_qs(urlsplit(new_browser().get(openid.path)["Location"]).query)
    assert {"state", "nonce", "code_challenge"} <= asked.keys()
    assert (asked["response_type"], asked["code_challenge_method"]) == (["code"], ["S256"])


@pytest.mark.parametrize(
    ("matches", "verified", "connects"),
    [(True, True, True), (True, False, False), (True, "false", False), (True, None, False), (False, True, False)],
)
def test_an_address_connects_only_when_verified_and_allowed(cast, openid, matches, verified, connects):
    person = cast.person("ada", email=new_address())
    openid.change(matches_email=matches)
    said = {} if verified is None else {"email_verified": verified}
    answer = openid.sign_in(openid.subject(email=person.user.email.upper(), **said))
    assert who_is_in(answer.client) == (person.id if connects else None)
    assert Identity.objects.filter(user=person.user).exists() == connects


@pytest.mark.parametrize("holder", ["connected", "operator", "disabled", "another company", "two people"])
def test_a_verified_address_does_not_open(cast, openid, holder):
    fields = {
        "operator": {"is_superuser": True},
        "disabled": {"is_active": False},
        "another company": {"company": cast.outsider.user.company},
    }
    person = cast.person("ada", email=(address := new_address()), **fields.get(holder, {}))
    if holder == "connected":
        openid.subject(of=person)
    if holder == "two people":
        cast.person("twin", email=address)
    openid.change(matches_email=True)
    assert is_refused(openid.sign_in(openid.subject(email=address, email_verified=True)), "forbidden")


def test_a_subject_counts_only_at_its_own_issuer_and_company(cast, openid, issuer):
    subject = openid.subject(of=cast.member)
    assert is_refused(OpenId(issuer, Cast().company).save().sign_in(subject), "forbidden")
    Identity.objects.filter(subject=subject).update(issuer="https://before.invalid")
    assert is_refused(openid.sign_in(subject), "forbidden")


def test_a_disabled_account_an_operator_and_a_disabled_provider_are_refused(cast, openid):
    for fields in ({"is_active": False}, {"is_superuser": True}):
        assert is_refused(openid.sign_in(openid.subject(of=cast.person("ada", **fields))), "forbidden")
    browser = new_browser()
    back = openid.answer(browser.get(openid.path), openid.subject(of=cast.member))
    openid.change(enabled=False)
    assert is_refused(browser.get(back), "not_found")


def test_an_answer_works_once_in_the_browser_and_at_the_company_that_asked(cast, openid, issuer):
    browser, other = new_browser(), OpenId(issuer, Cast().company).save()
    back = openid.answer(browser.get(openid.path), openid.subject(of=cast.member))
    assert is_refused(new_browser().get(back), "sign_on_failed")
    assert is_refused(browser.get(back.replace(openid.short_name, other.short_name)), "sign_on_failed")
    assert browser.get(back).status_code == 302
    assert "used already" in browser.get(back).text


def test_a_code_is_not_taken_to_an_issuer_that_was_set_meanwhile(cast, openid):
    browser = new_browser()
    back = openid.answer(browser.get(openid.path), openid.subject(of=cast.member))
    openid.change(issuer=f"{openid.issuer}/other")
    assert "Start again" in browser.get(back).text


def test_cancelling_a_wrong_secret_and_a_provider_that_is_down_are_told_apart(cast, openid):
    browser = new_browser()
    assert "was cancelled" in browser.get(openid.answer(browser.get(openid.path), "", action="deny")).text
    openid.client["client_secret"] = "wrong"
    openid.provider.delete()
    assert "was not accepted" in openid.save().sign_in(openid.subject(of=cast.member)).text
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        openid.change(issuer=f"http://127.0.0.1:{closed.getsockname()[1]}")
        assert is_refused(browser.get(openid.path), "provider_unavailable")


def test_someone_connects_their_own_account_only_by_a_post(cast, openid):
    subject = openid.subject()
    assert openid.sign_in(subject, new_browser(cast.member)).status_code == 403
    assert openid.sign_in(subject, new_browser(cast.member), method="POST")["Location"] == "/account"
    assert who_is_in(openid.sign_in(subject).client) == cast.member.id
    assert openid.sign_in(subject, new_browser(cast.owner), method="POST")["X-Refusal"] == "name_conflict"
    assert openid.sign_in(openid.subject(), new_browser(cast.outsider), method="POST").status_code == 403
    assert list(openid.provider.identities.values_list("user", flat=True)) == [cast.member.id]


def test_the_company_is_asked_for_only_when_there_are_several(cast, openid, issuer):
    browser = new_browser()
    assert browser.get("/sso?next=/people")["Location"] == f"{openid.path}?next=%2Fpeople"
    other = OpenId(issuer, Cast().company).save()
    assert other.short_name not in browser.get("/sso").text
    assert browser.post("/sso", {"short_name": f" {other.short_name.upper()} "})["Location"].startswith(other.path)
    assert browser.post("/sso", {"short_name": "nobody"}).status_code == 404


class FaultyProvider(LoopbackServer):
    """Gives whatever answer a test sets, which a real provider cannot be made to do."""

    key = RSAKey.generate_key(2048, {"kid": "1"})
    described = {}

    def answer(self, request, exchange):
        endpoints = {name: f"{self.url}/{name}" for name in ("authorization_endpoint", "token_endpoint", "jwks_uri")}
        answers = {"/jwks_uri": {"keys": [self.key.as_dict(private=False)]}, "/token_endpoint": vars(self).get("token")}
        exchange.send(200, answers.get(request.path, {"issuer": self.url, **endpoints, **self.described}))


FAULTS = {
    "none": {},
    "issuer": {"iss": "https://other.invalid"},
    "audience": {"aud": "another client"},
    "nonce": {"nonce": "another"},
    "expired": {"exp": 1},
    "subject": {"sub": "a\0"},
    "signature": {},
    "no ID token": {},
    "not an object": {},
    "shared audience": {},
    "another sender": {},
    "no sender": {},
    "plain profile address": {},
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_id_token_is_checked(cast, openid, fault):
    subject, browser = openid.subject(of=cast.member), new_browser()
    with FaultyProvider() as faulty:
        openid.change(issuer=faulty.url)
        Identity.objects.filter(subject=subject).update(issuer=faulty.url)
        asked = {name: value for name, (value,) in parse_qs(urlsplit(browser.get(openid.path).url).query).items()}
        claims = {"iss": faulty.url, "sub": subject, "aud": asked["client_id"], "nonce": asked["nonce"]}
        claims |= {"iat": int(time.time()), "exp": int(time.time()) + 600, **FAULTS[fault]}
        if fault == "shared audience":
            claims["aud"] = [claims["aud"], "another client"]
        key = RSAKey.generate_key(2048, {"kid": "1"}) if fault == "signature" else faulty.key
        proof = {"userinfo": claims} if fault == "no ID token" else {}
        proof = proof or {"id_token": jwt.encode({"alg": "RS256", "kid": "1"}, claims, key)}
        faulty.token = [] if fault == "not an object" else {"access_token": "a", "token_type": "Bearer", **proof}
        faulty.described = {"authorization_response_iss_parameter_supported": fault != "another sender"}
        if fault == "plain profile address":
            faulty.described["userinfo_endpoint"] = faulty.url.replace("http:", "ftp:")
        sender = {"another sender": "https://other.invalid", "no sender": ""}.get(fault, faulty.url)
        answer = browser.get(f"{openid.path}/callback", {"state": asked["state"], "code": "code", "iss": sender})
    assert who_is_in(browser) == cast.member.id if fault == "none" else is_refused(answer, "sign_on_failed")
