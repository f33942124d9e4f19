"""Imports whose rows link to one another."""

import pytest

from tests.chatrooms.tables.transfer.desk import refusal

TO_STAFF = {"name": "Staff", "columns": {"Manager": {"type": "link"}}}


@pytest.fixture
def staff(desk):
    table = desk.create("Staff", "write", Name="text", Manager={"type": "link", "table": "Staff"})
    return desk.load("Name,Manager\nAda,\n", table)


def test_a_new_table_links_forwards_backwards_and_in_a_circle(desk):
    file = "Name,Manager\nBo,Cy\n\nAda,Ada\nCy,Bo\nDi,\n"
    assert desk.send(file, preview=True, **TO_STAFF).json()["rows"][0] == ["Bo", "Cy"]
    assert desk.read(file, **TO_STAFF) == [["Bo", 3], ["Ada", 2], ["Cy", 1], ["Di", None]]


def test_a_numeric_key_means_the_row_that_has_it_and_never_an_id(desk, staff):
    assert desk.read("Name,Manager\n7,1\n1,7\n", staff)[1:] == [["7", 3], ["1", 2]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("Bo,Ada\nCy,Zed\n", "Row 3, column Manager: 'Zed' matches no Name of Staff."),
        ("Bo,\nBo,\nCy,Bo\n", "Row 4, column Manager: 'Bo' matches more than one Name of Staff."),
        ("5,1\n", "Row 2, column Manager: '1' matches no Name of Staff."),
    ],
)
def test_a_key_must_pick_out_one_row(desk, staff, rows, message):
    assert refusal(desk.send(f"Name,Manager\n{rows}", staff))["message"] == message


def test_an_id_that_no_record_has_is_blamed_on_its_own_row(desk, staff):
    assert refusal(desk.send("Name,Manager\nBo,Cy\nCy,id:99\n", staff), 409)["row"] == 3


def test_an_updated_record_can_link_to_an_added_one_and_it_can_be_undone(desk, staff):
    run_id = desk.send("Name,Manager\nBo,Ada\nAda,Cy\nCy,Bo\n", staff, key="Name").json()["run_id"]
    assert desk.rows(staff) == [["Ada", 3], ["Bo", 1], ["Cy", 2]]
    assert desk.cast.owner.post(f"{desk.cast.url}/runs/{run_id}/undo").status_code == 200
    assert desk.rows(staff) == [["Ada", None]]


def test_rows_that_waited_for_approval_link_to_the_ids_that_they_get_then(desk, staff):
    cast, url = desk.cast, f"{desk.tables}/{staff['id']}"
    rule = {"approver_ids": [cast.manager.id], "on": ["insert"], "when": "$row.Name = 'Cy'"}
    assert cast.owner.put(f"{url}/approval", rule).status_code == 200
    run_id = desk.send("Name,Manager\nBo,Cy\nCy,Ada\n", staff, by=cast.member).json()["run_id"]
    desk.load("Name,Manager\nDi,\n", staff)
    assert cast.manager.post(f"{cast.url}/runs/{run_id}/approve").json()["status"] == "succeeded"
    assert desk.rows(staff)[2:] == [["Bo", 4], ["Cy", 1]]


def test_a_long_chain_exports_and_imports_back(desk):
    file = "Name,Manager\n" + "".join(f"=n{n},=n{(n + 1) % 4500}\n" for n in range(4500))
    table = desk.load(file, **TO_STAFF)
    copy = desk.load(desk.export(table), name="Copy", columns={"Manager": {"type": "link", "table": "Copy"}})
    assert desk.rows(copy) == [[f"=n{n}", (n + 1) % 4500 + 1] for n in range(4500)]
