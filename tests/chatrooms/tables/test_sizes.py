"""Reads of very large values end in a short page or a clear error, and take bounded memory in PostgreSQL."""

import re
import sys
from pathlib import Path

import pytest
from django.db import connection

from chatrooms.tables.sql import fetch_column
from tests.support.tables import column, ok

MB = 2**20
MOST_MB = 400


@pytest.fixture(autouse=True)
def peak_memory():
    connection.close()
    connection.pool.drain()
    (pid,) = fetch_column("SELECT pg_backend_pid()")
    yield
    assert fetch_column("SELECT pg_backend_pid()") == [pid]
    if sys.platform == "linux":
        peak_kb = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        assert peak_kb / 1024 < MOST_MB


@pytest.fixture
def table(sheet):
    table = sheet("T", column("Big"))
    table.generate(1, Big=f"repeat('a,', {5 * MB})")
    return table


def refusal(response):
    return ok(response, 413)["detail"]["message"]


@pytest.mark.parametrize(
    "value",
    [
        "count([" + ", ".join(["$row.Big"] * 300) + "])",
        "count([" + ", ".join(["$row.Big & 'x'"] * 200) + "])",
        " + ".join(["len($row.Big)"] * 90),
        "len($row.Big" + " & 'x'" * 90 + ")",
        "len(" + "trim(" * 90 + "$row.Big" + ")" * 91,
    ],
    ids=["list", "list of joins", "many reads", "chain", "nest"],
)
def test_an_expression_s_values_share_its_memory(table, value):
    assert "share 256 MB" in refusal(table.list(where=f"{value} > 0"))


@pytest.mark.parametrize("value", ["[$row.Big, $row.Big, $row.Big, $row.Big]", "split($row.Big, ',')"])
def test_a_written_or_split_list_stops_at_32_mb(table, value):
    assert "32 MB" in refusal(table.list(where=f"count({value}) > 0"))


def test_a_record_s_computed_columns_share_its_memory(sheet):
    table = sheet(
        "T", column("Big"), *(column(f"C{n}", "computed", expression="$row.Big & $row.Big") for n in range(60))
    )
    (small,) = table.fill("Big", ["ab"])
    table.generate(1, Big=f"repeat('a', {10 * MB})")
    assert "64 MB" in refusal(table.list())
    assert table.values("C59", where=f"$row.id = {small}") == ["abab"]


def test_a_long_text_can_be_read_by_many_columns_whose_results_are_short(sheet):
    lengths = (column(f"L{n}", "computed", expression="len($row.Big & 'x')") for n in range(30))
    starts = (column(f"S{n}", "computed", expression="substring($row.Big & 'x', 1, 2)") for n in range(30))
    table = sheet("T", column("Big"), *lengths, *starts)
    table.generate(1, Big=f"repeat('a', {10 * MB})")
    (record,) = ok(table.list())["items"]
    assert (record["values"]["L29"], record["values"]["S29"]) == (10 * MB + 1, "aa")


def test_a_page_ends_early_and_the_next_goes_on(table):
    table.generate(300, Big=f"CASE WHEN n < 7 THEN repeat('a', {10 * MB}) END")
    first = ok(table.list(limit=1000))
    second = ok(table.list(limit=1000, cursor=first["next_cursor"]))
    assert [item["id"] for item in first["items"]] == [*range(1, 8)]
    assert [item["id"] for item in second["items"]] == [*range(8, 302)]


def test_a_bulk_write_is_answered_however_large_its_records_read(sheet, monkeypatch):
    monkeypatch.setattr("chatrooms.tables.sql.READ_MB", 1)
    wide = column("Wide", "computed", expression=f"replace('{'a' * 600}', 'a', '{'b' * 1000}')")
    table = sheet("T", wide)
    made = ok(table.by.post(f"{table.url}/records/bulk", {"records": [{"values": {}}] * 5}), 201)["items"]
    assert [(item["id"], len(item["values"])) for item in made] == [(1, 1), (2, 1), (3, 0), (4, 0), (5, 0)]


def test_a_long_search_does_not_pile_up_copies_of_a_record(sheet):
    table = sheet("T", column("Big"), *(column(f"C{n}") for n in range(10)))
    words = " ".join(chr(0x4E00 + n) for n in range(60))
    table.generate(1, Big=f"'{words}' || repeat('a', {MB})")
    assert ok(table.by.get(f"{table.url}/records/count", {"search": words})) == {"count": 1}
