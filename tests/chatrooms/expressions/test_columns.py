from dataclasses import replace

import pytest

from chatrooms.expressions import (
    WHOLE_DATA,
    Rollup,
    compile_column,
    compile_condition,
    compile_expression,
    compile_template,
    display,
    display_template,
)
from chatrooms.tables.schema.snapshot import SnapshotColumn as Column
from tests.chatrooms.expressions.world import scope_of, shop


def computed(number, expression=None, rollup=None):
    return Column(f"col_f{number}", f"C{number}", "computed", expression=expression, rollup=rollup)


def compile_last(*columns):
    schema = shop(extra=columns)
    return compile_column(schema, WHOLE_DATA, schema.tables[0], columns[-1])


def renamed(schema, old, new):
    table = schema.tables[0]
    columns = tuple(replace(column, name=new) if column.name == old else column for column in table.columns)
    return replace(schema, tables=(replace(table, columns=columns), *schema.tables[1:]))


def test_one_bad_row_gives_empty_even_in_a_command(world):
    assert [world.value("$row.Ratio", row, strict=True) for row in (1, 2, 3)] == ["0.25", None, None]


def test_a_computed_column_reads_a_rollup(world):
    assert [world.value("$row.Twice", row) for row in (1, 2)] == ["30.00", "0.00"]


def test_an_empty_link_leads_to_an_empty_rollup(world):
    assert [world.value("$row.Parent.Sold", row) for row in (1, 2)] == [None, "15.00"]


@pytest.mark.parametrize(
    ("function", "column", "expected"),
    [("count", None, 2), ("count", "col_b1", 1), ("avg", "col_b2", "7.50"), ("min", "col_b2", "5.00")],
)
def test_rollup(world, function, column, expected):
    assert world.value("$row.C1", extra=[computed(1, rollup=Rollup("lines", "col_b0", function, column))]) == expected


def test_a_rollup_needs_a_link_to_its_table():
    [problem] = compile_last(computed(1, rollup=Rollup("lines", "col_b1", "count"))).problems
    assert "not a link to Products" in problem.message


def test_a_cycle_is_refused_with_its_columns():
    [problem] = compile_last(computed(1, "$row.Parent.C2"), computed(2, "$row.C1 + 1")).problems
    assert problem.error == "cycle"
    assert "C2 → C1 → C2" in problem.message


@pytest.mark.parametrize(("step", "count"), [("$row.C{0} + $row.C{0}", 40), ("$row.Parent.C{0}", 200)])
def test_computed_columns_cannot_multiply_without_end(step, count):
    columns = [computed(0, "1"), *(computed(n + 1, step.format(n)) for n in range(count))]
    assert [problem.error for problem in compile_last(*columns).problems] == ["limit_exceeded"]


def test_a_computed_column_is_the_same_for_every_reader():
    assert compile_last(computed(1, "$user.name")).problems[0].error == "unknown_variable"


@pytest.mark.parametrize(
    ("name", "written"),
    [("訂購 數量", "[訂購 數量]"), ("數量", "數量"), ("a]\\'}", "[a\\]\\\\'}]"), ("id", "[id]"), ("B", "col_a1")],
)
def test_a_rename_breaks_nothing(name, written):
    before = scope_of(shop())
    after = scope_of(renamed(before.schema, "A", name))
    expression = compile_expression("$row.A  * 2 & '.col_a1'", before)
    message = compile_template(".col_a1 {$row.A}", before)

    shown = display(expression.stored, after.schema)
    assert shown == f"$row.{written}  * 2 & '.col_a1'"
    assert compile_expression(shown, after).sql == expression.sql
    assert compile_template(display_template(message.stored, after.schema), after).stored == ".col_a1 {$row.col_a1}"


def test_usage_tells_named_tables_from_those_behind_computed_columns():
    usage = compile_condition("$row.SKU = $input.note and $row.Parent.Twice > 1", scope_of(shop())).usage
    assert usage.tables == {"products"}
    assert usage.all_tables == {"products", "lines"}
    assert usage.columns == {("products", "col_a0"), ("products", "col_aa"), ("products", "col_af")}
    assert ("lines", "col_b2") in usage.all_columns
    assert usage.links == {("products", "col_aa")}
    assert usage.lookups == {("products", "col_a0")}
    assert ("input", "note") in usage.references
