import pytest

from chatrooms.core.permissions import accessible_rooms

NOT_A_MEMBER = "Insufficient permissions, not a member (Required department manager)."


def room_url(cast):
    return f"/private/chatrooms/{cast.room.id}"


@pytest.mark.parametrize(
    ("who", "status"),
    [
        ("owner", 200),
        ("member", 200),
        ("manager", 200),
        ("department_manager", 200),
        ("colleague", 403),
        ("outsider", 404),
        ("root", 404),
    ],
)
def test_the_access_check_and_the_room_list_agree(cast, who, status):
    person = getattr(cast, who)
    assert person.get(room_url(cast)).status_code == status
    assert (cast.room in accessible_rooms(person.user)) == (status == 200)


def test_a_department_manager_without_a_department_manages_no_room(cast):
    room = cast.owner.post("/private/chatrooms", {"name": "No department"}).json()
    response = cast.person("head", role="department_manager").get(f"/private/chatrooms/{room['id']}")
    assert (response.status_code, response.json()) == (403, {"detail": NOT_A_MEMBER})


def test_a_deleted_room_is_not_found(cast):
    assert cast.member.delete(room_url(cast)).status_code == 403
    assert cast.owner.delete(room_url(cast)).status_code == 204
    assert cast.owner.get(room_url(cast)).json() == {"detail": "Chatroom Not found"}


def test_managers_add_and_remove_members(cast):
    members = f"{room_url(cast)}/members"
    assert cast.member.post(members, {"user_id": cast.colleague.id}).status_code == 403
    assert cast.owner.post(members, {"user_id": cast.outsider.id}).status_code == 404
    assert cast.owner.post(members, {"user_id": cast.colleague.id}).status_code == 201
    assert cast.colleague.get(room_url(cast)).status_code == 200
    assert cast.member.delete(f"{members}/{cast.colleague.id}").status_code == 403
    assert cast.owner.delete(f"{members}/{cast.colleague.id}").status_code == 204
    assert cast.colleague.get(room_url(cast)).status_code == 403


def test_paging_gives_each_room_once(cast):
    for number in range(4):
        cast.owner.post("/private/chatrooms", {"name": f"Room {number}"})
    names, query = [], {"limit": 2}
    while query.get("cursor", "") is not None:
        page = cast.owner.get("/private/chatrooms", query).json()
        names += [room["name"] for room in page["items"]]
        query["cursor"] = page["next_cursor"]
    assert names == ["Shop", "Room 0", "Room 1", "Room 2", "Room 3"]
    assert cast.owner.get("/private/chatrooms", {"cursor": "made up"}).status_code == 422


def test_the_real_server_answers(cast, server):
    assert cast.owner.http(server).get(room_url(cast)).json()["name"] == "Shop"
