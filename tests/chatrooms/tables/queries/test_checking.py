"""Each mistake is reported at its place, with a hint that is enough to mend it."""

import pytest

from chatrooms.core.errors import Refusal
from chatrooms.tables.queries import limits
from tests.chatrooms.tables.queries.writing import problems_of, query, rows_of

BY_CODE = {"Code": "$row.Code"}


def total(value):
    return query("Orders", by=BY_CODE, x=value)


@pytest.mark.parametrize(
    ("written", "path", "error", "advice"),
    [
        ([], "", "invalid_shape", '"from"'),
        ({}, ".from", "missing_key", '"Orders"'),
        ({"from": 3}, ".from", "invalid_shape", '"Orders"'),
        (query("Order"), ".from", "unknown_table", "Did you mean Orders?"),
        ({"from": "Orders", "groupBy": []}, ".groupBy", "unknown_key", "group_by"),
        ({"from": "Orders", "join": []}, ".join", "unknown_key", "related("),
        ({"from": "Orders", "select": ["Code"], "order_by": ["x"]}, ".select[0]", "invalid_shape", '"value"'),
        ({"from": "Orders", "select": [{"name": "x"}]}, ".select[0].value", "missing_key", '"value"'),
        ({"from": "Orders", "order_by": "Code"}, ".order_by", "invalid_shape", '["Month"'),
        (query("Orders", limit=-1), ".limit", "invalid_shape", "10"),
        (query("Orders", order="Cod"), ".order_by[0]", "unknown_column", "Did you mean Code?"),
        ({"from": "Orders", "order_by": ["Code DESC"]}, ".order_by[0]", "unknown_column", '"-Sales"'),
        (query("Orders", by=BY_CODE, order="Qty"), ".order_by[0]", "unknown_column", "Code"),
        (query("Orders", by={}), ".select", "missing_key", "select"),
        (query("Orders", by=BY_CODE, Code="1"), ".select[0].name", "duplicate_name", "out of select"),
        (query("Orders", by={"c": ("$row.Code", True)}), ".group_by[0].fill", "type_mismatch", "start_of"),
        (
            query("Orders", by={"y": "year($row.Day)", "m": ("start_of($row.Day, 'month')", True)}),
            ".group_by[1].fill",
            "invalid_shape",
            "year($row.Month)",
        ),
        (query("Orders", x="count($rows)"), ".select[0].value", "unknown_variable", '"group_by": []'),
        (query("Orders", x="sum($row.Amount)"), ".select[0].value", "type_mismatch", "$rows.Amount"),
        (query("Orders", "rank($row.Qty) = 1"), ".where", "misplaced_function", "having"),
        (query("Orders", "$row.Country = 'USA'"), ".where", "unknown_column", "$row.Customer.Country"),
        (query("Orders", "$row.Code like 'a%'"), ".where", "syntax_error", "icontains"),
        (query("Orders", "$row.Day > $today - interval '1 day'"), ".where", "syntax_error", "date_add"),
        (query("Customers", "is_empty($row.Orders)"), ".where", "unknown_column", "related($row, 'Orders')"),
        (query("Customers", x="related($row, 'Gifts')"), ".select[0].value", "ambiguous_column", "'Gifts.From', "),
        (query("Orders", x="related($row, 'Gifts')"), ".select[0].value", "unknown_table", "matching("),
        (query(query("Orders", a="1"), "$row.b = 1"), ".where", "unknown_field", "a"),
        (query(query("Orders", a="$row.Nope"), "$row.a = 1"), ".from.select[0].value", "unknown_column", "Code"),
        (query(query("Orders", a="1"), by={}, x="$rows"), ".select[0].value", "type_mismatch", "fields"),
        (total("$row.Amount"), ".select[0].value", "unknown_field", "sum($rows.Amount)"),
        (total("count(*)"), ".select[0].value", "syntax_error", "count($rows)"),
        (total("count(distinct $rows.Code)"), ".select[0].value", "syntax_error", "count_distinct"),
        (total("sum($rows, $item.Qty)"), ".select[0].value", "wrong_arguments", "sum(map(list, value))"),
        (total("sum($rows.Qty * 2)"), ".select[0].value", "type_mismatch", "map($rows"),
        (total("sum($rows.Qty)::float"), ".select[0].value", "syntax_error", "without a cast"),
        (total("case when true then 1 end"), ".select[0].value", "syntax_error", "if("),
        (total("rank() over (order by x)"), ".select[0].value", "syntax_error", "no OVER"),
        (total("lag($row.Code)"), ".select[0].value", "unknown_function", "previous(value, order"),
        (total("date_trunc('month', $today)"), ".select[0].value", "unknown_function", "start_of(date, unit)"),
        (total("filter($rows, r => r.Qty)"), ".select[0].value", "syntax_error", "$item"),
        (total("count(1)"), ".select[0].value", "type_mismatch", "count($rows)"),
        (total("sum(Qty)"), ".select[0].value", "bare_word", "$rows.Qty"),
        (total("sum(map($rows, Qty))"), ".select[0].value", "bare_word", "$item.Qty"),
        (total("sum(map($rows, $row.Qty))"), ".select[0].value", "unknown_field", "Did you mean $item.Qty?"),
        (total("max($rows, $item.Qty)"), ".select[0].value", "unknown_variable", "max(map($rows"),
        (total("$rows.Qty = 1"), ".select[0].value", "type_mismatch", "count(filter($rows"),
        (total("sum($row.Code)"), ".select[0].value", "type_mismatch", "share("),
        (total("avg($rows.Day)"), ".select[0].value", "type_mismatch", "date_diff"),
        (total("filter($rows.Qty, $item.Code = 'a')"), ".select[0].value", "unknown_field", "records first"),
        (total("rank(count($rows), 'desc')"), ".select[0].value", "wrong_arguments", "minus sign"),
        (total("running_total(count($rows), 'Code')"), ".select[0].value", "wrong_arguments", "$row.Month"),
        (total("previous(count($rows), $row.Code, 12)"), ".select[0].value", "wrong_arguments", "no offset"),
        (total("start_of('month', $today)"), ".select[0].value", "wrong_arguments", "start_of(date, unit)"),
        (query("Orders", "$row.n > 1", BY_CODE, n="count($rows)"), ".where", "unknown_column", "having"),
        (query("Orders", "$row.Qty > avg($rows.Qty)"), ".where", "unknown_variable", "records("),
        (query("Orders", "$row.Qty = $input.n"), ".where", "unknown_field", "inputs"),
        (query("Orders", by=BY_CODE, order="-count($rows)"), ".order_by[0]", "unknown_column", "name in select"),
        (query("Orders", x="related($row, 'Customers')"), ".select[0].value", "unknown_table", "$row.Customer?"),
        (query("Customers", "any(related($row, 'Orders'), $row.Qty > 1)"), ".where", "unknown_column", "$item.Qty"),
        (total("map($rows, rank($item.Qty))"), ".select[0].value", "wrong_arguments", "$item"),
    ],
)
def test_a_problem_has_a_place_and_a_way_out(store, written, path, error, advice):
    [problem] = problems_of(store.owner, written)
    assert (problem["path"], problem["error"]) == (f"query{path}", error)
    assert advice in f"{problem['message']} {problem.get('hint')}"


def test_every_problem_is_refused_at_once(store):
    written = query("Orders", "$row.Nope", {"a": "1 +"}, "$row.c", "d", b="sum($rows.Code)") | {"top": 1, "limit": "x"}
    with pytest.raises(Refusal) as refused:
        rows_of(store.owner, written)
    errors = refused.value.extra["errors"]
    assert (refused.value.status, refused.value.code) == (422, "invalid_query")
    assert {each["path"].removeprefix("query.") for each in errors} == {
        "top", "limit", "where", "group_by[0].value", "select[0].value", "having", "order_by[0]",
    }  # fmt: skip
    assert {"start": 5, "end": 9} in [each.get("position") for each in errors]


def test_limits_are_refused_by_name(store):
    nested = "Orders"
    for _ in range(limits.DEPTH):
        nested = query(nested)
    assert len(rows_of(store.owner, nested)) == 4
    long = {f"c{number}": f"len('{'x' * 3900}')" for number in range(20)}
    wide = {f"c{number}": "1" for number in range(limits.COLUMNS + 1)}
    for written, most in ((query(nested), "5"), (query("Orders", **long), "50,000"), (query("Orders", **wide), "100")):
        [problem] = problems_of(store.owner, written)
        assert problem["error"] == "limit_exceeded"
        assert most in problem["message"]


def test_columns_that_each_read_the_last_are_not_multiplied_out(store):
    doubled = {f"c{number + 1}": f"$row.c{number} + $row.c{number}" for number in range(60)}
    assert rows_of(store.owner, query("Orders", limit=1, c0="$row.Qty", **doubled))[0][-1] == 2**61


@pytest.mark.parametrize(
    "value",
    ["count(records('{}'))", "count(related($row, '{}'))", "lookup('{}', 'Ratin', 1)", "$row.{}", "records('Secret')"],
)
def test_a_closed_table_is_neither_read_nor_named(store, value):
    for name in ("Secrets", store.secrets.id, store.secrets.column_ids["From"]):
        for written in (query(name), query("Customers", x=value.format(name))):
            problems = problems_of(store.cast.member, written)
            assert problems
            told = " ".join(f"{each['message']} {each.get('hint')}".replace(f"'{name}'", "") for each in problems)
            assert "Rating" not in told
            assert "Secrets" not in told.replace("from Secrets to", "")
