import io
import zipfile
from datetime import date, datetime

import pytest
from openpyxl import Workbook
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from tests.chatrooms.tables.transfer.desk import refusal, workbook

SHEET = "xl/worksheets/sheet1.xml"


def rewritten(content, part, change):
    source, file = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as target:
        for name in source.namelist():
            target.writestr(name, change(source.read(name)) if name == part else source.read(name))
    return file.getvalue()


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_dates_in_either_date_system(desk, epoch):
    content = workbook([["Due", "At"], [date(2026, 3, 1), datetime(2026, 3, 1, 9, 30)]], epoch)
    assert desk.read(content) == [["2026-03-01", "2026-03-01T09:30:00+00:00"]]


def test_rows_may_omit_their_last_cells(desk):
    assert desk.read(workbook([["A", "B", "C"], [1], [2, "x", True]])) == [[1, None, None], [2, "x", True]]


def test_numbers_are_read_as_shown_and_text_stays_text(desk):
    content = workbook([["Sum", "Zip", "Note"], [0.1 + 0.2, "00501", "'=x"], [1.234, "12345", "#DIV/0!"]])
    assert desk.read(content) == [["0.300", "00501", "'=x"], ["1.234", "12345", "#DIV/0!"]]


def test_a_true_fraction_is_never_read_as_thousands(desk):
    content = workbook([["Price"], [1.234], ["2,5"]])
    assert desk.read(content) == [["1.234"], ["2,5"]]
    assert desk.read(content, decimal_mark=",") == [["1.234"], ["2.500"]]


def test_a_long_integer_keeps_every_digit(desk):
    content = workbook([[], [None, "A", "B"], [None, 1, 777]])
    content = rewritten(content, SHEET, lambda xml: xml.replace(b"<v>777<", b"<v>9007199254740993<"))
    assert desk.read(content) == [[1, 9007199254740993]]


def test_a_refusal_names_the_row_that_the_sheet_shows(desk):
    content = workbook([[], [], [None, "Qty"], [None, 1], [None, "many"]])
    assert refusal(desk.send(content, desk.create(Qty="integer")))["row"] == 5


def test_the_first_sheet_with_a_table_is_read_unless_another_is_named(desk):
    content = workbook([["Read me first"]], Stock=[["A", "B"], [1, 2]], Sales=[["A", "B"], [3, 4]])
    table = desk.load(content)
    assert (table["imported"]["sheet"], table["imported"]["sheets"]) == ("Stock", ["Sheet", "Stock", "Sales"])
    assert desk.read(content, table, sheet="sales") == [[1, 2], [3, 4]]
    assert refusal(desk.send(content, sheet="Nope"))["choices"] == ["Sheet", "Stock", "Sales"]


def test_an_empty_workbook_is_called_empty(desk):
    assert refusal(desk.send(workbook([])))["message"] == "The workbook is empty."


def test_a_damaged_workbook_is_refused(desk):
    content = workbook([["A"], [1]])
    assert "damaged" in refusal(desk.send(content[: len(content) // 2]))["message"]


def test_a_zip_bomb_is_refused(desk):
    content = rewritten(workbook([["A"], [1]]), SHEET, lambda xml: xml + b" " * 257 * 2**20)
    assert refusal(desk.send(content), 413)["error"] == "too_large"


@pytest.mark.parametrize("corner", ["XFD5000", "XFD1048576"])
def test_a_cell_in_a_far_corner_cannot_fill_the_memory(desk, corner):
    book, file = Workbook(), io.BytesIO()
    book.active["A1"] = book.active[corner] = "x"
    book.save(file)
    assert refusal(desk.send(file.getvalue()), 413)["error"] == "too_large"
