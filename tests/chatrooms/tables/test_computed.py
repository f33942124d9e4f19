from tests.support.definitions import command, step
from tests.support.tables import column, ok, refused


def test_rollups_and_what_reads_them_are_never_stale(cast, sheet):
    orders = sheet("Orders", column("Name"))
    order, _ = orders.fill("Name", "ab")
    lines = sheet("Lines", column("Order", "link", table="Orders"), column("Amount", "integer"))
    _, five = lines.add({"Order": order, "Amount": 10}, {"Order": order, "Amount": 5})
    rollup = {"table": "Lines", "link": "Order", "function": "sum", "column": "Amount"}
    ok(orders.add_column("Total", "computed", rollup=rollup), 201)
    ok(orders.add_column("Double", "computed", expression="$row.Total * 2"), 201)
    assert orders.values("Double") == [30, 0]
    cast.owner.delete(f"{lines.url}/records/{five}")
    assert orders.rows(where="$row.Total > 0") == [{"Name": "a", "Total": 10, "Double": 20}]
    refused(cast.owner.delete(lines.url), 409, "in_use")


def test_one_bad_row_does_not_stop_the_list(sheet):
    ratio = column("Ratio", "computed", expression="round($row.A / $row.B)")
    table = sheet("T", column("A", "integer"), column("B", "integer"), ratio)
    table.add({"A": 6, "B": 3}, {"A": 6, "B": 0})
    assert table.values("Ratio") == [2, None]


def test_a_cycle_is_refused(sheet):
    table = sheet("T", column("A", "computed", expression="1"), column("B", "computed", expression="$row.A"))
    assert "itself" in refused(table.change("A", expression="$row.B"), 422, "invalid_expression")["message"]


def test_a_computed_column_cannot_be_written(sheet):
    refused(sheet("T", column("A", "computed", expression="1")).write({"A": 2}), 422, "invalid_value")


def test_division_is_exact_and_by_zero_is_empty_in_a_list_but_fails_a_command(cast, sheet):
    formulas = {"Mean": "($row.A + $row.B) / 2", "Ratio": "$row.A / $row.B"}
    computed = [column(name, "computed", expression=text) for name, text in formulas.items()]
    table = sheet("T", column("A", "integer"), column("B", "integer"), *computed)
    table.add({"A": 1, "B": 4}, {"A": 6, "B": 3}, {"A": 6, "B": 0})
    assert (table.values("Mean"), table.values("Ratio")) == (["2.5", "4.5", "3"], ["0.25", "2", None])
    request = command(step("get", "r", table="T", where="$row.B = 0"), step("let", "x", value="$r.A / $r.B"))
    refused(cast.owner.post(f"{cast.url}/commands/dry-run", {"command": request}), 409, "arithmetic_error")
