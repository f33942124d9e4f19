"""An import can add the columns that its table lacks."""

import pytest

from tests.chatrooms.tables.transfer.desk import refusal, workbook

ADD = {"Cost": {"add": True}}


@pytest.fixture
def stock(desk):
    return desk.load("Code,Qty\nA,1\n", desk.create(member_access="write", Code="text", Qty="integer"))


def columns(desk, table):
    described = desk.cast.owner.get(f"{desk.tables}/{table['id']}").json()
    return [(each["name"], each["type"]) for each in described["columns"][2:]]


@pytest.mark.parametrize(
    "content",
    ["Code,Cost\nA,2.5\nB,1200\n", workbook([["Code", "Cost"], ["A", 2.5], ["B", 1200]])],
    ids=["csv", "xlsx"],
)
def test_a_column_is_previewed_then_added_once(desk, stock, content):
    report = desk.send(content, stock, key="Code", columns=ADD, preview=True).json()
    assert (report["inserted"], report["updated"], report["columns"][1]["added"]) == (1, 1, True)
    assert (columns(desk, stock), desk.rows(stock)) == ([], [["A", 1]])
    for fields in ({"columns": ADD}, {"columns": ADD}, {"remembered": True}):
        assert desk.read(content, stock, key="Code", **fields) == [["A", 1, "2.5"], ["B", None, "1200.0"]]
    assert columns(desk, stock) == [("Cost", "decimal")]


def test_an_added_column_can_be_a_link(desk, stock):
    desk.load("Name\nHill\n", desk.create("Farms", Name="text"))
    choice = {"From": {"add": True, "name": "Farm", "type": "link", "table": "Farms"}}
    assert desk.send("Code,From\nB,Hill\n", stock, columns=choice, preview=True).json()["inserted"] == 1
    assert desk.read("Code,From\nB,Hill\n", stock, columns=choice)[1] == ["B", None, 1]
    assert columns(desk, stock) == [("Farm", "link")]


def test_no_column_is_added_without_the_rows(cast, desk, stock):
    content = "Code,Qty,Cost\nB,2,3\n"
    refusal(desk.send(content + "C,many,4\n", stock, columns=ADD))
    refusal(desk.send(content, stock, by=cast.member, columns=ADD), 403)
    refusal(desk.send(content, stock, by=cast.owner.api_key(scopes=["write"]), columns=ADD), 403)
    cast.owner.put(f"{desk.tables}/{stock['id']}/approval", {"approver_ids": [cast.member.id]})
    for preview in (True, False):
        assert "needs approval" in refusal(desk.send(content, stock, columns=ADD, preview=preview))["message"]
    assert (columns(desk, stock), desk.rows(stock)) == ([], [["A", 1]])
