"""Dates and amounts as banks, accounting programs and spreadsheets in other languages write them."""

import csv
import io

import pytest

from tests.chatrooms.tables.transfer.desk import refusal


def column(*cells, header="Value"):
    text = io.StringIO()
    csv.writer(text).writerows([["Row", header], *(["x", cell] for cell in cells)])
    return text.getvalue()


def values(desk, cells, type=None, **fields):
    table = desk.create(Row="text", Value=type) if type else None
    return [value for _, value in desk.read(column(*cells), table, **fields)]


MARCH_FIRST = [
    *(
        "0115/03/01",
        "115/03/01",
        "115/3/1",
        "民國115年3月1日",
        "中華民國 115 年 3 月 1 日",
        "115年03月01日",
        "民國115.03.01",
    ),
    *("令和8年3月1日", "R8/3/1", "2026/3/1(日)", "2026年3月1日 星期日", "2026. 3. 1.", "2026년 3월 1일", "٢٠٢٦/٠٣/٠١"),
    *("1. März 2026", "01. Mrz 26", "Sonntag, 1. März 2026", "1er mars 2026", "1 de marzo de 2026", "01MAR2026"),
]


@pytest.mark.parametrize("type", [None, "date"])
def test_dates_in_other_calendars_and_languages(desk, type):
    assert dict(zip(MARCH_FIRST, values(desk, MARCH_FIRST, type), strict=True)) == dict.fromkeys(
        MARCH_FIRST, "2026-03-01"
    )


def test_a_date_that_may_be_a_code_needs_a_date_column(desk):
    cells = ["115.03.01", "115-03-01", "1150301", "R8.3.1"]
    assert values(desk, cells[:2]) == cells[:2]
    assert values(desk, cells, "date") == ["2026-03-01"] * 4


def test_times_with_zones_and_halves_of_the_day(desk):
    cells = [
        "2026/03/01 2:26:26 PM GMT+8",
        "2026/03/01 下午2:26:26 GMT+8",
        "2026/03/01 2:26:26 下午 GMT+8",
        "2026/03/01 11:56:26 a. m. UTC+5:30",
        "Sun Mar 01 2026 01:26:26 GMT-0500 (Eastern Standard Time)",
        "2026. 3. 1. 오전 6:26:26",
        "115/03/01 06:26:26",
        "2026年3月1日 6時26分26秒",
    ]
    assert values(desk, cells) == ["2026-03-01T06:26:26+00:00"] * len(cells)


def test_a_time_on_the_hour_needs_no_minutes(desk):
    cells = ["2026/03/01 2pm", "Mar 1, 2026 at 2 p.m.", "2026/03/01 下午2點", "2026年3月1日14時", "2026.03.01 14 Uhr"]
    assert values(desk, cells) == ["2026-03-01T14:00:00+00:00"] * len(cells)
    assert values(desk, ["2026/03/01 2"]) == ["2026/03/01 2"]


@pytest.mark.parametrize(
    ("cell", "answers"),
    [
        ("78/05/20", {"gregorian": "1978-05-20", "roc": "1989-05-20"}),
        ("078/05/20", {"roc": "1989-05-20", "gregorian": "0078-05-20"}),
        ("25/03/2569", {"buddhist": "2026-03-25", "gregorian": "2569-03-25"}),
        ("0115-03-01", {"roc": "2026-03-01", "gregorian": "0115-03-01"}),
        ("2569-03-01", {"buddhist": "2026-03-01", "gregorian": "2569-03-01"}),
        ("1447/09/12", {"gregorian": "1447-09-12"}),
        ("0226-03-01", {"gregorian": "0226-03-01"}),
    ],
)
@pytest.mark.parametrize("type", [None, "date"])
def test_a_doubtful_year_is_asked_about(desk, cell, answers, type):
    table = desk.create(Row="text", Value=type) if type else None
    detail = refusal(desk.send(column("2026-01-01", cell), table))
    assert (detail["row"], detail["parameter"], detail["meanings"]) == (3, "calendar", answers)
    for calendar, date in answers.items():
        assert desk.read(column("2026-01-01", cell), table, calendar=calendar)[-2:] == [
            ["x", "2026-01-01"],
            ["x", date],
        ]


def test_one_year_of_the_republic_settles_the_others(desk):
    assert values(desk, ["99/12/31", "100/01/01", "12/05/06"]) == ["2010-12-31", "2011-01-01", "1923-05-06"]
    assert desk.read("Born,Hired\n78/05/20,115/03/01\n") == [["1989-05-20", "2026-03-01"]]


def test_the_date_that_stands_for_no_end_is_kept(desk):
    assert values(desk, ["9999-12-31", "1899-12-31"]) == ["9999-12-31", "1899-12-31"]


def test_amounts_in_a_decimal_column(desk):
    amounts = {
        **dict.fromkeys(["$(63.12)", "($63.12)", " $ (63.12)", "-$63.12", "$ -63.12", "63.12-", "▲63.12"], "-63.12"),
        **dict.fromkeys(["$+1500", "+$1,500.00", "USD 1,500.00", "1500 EUR", "CHF 1'500.-", "1500円"], "1500.00"),
        **dict.fromkeys([" $ - ", "$-", " -   ", "- €", "-8.5265128291212E-14"], "0.00"),
        "12%": "0.12",
        "(5 %)": "-0.05",
        "37:30": "37.50",
    }
    assert dict(zip(amounts, values(desk, amounts, "decimal"), strict=True)) == amounts


@pytest.mark.parametrize("cell", ["(5", "-(5)", "--5", "-5 DR", "5:75"])
def test_a_garbled_amount_is_refused(desk, cell):
    assert refusal(desk.send(column(cell), desk.create(Row="text", Value="decimal")))["error"] == "invalid_value"


@pytest.mark.parametrize(
    ("cells", "parameter", "answers"),
    [
        (["-", "5"], "dashes", {"zero": [0, 5], "blank": [None, 5]}),
        (["5 DR", "7Cr"], "negative", {"dr": [-5, 7], "cr": [5, -7]}),
    ],
)
def test_an_amount_with_two_meanings_is_asked_about(desk, cells, parameter, answers):
    table = desk.create(Row="text", Value="integer")
    detail = refusal(desk.send(column(*cells), table))
    assert (detail["row"], detail["parameter"], detail["choices"]) == (2, parameter, list(answers))
    for answer, expected in answers.items():
        assert [value for _, value in desk.read(column(*cells), table, **{parameter: answer})[-2:]] == expected


def test_a_rounding_error_is_zero_but_a_tiny_number_is_not(desk):
    assert values(desk, ["12.50", "-8.5265128291212E-14"]) == ["12.50", "0.00"]
    assert values(desk, ["1.602176634E-19"]) == ["1.602176634E-19"]


def test_versions_are_not_merged(desk):
    cells = ["1.1", "1.9", "1.10"]
    detail = refusal(desk.send(column(*cells)))
    assert (detail["row"], detail["parameter"], detail["choices"]) == (4, "columns", ["text", "decimal"])
    assert values(desk, cells, columns={"Value": {"type": "text"}}) == cells
    assert values(desk, cells, columns={"Value": {"type": "decimal"}}) == ["1.10", "1.90", "1.10"]
    assert desk.read(column("1.9", "1.10", header="App version")) == [["x", "1.9"], ["x", "1.10"]]
    assert values(desk, ["1.5", "2.50", "2", "2.0"]) == ["1.50", "2.50", "2.00", "2.00"]


def test_text_that_a_bank_wraps_in_a_formula_arrives_as_shown(desk):
    assert values(desk, ['="00123"', "=A1"]) == ["00123", "=A1"]


def test_day_numbers_are_dates_only_when_the_caller_says_so(desk):
    content = "Qty,Day,Seen\n1200.0,46102,46102.6041666667\n"
    assert desk.read(content) == [["1200.0", 46102, "46102.6041666667"]]
    types = {"Qty": {"type": "integer"}, "Day": {"type": "date"}, "Seen": {"type": "datetime"}}
    detail = refusal(desk.send(content, columns=types))
    assert (detail["parameter"], detail["meanings"]) == ("day_numbers", {"1900": "2026-03-21", "1904": "2030-03-22"})
    assert desk.read(content, columns=types, day_numbers="1900") == [[1200, "2026-03-21", "2026-03-21T14:30:00+00:00"]]
