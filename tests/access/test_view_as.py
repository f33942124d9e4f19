"""A manager who views a room as someone else, on every page of the URL map."""

import warnings

import pytest

from chatrooms.core.models import Membership
from chatrooms.core.rooms.chatrooms import create_room
from tests.isolation.routes import routes
from tests.isolation.world import SECRET, open_world
from tests.support.browser import session_client

SWITCHES = ("POST PAGES/view-as", "POST PAGES/view-as/stop")
ONLY_READ = {
    f"POST PAGES/tables/{{table_id}}/{each}" for each in ("filter", "sort", "range/texts", "settings/access/words")
}


@pytest.fixture(scope="module")
def world(_worker):
    _worker.ensure_running()
    with open_world() as world:
        yield world


def room_pages(method):
    return [route for route in routes() if route.short.startswith(f"{method} PAGES") and route.short not in SWITCHES]


def viewing(manager, person):
    browser = session_client(manager)
    assert browser.post(f"/rooms/{person.cast.room.id}/view-as", {"user_id": person.id}).status_code == 302
    return browser


def text_of(response):
    with warnings.catch_warnings(action="ignore"):
        return b"".join(response).decode(errors="replace")


def test_nothing_is_changed_even_as_the_rooms_owner(world):
    browser, before = viewing(world.cast.manager, world.cast.owner), world.as_its_owner_sees_it()
    for route in room_pages("GET"):
        response = browser.get(world.path(route))
        assert response.status_code < 500, route.short
        if "<main" in (page := text_of(response)) and response.status_code != 405:
            assert "Stop viewing" in page, route.short
    for route in room_pages("POST"):
        if route.short not in ONLY_READ:
            response = browser.post(world.path(route))
            assert response.status_code == 405 or "so nothing can be changed" in response.text, route.short
    assert world.as_its_owner_sees_it() == before


def test_the_pages_show_what_the_member_gets(world):
    browser, members_own = viewing(world.cast.owner, world.cast.member), session_client(world.cast.member)
    for route in room_pages("GET"):
        response = browser.get(world.path(route))
        assert SECRET not in text_of(response), route.short
        assert response.status_code in (403, members_own.get(world.path(route)).status_code), route.short


def test_what_is_the_persons_own_stays_closed(world):
    """The owner has a thread, a workflow conversation, a private command, a notification and a key."""
    cast = world.cast
    browser, managers_own = viewing(cast.manager, cast.owner), session_client(cast.manager)
    for route in room_pages("GET"):
        viewed, own = browser.get(world.path(route)), managers_own.get(world.path(route))
        if route.short == "GET PAGES" or "/chat/" in route.short or "/workflows/runs/" in route.short:
            assert viewed.status_code in (403, 405), route.short
        assert viewed.status_code != 200 or own.status_code == 200, route.short
        # A refusal's sidebar lists the tables, and is compared on the pages that open.
        shown = text_of(viewed) if viewed.status_code == 200 else text_of(viewed).split("<main")[-1]
        assert shown.count(SECRET) <= text_of(own).count(SECRET), route.short
    for path in ("/inbox", "/account"):
        page = browser.get(path).text
        assert page.count(SECRET) == managers_own.get(path).text.count(SECRET)
        assert "Stop viewing" not in page


def test_it_holds_in_one_room_and_one_session(cast):
    browser, other = viewing(cast.owner, cast.member), create_room(cast.owner.user, "Other")
    assert browser.post(f"/rooms/{other.id}/rename", {"name": "Renamed"}).status_code == 302
    assert browser.post(f"/rooms/{cast.room.id}/rename", {"name": "Renamed"}).status_code == 403
    assert session_client(cast.owner).post(f"/rooms/{cast.room.id}/rename", {"name": "Renamed"}).status_code == 302


def test_it_ends_for_good_when_either_loses_their_place(cast):
    page = f"/rooms/{cast.room.id}/tables"
    for person, change, back in ((cast.owner, {"is_owner": False}, True), (cast.member, None, False)):
        browser, membership = viewing(cast.owner, cast.member), Membership.objects.filter(user=person.user)
        assert "Stop viewing" in browser.get(page).text
        membership.update(**change) if change else membership.delete()
        assert "Stop viewing" not in browser.get(page).text
        Membership.objects.update_or_create(chatroom=cast.room, user=person.user, defaults={"is_owner": back})
        assert "Stop viewing" not in browser.get(page).text


def test_only_a_manager_starts_it_and_only_for_someone_in_the_room(cast):
    address = f"/rooms/{cast.room.id}/view-as"
    assert session_client(cast.member).post(address, {"user_id": cast.owner.id}).status_code == 403
    owner = session_client(cast.owner)
    for person in (cast.owner, cast.colleague, cast.outsider):
        assert owner.post(address, {"user_id": person.id}).status_code == 422
    assert owner.post(address, {"user_id": cast.member.id, "next": "//elsewhere"}).url == f"/rooms/{cast.room.id}"


def test_the_list_and_the_dialogs_name_no_hidden_column(sales):
    room = f"/rooms/{sales.cast.room.id}/tables"
    for suffix in ("", *(f"/{sales.orders.id}{each}" for each in ("", "/filter", "/sort", "/records/new"))):
        assert "Cost" in session_client(sales.accountant).get(room + suffix).text
        assert "Cost" not in session_client(sales.rep).get(room + suffix).text
