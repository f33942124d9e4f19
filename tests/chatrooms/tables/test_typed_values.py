"""Numbers and dates are read in one way, wherever people type them."""

import random
from decimal import Decimal

import pytest

from chatrooms.tables.notation.typed import read_typed
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.conditions import Condition
from chatrooms.tables.schema.column_types import COLUMN_TYPES, BadValue, ValueRules
from tests.support.browser import session_client
from tests.support.tables import column, ok, refused


def test_an_amount_is_the_same_in_every_notation():
    chance = random.Random(4)
    for _ in range(300):
        amount = Decimal(chance.randrange(-(10 ** chance.randrange(1, 12)), 10**9)).scaleb(-2)
        english = f"{amount:,.2f}"
        german = english.translate(str.maketrans(",.", ".,"))
        for text in (english, german, german.replace(".", " "), f"{german} €", english.removesuffix(".00")):
            assert read_typed(COLUMN_TYPES["decimal"], text, ValueRules()) == amount, text


def test_a_long_run_of_spaces_is_no_number():
    with pytest.raises(BadValue):
        read_typed(COLUMN_TYPES["decimal"], "$" + " " * 250_000 + "x", ValueRules())


@pytest.mark.parametrize(
    ("texts", "type_name", "values"),
    [
        (["1.500,00", "2.250", "7", " "], "decimal", ["1500.00", "2250.00", "7.00", None]),
        (["1.500", "2."], "decimal", ["1.50", "2.00"]),
        (["1,200", "(35)", "$4"], "integer", [1200, -35, 4]),
        (["01/02/2026", "25/12/2026", "2026-03-01"], "date", ["2026-02-01", "2026-12-25", "2026-03-01"]),
    ],
)
def test_text_is_converted_as_an_import_reads_it(sheet, texts, type_name, values):
    table = sheet("T", column("A"))
    table.fill("A", texts)
    ok(table.change("A", type=type_name))
    assert table.values("A") == values


@pytest.mark.parametrize(
    ("old", "texts", "type_name", "default"),
    [
        (column("A", default="1.500"), ["1.500", "2.750,50"], "decimal", "1500.00"),
        (column("A", default="1.500,00"), ["1.500"], "decimal", "1500.00"),
        (column("A", default="3/4/2026"), ["3/4/2026", "25/4/2026"], "date", "2026-04-03"),
        (
            column("A", "select", options=["1,200", "2,400,000"], default="1,200"),
            ["1,200", "2,400,000"],
            "integer",
            1200,
        ),
    ],
)
def test_a_default_is_converted_in_the_notation_of_the_records(sheet, old, texts, type_name, default):
    table = sheet("T", old)
    table.fill("A", texts)
    assert ok(table.change("A", type=type_name))["default"] == table.values("A")[0] == default


def test_a_conversion_asks_about_text_with_two_meanings_and_drops_no_word(cast, sheet):
    table = sheet("T", column("A", default="2,500"), column("B"), column("C"))
    table.add({"A": "1,200", "B": "01/02/2026", "C": "N/A"})
    asked = refused(table.change("A", type="decimal"), 409, "conversion_failed")
    assert (asked["parameter"], asked["choices"]) == ("decimal_mark", [".", ","])
    assert "(1200 / 1.200)" in asked["message"]
    assert ok(table.change("A", type="decimal", decimal_mark=","))["default"] == "2.50"
    refused(table.change("C", type="integer"), 409, "conversion_failed")

    browser, path = session_client(cast.owner), f"/rooms/{cast.room.id}/tables/{table.id}/columns"
    form = {"name": "B", "type": "date", "default": "25.12.2026"}
    assert "Say how the values are written" in browser.post(f"{path}/{table.describe('B')['id']}", form).text
    browser.post(f"{path}/{table.describe('B')['id']}", form | {"date_order": "mdy"})
    assert (table.values("A"), table.values("B")) == (["1.20"], ["2026-01-02"])
    assert table.describe("B")["default"] == "2026-12-25"


def test_a_filter_reads_what_a_cell_does(cast, sheet):
    table = sheet("T", column("A", "decimal"))
    opened = Sheet.open(cast.owner.access, table.id)
    (field,) = opened.fields.values()
    typed = ("9,500", "9.500,00", "9500.0001")
    assert [Condition.of(opened, field, "over", text).plain_value for text in typed] == [
        9500,
        9500,
        Decimal("9500.0001"),
    ]
