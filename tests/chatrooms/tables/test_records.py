import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from hypothesis import given, settings
from hypothesis import strategies as st

from chatrooms.tables.reads.index_building import LARGE_TABLE_ROWS, build_indexes
from chatrooms.tables.reads.indexes import ensure_index, existing_indexes
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import fetch_column
from tests.support.cast import Cast
from tests.support.program import wait_for
from tests.support.tables import Sheet, column, ok, refused


@pytest.mark.parametrize(("order_by", "places"), [("Price", [0, 2, 5, 3, 1, 4]), ("-Price", [3, 0, 2, 5, 1, 4])])
def test_paging_gives_each_row_once_with_ties_in_creation_order_and_empties_last(sheet, order_by, places):
    table = sheet("T", column("Price", "decimal"))
    ids = table.fill("Price", [5, None, 5, 9, None, 5])
    assert table.all_ids(order_by=order_by, limit=2) == [ids[place] for place in places]


CELLS = {
    "A": (column("A", "integer"), [1, 2, None]),
    "B": (column("B"), ["a", "b'%", "長" * 950, None]),
    "C": (column("C", "datetime"), ["2026-03-01T00:00:00.000001", "2026-03-01T00:00:00.000002", None]),
    "D": (column("D", "boolean"), [False, True, None]),
}


@pytest.fixture(scope="module")
def mixed():
    table = Sheet(Cast(), "T", [spec for spec, _ in CELLS.values()])
    rows = [{name: values[n * 7 // 3 % len(values)] for name, (_, values) in CELLS.items()} for n in range(6)]
    rows += [{name: values[n // len(values) % len(values)] for name, (_, values) in CELLS.items()} for n in range(14)]
    return table, dict(zip(table.add(*rows), rows, strict=True))


@settings(max_examples=25)
@given(st.dictionaries(st.sampled_from(list(CELLS)), st.booleans(), min_size=1), st.integers(2, 7))
def test_pages_join_into_the_sorted_table(mixed, order, limit):
    table, rows = mixed
    expected = list(rows)
    for name, descending in reversed(order.items()):
        expected.sort(key=lambda id_, name=name: CELLS[name][1].index(rows[id_][name]), reverse=descending)
        expected.sort(key=lambda id_, name=name: rows[id_][name] is None)
    order_by = ",".join("-" * descending + name for name, descending in order.items())
    assert table.all_ids(order_by=order_by, limit=limit) == expected


def test_sorting_follows_links_and_computed_columns(sheet):
    b, a = sheet("Products", column("Name")).fill("Name", ["B", "a"])
    negated = column("Minus, N", "computed", expression="0 - $row.N")
    lines = sheet("Lines", column("Product", "link", table="Products"), column("N", "integer"), negated)
    first, second, third = lines.add({"Product": b, "N": 1}, {"N": 2}, {"Product": a, "N": 3})
    assert lines.all_ids(order_by="Product.Name", limit=1) == [third, first, second]
    for order_by in ("Minus, N", "[Minus, N],N", "-id"):
        assert lines.all_ids(order_by=order_by, limit=1) == [third, second, first]


@pytest.mark.parametrize(
    ("query", "code"),
    [
        ({"where": "$row.Nmae = 'a'"}, "unknown_column"),
        ({"where": "$row.Name +"}, "invalid_expression"),
        ({"where": "$row.Name"}, "invalid_expression"),
        ({"order_by": "Nmae"}, "unknown_column"),
        ({"order_by": "Name desc"}, "unknown_column"),
        ({"order_by": "Nmae.Name"}, "unknown_column"),
        ({"order_by": "Name; DROP TABLE x."}, "invalid_expression"),
        ({"order_by": "Name,-[Name"}, "invalid_expression"),
        ({"order_by": "$row.Name"}, "invalid_expression"),
        ({"cursor": "nonsense"}, "invalid_cursor"),
        ({"limit": 1001}, "invalid_request"),
    ],
)
def test_a_bad_query_is_refused_by_name(sheet, query, code):
    refused(sheet("T", column("Name")).list(**query), 422, code)


def test_where_knows_the_caller(cast, sheet):
    table = sheet("T", column("Who", "user"))
    table.fill("Who", [cast.owner.id, cast.member.id])
    assert table.values("Who", cast.member, where="$row.Who = $user") == [str(cast.member.id)]
    assert ok(cast.member.get(f"{table.url}/records/count", {"where": "$row.Who = $user"})) == {"count": 1}


@pytest.mark.parametrize(
    ("search", "places"),
    [("烏龍", [0]), ("茶", [0]), ("TEA green", [1]), ("%", [2]), ("_", []), ("\\", []), ("501", [2]), ("fresh", [1])],
)
def test_search_finds_words_in_any_script(sheet, search, places):
    table = sheet("T", column("Name"), column("Code", "integer"), column("Tags", "multi_select", options=["Fresh"]))
    ids = table.add({"Name": "台灣烏龍茶"}, {"Name": "Green tea", "Tags": ["Fresh"]}, {"Name": "100%", "Code": 7501})
    assert table.all_ids(search=search) == [ids[place] for place in places]


def test_links_and_users_are_searched_and_shown_by_label(cast, sheet):
    (tea,) = sheet("Products", column("No", "integer"), column("Name")).fill("Name", ["Tea"])
    lines = sheet("Lines", column("Product", "link", table="Products"), column("Who", "user"))
    lines.add({"Product": tea, "Who": cast.member.id}, {})
    for search in ("tea", cast.member.username):
        (item,) = ok(lines.list(search=search, labels="true"))["items"]
        assert item["labels"] == {"Product": "Tea", "Who": cast.member.username}


def test_a_page_is_one_query_whatever_it_holds(sheet):
    products = sheet("Products", column("Name"))
    lines = sheet("Lines", column("Product", "link", table="Products"))
    lines.fill("Product", products.fill("Name", "abcdefgh"))
    with CaptureQueriesContext(connection) as queries:
        assert len(lines.rows(labels="true", where="$row.Product.Name != 'a'")) == 7
    assert len(queries) == 1


def plan_of(table, **query):
    with CaptureQueriesContext(connection) as queries:
        page = ok(table.list(**query))
    sql = queries[-1]["sql"].split("; ")[1]
    return page, "\n".join(fetch_column(f"EXPLAIN {sql}"))


@pytest.fixture
def large(sheet):
    sheet("Makers", column("Name"))
    table = sheet("T", column("Name"), column("Price", "decimal"), column("Maker", "link", table="Makers"))
    table.generate(LARGE_TABLE_ROWS * 2, Name="md5(n::text)", Price="nullif(n % 100, 0)")
    return table


def test_every_page_of_a_large_table_comes_from_an_index(cast, large):
    ok(large.add_column("No", "autonumber", prefix="INV-"), 201)
    name, price, number = (large.describe(each)["id"] for each in ("Name", "Price", "No"))
    wishes = [("desc", price), ("asc", name), ("desc", number), ("lookup", name), ("search", "")]
    build_indexes(str(cast.room.id), large.id, [[purpose, large.id, column_id] for purpose, column_id in wishes])
    for order_by in ("-Price", "Name", "-No"):
        page, plan = plan_of(large, order_by=order_by)
        _, next_plan = plan_of(large, order_by=order_by, cursor=page["next_cursor"])
        assert "Seq Scan" not in plan + next_plan
    assert "_asc" in plan_of(large, order_by="Maker")[1]
    assert "_lookup" in plan_of(large, where="$row.Name = 'x'")[1]
    assert "search_" in plan_of(large, search="c4ca4238")[1]
    long = "".join(chr(0x20000 + n * 7) for n in range(3000))
    large.add({"Name": long})
    ok(large.change("Price", type="text"))


def test_a_slow_read_gets_its_index_without_being_asked(cast, large, worker, monkeypatch):
    monkeypatch.setattr("chatrooms.tables.reads.index_building.SLOW_READ_SECONDS", 0)
    monkeypatch.setattr("chatrooms.tables.reads.index_building._ASK_AGAIN_SECONDS", 1)
    table = room_snapshot(cast.owner.access).table("T")
    # A request that meets another table's build is dropped, and a later read asks again.
    name = f"{table.column('Price').id}_desc"
    wait_for(lambda: ok(large.list(order_by="-Price")) and existing_indexes(table).get(name), seconds=90)


def test_a_looked_up_column_is_indexed_once(cast, sheet):
    sheet("T", column("Name"), column("SKU", unique=True))
    snapshot = room_snapshot(cast.owner.access)
    table = snapshot.table("T")
    before = existing_indexes(table).keys()
    for each in (*table.columns, *table.columns):
        ensure_index(snapshot, table.id, each.id)
    assert existing_indexes(table).keys() - before == {f"{table.column('Name').id}_lookup"}


@pytest.mark.parametrize("expression", ["1", "true", "null", "'a'", "[1, 2]", "$today", "$row"])
def test_any_computed_value_can_be_sorted_and_paged(sheet, expression):
    table = sheet("T", column("C", "computed", expression=expression))
    ids = table.add({}, {}, {})
    assert table.all_ids(order_by="C", limit=2, labels="true") == ids


def test_every_word_of_a_long_search_stands_alone(sheet):
    table = sheet("T", column("Name"))
    whole, _part = table.fill("Name", ["j i h g f e d c b a", "a b c d e f g h i"])
    assert table.all_ids(search="a b c d e f g h i j ") == [whole]


@pytest.mark.parametrize("operator", ["=", "<", "<=", ">", ">=", "!="])
def test_a_datetime_is_compared_with_a_date_by_its_local_date(sheet, operator):
    table = sheet("T", column("At", "datetime"))
    table.fill("At", [None, *(f"2026-03-0{day}T{time}" for day in range(1, 6) for time in ("00:00", "23:59:59"))])
    for test in ("{} {} '2026-03-03'", "date(2026, 3, 3) {1} {0}"):
        expected = table.all_ids(where=test.format("date($row.At)", operator))
        assert table.all_ids(where=test.format("$row.At", operator)) == expected != []


@pytest.mark.parametrize("name", ["ชื่อ", "नाम", "Cafe\u0301", "品名"])
def test_a_name_in_any_script_needs_no_brackets(sheet, name):
    table = sheet("T", column(name))
    table.fill(name, ["a", "b"])
    assert table.values(name, where=f"$row.{name} = 'b'") == ["b"]
