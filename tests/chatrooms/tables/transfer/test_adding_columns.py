"""An import can add the columns that its table lacks."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.chatrooms.tables.transfer.desk import refusal, workbook
from tests.support.browser import session_client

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


def preview_page(person, desk, table, content, **fields):
    file = SimpleUploadedFile("stock.csv", content.encode())
    path = f"/rooms/{desk.cast.room.id}/tables/{table['id']}/import/preview"
    return session_client(person).post(path, {"file": file, **fields}).text


@pytest.mark.parametrize("content", ["Code,Cost\nB,3\n", "Code,Qty,Cost\nB,2,3\n"])
def test_the_page_offers_the_column_only_to_who_manages_the_table(cast, desk, stock, content):
    owners, members = (preview_page(person, desk, stock, content) for person in (cast.owner, cast.member))
    assert "no column named “Cost”" in owners and "no column named “Cost”" in members
    for offer in ("Add these to the table", "Add as a new column"):
        assert (offer in owners, offer in members) == (True, False)


def test_a_corrected_file_loses_only_the_choices_for_columns_that_it_no_longer_has(cast, desk, stock):
    earlier = {"reference": ["Gone", "Cost"], "header": ["Gone", "Cost"], "choice": ["skip", "add"], "recalled": "no"}
    assert "Columns to add: Cost" in preview_page(cast.owner, desk, stock, "Cost,Code\n3,B\n", **earlier)
    refused = preview_page(cast.owner, desk, stock, "Cost,Qty\n3,many\n", **earlier)
    assert "must be a whole number" in refused and "Gone" not in refused
