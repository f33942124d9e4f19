import random
import re
from datetime import date
from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chatrooms.expressions import compile_expression, compile_template, display, parse, print_expression, types
from chatrooms.expressions.functions import FUNCTIONS
from tests.chatrooms.expressions.evaluator import Evaluator, RunFailed
from tests.chatrooms.expressions.world import PRODUCTS, Failure, scope_of, shop

# For each kind of value: its leaves, then its forms. <kind> is a hole; <kind*> may use $item.
GRAMMAR = {
    "int": (
        "0;1;2;7;(-3);$row.A;$row.B;$row.庫存;$row.Parent.A;$input.qty",
        "(<int> + <int>);(<int> - <int>);(<int> * <int>);(<int> % <int>);(-<int>);abs(<int>);round(<dec>);"
        "floor(<dec>);ceil(<dec>);len(<text>);if(<bool>, <int>, <int>);coalesce(<int>, <int>);min(<int>, <int>);"
        "max(<ints>);sum(<ints>);count(<ints>);first(<ints>);last(<ints>);at(<ints>, <int>);year(<date>);"
        "month(<time>);day(<time>);weekday(<date>);date_diff(<date>, <date>, 'day');date_diff(<time>, <time>, 'week')",
    ),
    "dec": (
        "0.5;2.25;(-1.005);$row.[Unit price];$row.Parent.[Unit price];sum($lines.Amount)",
        "(<dec> + <int>);(<int> - <dec>);(<dec> * <dec>);(<int> / <int>);(<dec> / <dec>);(<dec> % <dec>);abs(<dec>);"
        "round(<dec>, 1);round(<dec>, -1);avg(<ints>);if(<bool>, <dec>, <dec>);coalesce(<dec>, 0.0);max(<dec>, <dec>)",
    ),
    "text": (
        "'a';'A-1';' ';'%s';'it''s';$row.SKU;$row.Parent.SKU;$input.note",
        "(<text> & <text>);(<text> & <int>);lower(<text>);upper(<text>);trim(<text>);replace(<text>, <text>, <text>);"
        "substring(<text>, <int>, 2);join(<ints>, <text>);join($row.Tags, <text>);coalesce(<text>, <text>)",
    ),
    "bool": (
        "true;false;(not $row.Active);('red' in $row.Tags);($row.Status = 'open')",
        "(<int> = <int>);(<int> != <dec>);(<dec> < <dec>);(<int> >= <int>);(<text> = <text>);(<text> != <text>);"
        "(<date> <= <time>);(<time> > <time>);(<bool> = <bool>);(<bool> and <bool>);(<bool> or <bool>);(not <bool>);"
        "(<int> in <ints>);(<dec> not in <ints>);is_empty(<int>);is_empty(<text>);is_empty(<ints>);"
        "contains(<text>, <text>);starts_with(<text>, <text>);ends_with(<text>, <text>)",
    ),
    "date": (
        "$today;$row.Due;$row.Parent.Due",
        "date(<time>);date_add(<date>, <int>, 'day');date_add(<date>, <int>, 'month');date_add(<date>, -1, 'year')",
    ),
    "time": ("$now;$row.At", "date_add(<time>, 3, 'week');date_add(<time>, -7, 'month');min(<time>, <time>)"),
    "ints": (
        "$lines.Qty;$lines.Product.B;[3, 1, 3]",
        "[<int>, <int>];sort(<ints>);reverse(<ints>);distinct(<ints>);append(<ints>, <int>);remove(<ints>, <int>);"
        "concat(<ints>, <ints>);filter(<ints>, <bool*>);map(<ints>, <int*>);if(<bool>, <ints>, <ints>)",
    ),
}

ATOMS = (
    "1;0;9223372036854775807;1.50;'a';'2026-03-01';'2026-03-01T01:00';'day';'hour';'month';'YYYY';null;true;[];[null];"
    "$row;$row.id;$row.SKU;$row.A;$row.Active;$row.Due;$row.At;$row.Status;$row.Tags;$row.Parent;$row.Owner;$row.Files;"
    "$row.Ratio;$row.Twice;$lines;$lines.Product;$lines.Amount;$nothing;$user;$user.id;$now;$item;$input.note;"
    "$input.items;first($input.items);$input.items.notes;$input.items.at;$outer;records('Lines');"
    "related($row, 'Lines');related($row, 'Products');related($lines.Product, 'Lines').Qty;records('Products').Tags;"
    "matching('Products', 'A', $row.B);lookup('Lines', 'Qty', 3);$item.Qty;$item.Parent.SKU"
)
FIELDS = ("id", "SKU", "Tags", "Twice", "Parent", "Product", "Qty", "name", "department", "qty", "notes")
OPERATORS = ("+", "-", "*", "/", "%", "&", "=", "!=", "<", "in", "not in", "and", "or")


def well_typed(dice, kind, depth, has_item=False):
    leaves, forms = (choices.split(";") for choices in GRAMMAR[kind])
    if depth == 0 or dice.random() < 0.15:
        return dice.choice(leaves + ["$item"] * 6 * (has_item and kind == "int"))
    return re.sub(
        r"<(\w+)(\*?)>",
        lambda hole: well_typed(dice, hole[1], depth - 1, has_item or bool(hole[2])),
        dice.choice(forms),
    )


def one_step_bigger(dice, pool):
    def pick():
        return dice.choice(pool if dice.random() < 0.4 else ATOMS.split(";"))

    entry = dice.choice(list(FUNCTIONS.values()))
    count = dice.choice([n for n in range(1, 4) if entry.takes(n)])
    call = f"{entry.name}({', '.join(pick() for _ in range(count))})"
    binary = f"({pick()} {dice.choice(OPERATORS)} {pick()})"
    return dice.choice([call] * 5 + [binary, binary, f"{pick()}.{dice.choice(FIELDS)}", f"[{pick()}, {pick()}]"])


def comparable_form(value, type):
    if isinstance(type, types.DecimalType) and value is not None:
        return Fraction(value)
    return value.isoformat() if isinstance(value, date) else value


@pytest.mark.parametrize("strict", [False, True])
def test_postgresql_agrees_with_the_evaluator(world, strict):
    dice, answered, stopped = random.Random(1), 0, []
    for _ in range(500):
        text, row = well_typed(dice, dice.choice(list(GRAMMAR)), 3), dice.randint(1, len(PRODUCTS))
        compiled = compile_expression(text, world.scope(strict))
        actual = world.run(compiled, row)
        try:
            expected = Evaluator(PRODUCTS[row - 1], strict).evaluate(parse(text))
        except RunFailed:
            # PostgreSQL may skip a failing part that cannot affect the result, as in `empty = 1 / 0`.
            stopped.append(isinstance(actual, Failure))
            continue
        assert not isinstance(actual, Failure), (text, row)
        assert comparable_form(actual, compiled.type) == comparable_form(expected, compiled.type), (text, row)
        answered += 1
    assert answered > 250
    assert stopped.count(False) <= len(stopped) // 20


@pytest.mark.parametrize("strict", [False, True])
def test_whatever_passes_the_checker_runs(world, strict):
    dice, pool = random.Random(2), ["1"]
    while len(pool) < 600:
        text = one_step_bigger(dice, pool)
        compiled = compile_expression(text, world.scope(strict))
        if not compiled.problems:
            result = world.run(compiled, dice.randint(1, len(PRODUCTS)))
            assert strict or not isinstance(result, Failure), text
            pool.append(text)


def test_printing_then_parsing_gives_the_tree_back():
    dice = random.Random(3)
    for _ in range(300):
        tree = parse(well_typed(dice, dice.choice(list(GRAMMAR)), 4))
        assert parse(print_expression(tree)) == tree


def test_storing_then_showing_gives_the_text_back():
    dice, scope = random.Random(4), scope_of(shop())
    for _ in range(200):
        text = well_typed(dice, dice.choice(list(GRAMMAR)), 3)
        compiled = compile_expression(text, scope)
        assert display(compiled.stored, scope.schema) == text
        assert compile_expression(compiled.stored, scope).sql == compiled.sql


PIECES = st.sampled_from([*ATOMS.split(";"), *OPERATORS, *FUNCTIONS, *"()[]{}.,'\"$\\ \x00\ud800", "not ", ".["])


@settings(max_examples=400)
@given(st.lists(PIECES | st.text(max_size=3), max_size=12).map("".join))
def test_any_text_gets_sql_or_problems_that_point_into_it(text):
    scope = scope_of(shop())
    for compiled in (compile_expression(text, scope), compile_template(text, scope)):
        assert compiled.problems or compiled.type != types.UNKNOWN
        assert all(0 <= problem.start <= problem.end <= len(text) for problem in compiled.problems)
