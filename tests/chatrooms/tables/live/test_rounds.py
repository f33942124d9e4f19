"""Open pages share their work, and each is still sent only what its own person would fetch."""

import json
from contextlib import ExitStack

import pytest
from django.db import transaction
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from chatrooms.tables.live.stamps import stamp_of
from chatrooms.tables.reads import alike
from chatrooms.tables.reads.descriptions import list_deleted
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.results.running import run_query
from tests.access.sales import Sales, set_rules
from tests.support.browser import session_client
from tests.support.tables import column, ok


class Room(Sales):
    def __init__(self, cast):
        super().__init__(cast)
        self.path = f"/rooms/{cast.room.id}"
        state = column("State", "select", options=["open", "done"])
        self.tasks = self.table("Tasks", column("Title"), state, column("Who", "user"))

    def grid(self, table):
        return f"{self.path}/tables/{table.id}"

    def dashboard(self, table, where="true", name="Figures"):
        query = {"from": table, "where": where, "group_by": [], "select": [{"name": "N", "value": "count($rows)"}]}
        body = {"name": name, "shared": True, "tiles": [{"query": query}]}
        return f"{self.path}/dashboards/{ok(self.cast.owner.post(f'{self.cast.url}/dashboards', body), 201)['id']}"

    def board(self, table, by):
        body = {"name": "Board", "shared": True, "query": {"from": table}, "layout": {"kind": "board", "by": by}}
        return f"{self.path}/views/{ok(self.cast.owner.post(f'{self.cast.url}/views', body), 201)['id']}"


@pytest.fixture
def room(cast):
    return Room(cast)


@pytest.fixture
def listen(server):
    """Opens a page's socket, and if given a window, sends that and takes the first message."""
    with ExitStack() as stack:

        def open_socket(browser, path, window=None):
            headers = {"Cookie": "; ".join(f"{name}={each.value}" for name, each in browser.cookies.items())}
            address = f"{server.ws_url}/ws{path}"
            socket = stack.enter_context(connect(address, origin=server.url, additional_headers=headers, proxy=None))
            if window:
                socket.send(json.dumps(window))
                socket.recv(20)
            return socket

        yield open_socket


def next_with(socket, text):
    while text not in (message := socket.recv(20)):
        pass
    return json.loads(message)


def test_work_is_shared_only_by_people_who_are_alike_and_only_if_it_names_nobody(room):
    people = [room.rep, room.other_rep, room.accountant, room.cast.owner]

    def who_computes(work):
        found, computing = {}, []
        for person in people:
            reader = Reader(person.access)
            with alike.taking(alike.Look(reader.access, reader.snapshot, reader.conditions.truths, "en", found, {})):
                alike.shared("key", lambda each=person: computing.append(each) or work(each.access))
        return computing

    def asking(table, where="true"):
        return lambda access: run_query(access, {"from": table, "where": where})

    # The second time, the results come from the cache.
    for _ in range(2):
        assert who_computes(asking("Tasks")) == [room.rep, room.accountant, room.cast.owner]
        assert who_computes(asking("Tasks", "$row.Who = $user")) == people
        assert who_computes(asking("Customers")) == people
    assert who_computes(list_deleted) == people


def test_a_stamp_changes_with_whatever_the_person_sees_and_not_with_hidden_records(room):
    def is_changed_by(write, *tables):
        def seen():
            stamp = stamp_of(Reader(room.rep.access), [each.id for each in tables or (room.customers, room.orders)])
            return stamp.seen if stamp else object()

        before = seen()
        write()
        return seen() != before

    def hidden_write():
        room.customers.add({"Name": "Unseen", "Credit": 1})

    assert not is_changed_by(hidden_write)
    assert not is_changed_by(lambda: ok(room.customers.patch(room.other, {"Note": "a"})))
    assert is_changed_by(lambda: ok(room.customers.patch(room.own, {"Note": "a"})))
    assert is_changed_by(lambda: ok(room.customers.patch(room.other, {"Rep": str(room.rep.id)})))
    assert is_changed_by(lambda: ok(room.customers.patch(room.other, {"Rep": None})))
    assert is_changed_by(lambda: ok(room.orders.patch(room.other_order, {"Price": 1})))
    # Each of these lets a hidden customer change a visible order.
    ok(set_rules(room.orders, write="$row.Customer.Credit > 0"))
    assert is_changed_by(hidden_write)
    ok(set_rules(room.orders))
    assert not is_changed_by(hidden_write)
    ok(room.orders.add_column("Credit", "computed", expression="$row.Customer.Credit", publish=True), 201)
    assert is_changed_by(hidden_write)


def test_a_page_of_ones_own_records_follows_each_change_to_them(room, listen):
    socket = listen(session_client(room.rep), room.dashboard("Customers"), {"filters": {}})
    for owner, count in ((room.rep, 2), (None, 1), (room.rep, 2), (None, 1)):
        room.customers.add({"Name": "Unseen"})
        ok(room.customers.patch(room.other, {"Rep": owner and str(owner.id)}))
        (drawn,) = json.loads(socket.recv(20))["drawn"].values()
        assert f">{count}<" in drawn


def test_each_is_sent_what_they_would_fetch(room, listen):
    people = [room.rep, room.other_rep, room.accountant, room.cast.owner, room.cast.person("chen", joined=True)]
    browsers = [session_client(each) for each in people]
    browsers[-1].cookies["django_language"] = "zh-hant"
    mine, board = room.dashboard("Tasks", "$row.Who = $user"), room.board("Orders", "Customer")
    talk = f"{room.path}/messages"
    grids = {room.grid(each): [] for each in (room.orders, room.tasks)}
    for path, sockets in grids.items():
        for browser in browsers:
            window = {"address": "", "pages": {"": browser.get(f"{path}/rows").json()["digest"]}}
            sockets.append(listen(browser, path, window))
    tiles = [listen(browser, mine, {"filters": {}}) for browser in browsers]
    boards = [listen(browser, board, {"address": ""}) for browser in browsers]
    talks = [listen(browser, talk) for browser in browsers]
    assert {socket.recv(20) for socket in talks} == {"changed"}

    tasks = [{"Title": "Fresh", "Who": str(each.id)} for count, each in enumerate(people, 1) for _ in range(count)]
    ok(room.rep.post(f"{room.tasks.url}/records/bulk", {"records": [{"values": each} for each in tasks]}), 201)
    for browser, tile, conversation in zip(browsers, tiles, talks, strict=True):
        ((tile_id, drawn),) = json.loads(tile.recv(20))["drawn"].items()
        assert drawn == browser.get(f"{mine}/tiles/{tile_id}").text
        cards = json.loads(conversation.recv(20))["drawn"]
        assert cards.partition(">")[2] == browser.get(f"{talk}/lines").text.partition(">")[2]

    room.orders.add(*({"Item": "Fresh", "Customer": each, "Cost": 77} for each in (room.own, room.other)))
    for path, sockets in grids.items():
        for browser, socket in zip(browsers, sockets, strict=True):
            sent = next_with(socket, "Fresh")
            assert sent["pages"] == [browser.get(f"{path}/rows").json()]
            assert sent["count"] == browser.get(f"{path}/count").json()
    for browser, socket in zip(browsers, boards, strict=True):
        assert next_with(socket, "Fresh")["drawn"] == browser.get(f"{board}/cards").text


def test_a_write_sends_nothing_to_a_session_that_has_ended(room, listen):
    browser = session_client(room.rep)
    socket = listen(browser, room.grid(room.tasks), {"address": ""})
    browser.logout()
    room.tasks.add({"Title": "Fresh"})
    with pytest.raises(ConnectionClosed):
        socket.recv(20)


def test_pages_behind_a_type_change_leave_the_room_free(room, listen, server):
    browser, client = session_client(room.cast.owner), room.cast.owner.http(server)
    waiting = [listen(browser, room.dashboard("Orders", name=name)) for name in "ABC"]
    waiting.append(listen(browser, room.board("Orders", "Customer")))
    other = listen(browser, room.grid(room.tasks), {"address": ""})
    with transaction.atomic():
        ok(room.orders.change("Price", type="decimal"))
        for socket, window in zip(waiting, [{"filters": {}}] * 3 + [{"address": ""}], strict=True):
            socket.send(json.dumps(window))
        for title in ("First", "Second"):
            ok(client.post(f"{room.tasks.url}/records", json={"values": {"Title": title}}), 201)
            next_with(other, title)
            ok(client.post(f"{room.cast.url}/query", json={"query": {"from": "Tasks"}}))
        for socket in waiting:
            with pytest.raises(TimeoutError):
                socket.recv(0)
    assert all(json.loads(socket.recv(20)) for socket in waiting)


def test_pages_show_writes_without_fetching(room, visit):
    room.tasks.add({"Title": "Early", "State": "open"})
    ok(room.rep.post(f"{room.cast.url}/messages", {"text": "Hello"}), 201)
    paths = [room.grid(room.tasks), room.dashboard("Tasks"), room.board("Tasks", "State"), f"{room.path}/messages"]
    grid, dashboard, board, talk = pages = [visit(room.rep, path) for path in paths]
    for page in pages:
        page.wait_for_selector("[data-live]")

    def write(title, count):
        room.tasks.add({"Title": title, "State": "open"})
        expect(grid.locator("#grid")).to_contain_text(title)
        expect(grid.locator("#count")).to_have_text(f"{count} records")
        expect(dashboard.locator("[data-tile] [data-drill]")).to_contain_text(str(count))
        expect(board.locator(".card-title").last).to_have_text(title)
        expect(talk.locator("[data-message] ~ [data-kind=run]")).to_have_count(count - 1)

    # A page may fetch the first one, if it is still settling.
    write("First", 2)
    fetched = []
    for page in pages:
        page.on("request", lambda request: fetched.append(request.url))
    write("Second", 3)
    assert [url for url in fetched if "/rooms/" in url] == []
