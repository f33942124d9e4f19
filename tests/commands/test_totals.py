"""The `query` step, and the `find` that is only summed or counted."""

import pytest

from chatrooms.tables.reads.reader import Reader
from commands.authoring.library import RoomLibrary
from commands.language.compiler import compile_definition
from tests.chatrooms.tables.queries.writing import query
from tests.support.definitions import command, given, step
from tests.support.tables import ok, refused

FIND = step("find", "all", table="Products", where="$row.Stock >= $input.least")
INPUTS = [given("least", "integer", default=0)]
WORTH = "sum(map($all, $item.Stock * $item.[Unit price]))"


def statements(desk, request):
    snapshot = Reader(desk.cast.owner.access).snapshot
    return compile_definition(request["definition"], snapshot, RoomLibrary(snapshot.room_id)).body.statements


def test_a_find_that_is_only_totalled_builds_no_list_and_is_still_a_snapshot(desk):
    totals = {
        "n": "count($all)",
        "stock": "sum($all.Stock)",
        "worth": WORTH,
        "dear": "count(filter($all, $item.[Unit price] > 3 and $item.Stock > $input.least))",
        "prices": "count(distinct($all.[Unit price]))",
        "mean": "avg($all.Stock)",
        "middle": "median($all.Stock)",
        "none": "is_empty($all)",
    }
    emptying = step("update", table="Products", where=True, values={"Stock": 0})
    for find in (FIND, FIND | {"order_by": ["-SKU"], "limit": 2}):
        request = command(find, emptying, inputs=INPUTS, output=totals)
        listing = command(find, emptying, inputs=INPUTS, output=totals | {"ids": "$all"})
        assert "ARRAY(" not in statements(desk, request)
        assert "ARRAY(SELECT t " in statements(desk, listing)
        for least in (0, 5, 99):
            assert desk.output(request, least=least).items() < desk.output(listing, least=least).items()
    assert desk.output(command(FIND, emptying, inputs=INPUTS, output={"x": WORTH})) == {"x": "45.00"}


def test_a_total_that_cannot_be_taken_stops_the_run_only_where_it_is_read(desk):
    ratio = step("let", "x", value="if($input.least = 0, sum(map($all, 10 / $item.Stock)), 0)")
    find = step("find", "all", table="Products")
    request = command(find, ratio, inputs=INPUTS, output={"x": "$x", "n": "count($all)", "worth": WORTH})
    assert "ARRAY(" not in statements(desk, request)
    assert desk.output(request, least=1) == {"x": "0", "n": 3, "worth": "45.00"}
    detail = refused(desk.attempt(request), 409, "arithmetic_error")
    assert (detail["step"], detail["message"]) == ("x", "Division by zero: `$item.Stock` is 0.")


def test_a_total_of_what_changes_after_the_find_is_taken_when_it_is_read(desk):
    [order] = desk.orders.add({"Customer": "Ann"})
    desk.lines.add({"Order": order, "Product": desk.a, "Qty": 2, "Amount": 1})
    steps = [
        step("let", "factor", value=1),
        step("find", "all", table="Products"),
        step("find", "lines", table=desk.lines.id),
        step("set", "factor", value=3),
        step("update", table="Products", where=True, values={"Stock": 7}),
    ]
    output = {"scaled": "sum(map($all, $item.Stock * $factor))", "linked": "sum($lines.Product.Stock)"}
    assert desk.output(command(*steps, output=output)) == {"scaled": 45, "linked": 7}


def test_a_find_in_a_loop_is_totalled_each_time_round(desk):
    inner = [
        step("find", "few", table="Products", where="$row.Stock <= $most"),
        step("set", "seen", value="append($seen, sum(map($few, $item.Stock * $most)))"),
    ]
    request = command(
        step("let", "seen", value="[]"), step("for_each", "most", in_="[5, -1, 10]", steps=inner), output={"x": "$seen"}
    )
    assert "ARRAY(SELECT t " not in statements(desk, request)
    assert desk.output(request) == {"x": [25, 0, 150]}


BY_PRICE = query(
    "Products", "$row.Stock >= $input.least", {"Price": "$row.[Unit price]"}, "$row.Stock > $floor", "-Price",
    Stock="sum($rows.Stock)", Place="rank($row.Stock + $floor)",
)  # fmt: skip


def test_a_query_sees_the_runs_writes_and_follows_renames(desk):
    request = command(
        step("let", "floor", value=1),
        step("update", table="Products", where="$row.SKU = 'C'", values={"Stock": 20}),
        step("query", "prices", query=BY_PRICE),
        step("query", "best", query=query("Products", having="rank($row.Stock) = 1")),
        step("update", table="Products", row="$best", values={"Stock": 0}),
        inputs=INPUTS,
        output={"rows": "$prices", "stock": "sum($prices.Stock)", "best": "$best.SKU"},
    )
    saved = desk.save(request)
    ok(desk.products.change("Unit price", name="Cost"))
    shown = ok(desk.cast.owner.get(desk.url_of(saved)))["definition"]["steps"][2]["query"]
    assert shown == BY_PRICE | {"group_by": [{"name": "Price", "value": "$row.Cost"}]}
    refused(desk.cast.owner.delete(desk.products.column_url("Cost")), 409, "in_use")
    assert ok(desk.execute(saved, by=desk.cast.member))["output"] == {
        "rows": [{"Price": "4.00", "Stock": 25, "Place": 1}, {"Price": "2.50", "Stock": 10, "Place": 2}],
        "stock": 35,
        "best": ["C"],
    }
    assert desk.products.values("Stock") == [10, 5, 0]


@pytest.mark.parametrize(
    ("written", "path", "error"),
    [
        (query("Products", by={}, n="sum($rows.Stok)"), ".select[0].value", "unknown_column"),
        (query("Product"), ".from", "unknown_table"),
        ("SELECT 1", "", "invalid_shape"),
    ],
)
def test_a_faulty_query_is_reported_in_place(desk, written, path, error):
    request = command(step("query", "q", query=written), output={"n": "count($q)"})
    assert desk.errors(request) == [(f"steps[0].query{path}", error)]


def test_a_query_needs_its_author_to_manage_its_tables(desk):
    request = command(step("query", "q", query=query("Products", by={}, n="count($rows)")), output={"n": "$q"})
    assert desk.errors(request, desk.cast.member) == [("steps[0].query.from", "forbidden")]
