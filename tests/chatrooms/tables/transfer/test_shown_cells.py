"""A workbook's value arrives as the sheet shows it."""

import io
import re
from datetime import time, timedelta
from pathlib import Path

import pytest
import xlsxwriter
from openpyxl import Workbook

from tests.chatrooms.tables.transfer.desk import refusal
from tests.chatrooms.tables.transfer.test_workbooks import SHEET, rewritten

ACCOUNTING = '_("$"* #,##0.00_);_("$"* \\(#,##0.00\\);_("$"* "-"??_);_(@_)'


def sheet(*rows, merged=(), hidden=()):
    """A cell is a value, or a value and its number format."""
    book, file = Workbook(), io.BytesIO()
    for number, row in enumerate(rows, start=1):
        for column, cell in enumerate(row, start=1):
            value, format = cell if isinstance(cell, tuple) else (cell, "General")
            book.active.cell(number, column, value).number_format = format
    for cells in merged:
        book.active.merge_cells(cells)
    for number in hidden:
        book.active.row_dimensions[number].hidden = True
    book.save(file)
    return file.getvalue()


def column(*cells):
    return sheet(["Row", "Value"], *(["x", cell] for cell in cells))


def values(desk, content, type=None):
    return [value for _, value in desk.read(content, columns={"Value": {"type": type}})]


def test_a_text_column_takes_what_the_sheet_shows(desk):
    shown = {
        (2035, "00000"): "02035",
        (42, '"INV-"0000'): "INV-0042",
        (912345678, "0000\\-000\\-000"): "0912-345-678",
        (2125551234, "[<=9999999]###-####;(###) ###-####"): "(212) 555-1234",
        (5551234, "[<=9999999]###-####;(###) ###-####"): "555-1234",
        (1.1, "0.00"): "1.10",
        (0.125, "0.0%"): "12.5%",
        (1234567.5, "[$€-407] #,##0.00"): "€ 1,234,567.50",
        (-63.12, ACCOUNTING): "$(63.12)",
        (0, ACCOUNTING): "$-",
        (-5, "0;[Red]0"): "-5",
        (5, '0 "kg"'): "5 kg",
        (7, "#," + "0" * 50_000): "7",
        (0.5, "# ?/?"): "0.5",
        (timedelta(hours=37.5), "[h]:mm"): "37:30",
        (timedelta(hours=7.5), "[h]:mm:ss"): "7:30:00",
        (timedelta(minutes=75), "[mm]:ss"): "75:00",
        (time(14, 5), "h:mm AM/PM"): "2:05 PM",
        (time(9, 5), "hh:mm"): "09:05",
    }
    assert values(desk, column(*shown), "text") == list(shown.values())


def test_a_code_is_text_unless_the_column_holds_numbers(desk):
    content = column(*[(10001, "00000")] * 150, (2035, "00000"), (42, '"INV-"0000'))
    assert values(desk, content)[-3:] == ["10001", "02035", "INV-0042"]
    assert values(desk, content, "integer")[-3:] == [10001, 2035, 42]


def test_a_padded_key_finds_its_record(desk):
    table = desk.load("Code,Qty\n00042,1\n", name="Parts")
    assert desk.read(sheet(["Code", "Qty"], [(42, "00000"), 7]), table, key="Code") == [["00042", 7]]
    desk.load("No,Name\n7,a\n42,b\n1234,c\n", name="Bins")
    linked = {"Value": {"type": "link", "table": "Bins"}}
    assert desk.read(column((42, "00000"), (1234, "#,##0")), columns=linked) == [["x", 2], ["x", 3]]


def test_a_duration_is_hours_in_a_column_of_numbers(desk):
    content = column((timedelta(hours=37.5), "[h]:mm"), (timedelta(hours=8), "[h]:mm"))
    assert values(desk, content) == ["37:30", "8:00"]
    assert values(desk, content, "decimal") == ["37.5", "8.0"]


def test_amounts_have_the_places_shown_and_lose_no_typed_digit(desk):
    def amounts(*numbers):
        return values(desk, column(*((number, "#,##0.00") for number in numbers)))

    assert amounts(1200, -8.5265128291212e-14, 100 / 3, 1e-20) == ["1200.00", "0.00", "33.33", "0.00"]
    assert amounts(*[1] * 150, 0.5, 0.25, 0.1 + 0.2, 2 / 3, 7)[-5:] == ["0.50", "0.25", "0.30", "0.67", "7.00"]
    assert amounts(1, 2.675) == ["1.000", "2.675"]
    assert values(desk, column((0.12, "0%"), -8.5265128291212e-14)) == ["0.12", "0.00"]


def test_numbers_among_words_are_as_shown(desk):
    assert values(desk, column((0.12, "0%"), "ask")) == ["12%", "ask"]


def test_versions_told_apart_by_their_formats_are_asked_about(desk):
    content = column(1.1, (1.1, "0.00"))
    assert refusal(desk.send(content))["choices"] == ["text", "decimal"]
    assert values(desk, content, "text") == ["1.1", "1.10"]


@pytest.mark.parametrize("format_id", [b"31", b"57", b"27"])
def test_a_date_in_a_format_of_east_asian_excel(desk, format_id):
    content = rewritten(
        column((46082, "0.00")), "xl/styles.xml", lambda xml: xml.replace(b'numFmtId="2"', b'numFmtId="%s"' % format_id)
    )
    assert values(desk, content) == ["2026-03-01"]


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: re.sub(rb' r="\w+"', b"", xml),
        lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="),
    ],
    ids=["no references", "prefixed"],
)
def test_formats_are_found_however_the_sheet_is_written(desk, change):
    assert values(desk, rewritten(column((2035, "00000")), SHEET, change)) == ["02035"]


def test_a_merged_cell_fills_its_rows(desk):
    rows = [["Sales"], [], ["Region", "Item"], ["North", "tea"], [None, "rice"], [None, "oil"], [None, "jam"]]
    content = sheet(*rows, ["South", "salt"], merged=["A1:B2", "A4:A6", "A8:A9", "B8:B9"])
    assert desk.read(content) == [
        ["North", "tea"],
        ["North", "rice"],
        ["North", "oil"],
        [None, "jam"],
        ["South", "salt"],
    ]


def test_the_second_row_of_a_merged_header_is_no_record(desk):
    rows = [["Item", "Sales", None], [None, "Jan", "Feb"], ["tea", 1, 2], ["rice", 3, 4]]
    content = sheet(*rows, merged=["A1:A2", "B1:C1"])
    assert refusal(desk.send(content))["choices"] == [3, 2]
    assert desk.read(content, header_row=2) == rows[2:]


def test_hidden_rows_are_asked_about(desk):
    content = sheet(["Item", "Qty"], ["tea", 1], ["rice", 2], hidden=[2])
    detail = refusal(desk.send(content))
    assert (detail["row"], detail["parameter"]) == (2, "hidden_rows")
    assert desk.read(content, hidden_rows="skip") == [["rice", 2]]
    assert len(desk.read(content, hidden_rows="import")) == 2


def with_stored_result(result):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        cells = book.add_worksheet()
        cells.write_row(0, 0, ["Name", "Price"])
        cells.write(1, 0, "Chang")
        cells.write_formula(1, 1, "=2*3", None, result)
    return file.getvalue()


@pytest.mark.parametrize(
    "content", [sheet(["Name", "Price"], ["Chang", "=2*3"]), with_stored_result(0)], ids=["none", "placeholder"]
)
def test_a_formula_with_no_result_is_asked_about(desk, content):
    table = desk.load("Name,Price\nChang,7\n")
    for response in (desk.send(content), desk.send(content, table, key="Name", blanks="clear")):
        detail = refusal(response)
        assert (detail["row"], detail["column"], detail["parameter"]) == (2, "Price", "uncalculated")
    assert refusal(desk.send(content, table, key="Name", uncalculated="blank"))["parameter"] == "blanks"
    assert desk.read(content, table, key="Name", columns={"Price": {"skip": True}}) == [["Chang", 7]]
    assert desk.read(with_stored_result(6), table, key="Name") == [["Chang", 6]]


def test_formulas_in_a_total_that_is_left_out_need_no_answer(desk):
    content = sheet(["Item", "Qty"], ["tea", 1], ["Total", "=SUM(B2)"])
    assert desk.read(content, last_row=2) == desk.read(content, extra_rows="skip") == [["tea", 1]]


def test_a_workbook_with_a_password_says_so(desk):
    content = (Path(__file__).parent / "with-password.xlsx").read_bytes()
    assert refusal(desk.send(content))["message"] == "The workbook has a password. Save a copy without one."
