from importlib import import_module

import pytest
from django.db import connection

from chatrooms.core.models import Chatroom, Department, Membership
from chatrooms.core.permissions import accessible_rooms, can_enter, people_with_access, room_access, room_managers
from tests.commands.automation.shop import Shop, ok
from tests.support.browser import session_client
from tests.support.writing import at_once


@pytest.fixture
def room(cast):
    return f"/private/chatrooms/{cast.room.id}"


@pytest.fixture
def payroll(cast):
    table = Shop(cast).table("Payroll", Name="text")
    ok(cast.owner.patch(table["url"], {"member_access": "none"}))
    return table["url"]


def reasons(person, room):
    return {each["id"]: each["reasons"] for each in ok(person.get(f"{room}/access"))["items"]}


def test_a_removed_creator_loses_the_room_and_comes_back_as_a_plain_member(cast, room, payroll):
    key = cast.owner.api_key()
    ok(cast.manager.delete(f"{room}/members/{cast.owner.id}"))
    answers = [cast.owner.get(f"{payroll}/records"), key.get(f"{payroll}/records"), cast.owner.delete(room)]
    assert [answer.status_code for answer in answers] == [403] * 3
    assert ok(cast.owner.get("/private/chatrooms"))["items"] == []
    ok(cast.manager.post(f"{room}/members", {"user_id": cast.owner.id}))
    ok(cast.owner.delete(room), 403)


def test_managers_change_the_owners(cast, room, payroll):
    ok(cast.member.put(f"{room}/owners/{cast.member.id}"), 403)
    ok(cast.owner.put(f"{room}/owners/{cast.outsider.id}"), 404)
    ok(cast.owner.put(f"{room}/owners/{cast.colleague.id}"))
    ok(cast.colleague.get(f"{payroll}/records"))
    ok(cast.colleague.delete(f"{room}/owners/{cast.owner.id}"))
    assert reasons(cast.owner, room)[str(cast.owner.id)] == ["member"]
    ok(cast.owner.patch(room, {"name": "Mine"}), 403)


def test_a_room_keeps_someone_who_can_manage_it(cast, room):
    for path in f"{room}/owners/{cast.owner.id}", f"{room}/members/{cast.owner.id}":
        assert ok(cast.owner.delete(path), 409)["detail"]["error"] == "last_manager"
    ok(cast.owner.put(f"{room}/owners/{cast.member.id}"))
    ok(cast.owner.delete(f"{room}/members/{cast.owner.id}"))


def test_two_owners_cannot_remove_each_other(cast, room):
    ok(cast.owner.put(f"{room}/owners/{cast.member.id}"))
    answers = at_once(
        [
            lambda: cast.owner.delete(f"{room}/members/{cast.member.id}"),
            lambda: cast.member.delete(f"{room}/members/{cast.owner.id}"),
        ]
    )
    assert sorted(answer.status_code for answer in answers) == [204, 403]


def test_everyone_with_access_is_listed_with_why(cast, room):
    both = cast.person("both", joined=True, role="company_manager")
    expected = {
        cast.owner: ["owner"],
        cast.member: ["member"],
        cast.manager: ["company_manager"],
        cast.department_manager: ["department_manager"],
        both: ["member", "company_manager"],
    }
    assert cast.colleague and cast.outsider and cast.person("gone", role="company_manager", is_active=False)
    assert reasons(cast.member, room) == {str(person.id): why for person, why in expected.items()}


@pytest.mark.parametrize("in_a_department", [True, False])
def test_the_lists_agree_with_the_access_check_for_every_kind_of_person(cast, in_a_department):
    if not in_a_department:
        Chatroom.objects.filter(id=cast.room.id).update(department=None)
    departments = [None, cast.department, Department.objects.create(company=cast.company, name="Other")]
    for role in "member", "department_manager", "company_manager":
        for department in departments:
            for is_owner in None, False, True:
                person = cast.person("any", role=role, department=department)
                if is_owner is not None:
                    Membership.objects.create(chatroom=cast.room, user=person.user, is_owner=is_owner)
                enters = can_enter(person.id, cast.room.id)
                assert (person.user in people_with_access(cast.room.id)) == enters
                assert (cast.room in accessible_rooms(person.user)) == enters
                manages = enters and room_access(person.id, cast.room.id).is_manager
                assert (person.user in room_managers(cast.room.id)) == manages


@pytest.mark.parametrize("how", ["delete", "patch"])
def test_a_tables_creator_can_be_taken_off_it(cast, how):
    table = Shop(cast).table("Mine", by=cast.member, Name="text")["url"]
    assert ok(cast.member.patch(table, {"member_access": "none", "moderator_ids": []}))["moderator_ids"]
    if how == "delete":
        ok(cast.owner.delete(f"{table}/moderators/{cast.member.id}"))
    else:
        ok(cast.owner.patch(table, {"moderator_ids": []}))
    ok(cast.member.get(f"{table}/records"), 403)


def test_upgrading_makes_owners_of_the_creators_who_are_still_members(cast):
    left = cast.member.post("/private/chatrooms", {"name": "Left"}).json()["id"]
    Membership.objects.filter(chatroom=left).update(user=cast.colleague.user)
    memberships = Membership.objects.filter(chatroom__company=cast.company)
    memberships.update(is_owner=False)
    sql = import_module("chatrooms.core.migrations.0002_owners_and_credential_salt").CREATORS_OWN_THEIR_ROOMS
    with connection.cursor() as cursor:
        cursor.execute(f"{sql} AND r.company_id = %s", [cast.company.id])
    assert list(memberships.filter(is_owner=True).values_list("chatroom", "user")) == [(cast.room.id, cast.owner.id)]


def room_form(cast, *people, **fields):
    rows = {f"memberships-{number}-user": person.id for number, person in enumerate(people)}
    counts = {"memberships-TOTAL_FORMS": len(people), "memberships-INITIAL_FORMS": 0}
    return {"name": "Made in admin", "company": cast.company.id, "creator": cast.owner.id, **counts, **rows, **fields}


def test_admin_refuses_people_from_outside_the_rooms_company(cast):
    admin, add = session_client(cast.root), "/admin/core/chatroom/add/"
    for stranger in cast.outsider, cast.root:
        for path, form in (
            (f"/admin/core/chatroom/{cast.room.id}/change/", room_form(cast, stranger)),
            (add, room_form(cast, stranger)),
            (add, room_form(cast, creator=stranger.id)),
        ):
            assert "This user is not in the room’s company." in admin.post(path, form).text
        assert not stranger.user.memberships.exists()
    assert cast.company.chatrooms.count() == 1


def test_a_room_made_in_admin_is_owned_by_its_creator(cast):
    session_client(cast.root).post("/admin/core/chatroom/add/", room_form(cast, cast.colleague))
    room = cast.company.chatrooms.get(name="Made in admin")
    assert dict(room.memberships.values_list("user", "is_owner")) == {cast.owner.id: True, cast.colleague.id: False}
