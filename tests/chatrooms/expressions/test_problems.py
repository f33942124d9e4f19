from decimal import Decimal

import pytest

from chatrooms.expressions import Scope, compile_condition, compile_expression, compile_template
from chatrooms.tables.schema.snapshot import SnapshotColumn as Column
from tests.chatrooms.expressions.world import scope_of, shop

SCOPE = scope_of(shop(extra=[Column("col_c0", "Name", "text"), Column("col_c1", "Name", "text")]))


@pytest.mark.parametrize(
    ("text", "error", "marked", "advice"),
    [
        ("$row.sku", "unknown_column", "sku", "Did you mean SKU?"),
        ("$row.Name", "ambiguous_column", "Name", "col_c0, col_c1"),
        ("$input.qyt", "unknown_field", "qyt", "Did you mean qty?"),
        ("$line", "unknown_variable", "$line", "Did you mean $lines?"),
        ("$qty", "unknown_variable", "$qty", "Did you mean $input.qty?"),
        ("$input", "type_mismatch", "$input", "$input.qty"),
        ("$row.Status = open", "bare_word", "open", "'open'"),
        ("SKU", "bare_word", "SKU", "$row.SKU"),
        ("$row.Status = 'opne'", "unknown_option", "'opne'", "Did you mean 'open'?"),
        ("$row.Status in ['open', 'clsed']", "unknown_option", "'clsed'", "'closed'"),
        ("'rde' in $row.Tags", "unknown_option", "'rde'", "'red'"),
        ("$row.A = null", "empty_comparison", "null", "is_empty"),
        ("'' != $row.SKU", "empty_comparison", "''", "is_empty"),
        ("rond(1.5)", "unknown_function", "rond(1.5)", "Did you mean round?"),
        ("now()", "unknown_function", "now()", "$now"),
        ("round()", "wrong_arguments", "round()", "round(number, places?)"),
        ("$lines.length", "unknown_field", "length", "count(list)"),
        ("1 + $row.SKU", "type_mismatch", "$row.SKU", "&"),
        ("$today + 1", "type_mismatch", "$today", "date_add"),
        ("$lines.Qty * 2", "type_mismatch", "$lines.Qty", "sum("),
        ("sum($lines)", "type_mismatch", "$lines", "$lines.Amount"),
        ("$row.Tags = 'red'", "type_mismatch", "$row.Tags", "x in list"),
        ("$row.Parent = first($lines)", "type_mismatch", "first($lines)", "a record of Lines"),
        ("$row.Owner = 'ann'", "type_mismatch", "'ann'", ".name"),
        ("concat('a', 'b')", "type_mismatch", "'a'", "&"),
        ("if(true, 1, 'a')", "type_mismatch", "'a'", "one type"),
        ("$row.Due < '2026-02-30'", "invalid_date", "'2026-02-30'", "2026-03-01"),
        ("$row.Due < 2026-11-09", "type_mismatch", "2026-11-09", "in quotes"),
        ("$row.Due < 9/11/2026", "type_mismatch", "9/11/2026", "in quotes"),
        ("date_add($now, 1, 'days')", "unknown_unit", "date_add($now, 1, 'days')", "'day'"),
        ("format_date($now, 'HH:MM')", "invalid_format", "format_date($now, 'HH:MM')", "mm is the minute"),
        ('$row.SKU = "a"', "syntax_error", '"', "single quotes"),
        ("$row.SKU = 'a", "syntax_error", "'", "Close the text"),
        ("true && false", "syntax_error", "&", "`and`"),
        ("1 <> 2", "syntax_error", ">", "!="),
        ("1 < 2 < 3", "syntax_error", "<", "two values at a time"),
        ("$row.A is null", "syntax_error", "is", "is_empty"),
        ("$row.Unit price", "syntax_error", "price", "$row.[Unit price]"),
        ("$lines[0]", "syntax_error", "[", "at(list, 1)"),
        ("(1 + 2", "syntax_error", "", "closing bracket"),
        ("'a\x00'", "syntax_error", "\x00", "U+0000"),
    ],
)
def test_a_problem_has_a_place_and_a_way_out(text, error, marked, advice):
    [problem] = compile_expression(text, SCOPE).problems
    assert (problem.error, text[problem.start : problem.end]) == (error, marked)
    assert advice in str(problem)


def test_every_problem_is_reported_once():
    problems = compile_condition("abs($row.Nope) + 1 > rond($input.x) and $row.Status = 'x' or 3", SCOPE).problems
    assert [problem.error for problem in problems] == [
        "unknown_column", "unknown_function", "unknown_option", "type_mismatch",
    ]  # fmt: skip


def test_a_problem_in_a_message_points_into_the_message():
    text = "Only {$row.A} of {$row.Sku}"
    [problem] = compile_template(text, SCOPE).problems
    assert text[problem.start : problem.end] == "Sku"


@pytest.mark.parametrize(
    ("text", "column", "advice"),
    [("$row.A / 2", "A", "round("), ("if(true, 'open', 'shut')", "Status", "'shut'"), ("1", "Ratio", "read-only")],
)
def test_a_value_must_fit_its_column(text, column, advice):
    [problem] = compile_expression(text, SCOPE, SCOPE.schema.tables[0].column(column)).problems
    assert advice in str(problem)


def test_a_link_into_an_unreadable_table_reveals_no_names():
    scope = Scope(SCOPE.schema, SCOPE.sight, SCOPE.variables, readable=frozenset(["lines"]))
    [problem] = compile_expression("$lines.Product.Sku", scope).problems
    assert problem.error == "forbidden"
    assert "SKU" not in str(problem)


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("'" + "a" * 3999 + "'", "4,000 characters"),
        ("a" * 10_000_000, "4,000 characters"),
        ("-" * 3000 + "1", "100 operations"),
        ("abs(" * 200 + "1" + ")" * 200, "100 operations"),
        ("1" + "+1" * 1500, "100 operations"),
        ("9" * 61, "60 digits"),
    ],
    ids=lambda value: value[:16],
)
def test_limits_are_refused_by_name(text, limit):
    [problem] = compile_expression(text, SCOPE).problems
    assert problem.error == "limit_exceeded"
    assert limit in problem.message


def test_a_huge_json_number_is_not_spelled_out():
    assert compile_expression(Decimal("1e999999999"), SCOPE).problems


@pytest.mark.parametrize(
    "text",
    [
        "(" * 1900 + "1" + ")" * 1900,
        "abs(" * 99 + "1" + ")" * 99,
        "1" + "+1" * 99,
        "count(" + "sort(" * 97 + "[1]" + ")" * 98,
        "count([" + "1," * 1900 + "1])",
        "count([" + ",".join(["$row.A"] * 550) + "])",
    ],
    ids=lambda text: text[:16],
)
def test_what_is_just_within_the_limits_runs_and_can_be_stored(world, text):
    assert world.value(compile_expression(text, world.scope()).stored) > 0
