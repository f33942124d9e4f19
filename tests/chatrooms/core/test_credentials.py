from datetime import timedelta

import pytest
from django.contrib.auth.hashers import make_password
from django.contrib.sessions.models import Session
from django.test import Client
from django.utils import timezone
from rest_framework_simplejwt.tokens import AccessToken

from chatrooms.core.errors import Refusal
from chatrooms.core.models import ApiKey, SocketSignature, User
from chatrooms.core.web.signatures import use_signature
from chatrooms.jobs import sweeps
from config.apps import forget_expired_sessions
from tests.support.browser import session_client
from tests.support.cast import Bearer


def sign_in(person, password=None, address="127.0.0.1"):
    body = {"username": person.username, "password": password or person.password}
    return Client(REMOTE_ADDR=address).post("/public/auth/token", body, "application/json")


def test_a_password_gives_tokens_that_can_be_refreshed(cast):
    tokens = sign_in(cast.owner).json()
    renewed = cast.anonymous.post("/public/auth/refresh", {"refresh": tokens["refresh"]}).json()
    assert Bearer(renewed["access"]).get("/private/me").json()["username"] == cast.owner.username
    assert Bearer(tokens["refresh"]).get("/private/me").status_code == 401
    assert cast.anonymous.post("/public/auth/refresh", {"refresh": tokens["access"]}).status_code == 401


def test_failed_sign_ins_are_limited_without_locking_the_owner_out(cast, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    cast.owner.user.set_password(cast.owner.password)
    cast.owner.user.save()
    assert {sign_in(cast.owner, "wrong").status_code for _ in range(10)} == {401}
    limited = sign_in(cast.owner)
    assert (limited.status_code, limited["Retry-After"]) == (429, "300")
    admin = Client().post("/admin/login/", {"username": cast.owner.username, "password": "wrong"})
    assert b"Too many failed sign-ins" in admin.content
    assert sign_in(cast.owner, address="127.0.0.2").status_code == 200


def test_an_address_signs_in_its_one_active_account_under_the_same_limit(cast, settings):
    def attempt(typed, password=cast.owner.password):
        return cast.anonymous.post("/public/auth/token", {"username": typed, "password": password})

    def change(person, **fields):
        User.objects.filter(id=person.id).update(**fields)

    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    address, hashed = f"{cast.owner.id}@example.com", make_password(cast.owner.password)
    change(cast.owner, email=address, password=hashed)
    change(cast.member, email=address, password=hashed)
    wrong = attempt(cast.owner.username, "wrong").json()
    assert attempt(address).json() == attempt(f"no-{address}").json() == attempt("").json() == wrong

    change(cast.member, is_active=False)
    assert Bearer(attempt(address.upper()).json()["access"]).get("/private/me").json()["id"] == str(cast.owner.id)
    assert Client().post("/sign-in", {"username": address, "password": cast.owner.password}).status_code in (302, 303)
    assert all(attempt(typed, "wrong").json() == wrong for typed in [address, cast.owner.username] * 5)
    assert attempt(address).status_code == attempt(cast.owner.username).status_code == 429

    change(cast.manager, username=address, password=hashed)
    assert Bearer(attempt(address).json()["access"]).get("/private/me").json()["id"] == str(cast.manager.id)


@pytest.mark.parametrize("route", ["token", "refresh"])
def test_a_large_body_is_not_read_without_a_credential(cast, route):
    response = cast.anonymous.post(f"/public/auth/{route}", {"refresh": "x" * 2**16})
    assert (response.status_code, "65,536 bytes" in response.json()["detail"]["message"]) == (413, True)


def test_an_expired_token_is_refused(cast):
    token = AccessToken.for_user(cast.owner.user)
    token.set_exp(lifetime=-timedelta(seconds=1))
    assert Bearer(str(token)).get("/private/me").status_code == 401


@pytest.mark.parametrize("change", [{"password": "another password"}, {"is_active": False}])
def test_tokens_end_with_the_password_or_the_account(cast, change):
    assert cast.member.get("/private/me").status_code == 200
    assert cast.manager.patch(f"/private/users/{cast.member.id}", change).status_code == 200
    assert cast.member.get("/private/me").status_code == 401
    assert cast.member.get(f"/private/chatrooms/{cast.room.id}").status_code == 401


def test_an_api_key_is_stored_hashed_and_can_be_revoked(cast):
    made = cast.owner.post("/private/api-keys", {"name": "Till", "scopes": ["read"]}).json()
    assert made["key"] not in str(ApiKey.objects.values().get(id=made["id"]))
    assert "key" not in cast.owner.get("/private/api-keys").json()["items"][0]
    assert Bearer(made["key"]).get("/private/me").status_code == 200
    assert cast.member.delete(f"/private/api-keys/{made['id']}").status_code == 404
    assert cast.owner.delete(f"/private/api-keys/{made['id']}").status_code == 204
    assert Bearer(made["key"]).get("/private/me").status_code == 401


@pytest.mark.parametrize(
    ("limits", "scopes", "reading", "building"),
    [({"scopes": ["run"]}, ["run"], 403, 403), ({"read_only": True}, None, 200, 403), ({}, None, 200, 201)],
)
def test_the_account_page_tells_which_keys_have_no_limits(cast, signed_in, limits, scopes, reading, building):
    made = cast.owner.post("/private/api-keys", {"name": "Till", **limits}).json()
    key, table = Bearer(made["key"]), {"name": "Notes", "columns": [{"name": "Text", "type": "text"}]}
    assert made["scopes"] == scopes
    assert key.get(f"/private/agent_tools/{cast.room.id}").status_code == 200
    assert key.get(f"{cast.url}/tables").status_code == reading
    assert key.post(f"{cast.url}/tables", table).status_code == building
    assert ("No limits" in signed_in(cast.owner).get("/account").text) == (building == 201)


def test_an_api_key_expires(cast):
    key = cast.owner.api_key(expires_at=timezone.now() + timedelta(hours=1))
    assert key.get("/private/me").status_code == 200
    cast.owner.user.api_keys.update(expires_at=timezone.now())
    assert key.get("/private/me").status_code == 401


def test_an_expiry_may_have_any_offset(cast):
    response = cast.owner.post("/private/api-keys", {"name": "Far", "expires_at": "2422-12-14T20:00:00-19:55"})
    assert response.json()["expires_at"] == "2422-12-15T15:55:00Z"


def test_an_api_key_cannot_make_another_credential(cast):
    key = cast.owner.api_key()
    assert key.post("/private/api-keys", {"name": "Wider"}).status_code == 403
    assert key.post(f"/private/get_signature/{cast.room.id}").status_code == 403


def test_a_signature_takes_real_membership(cast):
    response = cast.manager.post(f"/private/get_signature/{cast.room.id}")
    assert (response.status_code, response.json()) == (400, {"detail": "User is not a member of the chatroom"})


@pytest.mark.parametrize(
    ("field", "age", "valid"),
    [("used_at", 23, True), ("used_at", 25, False), ("created_at", 167, True), ("created_at", 169, False)],
)
def test_a_signature_slides_for_a_day_and_lasts_a_week(cast, field, age, valid):
    signature = cast.owner.post(f"/private/get_signature/{cast.room.id}").json()["signature"]
    stored = SocketSignature.objects.filter(user=cast.owner.user)
    stored.update(**{field: timezone.now() - timedelta(hours=age)})
    if valid:
        assert use_signature(signature).chatroom_id == cast.room.id
        assert timezone.now() - stored.get().used_at < timedelta(minutes=1)
    else:
        with pytest.raises(Refusal, match="expired"):
            use_signature(signature)


@pytest.mark.parametrize("setter", ["manager", "admin"])
def test_a_signature_ends_with_the_password_whoever_sets_it(cast, setter):
    signature = cast.member.post(f"/private/get_signature/{cast.room.id}").json()["signature"]
    password = "another password"
    if setter == "manager":
        cast.manager.patch(f"/private/users/{cast.member.id}", {"password": password})
    else:
        form = {"password1": password, "password2": password}
        session_client(cast.root).post(f"/admin/core/user/{cast.member.id}/password/", form)
    with pytest.raises(Refusal, match="invalid"):
        use_signature(signature)


def test_expired_sessions_are_swept_away(cast):
    expired, live = (session_client(person).session.session_key for person in (cast.owner, cast.member))
    Session.objects.filter(pk=expired).update(expire_date=timezone.now())
    (sweep,) = (each for each in sweeps.registered if each.function is forget_expired_sessions)
    sweep.function()
    assert list(Session.objects.filter(pk__in=[expired, live]).values_list("pk", flat=True)) == [live]


@pytest.mark.parametrize("disabler", ["manager", "admin"])
def test_enabling_someone_again_revives_no_credential(cast, disabler):
    person, url = cast.member, f"/private/users/{cast.member.id}"
    browser, key, refresh = session_client(person), person.api_key(), sign_in(person).json()["refresh"]
    signature = person.post(f"/private/get_signature/{cast.room.id}").json()["signature"]
    if disabler == "manager":
        cast.manager.patch(url, {"is_active": False})
    else:
        form = {"username": person.username, "role": "member"}
        assert session_client(cast.root).post(f"/admin/core/user/{person.id}/change/", form).status_code == 302
    assert cast.manager.patch(url, {"is_active": True}).json()["is_active"]

    assert browser.get("/rooms").url.startswith("/sign-in")
    for path in "/private/me", f"/private/chatrooms/{cast.room.id}":
        assert (person.get(path).status_code, key.get(path).status_code) == (401, 401)
    assert cast.anonymous.post("/public/auth/refresh", {"refresh": refresh}).status_code == 401
    with pytest.raises(Refusal, match="invalid"):
        use_signature(signature)

    assert Bearer(sign_in(person).json()["access"]).get(f"/private/chatrooms/{cast.room.id}").status_code == 200
    browser.post("/sign-in", {"username": person.username, "password": person.password})
    assert browser.get("/rooms").status_code == 200
