from uuid import uuid4

import pytest

from tests.isolation.routes import PARAMETER, routes
from tests.support.browser import session_client


@pytest.mark.parametrize("room_id", ["not-a-uuid", "42"])
def test_every_route_answers_a_malformed_room_id_as_it_does_an_unknown_one(cast, room_id):
    in_rooms = [route for route in routes() if route.operation and "chatroom_id" in route.parameters]
    assert len(in_rooms) > 50
    for route in in_rooms:
        pattern = route.pattern.replace("<uuid:chatroom_id>", room_id)
        path = PARAMETER.sub(lambda found: "1" if found[0].startswith("<int:") else str(uuid4()), pattern)
        response = cast.owner.request(route.method, path, None)
        assert (response.status_code, response.json()) == (404, {"detail": "Chatroom Not found"}), route.short


def test_a_page_says_that_the_room_does_not_exist(cast):
    response = session_client(cast.owner).get("/rooms/42/workflows", headers={"Accept": "text/html"})
    assert (response.status_code, "This room does not exist" in response.text) == (404, True)


def test_another_wrong_address_does_not_blame_the_room(cast):
    for path in f"{cast.url}/nothing", f"{cast.url}/tables/42", "/private/nothing", "/" + "a/" * 500:
        assert cast.owner.get(path).json()["detail"]["error"] == "not_found"
