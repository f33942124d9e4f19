from decimal import Decimal

import pytest

from chatrooms.expressions import (
    Value,
    compile_expression,
    compile_template,
    from_json,
    quote,
    text_literal,
    to_json,
    types,
)
from chatrooms.expressions.functions import FUNCTIONS
from chatrooms.expressions.syntax.names import ACROSS_ROWS
from tests.chatrooms.expressions.world import ZONE, Failure, query

EMPTY_ROW = 3


@pytest.mark.parametrize(
    "entry", [each for name, each in FUNCTIONS.items() if name not in ACROSS_ROWS], ids=lambda each: each.name
)
def test_each_documented_example_is_true(world, entry):
    assert world.value(f"text({entry.example})") == world.value(f"text({entry.result})")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("($row.A + $row.B) / 2", "2.5"),
        ("0.1 + 0.2 = 0.3", True),
        ("9007199254740993 + 0", 9007199254740993),
        ("100000000000000000000 / 3", "33333333333333333333.33333333333333333333"),
        ("$row.[Unit price] * 2", "19.80"),
        ("$row.[Unit price] * 0.125", "1.2375"),
        ("[round(2.5), round(-2.5)]", [3, -3]),
        ("sum(filter($lines, false).Amount)", "0.00"),
        ("1 + 2 * 3 & 'x' == '7x' AND NOT false", True),
        ("$row.At = date('2026-03-01')", True),
        ("$row.At = $today and $row.At in ['2026-03-01']", True),
        ("$row.At > '2026-02-28T16:29Z' and $row.At < '2026-03-01T00:31'", True),
        ("$row.Due in ['2026-01-31', '2026-03-01T00:31']", True),
        ("$row.At", "2026-03-01T00:30:00+08:00"),
        ("date_add($row.Due, 1, 'month')", "2026-02-28"),
        ("date_diff('2026-02-28', $row.Due, 'month')", 1),
        ("date_diff('2026-02-27', $row.Due, 'month')", 0),
        ("date_diff('2025-02-01', $row.Due, 'year')", 0),
        ("date_diff($row.At, date('2026-02-28'), 'day')", 1),
        ("format_date($now, '[INV-]YYYYMMDD \"HH:mm\" ddd')", 'INV-20260301 "00:30" Sun'),
        ("date('2026-02' & '-30')", None),
        ("$lines.Product.SKU", ["A-1", "A-1", "50% 'off' {x} $$ \\"]),
        ("$lines.Product.Tags", ["red", "big", "red", "big", "red"]),
        ("count(filter($lines, $item.Product = $row))", 2),
        ("first($lines).Product = 1 and $row in $lines.Product", True),
        ("coalesce($nothing, last($lines)).Qty", 3),
        ("sort($lines, -$item.Qty)", [3, 1, 2]),
        ("$input.items.sku", ["A-1", None]),
        ("$input.items.notes", ["x", "y"]),
        ("sum(map($input.items, coalesce($item.qty, 1) * 2))", 6),
        ("$user.role = 'member' and $user = $user.id", True),
    ],
)
def test_value(world, text, expected):
    assert world.value(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$row.A = $row.A", False),
        ("$row.A != 1", True),
        ("not ($row.A < 1)", True),
        ("$row.A not in [1]", True),
        ("$row.Active = false", True),
        ("$row.Parent.Parent.SKU", None),
        ("$row.Status & 'x'", "x"),
        ("trim(' ')", None),
        ("$row.A + 1", None),
        ("[count($row.Tags), len($row.Status)]", [0, 0]),
        ("coalesce($row.Tags, ['red'])", ["red"]),
        ("$row.Tags", None),
    ],
)
def test_empty_values(world, text, expected):
    assert world.value(text, EMPTY_ROW) == expected


def test_days_follow_the_wall_clock_and_hours_do_not(world):
    def after(amount):
        return world.value(f"date_add('2027-03-13T12:00', {amount})", time_zone="America/New_York")

    assert after("1, 'day'") == "2027-03-14T12:00:00-04:00"
    assert after("24, 'hour'") == "2027-03-14T13:00:00-04:00"


def test_a_command_names_the_empty_column(world):
    failure = world.value("$row.庫存 + 1", EMPTY_ROW, strict=True)
    assert failure.code == "empty_operand"
    assert "庫存 in Products" in failure.message


@pytest.mark.parametrize(
    "text",
    [
        "$row.A / $row.B",
        "$row.A % 0",
        "9223372036854775807 + $row.A",
        "round(1000000000000000000000.5)",
        "date_add($today, 9223372036854775807, 'year')",
        "date(2026, 2, 30)",
        "number($row.SKU)",
        "date($row.SKU)",
    ],
)
def test_no_answer_is_empty_in_a_filter_and_a_failure_in_a_command(world, text):
    assert world.value(text, 2) is None
    assert world.value(text, 2, strict=True).code == "arithmetic_error"


@pytest.mark.parametrize(
    "text",
    [
        "if($row.B = 0, true, 1 / 0 > 1)",
        "$row.B = 0 or 1 / 0 > 1",
        "not ($row.庫存 > 0 and $row.庫存 - 1 > 0)",
        "coalesce($row.A, 1 / 0) = 6",
        "count(filter(filter([0, 1], $item != 0), 1 / $item > 0)) = 1",
    ],
)
def test_a_branch_that_is_not_taken_never_fails(world, text):
    assert world.value(text, 2, strict=True) is True


def test_replace_cannot_fill_the_memory(world):
    text = "'a'"
    for _ in range(8):
        text = f"replace({text}, 'a', '{'a' * 100}')"
    assert world.value(text, strict=True).code == "limit_exceeded"


def test_a_write_rounds_half_away_from_zero(world):
    price = world.schema.tables[0].column("Unit price")
    assert [world.value(value, into=price) for value in ("1.005", Decimal("-1.005"), 2)] == ["1.01", "-1.01", "2.00"]


def test_a_multi_select_holds_each_option_once(world):
    tags = world.schema.tables[0].column("Tags")
    assert world.value("append(append($row.Tags, 'red'), $input.note)", into=tags) == ["red", "big"]
    assert world.value("[]", into=tags) is None


def test_text_becomes_a_user_only_within_the_company(world):
    member, outsider = (text_literal(str(person.id)) for person in (world.cast.member, world.cast.outsider))
    assert world.value(member, strict=True, into=types.USER) == str(world.cast.member.id)
    failure = world.value(outsider, strict=True, into=types.USER)
    assert isinstance(failure, Failure)
    assert failure.code == "constraint_violation"


def test_a_message_fills_its_holes(world):
    text = "{{Only}} {$row.[Unit price]}% of {$row.SKU & '}'}{$input.note} at {$now}: {$row.Tags}"
    assert world.run(compile_template(text, world.scope())) == "{Only} 9.90% of A-1} at 2026-03-01 00:30: red, big"


def test_quoted_text_is_inert():
    text = "'; --\\' %s %(a)s $$ {0} \n 台北"
    assert query(f"SELECT {quote(text)}, %s", [1]) == [(text, 1)]
    assert not set(quote(text)) & set("%${}\n")


@pytest.mark.parametrize("text", ["$row.At", "$row.[Unit price]", "$row.Tags", "$lines", "$input.items", "$user"])
def test_the_json_form_reads_back(world, text):
    compiled = compile_expression(text, world.scope())
    back = Value(from_json(to_json(compiled.value, ZONE.key), compiled.type), compiled.type)
    assert world.run(compile_expression("$back", world.scope().bind("back", back))) == world.value(text)
