import pytest

from tests.chatrooms.tables.transfer.desk import refusal


@pytest.fixture
def products(desk):
    table = desk.create("Products", SKU={"type": "text", "unique": True, "required": True}, Qty="integer")
    return desk.load("SKU,Qty\nA1,1\nB2,2\n", table)


def test_a_key_updates_what_it_matches_and_adds_the_rest(desk, products):
    report = desk.send("\ufeffSKU,Qty\nA1 ,5\nB2,2\nC3,7\n", products, key="SKU").json()
    assert (report["row_count"], report["inserted"], report["updated"]) == (3, 1, 1)
    assert desk.rows(products) == [["A1", 5], ["B2", 2], ["C3", 7]]


def test_a_preview_counts_and_writes_nothing(desk, products):
    report = desk.send("SKU,Qty\nA1,5\nC3,7\n", products, key="SKU", preview="true").json()
    assert (report["status"], report["inserted"], report["updated"]) == ("preview", 1, 1)
    assert desk.rows(products) == [["A1", 1], ["B2", 2]]


def test_headers_match_in_any_case_and_order(desk, products):
    assert desk.read(" qty ,sku\n3,C3\n", products)[2] == ["C3", 3]


def test_a_column_that_may_be_misnamed_is_asked_about(desk, products):
    assert "Did you mean Qty?" in refusal(desk.send("SKU,Qtty\nC3,3\n", products))["message"]
    assert desk.read("SKU,Qtty\nC3,3\n", products, columns={"Qtty": {"column": "Qty"}})[2] == ["C3", 3]


def test_a_surplus_column_is_reported_as_skipped(desk, products):
    report = desk.send("SKU,Qty,Shelf\nC3,3,top\n", products).json()
    assert [column["skipped"] for column in report["columns"]] == [False, False, True]


@pytest.mark.parametrize(
    ("last", "key", "status"),
    [("D4,many", "", 422), ("D4,1.5", "", 422), ("A1,1", "", 409), (",1", "", 409), ("C3,4", "SKU", 409)],
)
def test_one_bad_row_is_named_and_nothing_is_written(desk, products, last, key, status):
    detail = refusal(desk.send(f"Stock\n\nSKU,Qty\nC3,3\n\n{last}\n", products, key=key), status)
    assert detail["row"] == 6
    assert detail["message"].startswith("Row 6")
    assert len(desk.rows(products)) == 2


@pytest.mark.parametrize(
    ("column", "cell", "value"),
    [
        ("decimal", "-35,01", "-35.01"),
        ("decimal", "NT$1,234.505", "1234.51"),
        ("integer", "1,200", 1200),
        ("integer", "12.0", 12),
        ("integer", "007", 7),
        ("boolean", "Yes", True),
        ("date", "20260301", "2026-03-01"),
        ("text", "NULL", "NULL"),
        ({"type": "select", "options": ["Open"]}, " OPEN", "Open"),
        ({"type": "multi_select", "options": ["a", "b"]}, "B, a", ["b", "a"]),
    ],
)
def test_a_cell_is_read_for_its_column(desk, column, cell, value):
    assert desk.read(f'A,B\nx,"{cell}"\n', desk.create(A="text", B=column)) == [["x", value]]


@pytest.mark.parametrize(
    ("column", "cell"),
    [("integer", "100%"), ("decimal", "1e999"), ("integer", "9" * 19), ("date", "4608"), ("date", "2026-03-01 09:30")],
)
def test_a_cell_that_would_change_is_refused(desk, column, cell):
    assert cell in refusal(desk.send(f"A,B\nx,{cell}\n", desk.create(A="text", B=column)))["message"]


def test_a_link_is_found_by_the_linked_tables_key(desk, products):
    lines = desk.create("Lines", Product={"type": "link", "table": "Products"}, Note="text")
    assert desk.read("Product,Note\nB2,a\nid:1,b\n2,c\nNULL,d\n", lines) == [[2, "a"], [1, "b"], [2, "c"], [None, "d"]]
    assert refusal(desk.send("Product,Note\nA1,a\nZ9,b\n", lines))["message"] == (
        "Row 3, column Product: 'Z9' matches no SKU of Products."
    )


def test_a_numeric_key_is_never_taken_for_a_record_id(desk):
    desk.load("Code,Name\n2,Two\n7,Seven\n", name="Codes")
    choices = {"Code": {"type": "link", "table": "Codes"}}
    assert desk.read("Code\n2\n", columns=choices) == [[1]]
    assert "matches no Code" in refusal(desk.send("Code\n1\n", columns=choices))["message"]


def test_a_key_that_several_records_share_is_refused(desk):
    desk.load("Code,Name\n1,Ann\n2,Ann\n", name="People")
    choices = {"Who": {"type": "link", "table": "People", "key": "Name"}}
    assert "more than one Name" in refusal(desk.send("Who\nAnn\n", columns=choices))["message"]


def test_a_link_reveals_nothing_of_an_unreadable_table(desk):
    desk.load("Name\nHidden\n", desk.create("Secrets", "none", Name="text"))
    notes = desk.create("Notes", "write", About={"type": "link", "table": "Secrets"})
    right, wrong = (refusal(desk.send(f"About\n{n}\n", notes, by=desk.cast.member)) for n in ("Hidden", "Absent"))
    assert right["message"].replace("Hidden", "Absent") == wrong["message"]
    assert "Secrets" not in right["message"]


def test_a_user_is_found_only_in_the_company(desk):
    table = desk.create(Owner="user")
    assert desk.read(f"Owner\n{desk.cast.member.username}\n", table) == [[str(desk.cast.member.id)]]
    assert desk.read(f"Owner\n{desk.cast.member.username.upper()}\n", table)[-1] == [str(desk.cast.member.id)]
    assert "matches no user" in refusal(desk.send(f"Owner\n{desk.cast.outsider.id}\n", table))["message"]


def test_importing_takes_write_access(desk, products):
    assert desk.send("SKU\nC3\n", products, by=desk.cast.member).status_code == 403
    assert desk.send("SKU\nC3\n", products, by=desk.cast.outsider).status_code == 404
    assert desk.send("SKU\nC3\n", by=desk.cast.owner.api_key(read_only=True)).status_code == 403


def test_an_import_can_be_undone(desk, products):
    run_id = desk.send("SKU,Qty\nA1,5\nC3,7\n", products, key="SKU").json()["run_id"]
    assert desk.cast.owner.post(f"{desk.cast.url}/runs/{run_id}/undo").status_code == 200
    assert desk.rows(products) == [["A1", 1], ["B2", 2]]


def test_an_import_waits_at_an_approval_gate(desk, products):
    cast = desk.cast
    cast.owner.put(f"{desk.tables}/{products['id']}/approval", {"approver_ids": [cast.manager.id], "on": ["insert"]})
    response = desk.send("SKU,Qty\nC3,7\n", products)
    assert (response.status_code, len(desk.rows(products))) == (202, 2)
    cast.manager.post(f"{cast.url}/runs/{response.json()['run_id']}/approve")
    assert desk.rows(products)[2] == ["C3", 7]
