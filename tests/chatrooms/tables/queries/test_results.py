"""What queries give, beyond what the evaluator knows."""

from datetime import date

import pytest
from django.db import DatabaseError
from django.utils import translation

from chatrooms.core.errors import Refusal
from chatrooms.expressions import parse
from chatrooms.expressions.functions import FUNCTIONS
from chatrooms.expressions.syntax.names import ACROSS_ROWS
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.queries.drilling import drill_down
from chatrooms.tables.queries.naming import shown
from chatrooms.tables.queries.reference import EXAMPLES, across_rows
from chatrooms.tables.queries.words import in_words
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.sql import fetch_column
from tests.chatrooms.tables.queries.writing import problems_of, query, rows_of
from tests.support.program import PROJECT
from tests.support.tables import column

MONTH = {"Month": "start_of($row.Day, 'month')"}
SALES = query(
    "Orders", "year($row.Day) = 2026", {"Country": "$row.Customer.Country", **MONTH}, "$row.Place <= 2",
    "Month -Sales", 10,
    Sales="sum(map($rows, $item.Amount * $item.Qty))", Buyers="count(distinct($rows.Customer))",
    Large="count(filter($rows, $item.Amount > 30))", Place="rank($row.Sales, $row.Month)",
)  # fmt: skip


def compiled(store, written, inputs=None):
    return compile_query(written, Reader(store.owner.access), inputs)


@pytest.mark.parametrize("name", ACROSS_ROWS)
def test_each_documented_example_is_true(store, name):
    entry = FUNCTIONS[name]
    rows = rows_of(store.owner, query("Orders", by=MONTH, Sales="sum($rows.Amount)", x=entry.example))
    assert [row[2] for row in rows] == [item.value for item in parse(entry.result).items]


def test_the_manual_and_the_prompt_are_true(cast, sheet):
    manual = (PROJECT / "docs/reference/queries.md").read_text()
    assert all(f"| `{signature}` | {summary} |" in manual for signature, summary in across_rows())
    sheet("Books", column("Title"), column("Shelf"))
    numbers = [column("Days", "integer"), column("Rate", "decimal")]
    sheet("Loans", column("Book", "link", table="Books"), column("Out", "date"), column("Late", "boolean"), *numbers)
    assert [problems_of(cast.owner, example) for example in EXAMPLES] == [[], []]


@pytest.mark.parametrize(
    "written",
    [
        SALES,
        query("Customers", order="-n", n="count(related($row, 'Orders'))", q="sum(related($row, 'Orders').Qty)"),
        query("Orders", by={"c": "lookup('Customers', 'Name', $row.Code)"}, m="median($rows.Amount)"),
        query("Customers", by={"c": "$row.Country"}, q="avg(related($rows, 'Orders').Qty)"),
        query("Customers", "is_empty(related($row, 'Orders'))", {}, n="count($rows)"),
        query("Customers", "not is_empty(matching('Orders', 'Code', $row.Name))", {}, n="count($rows)"),
    ],
)
def test_totals_are_joins_and_aggregates_that_read_each_table_once(store, written):
    plan = "\n".join(fetch_column(f"EXPLAIN VERBOSE {compiled(store, written).sql}"))
    assert "SubPlan" not in plan
    assert "array_agg" not in plan
    assert plan.count(" on co_") == 2


@pytest.mark.parametrize(
    ("where", "inputs", "ids"),
    [
        ("$row.Day >= $input.x", "2026-02-01", [2, 3, 4]),
        ("$row.Day in $input.x", ["2026-02-01", None], [2]),
        ("$row.Code = $input.x", "2026-02-01", []),
        ("$row.Code in $input.x", ["Bo", "it's 100% $$"], [3]),
        ("$row.Code in $input.x", [], []),
        ("$row.Amount > $input.x", "19.99", [2, 3, 4]),
        ("$row.Amount > $input.x * 2", 10.5, [2, 3]),
        ("$row.Customer in $input.x", [2, 3], [3]),
        ("is_empty($input.x) or $row.Customer = $input.x", None, [1, 2, 3, 4]),
        ("is_empty($input.x) or $row.Customer = $input.x", 1, [1, 2]),
        ("$row.Customer = $input.x", "2", [3]),
        ("$row.Day > date_add('2026-01-01', $input.x, 'month')", "3", [3, 4]),
        ("year($row.Day) = $input.x", 10_000, []),
        ("$input.x", False, []),
    ],
)
def test_an_input_is_typed_as_a_literal_would_be(store, where, inputs, ids):
    assert [row[0] for row in rows_of(store.owner, query("Orders", where, id="$row.id"), {"x": inputs})] == ids


@pytest.mark.parametrize("value", [{"a": 1}, [1, "a"], [[1]], "a\0", "a" * 4001, float("inf"), [1] * 1001, 10**70])
def test_an_input_that_is_no_value_is_refused(store, value):
    with pytest.raises(Refusal, match="The input x"):
        compiled(store, query("Orders"), {"x": value})


def test_fill_adds_the_periods_of_a_range_and_has_a_limit(store):
    def filled(unit, start):
        group = (f"start_of($row.Day, '{unit}')", {"from": start, "to": "'2026-07-04'"})
        return rows_of(store.owner, query("Orders", by={"p": group}, n="count($rows)", low="min($rows.Qty)"))

    quarters = [date(2025, 10, 1), date(2026, 1, 1), date(2026, 4, 1), date(2026, 7, 1)]
    assert filled("quarter", "'2025-12-31'") == list(zip(quarters, [0, 2, 2, 0], [None, 2, 2, None], strict=True))
    with pytest.raises(DatabaseError, match="10,000"):
        filled("day", "'1990-01-01'")


def test_records_are_searched_and_sorted_by_what_is_not_shown(store):
    assert rows_of(store.owner, query("Orders", order="-Customer.No -id", c="$row.Code", r="rank($row.Amount)")) == [
        ("Bo", 1), ("Ann", 1), ("Ann", 4), ("Di", 3),
    ]  # fmt: skip
    assert rows_of(store.owner, query("Orders", by={"c": "$row.Customer.Name"}) | {"search": "an"}) == [("Ann",)]


@pytest.mark.parametrize(
    ("where", "uses"),
    [("$row.Qty = 1", (False, False)), ("$row.Day < $today", (False, True)), ("hour($now) = 1", (True, False))],
)
def test_it_knows_whether_it_reads_the_time(store, where, uses):
    result = compiled(store, query("Orders", where))
    assert (result.uses_now, result.uses_today) == uses


def test_drilling_gives_a_filter_that_a_person_could_have_written(store):
    reader = Reader(store.owner.access)
    top = query(SALES, Where="$row.Country", When="$row.Month", n="$row.Large")
    behind = drill_down(top, reader, {"Where": None, "When": "2026-05-01", "n": 0}, column="n")
    assert shown(behind, reader.snapshot) == query(
        "Orders",
        "year($row.Day) = 2026 and is_empty($row.Customer.Country)"
        " and ($row.Day >= '2026-05-01' and $row.Day < '2026-06-01') and $row.Amount > 30",
    )
    for values in ({"Nope": 1}, {"Month": "soon"}):
        with pytest.raises(Refusal):
            drill_down(SALES, reader, values)


def test_a_query_is_told_in_plain_words(store):
    snapshot = Reader(store.owner.access).snapshot
    assert in_words(compiled(store, SALES).stored, snapshot) == [
        "Take the records of Orders where the year of Day is 2026.",
        "Group them by Country (the Country of Customer) and Month (the start of the month of Day).",
        "For each group, show Sales (the total of (Amount × Qty)), Buyers (the number of Customer without repeats),"
        " Large (the number of records where Amount is more than 30) and Place (the rank by Sales within each Month).",
        "Keep the rows where Place is at most 2.",
        "Sort by Month and Sales from the highest.",
        "Keep the first 10.",
    ]
    with translation.override("zh-hant"):
        assert not any("the " in sentence for sentence in in_words(SALES, snapshot))
