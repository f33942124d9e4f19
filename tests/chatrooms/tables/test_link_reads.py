"""Filters and sorts through links give what the same test on a copied value gives, and read about a page."""

import random

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from chatrooms.tables.reads import index_building
from chatrooms.tables.sql import fetch_column
from tests.support.cast import Cast
from tests.support.tables import Sheet, column, ok

PATHS = {
    "Shelf.Code": "Code",
    "Shelf.Size": "Size",
    "Shelf.Open": "Open",
    "Shelf.Site.Name": "Site",
    "Shelf.Twice": "Twice",
    "[Shelf code]": "Code",
}
TESTS = [
    "{Code} = 'a'", "{Code} != 'a'", "'b' > {Code}", "{Code} in ['a', 'B']", "{Code} not in ['a']", "{Size} < $row.N",
    "{Size} = {Twice}", "{Size} > 1.5", "{Site} = {Code}", "contains(lower({Code}), 'b')", "starts_with({Site}, 'a')",
    "is_empty({Site})", "is_empty(upper({Code}))", "{Open}", "{Open} = false", "{Open} in [false]", "$row.N = 1",
    "coalesce({Size}, 0) = 0", "({Code} = 'a') = false",
]  # fmt: skip


@pytest.fixture(scope="module")
def items():
    """Each item also holds a copy of what its links lead to."""
    cast, pick = Cast(), random.Random(1).choice
    sites = Sheet(cast, "Sites", [column("Name")])
    site_names = dict(zip(sites.fill("Name", ["b", "a", None]), ["b", "a", None], strict=True))
    own = [column("Code"), column("Size", "integer"), column("Open", "boolean")]
    twice = column("Twice", "computed", expression="$row.Size * 2")
    shelves = Sheet(cast, "Shelves", [*own, twice, column("Site", "link", table="Sites")])
    choices = {"Code": [*"aabBc", None], "Size": [0, 1, 2, None], "Open": [True, False, None]}
    rows = [{name: pick(each) for name, each in (choices | {"Site": [*site_names, None]}).items()} for _ in range(14)]
    ids = shelves.add(*rows)
    copies = [row | {"Shelf": id_, "Site": site_names.get(row["Site"])} for id_, row in zip(ids, rows, strict=True)]
    code = column("Shelf code", "computed", expression="$row.Shelf.Code")
    link = column("Shelf", "link", table="Shelves")
    table = Sheet(cast, "Items", [*own, twice, column("Site"), link, column("N", "integer"), code])
    table.add(*(pick([{}, *copies[3:]]) | {"N": pick([1, 2, None])} for _ in range(30)))
    return table


def through_links(text):
    return text.format(**{name: f"$row.{path}" for path, name in reversed(PATHS.items())})


def on_copies(text):
    return text.format(**{name: f"$row.{name}" for name in PATHS.values()})


@pytest.mark.parametrize("shape", ["{}", "not ({})", "{} or $row.N = 2"])
def test_a_filter_finds_the_same_records(items, shape):
    for test in TESTS:
        found = items.all_ids(where=shape.format(through_links(test)))
        assert found == items.all_ids(where=shape.format(on_copies(test))), test


@settings(max_examples=40)
@given(
    st.dictionaries(st.sampled_from([*PATHS, "N", "id"]), st.sampled_from(["", "-"]), min_size=1, max_size=3),
    st.sampled_from(["true", *TESTS]),
    st.integers(2, 7),
)
def test_pages_come_in_the_same_order(items, order, test, limit):
    linked = ",".join(sign + path for path, sign in order.items())
    copied = ",".join(sign + PATHS.get(path, path) for path, sign in order.items())
    expected = items.all_ids(order_by=copied, where=on_copies(test))
    assert items.all_ids(order_by=linked, where=through_links(test), limit=limit) == expected


def test_a_table_can_be_sorted_and_searched_through_a_link_to_itself(sheet):
    staff = sheet("Staff", column("Name"), column("Boss", "link", table="Staff"))
    zed, amy = staff.fill("Name", ["Zed", "Amy"])
    first, second = staff.add({"Name": "Bo", "Boss": zed}, {"Name": "Cy", "Boss": amy})
    assert staff.all_ids(order_by="Boss.Name", limit=1) == [second, first, zed, amy]
    assert staff.all_ids(order_by="Boss.Name", search="zed", limit=1) == [first, zed]


def test_a_formula_of_both_a_linked_value_and_the_records_own_can_be_sorted_by(sheet):
    (shelf,) = sheet("Shelves", column("Code")).fill("Code", ["cab"])
    letter = column("Letter", "computed", expression="substring($row.Shelf.Code, $row.Place, 1)")
    table = sheet("Items", column("Shelf", "link", table="Shelves"), column("Place", "integer"), letter)
    none, c, a, b = table.add({"Place": 1}, *({"Shelf": shelf, "Place": place} for place in (1, 2, 3)))
    assert table.all_ids(order_by="Letter", limit=1) == [a, b, c, none]


def test_a_linked_autonumber_sorts_as_a_number(sheet):
    orders = sheet("Orders", column("No", "autonumber")).add(*[{}] * 10)
    lines = sheet("Lines", column("Order", "link", table="Orders"))
    tenth, none, ninth = lines.fill("Order", [orders[9], None, orders[8]])
    assert lines.all_ids(order_by="Order.No", limit=1) == [ninth, tenth, none]


def rows_read(plan):
    own = (plan["Actual Rows"] + plan.get("Rows Removed by Filter", 0)) * plan["Actual Loops"]
    return own * ("Relation Name" in plan) + sum(map(rows_read, plan.get("Plans", ())))


@pytest.fixture(scope="module")
def large():
    cast = Cast()
    Sheet(cast, "Kinds", [column("Name")]).fill("Name", "abc")
    Sheet(cast, "Shelves", [column("Code")]).generate(2000, Code="'K' || n")
    links = [column("Shelf", "link", table="Shelves"), column("Kind", "link", table="Kinds")]
    table = Sheet(cast, "Items", [*links, column("Name"), column("At", "datetime"), column("Qty", "integer")])
    at = "'2026-01-01'::timestamptz + n * interval '1 hour'"
    table.generate(
        30_000, Shelf="n % 2000 + 1", Kind="n % 3 + 1", Name="md5(n::text)", At=at, Qty="nullif(n % 9999, 0)"
    )
    return table


@pytest.mark.parametrize(
    ("query", "most"),
    [
        ({"where": "$row.Shelf.Code = 'K77'"}, 2100),
        ({"order_by": "-Shelf.Code"}, 200),
        ({"order_by": "Shelf.Code", "where": "$row.Qty > 10"}, 200),
        ({"order_by": "Kind.Name"}, 200),
        ({"where": "$row.At = '2029-01-01'"}, 200),
        ({"where": "$row.At < date_add($today, -100, 'year')"}, 200),
        ({"where": "is_empty($row.Qty)"}, 200),
        ({"where": "starts_with($row.Name, 'c4c')"}, 200),
    ],
    ids=str,
)
def test_a_page_reads_few_records_once_its_indexes_are_built(large, monkeypatch, query, most):
    monkeypatch.setattr(index_building, "SLOW_READ_SECONDS", 0)
    monkeypatch.setattr(index_building, "enqueue_on_commit", lambda job, *arguments: job(*arguments))
    cursor = ok(large.list(**query, limit=10))["next_cursor"]
    monkeypatch.undo()
    for place in ({}, {"cursor": cursor or ""}):
        with CaptureQueriesContext(connection) as queries:
            ok(large.list(**query, **place, limit=10))
        ((explained,),) = fetch_column(f"EXPLAIN (ANALYZE, FORMAT JSON) {queries[-1]['sql'].split('; ')[1]}")
        assert rows_read(explained["Plan"]) < most
