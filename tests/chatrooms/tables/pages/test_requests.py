import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from tests.support.tables import column, ok


@pytest.fixture
def url(cast, shop):
    return f"/rooms/{cast.room.id}/tables/{shop.id}"


def test_the_grid_makes_as_many_queries_for_many_rows_as_for_few(cast, shop, url, signed_in):
    client = signed_in(cast.owner)

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert client.get(url).status_code == 200
        return len(made)

    queries()  # The first request after a change of schema loads the room's commands' conditions.
    few = queries()
    shop.add(*({"Name": f"Item {n}", "Supplier": 1, "Buyer": cast.owner.id} for n in range(200)))
    assert queries() == few


@pytest.mark.parametrize(
    ("name", "operator", "value", "records"),
    [
        ("Name", "contains", "OO", [1]),
        ("Name", "lacks", "it's", [1, 2, 3]),
        ("Stock", "at_most", "4", [2]),
        ("Stock", "over", "-10", [1, 2]),
        ("Stock", "over", "0", [1, 2]),
        ("Value", "is", "14", [2]),
        ("Status", "is_not", "Low", [1, 3]),
        ("Supplier", "is", "2", [2]),
        ("Organic", "unchecked", "", [2, 3]),
        ("Tags", "has", "New", [2]),
        ("Buyer", "is", "owner", [3]),
        ("Due", "after", "2026-02-28", [3]),
        ("Checked", "before", "2026-02-28", []),
        ("Photos", "empty", "", [1, 2, 3]),
        ("Code", "is", "P-2", [2]),
    ],
)
def test_each_kind_of_condition_filters(cast, shop, url, signed_in, name, operator, value, records):
    column_id = shop.describe(name)["id"]
    query = {"column": column_id, "op": operator, "value": value.replace("owner", str(cast.owner.id))}
    client = signed_in(cast.member)
    html = client.get(url, {**query, "sort": column_id}).content.decode()
    assert sorted(map(int, re.findall(r'<tr data-id="(\d+)"', html))) == records
    assert client.get(f"{url}/filter", query).status_code == 200


def test_every_column_has_a_dialog_and_a_rollup_is_made_in_one(cast, shop, url, signed_in):
    client = signed_in(cast.owner)
    for each in ok(cast.owner.get(shop.url))["columns"]:
        assert client.get(f"{url}/columns/{each['id']}").status_code == 200
    supplier, stock = shop.describe("Supplier"), shop.describe("Stock")
    form = {"name": "Held", "type": "rollup", "source": f"{supplier['id']} {stock['id']}", "function": "sum"}
    assert client.post(url.replace(shop.id, supplier["table"]) + "/columns/new", form).status_code == 204
    held = ok(cast.owner.get(f"{cast.url}/tables/{supplier['table']}/records"))["items"]
    assert [item["values"]["Held"] for item in held] == [39, 4]


def test_pages_show_nothing_of_an_unreadable_table(cast, shop, url, signed_in):
    supplier = shop.describe("Supplier")
    ok(cast.owner.patch(f"{cast.url}/tables/{supplier['table']}", {"member_access": "none"}))
    ok(cast.owner.patch(shop.url, {"member_access": "write"}))
    client = signed_in(cast.member)
    link = supplier["id"]
    for suffix in (
        f"?sort={link}&column={link}&op=is&value=1",
        "/rows",
        "/records/1",
        "/records/1/history",
        "/records/new",
        f"/columns/{link}/choices",
        f"/columns/{link}",
        "/export",
        "/settings",
    ):
        content = client.get(url + suffix).getvalue()
        assert b"Hill Farm" not in content and b"Suppliers" not in content, suffix


def test_long_text_is_cut_in_the_grid_and_kept_whole_by_its_form(cast, sheet, signed_in):
    table = sheet("T", column("Note"), column("N", "integer"))
    text = "\nline\r\n" * 200
    table.add({"Note": text})
    note, number = (table.describe(name)["id"] for name in ("Note", "N"))
    client, url = signed_in(cast.owner), f"/rooms/{cast.room.id}/tables/{table.id}"
    assert b"data-long" in client.get(url).content
    sent = text.replace("\r\n", "\n").replace("\n", "\r\n")
    client.post(
        f"{url}/records/1", {"whole": "", "field": [note, number], note: sent, f"{note}-was": sent, number: "1"}
    )
    assert table.rows() == [{"Note": text, "N": 1}]


def test_only_a_reader_hears_of_changes(cast, shop, url, server, signed_in):
    cookie = "; ".join(f"{each.key}={each.value}" for each in signed_in(cast.member).cookies.values())

    def listen():
        return connect(f"{server.ws_url}/ws{url}", origin=server.url, additional_headers={"Cookie": cookie}, proxy=None)

    with listen() as socket:
        assert socket.recv(10) == "changed"
    ok(cast.owner.patch(shop.url, {"member_access": "none"}))
    with pytest.raises(InvalidStatus):
        listen()


def test_a_long_integer_keeps_every_digit_on_the_page(cast, sheet, signed_in):
    table = sheet("Long", column("N", "integer"))
    (record,) = table.add({"N": 9007199254740993})
    for part in ("rows", f"records/{record}"):
        page = signed_in(cast.owner).get(f"/rooms/{cast.room.id}/tables/{table.id}/{part}")
        assert "9007199254740993" in page.text.replace(",", "")
