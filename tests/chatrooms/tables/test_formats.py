"""How a column's values are shown."""

import random
import re
from decimal import Decimal

import pytest

from chatrooms.tables.charts.addresses import Asked
from chatrooms.tables.notation.typed import read_typed
from chatrooms.tables.schema.formats import Format, address_url, number_text, unrounded_text
from chatrooms.tables.schema.loading import room_snapshot
from tests.commands.plans.planning import apply_as_previewed, on, undo
from tests.commands.plans.room_files.rooms import structure
from tests.support.browser import session_client
from tests.support.summaries import attributes, grouped, table_of
from tests.support.tables import column, ok, refused

DOLLARS, PERCENT, LINK = {"style": "money", "symbol": "$"}, {"style": "percent"}, {"style": "link"}


@pytest.fixture
def lines(sheet):
    table = sheet(
        "Lines",
        column("Site", format=LINK),
        column("Price", "decimal", format=DOLLARS),
        column("Qty", "integer"),
        column("Off", "decimal", scale=3, format=PERCENT),
        column("Each", "computed", expression="$row.Price / $row.Qty"),
        label="Qty",
    )
    table.add(
        {"Site": 'tea.example/?a="><b>', "Price": "1999", "Qty": 300, "Off": "0.125"},
        {"Site": "javascript:alert(1)", "Price": "-0.5", "Qty": 2},
    )
    return table


def page_of(cast, path, **query):
    response = session_client(cast.owner).get(f"/rooms/{cast.room.id}/{path}", query)
    assert response.status_code == 200
    return response


@pytest.mark.parametrize(
    ("value", "shown_as", "text"),
    [
        ("6.66333333333333333333", None, "6.6633"),
        ("2.50000000000000000000", None, "2.5"),
        ("100.00000000000000000000", None, "100"),
        ("0.00000033333333333333", None, "0.000000333"),
        ("0.00000000000000000000", None, "0"),
        ("1.50", None, "1.50"),
        (-1234567, Format("number"), "-1,234,567"),
        ("-1234.5", Format("money", "$"), "-$1,234.50"),
        ("-0.001", Format("money", "$"), "$0.00"),
        ("999.995", Format("money", "USD"), "USD\N{NO-BREAK SPACE}1,000.00"),
        (1200, Format("money", "NT$"), "NT$1,200"),
        ("0.125", Format("percent"), "12.5%"),
        ("0.125", Format("percent", places=0), "13%"),
        ("0.33333333333333333333", Format("percent"), "33.33%"),
        (2, Format("percent"), "200%"),
    ],
)
def test_a_number_is_shown(value, shown_as, text):
    assert number_text(value, shown_as) == text


def test_a_number_that_is_compared_loses_no_digit():
    dice = random.Random(3)
    for _ in range(2000):
        number = Decimal(f"{dice.randint(-(10**38), 10**38) // 10 ** dice.randrange(38)}e-{dice.randrange(19)}")
        style = dice.choice(["number", "money", "percent"])
        shown_as = Format(style, "Rs." if style == "money" else None, dice.choice([None, 0, 2, 18]))
        text = re.sub("Rs.|,", "", unrounded_text(f"{number:f}", shown_as)).replace("%", "e-2")
        assert Decimal(text) == number, shown_as


def test_only_web_and_email_addresses_are_links():
    links = {
        "HTTP://tea.example/a?b#c": "HTTP://tea.example/a?b#c",
        " www.茶.example:8080/a ": "https://www.茶.example:8080/a",
        "ada+tea@mail.example": "mailto:ada+tea@mail.example",
        "a?bcc=b@mail.example": "mailto:a%3Fbcc%3Db@mail.example",
    }
    others = ["", "tea", "1.5", "see tea.example", "javascript:a.bc", "data:text/html,a", "//tea.example", "a.\n.bc"]
    assert {text: address_url(text) for text in [*links, *others]} == links | dict.fromkeys(others)


def test_pages_show_the_format_and_the_api_gives_the_value(cast, lines):
    rows = page_of(cast, f"tables/{lines.id}/rows").json()["rows"]
    for html in (rows, page_of(cast, f"tables/{lines.id}/records/1/page").text):
        assert {"$1,999.00", "12.5%", "6.6633"} <= set(re.findall(">([^<>]+)<", html))
        assert 'https://tea.example/?a="><b>' in attributes(html, "href")
    assert not [each for each in attributes(rows, "href") if "javascript" in each]
    first = lines.rows()[0]
    assert (first["Price"], first["Off"], first["Each"][:12]) == ("1999.00", "0.125", "6.6633333333")
    assert {f'["{first[name]}"]' for name in ("Price", "Off", "Each")} <= set(attributes(rows, "data-values"))


def test_a_number_can_be_typed_as_its_column_shows_it(cast, lines):
    table = room_snapshot(cast.owner.access).table(lines.id)
    typed = [("Price", "$1,500"), ("Price", "-$1,500.25"), ("Price", "1,5"), ("Off", "12.5%")]
    columns = [(table.column(name), text) for name, text in typed]
    assert [read_typed(each.kind, text, each.rules, each.format) for each, text in columns] == [
        1500,
        -1500.25,
        1.5,
        0.125,
    ]


def test_a_total_has_the_format_of_what_it_adds_up(cast, sheet, lines):
    figures = {"Sales": "sum(map($rows, $item.Price * $item.Qty))", "Lines": "count($rows)", "Off": "max($rows.Off)"}
    result = page_of(cast, "result", result=Asked(grouped("Lines", {}, figures), "Sales").token, chart="table")
    assert table_of(result.text)[1] == ["$599,699.00", "2", "12.5%"]
    orders = sheet("Orders", column("Name"))
    ok(lines.add_column("Order", "link", table="Orders"), 201)
    ok(lines.patch(1, {"Order": orders.fill("Name", ["First"])[0]}))
    rollup = {"table": "Lines", "link": "Order", "function": "sum", "column": "Price"}
    ok(orders.add_column("Total", "computed", rollup=rollup), 201)
    assert ">$1,999.00<" in page_of(cast, f"tables/{orders.id}/rows").json()["rows"]


def test_a_format_must_suit_its_column_and_lasts_while_it_does(lines):
    refused(lines.change("Site", format=DOLLARS), 422, "invalid_column")
    refused(lines.add_column("Day", "date", format=LINK), 422, "invalid_column")
    for wrong in (PERCENT | {"symbol": "$"}, LINK | {"places": 0}, DOLLARS | {"places": 19}, {"style": "roman"}):
        assert lines.change("Price", format=wrong).status_code == 422
    assert ok(lines.change("Price", scale=3))["format"] == DOLLARS
    assert ok(lines.change("Off", type="text"))["format"] is None
    assert ok(lines.change("Site", format=None))["format"] is None
    ok(lines.change("Each", format=DOLLARS))
    assert ok(lines.change("Each", expression="$row.Price / 2"))["format"] == DOLLARS


def test_a_plan_sets_a_format_which_a_room_file_carries_and_undo_takes_back(cast, lines):
    before = structure(cast)
    assert [each.get("format") for each in before["tables"][0]["columns"]] == [LINK, DOLLARS, None, PERCENT, None]
    plan = on("Lines", {"name": "Price", "format": {"style": "number", "places": 0}}, column("Off", "text"))
    applied = apply_as_previewed(cast, plan)
    assert lines.describe("Price")["format"] == {"style": "number", "places": 0}
    assert undo(cast, applied).status_code < 300
    assert structure(cast) == before
