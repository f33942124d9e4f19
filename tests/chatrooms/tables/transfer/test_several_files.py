"""Several files in one import, and the keys, links and labels that are suggested."""

import json
import random

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.chatrooms.tables.transfer.desk import refusal
from tests.support.tables import ok

CUSTOMERS = "id,Name\n1,Hill\n2,River\n3,Lake\n"


def send(desk, files, **fields):
    uploads = [SimpleUploadedFile(f"{name}.csv", text.encode()) for name, text in files.items()]
    fields = {key: json.dumps(value) if isinstance(value, list) else value for key, value in fields.items()}
    return desk.cast.owner.upload(f"{desk.tables}/import-many", {"file": uploads, **fields})


def links(answer):
    columns = ((table["name"], column) for table in answer["tables"] for column in table["columns"])
    return {f"{name}.{each['name']}": f"{each['table']}.{each['key']}" for name, each in columns if each["table"]}


def rows(desk, report):
    return desk.rows({"id": report["table_id"]})


@pytest.mark.parametrize(
    ("orders", "expected"),
    [
        ("id,customer_id,qty\n1,3,1\n2,1,2\n3,2,3\n", {"orders.customer_id": "customers.id"}),
        ("No,Customer\n1,Lake\n2,Lake\n", {"orders.Customer": "customers.Name"}),
        ("No,Billing customer\n1,2\n", {"orders.Billing customer": "customers.id"}),
        ("No,Name,Rating\n1,Hill,2\n2,Lake,3\n", {}),
        ("Code,Parent\nA,\nB,A\nC,B\n", {"orders.Parent": "orders.Code"}),
        ("Code,Copy\nA,A\nB,B\n", {}),
    ],
)
def test_links_need_more_than_small_numbers_that_match(desk, orders, expected):
    assert links(ok(send(desk, {"orders": orders, "customers": CUSTOMERS}, preview=True))) == expected
    assert desk.names() == []


def test_one_stray_key_far_down_is_named_and_makes_no_link(desk):
    customers = "id,Name\n" + "".join(f"{n},c{n}\n" for n in range(1, 5000))
    orders = "customer_id,qty\n" + "".join(f"{n},1\n" for n in range(1, 5001))
    answer = ok(send(desk, {"orders": orders, "customers": customers}, preview=True))
    assert links(answer) == {}
    missed = {"column": "customer_id", "table": "customers", "row": 5001, "value": "5000"}
    assert answer["tables"][0]["missed_links"] == [missed]


@pytest.mark.parametrize(
    ("choice", "status"),
    [({"columns": {"customer": {"type": "link", "table": "#1"}}}, 422), ({"key": "qty"}, 409)],
)
@pytest.mark.parametrize("preview", [True, False])
def test_a_fault_in_the_last_file_leaves_nothing(desk, choice, status, preview):
    files = {"customers": CUSTOMERS, "orders": "customer,qty\n1,5\n9,5\n"}
    tables = [{"file": "#1"}, {"file": "orders.csv", **choice}]
    detail = refusal(send(desk, files, tables=tables, preview=preview), status)
    assert (detail["file"], detail["row"]) == ("orders.csv", 3)
    assert desk.names() == []


def test_a_file_links_to_a_table_that_the_room_has(desk):
    ok(send(desk, {"customers": CUSTOMERS}), 201)
    answer = ok(send(desk, {"orders": "Item,Customer\ntea,River\n"}), 201)
    assert rows(desk, answer["tables"][0]) == [["tea", 2]]


@pytest.mark.parametrize(
    ("keys", "following"),
    [("INV-9 INV-11 INV-10", "INV-12"), ("0041 0042", None), ("4710088 9300011", None), ("A1 B2", None)],
)
def test_only_a_sequence_is_continued(desk, keys, following):
    (report,) = ok(send(desk, {"a": "Code,Note\n" + "".join(f"{key},x\n" for key in keys.split())}), 201)["tables"]
    ok(desk.cast.owner.post(f"{desk.tables}/{report['table_id']}/records", {"values": {"Note": "y"}}), 201)
    assert [key and str(key) for key, _note in rows(desk, report)] == [*keys.split(), following]


def test_a_chosen_autonumber_fills_its_blanks_and_refuses_other_text(desk):
    choice = {"No": {"type": "autonumber"}}
    assert desk.read("No,Item\n7,a\n,b\n3,c\n", columns=choice) == [["7", "a"], ["8", "b"], ["3", "c"]]
    assert refusal(desk.send("No,Item\n7,a\nX8,b\n", columns=choice))["row"] == 3


def test_shuffled_files_that_link_both_ways_keep_every_link(desk):
    chance = random.Random(21)
    teams, people = chance.sample(range(1, 40), 30), chance.sample(range(100, 400), 200)
    leaders, members = {team: chance.choice(people) for team in teams}, {each: chance.choice(teams) for each in people}
    files = {
        "teams": "team_id,employee_id\n" + "".join(f"{a},{b}\n" for a, b in leaders.items()),
        "employees": "employee_id,team_id\n" + "".join(f"{a},{b}\n" for a, b in members.items()),
    }
    stored_teams, stored_people = (rows(desk, each) for each in ok(send(desk, files), 201)["tables"])
    assert {int(key): int(stored_people[link - 1][0]) for key, link in stored_teams} == leaders
    assert {int(key): int(stored_teams[link - 1][0]) for key, link in stored_people} == members
