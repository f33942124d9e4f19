import json

import pytest

from tests.access.sales import set_rules
from tests.support.tables import column, ok


@pytest.fixture
def send(cast, signed_in):
    def post(table, path, by=None, view="", **facts):
        if "columns" in facts:
            facts = {"action": "paste", **facts, "columns": [table.column_ids[name] for name in facts["columns"]]}
        url = f"/rooms/{cast.room.id}/tables/{table.id}/range/{path}?{view}"
        return signed_in(by or cast.owner).post(url, {"range": json.dumps(facts)}, headers={"HX-Request": "true"})

    return post


def test_a_paste_is_read_as_an_import_and_is_one_run(cast, shop, send):
    names = ["Name", "Price", "Tags", "Buyer", "Due", "Checked", "Supplier"]
    rows = [
        ["'=1+1", "NT$1,234.50", "gift, Bulk", cast.member.username, "115/3/1", "2026/3/1 2:30 PM", "River Mill"],
        ["New", "(5)", "", "", "2026年3月2日", "", "id:1"],
    ]
    before = shop.rows()
    answer = send(shop, "write", records=[2], columns=names, rows=rows)
    assert answer.status_code == 204, answer.content
    changed, added = ([shop.records()[record][name] for name in names] for record in (2, 4))
    assert changed[:5] == ["=1+1", "1234.50", ["Gift", "Bulk"], str(cast.member.id), "2026-03-01"]
    assert changed[5].startswith("2026-03-01T14:30") and changed[6] == 2
    assert (added[1], added[4], added[6]) == ("-5.00", "2026-03-02", 1)
    assert cast.owner.post(f"{cast.url}/runs/{answer['X-Run-Id']}/undo").status_code < 300
    assert shop.rows() == before


def test_only_new_records_take_what_the_view_and_the_rules_ask_for(cast, sheet, send):
    columns = column("Name"), column("Town"), column("Kind"), column("Rep", "user")
    table, rep = sheet("T", *columns, member_access="write"), str(cast.member.id)
    table.add({"Name": "Old", "Town": "Elsewhere", "Rep": rep})
    ok(set_rules(table, write="$row.Rep = $user"))
    view = "&".join(f"column={table.column_ids[name]}&op=is&value=Ours" for name in ("Town", "Kind"))
    rows = [["Changed", "Shop"], ["New", "Café"]]

    answer = send(table, "write", by=cast.member, view=view, records=[1], columns=["Name", "Kind"], rows=rows)

    assert answer.status_code == 204, answer.content
    assert [table.values(name) for name in ("Name", "Town", "Kind", "Rep")] == [
        ["Changed", "New"],
        ["Elsewhere", "Ours"],
        ["Shop", "Café"],
        [rep, rep],
    ]


def test_a_refusal_names_the_cell_and_writes_nothing(shop, send):
    before = shop.rows()
    for name, good, bad, place in (
        ("Name", "Tea", "Oolong", "#3 › Name"),
        ("Name", "Tea", "", "#3 › Name"),
        ("Stock", "1", "1.5", "Row 2, column Stock"),
        ("Status", "Low", "Gone", "Row 2, column Status"),
        ("Supplier", "Hill Farm", "Nobody", "Row 2, column Supplier"),
        ("Supplier", "Hill Farm", "id:99", "#3 › Supplier"),
        ("Due", "2026-01-01", "2026-02-30", "Row 2, column Due"),
        ("Organic", "yes", "perhaps", "Row 2, column Organic"),
    ):
        refusal = send(shop, "write", records=[2, 3], columns=[name], rows=[[good], [bad]]).json()
        assert refusal["message"].startswith(place), refusal
        assert refusal["cell"] == {"row": 2, "record": 3, "column": shop.column_ids[name], "answers": []}
    assert shop.rows() == before


def test_a_range_that_makes_no_sense_is_refused(shop, send):
    before = shop.rows()
    for status, records, names, rows in (
        (404, [1, 99], ["Stock"], [["1"], ["2"]]),
        (422, [1, 1], ["Stock"], [["1"], ["2"]]),
        (422, [1], ["Stock", "Stock"], [["1", "2"]]),
        (422, [1], ["Stock"], [["1", "2"]]),
        (422, [1], ["Value"], [["1"]]),
        (422, [1], ["Photos"], [["a.png"]]),
        (422, [1], ["Name"], [["a\0b"]]),
        (413, [], ["Stock"], [["1"]] * 10_001),
    ):
        assert send(shop, "write", records=records, columns=names, rows=rows).status_code == status, (names, rows[0])
    assert send(shop, "write", records=[1], columns=["Stock"], rows=[["1"], ["2"]], after="junk").status_code == 422
    assert shop.rows() == before


def test_rules_and_approval_hold_for_a_range(cast, sheet, send):
    table = sheet("T", column("N", "integer"), column("Secret"), member_access="write")
    table.add({"N": 1, "Secret": "s"}, {"N": 2}, {"N": 30})
    ok(set_rules(table, read="$row.N < 30", write="$row.N < 10", columns={"Secret": {"read": "false"}}))
    member = {"by": cast.member}
    assert send(table, "write", **member, records=[1, 2], columns=["N"], rows=[["3"], ["11"]]).status_code == 403
    for path, more in (("write", {"columns": ["N"], "rows": [["3"]]}), ("delete", {}), ("texts", {})):
        hidden, missing = (send(table, path, **member, records=[record], **more) for record in (3, 4))
        assert hidden.status_code == 404
        assert hidden.text.replace("3", "4") == missing.text.replace("3", "4")
    assert send(table, "texts", **member, records=[1]).json() == {"1": {}}
    table.gate(approver_ids=[cast.owner.id], on=["update", "delete"])
    for path, more in (("write", {"columns": ["N"], "rows": [["3"]]}), ("delete", {})):
        answer = send(table, path, **member, records=[1], **more)
        assert "Sent for approval" in answer["HX-Trigger"] and not answer.has_header("X-Run-Id")
    assert table.values("N") == [1, 2, 30]
