import pytest
from django.test import Client

from chatrooms.core.models import Chatroom, Company, Department, User
from chatrooms.core.rooms.chatrooms import create_room

HTMX = {"HX-Request": "true"}


def sign_in(person, password, query=""):
    return Client().post(f"/sign-in{query}", {"username": person.username, "password": password})


@pytest.mark.parametrize("elsewhere", ["https://example.com", "//example.com", "/\\example.com", "javascript:alert(1)"])
def test_signing_in_never_leads_to_another_site(cast, elsewhere):
    assert sign_in(cast.owner, cast.owner.password, f"?next={elsewhere}")["Location"] == "/"


def test_repeated_wrong_passwords_are_limited(cast, settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]

    assert [sign_in(cast.owner, "wrong").status_code for _ in range(11)] == [401] * 10 + [429]


def test_signing_out_ends_the_session(signed_in, cast):
    client = signed_in(cast.owner)
    client.post("/sign-out")

    assert client.get("/account")["Location"] == "/sign-in?next=%2Faccount"


def test_home_is_the_only_room_or_else_the_list(signed_in, cast):
    client = signed_in(cast.owner)
    assert client.get("/")["Location"] == f"/rooms/{cast.room.id}"

    created = client.post("/rooms/new", {"name": "Depot", "department_id": cast.department.id})

    assert created["Location"] == f"/rooms/{Chatroom.objects.get(department=cast.department, name='Depot').id}"
    assert client.get("/")["Location"] == "/rooms"


def test_a_new_password_keeps_this_browser_signed_in_and_signs_out_the_others(signed_in, cast):
    here, there = signed_in(cast.owner), signed_in(cast.owner)

    wrong = here.post("/account/password", {"current": "wrong", "password": "a new password"}, headers=HTMX)
    here.post("/account/password", {"current": cast.owner.password, "password": "a new password"})

    assert wrong.json()["fields"] == {"current": "That is not your password."}
    assert (here.get("/account").status_code, there.get("/account").status_code) == (200, 302)


def test_editing_a_person_keeps_their_password_when_it_is_left_empty(signed_in, cast):
    change = {"display_name": "Head", "role": "department_manager", "department_id": cast.department.id, "password": ""}

    signed_in(cast.manager).post(f"/people/{cast.member.id}", {**change, "is_active": "on"})

    user = User.objects.get(id=cast.member.id)
    assert (user.name, user.role, user.department) == ("Head", "department_manager", cast.department)
    assert user.password == cast.member.user.password


def test_a_taken_username_is_shown_at_its_field(signed_in, cast):
    person = {"display_name": "A", "username": cast.owner.username, "password": "long enough", "role": "member"}

    response = signed_in(cast.manager).post("/people/new", person, headers=HTMX)

    assert response.json()["fields"] == {"username": "That username is taken."}


def test_a_member_can_manage_nothing(signed_in, cast):
    client, room = signed_in(cast.member), f"/rooms/{cast.room.id}"
    fields = {"name": "Mine", "time_zone": "UTC", "display_name": "A", "username": "a", "password": "long enough"}
    fields |= {"role": "company_manager", "user_id": cast.colleague.id, "is_active": "on"}
    paths = ["/people/new", f"/people/{cast.member.id}", "/departments/new", "/setup/company", f"{room}/rename"]
    paths += [f"{room}/delete", f"{room}/members", f"{room}/members/{cast.owner.id}/remove"]

    assert {path: client.post(path, fields).status_code for path in paths} == dict.fromkeys(paths, 403)
    assert not Company.objects.filter(name="Mine").exists()


def test_another_companys_people_are_out_of_sight(signed_in, cast):
    client = signed_in(cast.outsider)

    assert cast.owner.username not in client.get("/people").text
    assert client.get(f"/people/{cast.owner.id}").status_code == 404


def test_query_counts_do_not_grow_with_rows(signed_in, cast, queries_for):
    client = signed_in(cast.manager)
    paths = ["/rooms", "/people", "/departments", "/account", f"/rooms/{cast.room.id}/members"]
    few = {path: queries_for(client, path) for path in paths}

    for number in range(6):
        department = Department.objects.create(company=cast.company, name=f"Department {number}")
        room = create_room(cast.person("extra", joined=True, department=department).user, "More", department.id)
        cast.manager.api_key(chatroom_id=room.id)

    assert {path: queries_for(client, path) for path in paths} == few
