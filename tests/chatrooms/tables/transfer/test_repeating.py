"""Imports that repeat: keys across columns, updating only, the preview's changes, and remembered mappings."""

import random

import pytest

from tests.chatrooms.tables.transfer.desk import refusal
from tests.support.tables import ok

BOTH = '["Shop", "Item"]'


@pytest.fixture
def stock(desk):
    desk.load("Name\nNorth\nSouth\n", name="Shops")
    table = desk.create("Stock", "write", Shop={"type": "link", "table": "Shops"}, Item="text", Qty="integer")
    return desk.load("Shop,Item,Qty\nNorth,tea,1\nSouth,tea,2\nNorth,rice,3\n", table)


def test_the_preview_has_old_and_new_values_and_the_rows_that_match_nothing(desk, stock):
    text, before = (
        "Item,Shop,Qty\ntea,South,9\n\nrice,North,3\nrice,South,4\ntea,East,5\ntea,West,6\n",
        desk.rows(stock),
    )
    report = ok(desk.send(text, stock, key=BOTH, update_only=True, preview=True))
    assert report["changes"] == [
        {"row": 2, "key": "South · tea", "values": [{"column": "Qty", "old": "2", "new": "9"}]}
    ]
    assert [each["row"] for each in report["unmatched_rows"]] == [5, 6, 7]
    assert (report["inserted"], report["updated"], report["unmatched"], desk.rows(stock)) == (0, 1, 3, before)
    assert desk.read(text, stock, key=BOTH, update_only=True) == [[1, "tea", 1], [2, "tea", 9], [1, "rice", 3]]


def test_a_changed_link_is_shown_by_its_labels(desk, stock):
    (changed,) = ok(desk.send("Qty,Shop\n3,South\n", stock, key="Qty", preview=True))["changes"]
    assert changed["values"] == [{"column": "Shop", "old": "North", "new": "South"}]


@pytest.mark.parametrize(
    ("rows", "status", "words"),
    [
        ("North,oil,1\nNorth,oil,2", 409, "Row 3: An earlier row has the same Shop + Item"),
        ("North,oil,1\n,oil,2", 409, "Row 3: Shop is empty"),
        ("South,Rice,1\nSouth,TEA,2", 422, "Row 3: The Item 'TEA' is nearly the same as 'tea'"),
    ],
)
def test_a_key_across_columns_is_checked_as_one(desk, stock, rows, status, words):
    assert words in refusal(desk.send(f"Shop,Item,Qty\n{rows}\n", stock, key=BOTH), status)["message"]


def test_updating_only_needs_a_key(desk, stock):
    assert refusal(desk.send("Item\ntea\n", stock, update_only=True))["parameter"] == "key"


def test_repeated_imports_agree_with_a_dictionary(desk):
    chance, table, expected = random.Random(7), desk.create(A="integer", B="text", N="integer"), {}
    for round in range(8):
        rows = {(chance.randrange(4), chance.choice("xyz")): chance.randrange(3) for _ in range(6)}
        update_only = round % 2 == 1
        text = "A,B,N\n" + "".join(f"{a},{b},{n}\n" for (a, b), n in rows.items())
        report = ok(desk.send(text, table, key='["A","B"]', update_only=update_only))
        assert report["unmatched"] == len(rows.keys() - expected.keys())
        expected |= {key: n for key, n in rows.items() if key in expected or not update_only}
        assert {(a, b): n for a, b, n in desk.rows(table)} == expected


def test_a_waiting_import_still_updates_only_when_it_is_approved(cast, desk, stock):
    ok(cast.owner.put(f"{desk.tables}/{stock['id']}/approval", {"approver_ids": [cast.manager.id]}))
    sent = desk.send("Shop,Item,Qty\nNorth,tea,7\nEast,oil,1\n", stock, cast.member, key=BOTH, update_only=True)
    ok(cast.manager.post(f"{cast.url}/runs/{ok(sent, 202)['run_id']}/approve", {}))
    assert [qty for *_key, qty in desk.rows(stock)] == [7, 2, 3]


def test_a_mapping_comes_back_only_for_the_same_headers(cast, desk):
    table = desk.create(Code="text", Due="date")
    columns = {"料號": {"column": "Code"}, "到期": {"column": "Due"}, "備註": {"skip": True}}
    first = "料號,到期,備註\na,01/02/2026,x\n".encode("cp950")
    desk.load(first, table, key="Code", columns=columns, encoding="big5", date_order="dmy")
    ok(cast.owner.patch(f"{desk.tables}/{table['id']}/columns/{table['columns'][1]['id']}", {"name": "Until"}))
    desk.load("Code,Until\nz,2026-01-01\n", table)
    second = "備註,到期,料號\ny,03/04/2026,a\ny,05/06/2026,b\n".encode("cp950")
    assert desk.read(second, table, remembered=True) == [["a", "2026-04-03"], ["z", "2026-01-01"], ["b", "2026-06-05"]]
    assert refusal(desk.send("Code,Other\nq,1\n", table, remembered=True))["parameter"] == "remembered"


def test_a_later_file_keeps_its_own_numbers(cast, desk):
    table = desk.load("Order no,Item\nSO-7,tea\nSO-8,rice\n", suggest=True)
    later = "Order no,Item\nSO-8,oil\nSO-12,salt\n,milk\nSO-10,jam\n"
    assert refusal(desk.send(later, table, key="Order no", suggest=True))["choices"] == ["keep", "new"]
    assert refusal(desk.send("Order no,Item\n99,x\n", table, remembered=True))["row"] == 2
    ok(cast.owner.patch(f"{desk.tables}/{table['id']}", {"member_access": "write"}))
    refusal(desk.send(later, table, cast.member, key="Order no", numbers="keep"), 403)
    desk.load(later, table, remembered=True)
    numbers = [number for number, _item in desk.read("Item\negg\n", table)]
    assert numbers == ["SO-7", "SO-8", "SO-12", "SO-13", "SO-10", "SO-14"]
    found, page = [], {"next_cursor": ""}
    while page["next_cursor"] is not None:
        asked = {"order_by": "-Order no", "limit": 2} | ({"cursor": page["next_cursor"]} if found else {})
        page = ok(cast.owner.get(f"{desk.tables}/{table['id']}/records", params=asked))
        found += [record["values"]["Order no"] for record in page["items"]]
    assert found == ["SO-14", "SO-13", "SO-12", "SO-10", "SO-8", "SO-7"]


@pytest.mark.parametrize("text", ["Code,Count,\na,2,\n", "Remark,Count,Code\nx,2,a\n", "Code,Count\na,2\n"])
@pytest.mark.parametrize("end", ["", ","])
def test_a_further_column_or_separator_does_not_lose_the_key(desk, text, end):
    table = desk.create(Code="text", Qty="integer")
    desk.load(f"Code,Count{end}\na,1{end}\n", table, key="Code", columns={"Count": {"column": "Qty"}})
    assert desk.read(text, table, remembered=True) == [["a", 2]]


def test_keys_written_as_floats_are_the_same_keys(desk):
    staff = desk.load("ID,Name,Reports to\n1.0,Ada,\n2.0,Bo,1.0\n3.0,Cy,2.0\n", name="Staff", suggest=True)
    assert desk.rows(staff) == [["1", "Ada", None], ["2", "Bo", 1], ["3", "Cy", 2]]
    tasks = desk.load("Task,Staff ID,Hours\nsweep,3.0,1.0\ncook,,2.0\n", suggest=True)
    assert desk.rows(tasks) == [["sweep", 3, "1.0"], ["cook", None, "2.0"]]
    assert desk.read("ID,Name\n2.0,Bob\n", staff, key="ID")[1:] == [["2", "Bob", 1], ["3", "Cy", 2]]
