import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections
from django.utils import timezone
from websockets.sync.client import connect

from tests.access.sales import Sales
from tests.support.browser import session_client
from tests.support.definitions import command, step
from tests.support.summaries import SALES, Shop, attributes, grouped, table_of
from tests.support.tables import Sheet, column, ok, refused

TOTAL = {"title": "Takings", "query": grouped("Orders", {}, SALES), "chart": "table"}
CUSTOMERS = {"title": "Buyers", "query": grouped("Customers", {}, {"Count": "count($rows)"}), "chart": "table"}


@pytest.fixture
def shop(cast):
    return Shop(cast)


class Board:
    def __init__(self, person, *tiles, **rest):
        cast = person.cast
        made = ok(person.post(f"{cast.url}/dashboards", {"name": "Sales", "shared": True, "tiles": tiles, **rest}), 201)
        self.person, self.ids = person, [tile["id"] for tile in made["tiles"]]
        self.url, self.page = f"{cast.url}/dashboards/{made['id']}", f"/rooms/{cast.room.id}/dashboards/{made['id']}"
        self.browser = session_client(person)

    def read(self, by=None):
        return ok((by or self.person).get(self.url))

    def titles(self, by=None):
        return [tile["title"] for tile in self.read(by)["tiles"]]

    def html(self, place, given=None, by=None):
        return (session_client(by) if by else self.browser).get(f"{self.page}/tiles/{self.ids[place]}", given).text

    def figure(self, place, given=None, by=None):
        return table_of(self.html(place, given, by))[1][0]


def on(table, *columns):
    return [{"table": table, "column": name} for name in columns]


def test_filters_drive_every_tile_that_links_to_them(cast, shop):
    best = {
        "from": grouped("Orders", {"Item": "$row.Item"}, SALES),
        "group_by": [],
        "select": [{"name": "Best", "value": "max($rows.Sales)"}],
    }
    filters = on("Customers", "Country", "Rep") + on("Orders", "Placed", "Qty", "Status", "Gift", "Customer")
    board = Board(cast.owner, TOTAL, CUSTOMERS, {"query": best, "chart": "table"}, filters=filters)
    ids = shop.orders.column_ids | shop.customers.column_ids
    placed = ids["Placed"]
    for given, figures in [
        ({}, ["1,037.50", "3", "1,025.50"]),
        ({ids["Country"]: "Taiwan"}, ["35", "2", "25"]),
        ({ids["Country"]: "Taiwan", ids["Status"]: "paid"}, ["15", "2", "10"]),
        ({ids["Rep"]: cast.owner.id}, ["1,000.50", "1", "1,000.50"]),
        ({placed: "custom", f"{placed}-from": "2026-01-05", f"{placed}-to": "2026-01-20"}, ["30", "3", "20"]),
        ({placed: "", f"{placed}-from": "2026-01-05"}, ["1,037.50", "3", "1,025.50"]),
        ({f"{ids['Qty']}-from": "3"}, ["15", "3", "10"]),
        ({ids["Gift"]: "unchecked"}, ["37", "3", "25"]),
        ({ids["Customer"]: shop.bo}, ["30", "3", "20"]),
    ]:
        assert [board.figure(place, given) for place in range(3)] == figures, given
        assert board.browser.get(board.page, given).status_code == 200
    assert "Not filtered by Status" in board.html(1, {ids["Country"]: "UK", ids["Status"]: "paid"})
    assert "Qty must be" in board.html(0, {f"{ids['Qty']}-from": "x"})
    offered = board.browser.get(f"{board.page}/filters/{ids['Country']}/choices", {"q": "tai"}).json()["items"]
    assert offered == [{"value": "Taiwan", "label": "Taiwan", "detail": ""}]


def test_a_query_may_read_a_filter_itself(cast, shop):
    figures = {"Others": "count(filter($rows, $item.Status != $input.Status))", "Until": "$input.Placed_to"}
    tile = {"query": grouped("Orders", {}, figures), "chart": "table"}
    board, ids = Board(cast.owner, tile, filters=on("Orders", "Status", "Placed")), shop.orders.column_ids
    assert table_of(board.html(0))[1] == ["5", ""]
    given = {ids["Status"]: "paid", ids["Placed"]: "this_year"}
    assert table_of(board.html(0, given))[1] == ["2", f"{timezone.now().year}-12-31"]

    answer = board.browser.post(f"{board.page}/filters/{ids['Status']}/remove", headers={"HX-Request": "true"})
    assert answer.status_code == 409 and "These tiles need this filter" in answer.text
    assert len(board.read()["filters"]) == 2


def test_everyone_sees_it_with_their_own_rights(cast):
    sales = Sales(cast)
    ok(cast.owner.post(f"{cast.url}/tables", {"name": "Payroll", "columns": [], "member_access": "none"}), 201)
    request = command(step("insert", table="Orders", values={"Item": "'x'"}), name="Close the books")
    ok(
        cast.owner.post(f"{cast.url}/commands", request | {"visibility": "chatroom", "run_if": "in_group('Accounts')"}),
        201,
    )
    outlay = {"title": "Outlay", "query": grouped("Orders", {}, {"Sum": "sum($rows.Cost)"}), "chart": "table"}
    staff = {"title": "Staff", "query": grouped("Payroll", {}, {"Count": "count($rows)"})}
    board = Board(cast.owner, CUSTOMERS, outlay, staff, {"command": "Close the books"}, filters=on("Orders", "Cost"))
    assert [board.figure(0, by=person) for person in (sales.rep, sales.accountant)] == ["1", "2"]
    assert board.figure(1, by=sales.accountant) == "10"
    assert "Close the books" in session_client(sales.accountant).get(board.page).text

    rep = session_client(sales.rep)
    seen = rep.get(board.page).text + board.html(1, by=sales.rep) + json.dumps(board.read(sales.rep))
    assert "that you may not see" in seen and not any(
        word in seen for word in ("Cost", "Staff", "Payroll", "Close the")
    )
    assert rep.get(f"{board.page}/tiles/{board.ids[2]}").status_code == 404
    # A filter on a hidden column would tell its values by what it leaves.
    cost = {f"{sales.orders.column_ids['Cost']}-from": "5"}
    assert board.html(0, cost, by=sales.rep) == board.html(0, by=sales.rep)
    refused(sales.rep.delete(f"{board.url}/tiles/{board.ids[0]}"), 403, "forbidden")


def test_a_tiles_own_filter_quotes_no_hidden_record(cast):
    sales = Sales(cast)
    others = grouped("Customers", {}, {"Count": "count($rows)"}) | {"where": "$row.Name != 'Hill Bakery'"}
    board = Board(cast.owner, {"query": others, "chart": "table"})
    assert "Bakery" not in board.html(0, by=sales.rep) + str(board.read(sales.rep))
    assert "Bakery" in str(board.read(sales.accountant))
    assert board.figure(0, by=sales.rep) == "1"


def test_a_test_of_totals_that_holds_only_under_a_filter_is_kept(cast):
    sales = Sales(cast)
    sales.orders.add({"Item": "rice", "Customer": sales.own, "Price": 1})
    each = grouped("Orders", {"Name": "$row.Customer.Name"}, {"Orders": "count($rows)"})
    once = {"from": each | {"where": "not is_empty($row.Customer)"}, "where": "$row.Orders = 1"}
    ok(cast.owner.post(f"{cast.url}/views", {"name": "Once", "query": once, "chart": "table", "shared": True}), 201)
    board = Board(cast.owner, {"view": "Once"}, {"query": once, "chart": "table"}, filters=on("Orders", "Item"))
    for place in range(2):
        assert board.figure(place, {sales.orders.column_ids["Item"]: "tea"}, by=sales.rep) == "Harbour Cafe"


def test_an_editor_keeps_what_they_cannot_see(cast):
    sales = Sales(cast)
    board = Board(sales.rep, TOTAL)
    ok(cast.owner.post(f"{board.url}/tiles", {"query": grouped("Orders", {}, {"Sum": "sum($rows.Cost)"})}), 201)
    before = ok(cast.owner.patch(board.url, {"filters": on("Orders", "Cost")}))
    mine = board.read()
    assert (mine["filters"], mine["tiles"][1]["query"]) == ([], None)
    ok(
        sales.rep.patch(
            board.url, {"filters": mine["filters"], "tiles": mine["tiles"][::-1], "version": mine["version"]}
        )
    )
    after = board.read(cast.owner)
    assert (after["filters"], after["tiles"]) == (before["filters"], before["tiles"][::-1])


def test_people_who_edit_at_once_lose_nothing(cast, shop):
    board = Board(cast.member, TOTAL, CUSTOMERS)

    def add(number):
        ok(cast.owner.post(f"{board.url}/tiles", TOTAL | {"title": str(number)}), 201)
        connections.close_all()

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add, range(8)))
    board.browser.post(f"{board.page}/tiles/{board.ids[0]}/arrange", {"move": "later"})
    titles = board.titles()
    assert (titles[:2], sorted(titles[2:])) == (["Buyers", "Takings"], list("01234567"))
    refused(cast.member.patch(board.url, {"tiles": [], "version": 1}), 409, "stale_version")

    rename = f"{board.page}/tiles/{board.ids[0]}/title"
    (opened,) = attributes(board.browser.get(rename).text, 'name="opened" value')
    ok(cast.owner.patch(f"{board.url}/tiles/{board.ids[0]}", {"title": "Theirs"}))
    assert board.browser.post(rename, {"title": "Mine", "opened": opened}).status_code == 409
    assert board.titles()[1] == "Theirs"


def test_a_tile_follows_a_shared_view_and_copies_a_personal_one(cast, shop):
    def view(name, shared):
        body = {"name": name, "query": TOTAL["query"], "chart": "table", "shared": shared}
        return f"{cast.url}/views/{ok(cast.owner.post(f'{cast.url}/views', body), 201)['id']}"

    urls = [view("Ours", True), view("Mine", False)]
    board = Board(cast.owner, {"view": "Ours"}, {"view": "Mine"}, shared=False)
    ok(cast.owner.patch(board.url, {"shared": True}))
    for url in urls:
        ok(cast.owner.patch(url, {"query": CUSTOMERS["query"]}))
    assert [board.figure(place, by=cast.member) for place in (0, 1)] == ["3", "1,037.50"]
    ok(cast.owner.delete(urls[0]), 204)
    assert board.titles(cast.member) == ["Mine"]
    assert "What this showed was deleted" in board.browser.get(board.page).text


def test_what_was_deleted_is_named_to_those_who_can_restore_it(cast, shop):
    notes = Sheet(cast, "Notes", [column("Text")])
    counted = {"title": "Jottings", "query": grouped("Notes", {}, {"Count": "count($rows)"})}
    board = Board(cast.owner, TOTAL, counted, filters=on("Orders", "Status"))
    for url in (shop.orders.column_url("Price"), shop.orders.column_url("Status"), notes.url):
        ok(cast.owner.delete(url), 204)
    assert "the column Price of Orders, which was deleted" in board.html(0)
    assert "the table Notes, which was deleted" in board.html(1)
    assert "The filter Status is off" in board.browser.get(board.page).text
    assert board.browser.get(f"{board.page}/add/filter").status_code == 200
    seen = session_client(cast.member).get(board.page).text + board.html(0, by=cast.member)
    assert "deleted, or that you may not see" in seen and not any(word in seen for word in ("Price", "Status", "Jott"))


def test_a_refusal_says_which_tile_or_filter(cast, shop):
    def refusal(**body):
        return ok(cast.owner.post(f"{cast.url}/dashboards", {"name": "No", **body}), 422)["detail"]

    faulty = {"query": grouped("Orders", {}, {"Sum": "sum($rows.Prise)"})}
    assert refusal(tiles=[TOTAL, faulty])["errors"][0]["path"] == "tiles[1].query.select[0].value"
    assert refusal(tiles=[{"view": "None"}])["path"] == "tiles[0]"
    assert "exactly one" in refusal(tiles=[TOTAL | {"view": "Both"}])["message"]
    assert refusal(filters=on("Orders", "Status", "Plased"))["hint"] == "Did you mean Placed?"
    assert "already has a filter" in refusal(filters=on("Orders", "Status", "Status"))["message"]
    assert ok(cast.owner.get(f"{cast.url}/dashboards"))["items"] == []


def test_the_socket_tells_of_what_the_person_can_see_and_of_nothing_else(cast, server):
    sales = Sales(cast)
    credit = {"query": grouped("Customers", {}, {"Credit": "sum($rows.Credit)"}), "chart": "table"}
    board = Board(cast.owner, credit)
    cookie = "; ".join(f"{name}={each.value}" for name, each in session_client(sales.rep).cookies.items())
    headers = {"Cookie": cookie, "Origin": server.url}
    with connect(f"{server.ws_url}/ws{board.page}", additional_headers=headers, proxy=None) as socket:

        def told():
            return list(json.loads(socket.recv(20))["tiles"].values())

        socket.send(json.dumps({"filters": {}}))
        assert told() == attributes(board.html(0, by=sales.rep), "data-digest")
        ok(sales.customers.patch(sales.other, {"Credit": 1}))
        with pytest.raises(TimeoutError):
            socket.recv(1.5)
        ok(sales.customers.patch(sales.own, {"Credit": 11}))
        assert told() == attributes(board.html(0, by=sales.rep), "data-digest")
        ok(cast.owner.patch(sales.customers.url, {"member_access": "none"}))
        assert told() == []
