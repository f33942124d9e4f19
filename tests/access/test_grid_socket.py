"""The grid's socket tells a member of what changes on their page, and of nothing else."""

import json
from contextlib import contextmanager

import pytest
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from tests.access.sales import set_rules
from tests.support.browser import session_client
from tests.support.tables import column, ok

QUIET_SECONDS = 1


@pytest.fixture
def listen(cast, server):
    @contextmanager
    def socket_of(browser, table):
        cookie = "; ".join(f"{name}={each.value}" for name, each in browser.cookies.items())
        address = f"{server.ws_url}/ws/rooms/{cast.room.id}/tables/{table.id}"
        with connect(address, additional_headers={"Cookie": cookie, "Origin": server.url}, proxy=None) as socket:
            is_told(socket)
            yield socket

    return socket_of


def is_told(socket):
    assert socket.recv(20) == "changed"


def is_silent(socket):
    with pytest.raises(TimeoutError):
        socket.recv(QUIET_SECONDS)


def test_hidden_rows_cells_and_columns_change_in_silence(sales, listen):
    rep = session_client(sales.rep)
    with listen(rep, sales.customers) as customers, listen(rep, sales.orders) as orders:
        ok(sales.customers.patch(sales.other, {"Name": "Hill Bakers"}))
        sales.customers.add({"Name": "Unseen"})
        ok(sales.orders.patch(sales.own_order, {"Cost": 5}))
        ok(sales.orders.change("Cost", name="Outlay"))
        sales.group("Drivers")
        is_silent(customers)
        is_silent(orders)
        ok(sales.customers.patch(sales.own, {"Name": "Harbour Bar"}))
        is_told(customers)
        is_told(orders)


def test_a_table_without_rules_says_nothing_of_a_closed_one(sales, listen):
    notes, closed = sales.table("Notes", column("Text")), sales.table("Pay", column("Sum", "integer"))
    ok(sales.cast.owner.patch(closed.url, {"member_access": "none"}))
    with listen(session_client(sales.rep), notes) as socket:
        ok(closed.add_column("Bonus"), 201)
        closed.add({"Sum": 1})
        is_silent(socket)
        notes.add({"Text": "a"})
        is_told(socket)


def test_a_row_that_only_a_rule_reads_is_followed(sales, listen):
    lines = sales.table("Lines", column("Order", "link", table="Orders"))
    parts = sales.table("Parts", column("Line", "link", table="Lines"))
    parts.add({"Line": lines.add({"Order": sales.own_order})[0]})
    with listen(session_client(sales.rep), parts) as socket:
        ok(set_rules(parts, read="$row.Line.Order.Customer.Rep = $user"))
        is_told(socket)
        is_silent(socket)
        ok(sales.customers.patch(sales.own, {"Rep": str(sales.other_rep.id)}))
        is_told(socket)


def test_the_window_says_which_rows_matter(sales, listen):
    *_, last = sales.customers.add(*({"Name": f"Shop {n}", "Rep": str(sales.rep.id)} for n in range(120)))
    browser = session_client(sales.rep)
    rows = f"/rooms/{sales.cast.room.id}/tables/{sales.customers.id}/rows"
    cursor = browser.get(rows).json()["next"]
    with listen(browser, sales.customers) as socket:
        socket.send(json.dumps({"pages": {cursor: browser.get(rows, {"cursor": cursor}).json()["digest"]}}))
        is_silent(socket)
        ok(sales.customers.patch(last, {"Note": "new"}))
        is_told(socket)
        socket.send(json.dumps({"pages": {"": "an old digest"}}))
        is_told(socket)
        socket.send("[")
        with pytest.raises(ConnectionClosed) as closed:
            socket.recv(20)
        assert closed.value.rcvd.code == 1007


def test_role_department_and_membership_are_followed(sales, listen):
    cast, account = sales.cast, f"/private/users/{sales.rep.id}"
    with listen(session_client(sales.rep), sales.customers) as socket:
        ok(cast.manager.patch(account, {"role": "department_manager", "department_id": cast.department.id}))
        is_told(socket)
        ok(cast.manager.patch(account, {"department_id": None}))
        is_told(socket)
        assert cast.owner.delete(f"/private/chatrooms/{cast.room.id}/members/{sales.rep.id}").status_code < 300
        with pytest.raises(ConnectionClosed):
            socket.recv(20)


def test_it_follows_view_as(sales, listen):
    browser, room = session_client(sales.cast.owner), f"/rooms/{sales.cast.room.id}"
    with listen(browser, sales.customers) as socket:
        browser.post(f"{room}/view-as", {"user_id": sales.rep.id})
        is_told(socket)
        ok(sales.customers.patch(sales.other, {"Note": "a"}))
        is_silent(socket)
        browser.post(f"{room}/view-as/stop")
        is_told(socket)
