import uuid

import pytest
from django.core.management.base import CommandError
from django.test import Client

from chatrooms.core.models import User
from config.management.commands.prepare import Command as Prepare
from tests.support.browser import session_client
from tests.support.cast import Bearer

HTMX = {"HX-Request": "true"}


def token_for(username, password):
    return Bearer().post("/public/auth/token", {"username": username, "password": password})


@pytest.mark.parametrize("weak", ["12345678", "48151623429", "password1", "short", "Marguerite Oyelaran"])
def test_every_route_that_sets_a_password_refuses_a_weak_one(cast, weak):
    person = cast.person("known", display_name="Marguerite Oyelaran")
    new = {"username": f"new-{uuid.uuid4().hex[:8]}", "password": weak, "display_name": person.user.name}
    placed, twice = {**new, "role": "member"}, {"password1": weak, "password2": weak}
    root, manager, own = (session_client(each) for each in (cast.root, cast.manager, person))
    changed = {"password": weak, "role": "member", "is_active": "on", "display_name": person.user.name}
    answers = [
        cast.manager.post("/private/users", new),
        cast.root.post("/root/users", {**new, "company_id": cast.company.id}),
        cast.manager.patch(f"/private/users/{person.id}", {"password": weak}),
        manager.post("/people/new", placed, headers=HTMX),
        manager.post(f"/people/{person.id}", changed, headers=HTMX),
        own.post("/account/password", {"current": person.password, "password": weak}, headers=HTMX),
        root.post("/setup/company", {**new, "name": "New", "time_zone": "UTC"}, headers=HTMX),
        root.post("/admin/core/user/add/", {**placed, **twice}),
        root.post(f"/admin/core/user/{person.id}/password/", twice),
    ]
    causes = ("is too common", "is entirely numeric", "is too short", "is too similar to")
    assert [any(cause in answer.text for cause in causes) for answer in answers] == [True] * len(answers)
    assert not User.objects.filter(username=new["username"]).exists()
    assert User.objects.get(id=person.id).password == person.user.password


def test_the_operators_password_is_checked_too(monkeypatch):
    monkeypatch.setenv("COMPOSER_ROOT_PASSWORD", "12345678")
    with pytest.raises(CommandError, match=r"COMPOSER_ROOT_PASSWORD.*too common"):
        Prepare().prepare_operator()


def test_a_name_signs_in_in_any_case(cast):
    for person in cast.person("Émile"), cast.root:
        typed = {"username": person.username.swapcase(), "password": person.password}
        assert Bearer(token_for(**typed).json()["access"]).get("/private/me").json()["id"] == str(person.id)
    assert Client().post("/sign-in", typed).status_code == Client().post("/admin/login/", typed).status_code == 302


def test_changing_the_case_gives_no_more_guesses(cast, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
    for name in cast.owner.username, f"nobody-{uuid.uuid4().hex}":
        assert {token_for(name, "wrong").status_code for _ in range(10)} == {401}
        assert token_for(name.upper(), "wrong").status_code == 429


def test_stored_users_who_differ_only_by_case_each_sign_in_and_can_be_changed(cast):
    twin = cast.person("twin")
    User.objects.filter(id=twin.id).update(username=cast.owner.username.upper())
    for name, person in (cast.owner.username, cast.owner), (cast.owner.username.upper(), twin):
        assert Bearer(token_for(name, twin.password).json()["access"]).get("/private/me").json()["id"] == str(person.id)
        assert cast.manager.patch(f"/private/users/{person.id}", {"display_name": "Twin"}).status_code == 200


def test_no_new_name_differs_only_by_case(cast):
    taken = cast.owner.username.upper()
    assert cast.manager.post("/private/users", {"username": taken, "password": "a long password"}).status_code == 409
    form = {"username": taken, "role": "member", "is_active": "on"}
    assert (
        "That username is taken."
        in session_client(cast.root).post(f"/admin/core/user/{cast.member.id}/change/", form).text
    )
