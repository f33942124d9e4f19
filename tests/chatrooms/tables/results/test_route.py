"""`POST ROOM/query`, and the download of a result."""

import csv
import io
from datetime import datetime

import pytest
from django.db import transaction
from openpyxl import load_workbook

from chatrooms.tables.locks import lock_tables
from chatrooms.tables.writes.models import Run
from tests.support.queries import all_pages, computations, named, rows, send, totals
from tests.support.tables import column, ok, refused

BY_CUSTOMER = {
    "from": "Orders",
    "group_by": named(Customer="$row.Customer"),
    "select": named(Sales="sum($rows.Total)", Orders="count($rows)"),
    "order_by": ["-Sales"],
}


def test_a_grouped_result_has_columns_and_rows(cast, orders):
    assert ok(send(cast.member, BY_CUSTOMER)) == {
        "columns": [
            {"name": "Customer", "type": "link"},
            {"name": "Sales", "type": "decimal"},
            {"name": "Orders", "type": "integer"},
        ],
        "rows": [[2, "4.00", 1], [1, "3.50", 2]],
        "next_cursor": None,
    }
    assert ok(send(cast.member, BY_CUSTOMER, labels=True))["labels"] == [["Bo", None, None], ["Ada", None, None]]


def test_an_ungrouped_result_has_the_values_and_versions_of_its_records(cast, sheet):
    plain = ("integer", "decimal", "boolean", "date", "datetime", "user", "autonumber", "attachment")
    choices = (column(name, name, options=["a", "b"]) for name in ("select", "multi_select"))
    table = sheet("All", column('Te"xt'), *(column(name, name) for name in plain), *choices)
    full = {"integer": 2**62, "decimal": "0.1", "boolean": False, "date": "2026-01-31", "user": str(cast.owner.id)}
    full |= {'Te"xt': 'a\n"b" \\ 中', "datetime": "2026-01-31T10:00:00+08:00", "select": "a", "multi_select": ["b"]}
    table.add(full, {})
    ok(table.patch(1, {"integer": -(2**62)}))
    result, items = ok(send(cast.owner, {"from": "All"})), ok(table.list())["items"]
    names = [each["name"] for each in result["columns"]]
    assert [dict(zip(names, row, strict=True)) for row in result["rows"]] == [item["values"] for item in items]
    assert result["records"] == [{"id": 1, "version": 2}, {"id": 2, "version": 1}]


def test_inputs_are_part_of_what_is_asked(cast, orders):
    query = totals("Orders", "$row.Total > $input.least", Orders="count($rows)")
    assert [rows(cast.owner, query, inputs={"least": least}) for least in (0, 1.75, 0)] == [[[3]], [[2]], [[3]]]


def test_a_faulty_query_gets_the_checker_s_report(cast, orders):
    detail = refused(send(cast.owner, totals("Orders", Sales="sum($rows.Totl)")), 422, "invalid_query")
    (error,) = detail["errors"]
    assert (error["path"], error["error"]) == ("query.select[0].value", "unknown_column") and "Total" in error["hint"]
    for query in (None, [], {}, {"from": "Orders", "limit": -1}, {"from": "Orders", "sort": []}):
        assert refused(send(cast.owner, query), 422, "invalid_query")["errors"]


def test_a_key_needs_only_to_be_able_to_read(cast, orders):
    def status(**limits):
        return send(cast.owner.api_key(**limits), BY_CUSTOMER, cast).status_code

    assert [status(), status(read_only=True), status(scopes=["read"])] == [200] * 3
    assert status(scopes=["run", "write", "manage"]) == 403


def test_it_waits_for_no_writer_and_logs_no_run(cast, orders, meanwhile):
    runs = Run.objects.filter(room_id=cast.room.id)
    before = runs.count()
    with transaction.atomic():
        lock_tables([orders.id])
        assert len(meanwhile(lambda: rows(cast.owner, BY_CUSTOMER)).result(10)) == 2
    assert runs.count() == before


@pytest.fixture
def numbers(sheet):
    """With empties, ties, and long texts that differ only at their ends."""
    table = sheet("Numbers", column("N", "integer"), column("Word"))
    table.generate(60, N="nullif(n % 13, 5)", Word="repeat('a', 700) || nullif(n % 7, 3)")
    return table


_COUNTED = {"from": "Numbers", "select": named(Count="count($rows)")}
_GROUPS = {**_COUNTED, "group_by": named(N="$row.N", Word="$row.Word")}
PAGED = {
    "records": {"from": "Numbers", "order_by": ["-N"]},
    "records with a limit": {"from": "Numbers", "order_by": ["Word"], "limit": 14},
    "groups": _GROUPS,
    "groups by their total": {**_COUNTED, "group_by": named(N="$row.N"), "order_by": ["-Count"]},
    "groups with a limit": {**_GROUPS, "order_by": ["-N"], "limit": 15},
    "ranked records": {"from": "Numbers", "select": named(Place="rank($row.N)"), "order_by": ["Place"]},
    "a query of a query": {"from": _GROUPS, "select": named(N="$row.N"), "order_by": ["-N"]},
}


def test_pages_add_up_to_the_whole_result(cast, numbers):
    for name, query in PAGED.items():
        whole, pages = ok(send(cast.owner, query)), all_pages(cast.owner, query, page_size=7)
        assert len(pages) == -(-len(whole["rows"]) // 7) > 1, name
        for part in whole.keys() & {"rows", "records"}:
            assert [each for page in pages for each in page[part]] == whole[part], name


def test_turning_the_pages_of_groups_does_not_group_again_for_each(cast, numbers):
    with computations() as made:
        assert len(all_pages(cast.owner, _GROUPS, page_size=2)) == 30
    assert len(made) == 2


def test_a_write_between_pages_repeats_no_group_and_skips_none(cast, numbers):
    query = {**_COUNTED, "group_by": named(N="$row.N"), "order_by": ["N"]}
    second = ok(send(cast.owner, query, page_size=2, cursor=ok(send(cast.owner, query, page_size=2))["next_cursor"]))
    numbers.fill("N", [-1, 4])
    assert rows(cast.owner, query, page_size=2, cursor=second["next_cursor"]) == [[4, 6], [6, 5]]


def test_a_page_has_a_thousand_rows_unless_told(cast, sheet):
    sheet("Many", column("N", "integer")).generate(1001, N="n")
    assert [len(page["rows"]) for page in all_pages(cast.owner, {"from": "Many"})] == [1000, 1]
    refused(send(cast.owner, {"from": "Many"}, page_size=10_001), 422, "invalid_request")


def test_a_cursor_of_another_order_is_refused(cast, orders):
    cursor = ok(send(cast.owner, BY_CUSTOMER, page_size=1))["next_cursor"]
    for query in ({**BY_CUSTOMER, "order_by": ["Sales"]}, totals("Orders", Orders="count($rows)")):
        refused(send(cast.owner, query, cursor=cursor), 422, "invalid_cursor")


def test_a_download_names_links_and_keeps_text_as_text(cast, orders):
    ok(orders.patch(1, {"Note": "=1+1"}))
    ok(orders.patch(2, {"Note": "007"}))
    values = {"=Who": "$row.Customer", "Note": "$row.Note", "Debt": "-$row.Total", "Day": "date('2026-01-31')"}
    query = {"from": "Orders", "select": named(**values), "limit": 2}

    def download(**body):
        response = cast.member.post(f"{cast.url}/query/export", {"query": query, **body})
        assert response.status_code == 200, response.content
        return response["Content-Disposition"], response.getvalue()

    disposition, content = download()
    assert "Orders.csv" in disposition
    assert list(csv.reader(io.StringIO(content.decode("utf-8-sig")))) == [
        ["'=Who", "Note", "Debt", "Day"],
        ["Ada", "'=1+1", "-1.50", "2026-01-31"],
        ["Ada", "007", "-2.00", "2026-01-31"],
    ]
    disposition, content = download(format="xlsx", name="Owed / due")
    cells = load_workbook(io.BytesIO(content)).active
    assert "Owed _ due.xlsx" in disposition and cells["A1"].data_type == cells["B2"].data_type == "s"
    day = datetime(2026, 1, 31)
    assert list(cells.values) == [(*values,), ("Ada", "=1+1", -1.5, day), ("Ada", "007", -2, day)]
