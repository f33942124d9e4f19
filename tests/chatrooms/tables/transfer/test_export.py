import csv
import io
import random

import pytest
from django.db import connection
from openpyxl import load_workbook

from tests.chatrooms.tables.transfer.desk import Desk, refusal
from tests.support.cast import Cast
from tests.support.in_process import room_of

FORMATS = ["csv", "xlsx"]
FORMULAS = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", " =1", "'=1", "<r><t>x</t></r>"]


def filled(desk, records, name="Things", **columns):
    table = desk.create(name, **columns)
    response = desk.cast.owner.post(
        f"{desk.tables}/{table['id']}/records/bulk", {"records": [{"values": values} for values in records]}
    )
    assert response.status_code == 201, response.content
    return table


def test_csv_is_utf8_with_a_mark(desk):
    table = filled(desk, [{"City": "台北", "N": 9007199254740993}], City="text", N="integer")
    assert desk.export(table) == "\ufeffCity,N\r\n台北,9007199254740993\r\n".encode()


def test_text_that_looks_like_a_formula_stays_text(desk):
    table = filled(desk, [{"=Note": text, "N": -1} for text in FORMULAS], **{"=Note": "text", "N": "integer"})
    rows = list(csv.reader(io.StringIO(desk.export(table).decode("utf-8-sig"))))
    assert all(note[0] in "'<" for note, _ in rows)
    assert rows[1][1] == "-1"
    cells = [row[0] for row in load_workbook(io.BytesIO(desk.export(table, format="xlsx"))).active]
    assert [(cell.data_type, cell.value) for cell in cells] == [("s", text) for text in ["=Note", *FORMULAS]]


@pytest.mark.parametrize("format", FORMATS)
def test_an_export_imports_back_unchanged(format):
    desk, dice = Desk(Cast("America/New_York")), random.Random(5)
    filled(desk, [{"Name": name} for name in ("Ann", "Ann", "=Bo", None, "id:1", "7", "NULL")], "People", Name="text")
    options = ["a, b", 'say "c"', "=d", "N/A", "A", "a"]
    samples = {
        "text": [*FORMULAS, "台北", " pad ", "a\r\nb\rc", 'q"q', "a;b\tc", "NULL", "007", "_x000D_\x01", "1,5"],
        "integer": [0, -5, 2**63 - 1, 9007199254740993, 10**15],
        "decimal": ["1.234", "-0.001", "12345678901234567890.125", "1000"],
        "boolean": [True, False],
        "date": ["2026-03-01", "1900-01-01", "0001-01-01", "9999-12-31"],
        "datetime": ["2026-11-01T01:30-04:00", "2026-11-01T01:30-05:00", "2026-03-01", "2026-03-01T09:30:00.123456"],
        "select": options,
        "multi_select": [options, options[:1], options[2:4], ["N/A"]],
        "user": [str(desk.cast.member.id)],
        "link": [1, 2, 3, 4, 5, 6, 7],
    }  # fmt: skip
    extra = {"decimal": {"scale": 3}, "link": {"table": "People"}, "select": {"options": options}}
    columns = {kind: {"type": kind, **extra.get(kind.removeprefix("multi_"), {})} for kind in samples}
    columns |= {"No": "autonumber", "Half": {"type": "computed", "expression": "$row.integer / 2"}}
    records = [{kind: dice.choice([None, *values]) for kind, values in samples.items()} for _ in range(150)]
    table = filled(desk, records, **columns)

    content = desk.export(table, format=format)
    assert desk.read(content, desk.create("Copy", **columns)) == desk.rows(table)
    report = desk.send(content, table, key="No").json()
    assert (report["inserted"], report["updated"]) == (0, 0)


@pytest.mark.parametrize("format", FORMATS)
def test_a_lone_column_imports_back_as_a_new_table(desk, format):
    table = filled(desk, [{"Tags": text} for text in ("a;b", "c;d", "台北")], Tags="text")
    assert desk.read(desk.export(table, format=format)) == desk.rows(table)


def test_an_export_can_be_filtered_and_sorted(desk):
    table = filled(desk, [{"A": n, "B": n} for n in (1, 2, 3)], A="integer", B="integer")
    assert desk.export(table, where="$row.A > 1", order_by="-A").split()[1:] == [b"3,3", b"2,2"]


def test_a_link_is_named_only_to_those_who_may_read_its_table(desk):
    desk.load("Name\nHidden\n", desk.create("Secrets", "none", Name="text"))
    table = filled(desk, [{"About": 1}], About={"type": "link", "table": "Secrets"})
    assert b"Hidden" in desk.export(table)
    assert desk.export(table, by=desk.cast.member).split()[1] == b'"id:1"'


def test_links_are_named_in_one_pass_over_the_linked_table(cast):
    room, plans = room_of(cast), []
    room.add_table({"name": "Shelves", "columns": [{"name": "Code", "type": "text"}]})
    room.add_table({"name": "Items", "columns": [{"name": "Shelf", "type": "link", "table": "Shelves"}]})
    room.insert("Items", [{"Shelf": each["id"]} for each in room.insert("Shelves", [{"Code": "A"}, {"Code": "B"}])])

    def explain(execute, sql, params, many, context):
        if "LEFT JOIN (" in sql:
            plans.append(str(connection.connection.execute(f"EXPLAIN DECLARE c CURSOR FOR {sql}").fetchall()))
        return execute(sql, params, many, context)

    with connection.execute_wrapper(explain):
        assert cast.owner.get(f"{room.table_url('Items')}/export").getvalue().split()[1:] == [b'"A"', b'"B"']
    assert ["Nested Loop" in plan for plan in plans] == [False]


def test_exporting_takes_read_access(desk):
    table = desk.create(member_access="none", A="text")
    assert desk.cast.member.get(f"{desk.tables}/{table['id']}/export").status_code in (403, 404)


def test_text_too_long_for_a_sheet_is_refused_and_not_cut(desk):
    table = filled(desk, [{"Note": "x" * 40_000}], Note="text")
    response = desk.cast.owner.get(f"{desk.tables}/{table['id']}/export", {"format": "xlsx"})
    assert "Row 2, column Note" in refusal(response)["message"]


def test_a_table_without_columns_exports(desk):
    assert desk.export(desk.create()).decode("utf-8-sig").strip() == ""
